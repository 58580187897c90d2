"""Finds a tile's visits, and the trends that its stars share."""

from typing import Any

import sqlalchemy as sa

from carpyncho_like.catalog.features import FEATURE_VERSION
from carpyncho_like.catalog.survey import LightCurve, Source
from carpyncho_like.engine.step import Job, Rows, Step


class FindTrends(Step):
    name = "trends"
    version = FEATURE_VERSION
    needs = ("curves",)
    settings = ("MIN_PERIOD_DAYS", "MAX_PERIOD_DAYS", "MIN_POINTS", "REMOVE_TRENDS")
    per_batch = False
    suffix = ".npz"

    def read(self, job: Job, db: sa.Connection) -> Any:
        from carpyncho_like.science.trends import SAMPLE_STARS
        from carpyncho_like.steps.curve_rows import read_curves

        enough = LightCurve.n_points >= job.workspace.settings.MIN_POINTS
        sample = db.scalars(
            sa.select(sa.func.min(Source.id))
            .join(LightCurve)
            .where(job.sources, LightCurve.band == "Ks", enough)
            .group_by(LightCurve.sample_rank)
            .order_by(LightCurve.sample_rank)
            .limit(SAMPLE_STARS)
        )
        return read_curves(db, Source.id.in_(list(sample)))[1]

    def compute(self, job: Job, inputs: Any) -> Rows:
        from carpyncho_like.formats.arrays import save_arrays
        from carpyncho_like.steps.options import trends_of

        save_arrays(trends_of(inputs, job.workspace.settings), job.draft)
        return {}
