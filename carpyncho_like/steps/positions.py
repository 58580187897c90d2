"""Indexes a tile's positions."""

from typing import Any

import sqlalchemy as sa

from carpyncho_like.catalog.models import Footprint
from carpyncho_like.engine.ledger import ALL_TILES, lock_tile
from carpyncho_like.engine.step import Job, Rows, Step


class IndexPositions(Step):
    name = "positions"
    needs = ("coordinates",)
    per_batch = False
    tables = (Footprint,)
    suffix = ".npz"

    def read(self, job: Job, db: sa.Connection) -> Any:
        from carpyncho_like.repository.sources import read_sources

        return read_sources(db, job.sources, "id", "tile_id", "batch", "ra", "dec")

    def compute(self, job: Job, inputs: Any) -> Rows:
        from carpyncho_like.formats.store.position_index import save_positions
        from carpyncho_like.science.core.sky import enclosing_circle

        placed = inputs.dropna().sort_values(["batch", "id"])
        save_positions(placed, job.draft)
        if placed.empty:
            return {}
        ra, dec, radius = enclosing_circle(placed.ra.to_numpy(), placed.dec.to_numpy())
        return {
            Footprint: [{"tile_id": placed.tile_id.iloc[0], "ra": ra, "dec": dec, "radius": radius}]
        }

    def clear(self, job: Job, db: sa.Connection) -> None:
        super().clear(job, db)
        lock_tile(db, ALL_TILES)  # The other tiles must look at their overlaps again.
