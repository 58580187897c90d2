"""Computes periods and features."""

from typing import Any

import sqlalchemy as sa

from carpyncho_like.catalog.features import FEATURE_VERSION, feature
from carpyncho_like.catalog.results import ExtraFeature, Trend
from carpyncho_like.engine.ledger import Ledger
from carpyncho_like.engine.step import Job, Rows, Step
from carpyncho_like.engine.workspace import Workspace


class MeasureFeatures(Step):
    name = "features"
    version = FEATURE_VERSION + 1  # Also raised when values change and their definitions do not.
    needs = ("curves", "photometry", "trends", "reddening")
    settings = ("MIN_PERIOD_DAYS", "MAX_PERIOD_DAYS", "MIN_POINTS", "CLIP")
    tables = (feature, Trend)

    def read(self, job: Job, db: sa.Connection) -> Any:
        from carpyncho_like.steps.curve_rows import read_curves
        from carpyncho_like.steps.photometry import read_photometry

        return *read_curves(db, job.sources), read_photometry(db, job.sources)

    def compute(self, job: Job, inputs: Any) -> Rows:
        import pandas as pd

        from carpyncho_like.catalog.points import pack_offsets
        from carpyncho_like.formats.arrays import load_arrays
        from carpyncho_like.science.features import measure
        from carpyncho_like.science.trends import Trends
        from carpyncho_like.steps.options import feature_options

        ids, curves, photometry = inputs
        trends = load_arrays(Trends, job.stored("trends"))
        measured = measure(curves, trends, feature_options(job.workspace.settings), photometry)
        offsets = pack_offsets(curves.starts, measured.trend_mag)
        moved = curves.sum(measured.trend_mag != 0) > 0
        return {
            feature: measured.table.assign(source_id=ids),
            Trend: pd.DataFrame({"source_id": ids, "offsets": offsets})[moved],
        }


class MeasureExtraFeatures(Step):
    name = "feets"
    version = 2
    needs = ("features", "curves")
    settings = ("FEETS_FEATURES",)
    tables = (ExtraFeature,)

    def plan(self, workspace: Workspace, ledger: Ledger) -> dict[str, object]:
        return super().plan(workspace, ledger) if workspace.settings.FEETS_FEATURES else {}

    def read(self, job: Job, db: sa.Connection) -> Any:
        from carpyncho_like.steps.curve_rows import read_curves

        return *read_curves(db, job.sources), read_curves(db, job.sources, detrend=True)[1]

    def compute(self, job: Job, inputs: Any) -> Rows:
        from carpyncho_like.science.extra_features import extra_features
        from carpyncho_like.steps.options import feature_options

        ids, raw, clean = inputs
        settings = job.workspace.settings
        table = extra_features(raw, clean, settings.FEETS_FEATURES, feature_options(settings))
        table["source_id"] = ids[table.index]
        return {ExtraFeature: table.melt("source_id", var_name="name")}
