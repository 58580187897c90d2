"""Fits the RRab model to every possible RR Lyrae, and gives [Fe/H] for the RRab stars."""

from typing import Any

import sqlalchemy as sa

from carpyncho_like.catalog.models import Fit
from carpyncho_like.engine.ledger import Ledger
from carpyncho_like.engine.step import Job, Rows, Step
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.repository.model_store import model_in_use
from carpyncho_like.repository.verdicts import rrab_by_verdict_alone


class FitRRab(Step):
    name = "fit"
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

    def read(self, job: Job, db: sa.Connection) -> Any:
        from carpyncho_like.repository.fit_inputs import FitInputs

        return model_in_use(job.workspace, db, "rrab"), FitInputs.read(job, db)

    def compute(self, job: Job, inputs: Any) -> Rows:
        from carpyncho_like.science.rrlyrae.metallicity import RRabModel

        model, given = inputs
        if given.stars.empty:
            return {}
        fits = given.fit(job, model.load(RRabModel)).assign(model=model.name)
        return {Fit: fits[Fit.__table__.c.keys()]}
