"""Fits the RRab model to every possible RR Lyrae, and gives [Fe/H] for the RRab stars."""

from __future__ import annotations

import sqlalchemy as sa

from carpyncho_like.catalog.models import Fit
from carpyncho_like.engine.ledger import Ledger
from carpyncho_like.engine.step import Job, Rows, Step
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.repository import fit_inputs
from carpyncho_like.repository.model_store import model_in_use
from carpyncho_like.repository.verdicts import rrab_by_verdict_alone
from carpyncho_like.science.rrlyrae import characterise, metallicity


class FitRRab(Step["fit_inputs.FitInputs"]):
    """Fills the table `fit`, with the RRab model that is in use."""

    name = "fit"
    version = 2
    needs = ("features", "classify", "curves", "photometry", "trends", "tag")
    settings = ("FIT_BELOW_FAP",)
    tables = (Fit,)

    def signature(self, workspace: Workspace, db: sa.Connection) -> object:
        return super().signature(workspace, db), model_in_use(workspace, db, "rrab").identity

    def plan(self, workspace: Workspace, ledger: Ledger) -> dict[str, object]:
        """Verdicts are inputs too, and so are the matched files, which hold the other apertures."""
        accepted = rrab_by_verdict_alone(ledger.db, ledger.tile)
        return {
            key: (needed, ledger.fingerprints["curves"].get(key), *accepted[key])
            for key, needed in super().plan(workspace, ledger).items()
        }

    def read(self, job: Job, db: sa.Connection) -> fit_inputs.FitInputs:
        return fit_inputs.FitInputs.read(job, db)

    def compute(self, job: Job, inputs: fit_inputs.FitInputs) -> Rows:
        stars = inputs.stars
        if stars.empty:
            return {}
        model = inputs.model.load(metallicity.RRabModel)
        fits = characterise.characterise(inputs.observed(job), model).table
        rows = fits.assign(source_id=stars.id, is_rrab=stars.is_rrab, model=inputs.model.name)
        return {Fit: rows[Fit.__table__.columns.keys()]}
