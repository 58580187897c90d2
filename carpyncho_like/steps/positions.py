"""Indexes a tile's positions."""

from __future__ import annotations

import sqlalchemy as sa

from carpyncho_like.catalog.models import Footprint
from carpyncho_like.engine.ledger import ALL_TILES, lock_tile
from carpyncho_like.engine.recorded import COORDINATES
from carpyncho_like.engine.step import Job, Rows, Step
from carpyncho_like.formats.store import position_index
from carpyncho_like.repository import sources


class IndexPositions(Step["sources.PlacedSources"]):
    """Stores the index that the matching steps share, and the circle around the tile."""

    name = "positions"
    needs = (COORDINATES,)
    per_batch = False
    tables = (Footprint,)
    suffix = ".npz"

    def read(self, job: Job, db: sa.Connection) -> sources.PlacedSources:
        return sources.read_placed(db, job.tile)

    def compute(self, job: Job, inputs: sources.PlacedSources) -> Rows:
        position_index.save_positions(inputs.ids, inputs.batches, inputs.ra, inputs.dec, job.draft)
        if len(inputs.ids) == 0:
            return {}
        return {Footprint: sources.footprint_row(inputs)}

    def clear(self, job: Job, db: sa.Connection) -> None:
        super().clear(job, db)
        lock_tile(db, ALL_TILES)  # The other tiles must look at their overlaps again.
