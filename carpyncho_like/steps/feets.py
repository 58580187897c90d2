"""The step that computes the further features that FEETS_FEATURES names."""

from __future__ import annotations

from dataclasses import dataclass

import sqlalchemy as sa

from carpyncho_like.catalog.models import ExtraFeature
from carpyncho_like.engine.ledger import Ledger
from carpyncho_like.engine.step import Job, Rows, Step
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.repository import curves, options
from carpyncho_like.science.features import feets_bridge


@dataclass(frozen=True)
class FeetsInputs:
    """A batch's Ks curves as they were measured, which decide the clipping, and less the trends."""

    raw: curves.SourceCurves
    detrended: curves.SourceCurves


class MeasureExtraFeatures(Step[FeetsInputs]):
    """Gives each star a row for each further feature. It has no work unless some are named."""

    name = "feets"
    version = 2
    needs = ("features", "curves")
    settings = ("FEETS_FEATURES",)
    tables = (ExtraFeature,)

    def plan(self, workspace: Workspace, ledger: Ledger) -> dict[str, object]:
        return super().plan(workspace, ledger) if workspace.settings.FEETS_FEATURES else {}

    def read(self, job: Job, db: sa.Connection) -> FeetsInputs:
        return FeetsInputs(
            raw=curves.read_curves(db, job.sources),
            detrended=curves.read_curves(db, job.sources, detrend=True),
        )

    def compute(self, job: Job, inputs: FeetsInputs) -> Rows:
        settings = job.workspace.settings
        table = feets_bridge.extra_features(
            inputs.raw.curves,
            inputs.detrended.curves,
            settings.FEETS_FEATURES,
            options.feature_options(settings),
        )
        table["source_id"] = inputs.raw.ids[table.index]
        return {ExtraFeature: table.melt("source_id", var_name="name")}
