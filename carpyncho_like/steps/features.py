"""Computes periods and features."""

from typing import Any

import sqlalchemy as sa

from carpyncho_like.catalog.models import TrendOffsets
from carpyncho_like.catalog.models.features import FEATURE_VERSION, feature
from carpyncho_like.engine.step import Job, Rows, Step


class MeasureFeatures(Step):
    name = "features"
    version = FEATURE_VERSION + 1  # Also raised when values change and their definitions do not.
    needs = ("curves", "photometry", "trends", "reddening")
    settings = ("MIN_PERIOD_DAYS", "MAX_PERIOD_DAYS", "MIN_POINTS", "CLIP")
    tables = (feature, TrendOffsets)

    def read(self, job: Job, db: sa.Connection) -> Any:
        from carpyncho_like.repository.curves import read_curves
        from carpyncho_like.repository.photometry import read_photometry

        return *read_curves(db, job.sources), read_photometry(db, job.sources)

    def compute(self, job: Job, inputs: Any) -> Rows:
        import pandas as pd

        from carpyncho_like.catalog.points import pack_offsets
        from carpyncho_like.formats.store.arrays import load_arrays
        from carpyncho_like.repository.options import feature_options
        from carpyncho_like.science.features.measure import measure
        from carpyncho_like.science.periods.trends import Trends

        ids, curves, photometry = inputs
        trends = load_arrays(Trends, job.stored("trends"))
        measured = measure(curves, trends, feature_options(job.workspace.settings), photometry)
        offsets = pack_offsets(curves.starts, measured.trend_mag)
        moved = curves.sum(measured.trend_mag != 0) > 0
        return {
            feature: measured.table.assign(source_id=ids),
            TrendOffsets: pd.DataFrame({"source_id": ids, "offsets": offsets})[moved],
        }
