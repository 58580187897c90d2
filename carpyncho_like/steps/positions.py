"""Indexes a tile's positions, and finds the stars that it shares with other tiles."""

import math
from typing import Any

import sqlalchemy as sa

from carpyncho_like.catalog.bookkeeping import Unit
from carpyncho_like.catalog.results import Footprint, Twin
from carpyncho_like.catalog.survey import Tile
from carpyncho_like.engine.ledger import SHARED, WHOLE, Ledger, lock_tile
from carpyncho_like.engine.step import Job, Rows, Step
from carpyncho_like.engine.workspace import Workspace


class IndexPositions(Step):
    name = "positions"
    needs = ("coordinates",)
    per_batch = False
    tables = (Footprint,)
    suffix = ".npz"

    def read(self, job: Job, db: sa.Connection) -> Any:
        from carpyncho_like.steps.source_rows import read_sources

        return read_sources(db, job.sources, "id", "tile_id", "batch", "ra", "dec")

    def compute(self, job: Job, inputs: Any) -> Rows:
        from carpyncho_like.science.sky import enclosing_circle
        from carpyncho_like.steps.position_file import save_positions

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
        lock_tile(db, SHARED)  # The other tiles must look at their overlaps again.


class FindTwins(Step):
    name = "overlaps"
    needs = ("positions",)
    per_batch = False
    tables = (Twin,)

    def plan(self, workspace: Workspace, ledger: Ledger) -> dict[str, object]:
        others = _neighbours(ledger.db, ledger.tile)
        return {WHOLE: (ledger.digests["positions"], others)} if others else {}

    def read(self, job: Job, db: sa.Connection) -> Any:
        return _neighbours(db, job.tile)

    def compute(self, job: Job, inputs: Any) -> Rows:
        import pandas as pd

        from carpyncho_like.steps.position_file import load_positions

        own, pairs = load_positions(job.stored("positions")), []
        for tile, digest in inputs:
            other = load_positions(
                Job(job.workspace, self, tile, WHOLE).stored("positions", WHOLE, digest)
            )
            ours, theirs = own.index.match(other.index.ra, other.index.dec)
            pairs.append(
                pd.DataFrame(
                    {"source_id": own.ids[ours], "twin_id": other.ids[other.index.rows[theirs]]}
                )
            )
        return {Twin: pd.concat(pairs)}

    def write(self, job: Job, db: sa.Connection, rows: Rows) -> None:
        """A source inherits the verdicts on its star."""
        from carpyncho_like.steps.verdicts import inherit_verdicts

        super().write(job, db, rows)
        inherit_verdicts(db, job.sources)


def _neighbours(db: sa.Connection, tile: str) -> list[tuple[str, str]]:
    """The tiles whose footprints touch this one's, with the digests of their positions."""
    indexed = (Unit.tile == Tile.name) & (Unit.step == "positions") & (Unit.key == WHOLE)
    query = sa.select(Tile.name, Unit.digest, Footprint.__table__).select_from(Tile).join(Footprint)
    circles = {row.name: row for row in db.execute(query.join(Unit, indexed))}
    own = circles.pop(tile, None)
    return sorted((c.name, c.digest) for c in circles.values() if own and _touch(own, c))


def _touch(a: Any, b: Any) -> bool:
    dec_a, dec_b, apart = map(math.radians, (a.dec, b.dec, a.ra - b.ra))
    cosine = math.sin(dec_a) * math.sin(dec_b) + math.cos(dec_a) * math.cos(dec_b) * math.cos(apart)
    return math.degrees(math.acos(max(-1, min(1, cosine)))) < a.radius + b.radius + 0.001
