"""Computes the further features that FEETS_FEATURES names."""

from typing import Any

import sqlalchemy as sa

from carpyncho_like.catalog.models import ExtraFeature
from carpyncho_like.engine.ledger import Ledger
from carpyncho_like.engine.step import Job, Rows, Step
from carpyncho_like.engine.workspace import Workspace


class MeasureExtraFeatures(Step):
    name = "feets"
    version = 2
    needs = ("features", "curves")
    settings = ("FEETS_FEATURES",)
    tables = (ExtraFeature,)

    def plan(self, workspace: Workspace, ledger: Ledger) -> dict[str, object]:
        return super().plan(workspace, ledger) if workspace.settings.FEETS_FEATURES else {}

    def read(self, job: Job, db: sa.Connection) -> Any:
        from carpyncho_like.repository.curves import read_curves

        return *read_curves(db, job.sources), read_curves(db, job.sources, detrend=True)[1]

    def compute(self, job: Job, inputs: Any) -> Rows:
        from carpyncho_like.repository.options import feature_options
        from carpyncho_like.science.features.feets_bridge import extra_features

        ids, raw, clean = inputs
        settings = job.workspace.settings
        table = extra_features(raw, clean, settings.FEETS_FEATURES, feature_options(settings))
        table["source_id"] = ids[table.index]
        return {ExtraFeature: table.melt("source_id", var_name="name")}
