"""Fits each star that gives a distance with the model of its type, and gives RRab their [Fe/H]."""

from __future__ import annotations

import sqlalchemy as sa

from carpyncho_like.catalog.models import Fit
from carpyncho_like.engine.ledger import Ledger
from carpyncho_like.engine.step import Job, Rows, Step
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.repository import fit_inputs
from carpyncho_like.repository.model_store import model_in_use
from carpyncho_like.repository.verdicts import verdicts_for_fits
from carpyncho_like.science.classify.var_types import RRAB
from carpyncho_like.science.properties import characterise
from carpyncho_like.science.rrlyrae import metallicity, results

# A star that is only tried as an RRab has none of these.
NOT_FOR_TRIED_STARS = ["feh", "feh_err", "feh_scale", "feh_c09", "feh_spread", "feh_noise"]
NOT_FOR_TRIED_STARS += ["feh_in_range", "oosterhoff", "is_blended"]


class FitStars(Step["fit_inputs.FitInputs | None"]):
    """Fills the table `fit`, with the RRab model that is in use."""

    name = "fit"
    version = 3
    needs = ("features", "classify", "curves", "photometry", "trends", "tag")
    settings = ("FIT_BELOW_FAP",)
    tables = (Fit,)
    joins = True

    def joins_on(self, ledger: Ledger, key: str) -> str | None:
        """Verdicts are read for one tile, so a tile that has any is fitted alone."""
        return ledger.tile if key in ledger.verdicts else None

    def signature(self, workspace: Workspace, db: sa.Connection) -> object:
        return super().signature(workspace, db), model_in_use(workspace, db, "rrab").identity

    def plan(self, workspace: Workspace, ledger: Ledger) -> dict[str, object]:
        """Verdicts are inputs too, and so are the matched files, which hold the other apertures."""
        accepted = verdicts_for_fits(ledger.db, ledger.tile)
        return {
            key: (needed, ledger.fingerprints["curves"].get(key), *accepted[key])
            for key, needed in super().plan(workspace, ledger).items()
        }

    def read(self, job: Job, db: sa.Connection) -> fit_inputs.FitInputs | None:
        return fit_inputs.FitInputs.read(job, db)

    def compute(self, job: Job, inputs: fit_inputs.FitInputs | None) -> Rows:
        if inputs is None:
            return {}
        stars = inputs.stars
        model = inputs.model.load(metallicity.RRabModel)
        fits = results.RESULTS.as_frame(characterise.characterise(inputs.observed(job), model).fits)
        has_own_fit = stars.type_origin.notna()
        fits.loc[~has_own_fit, NOT_FOR_TRIED_STARS] = None
        rows = fits.assign(
            source_id=stars.id,
            model=inputs.model.name,
            type_origin=stars.type_origin,
            is_rrab=has_own_fit & stars.fit_type.eq(RRAB),
            period_origin=fits.period_origin.mask(stars.reviewer_period.notna(), "reviewer"),
            reviewer_period=stars.reviewer_period,
            rival_period=stars.rival_period,
            rival_margin=stars.rival_margin,
        )
        return {Fit: rows[Fit.__table__.columns.keys()]}
