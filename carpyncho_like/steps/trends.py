"""Finds a tile's cadence groups, and the trends that the stars of each share."""

from typing import Any

import sqlalchemy as sa

from carpyncho_like.catalog.models import LightCurve, Source, Tile
from carpyncho_like.catalog.queries import in_tile
from carpyncho_like.engine.step import Job, Rows, Step


class FindTrends(Step):
    name = "trends"
    version = 2
    needs = ("curves",)
    settings = ("MIN_PERIOD_DAYS", "MAX_PERIOD_DAYS", "MIN_POINTS", "REMOVE_TRENDS")
    per_batch = False
    suffix = ".npz"

    def read(self, job: Job, db: sa.Connection) -> Any:
        from carpyncho_like.repository.curves import read_curves
        from carpyncho_like.science.periods.sampling import STARS_READ, sample_of_batches

        min_points = job.workspace.settings.MIN_POINTS
        if db.scalar(sa.select(Tile.imported).where(Tile.name == job.tile)):
            # Imported curves may be of any fields, so each must be seen.
            batches = db.scalars(sa.select(Source.batch).where(job.sources).distinct()).all()
            parts = [in_tile(job.tile, batch) for batch in batches]
        else:
            # The survey's own tile is one field, and its stars of lowest rank are the sample.
            lowest = db.scalars(
                sa.select(sa.func.min(Source.id))
                .join(LightCurve)
                .where(job.sources, LightCurve.band == "Ks", LightCurve.n_points >= min_points)
                .group_by(LightCurve.sample_rank)
                .order_by(LightCurve.sample_rank)
                .limit(STARS_READ)
            )
            parts = [Source.id.in_(list(lowest))]
        return sample_of_batches((read_curves(db, part)[1] for part in parts), min_points)

    def compute(self, job: Job, inputs: Any) -> Rows:
        from carpyncho_like.formats.store.arrays import save_arrays
        from carpyncho_like.repository.options import trends_of

        save_arrays(trends_of(inputs, job.workspace.settings), job.draft)
        return {}
