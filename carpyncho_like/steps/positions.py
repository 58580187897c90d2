"""Indexes a tile's positions."""

from __future__ import annotations

from typing import TYPE_CHECKING

import sqlalchemy as sa

from carpyncho_like.catalog.models import Footprint
from carpyncho_like.engine.ledger import ALL_TILES, lock_tile
from carpyncho_like.engine.recorded import COORDINATES
from carpyncho_like.engine.step import Job, Rows, Step
from carpyncho_like.formats.store import position_index
from carpyncho_like.repository import sources
from carpyncho_like.science.core import sky

if TYPE_CHECKING:
    import pandas as pd


class IndexPositions(Step["pd.DataFrame"]):
    """Stores the index that the matching steps share, and the circle around the tile."""

    name = "positions"
    needs = (COORDINATES,)
    per_batch = False
    tables = (Footprint,)
    suffix = ".npz"

    def read(self, job: Job, db: sa.Connection) -> pd.DataFrame:
        return sources.read_sources(db, job.sources, "id", "tile_id", "batch", "ra", "dec")

    def compute(self, job: Job, inputs: pd.DataFrame) -> Rows:
        placed = inputs.dropna().sort_values(["batch", "id"])
        position_index.save_positions(placed, job.draft)
        if placed.empty:
            return {}
        ra, dec, radius = sky.enclosing_circle(placed.ra.to_numpy(), placed.dec.to_numpy())
        footprint = {"tile_id": placed.tile_id.iloc[0], "ra": ra, "dec": dec, "radius": radius}
        return {Footprint: [footprint]}

    def clear(self, job: Job, db: sa.Connection) -> None:
        super().clear(job, db)
        lock_tile(db, ALL_TILES)  # The other tiles must look at their overlaps again.
