"""The step that finds a tile's cadence groups, and the trends that the stars of each share."""

from __future__ import annotations

from typing import TYPE_CHECKING

import sqlalchemy as sa

from carpyncho_like.engine.step import Job, Rows, Step
from carpyncho_like.formats.store import arrays
from carpyncho_like.repository import options, trend_sample

if TYPE_CHECKING:
    from carpyncho_like.science.core.curves import Curves


class FindTrends(Step["Curves"]):
    """Reads a sample of a tile's curves, and stores their trends as one file."""

    name = "trends"
    version = 2
    needs = ("curves",)
    settings = ("MIN_PERIOD_DAYS", "MAX_PERIOD_DAYS", "MIN_POINTS", "REMOVE_TRENDS")
    per_batch = False
    suffix = ".npz"

    def read(self, job: Job, db: sa.Connection) -> Curves:
        return trend_sample.read_sample(db, job.tile, job.workspace.settings.MIN_POINTS)

    def compute(self, job: Job, inputs: Curves) -> Rows:
        arrays.save_arrays(options.trends_of(inputs, job.workspace.settings), job.draft)
        return {}
