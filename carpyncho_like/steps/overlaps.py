"""Finds the sources that are one star."""

import math
from typing import Any

import sqlalchemy as sa

from carpyncho_like.catalog.models import Footprint, Tile, Twin, Unit
from carpyncho_like.engine.ledger import WHOLE_TILE, Ledger
from carpyncho_like.engine.step import Job, Rows, Step
from carpyncho_like.engine.workspace import Workspace


class FindTwins(Step):
    name = "overlaps"
    version = 2
    needs = ("positions",)
    per_batch = False
    tables = (Twin,)

    def plan(self, workspace: Workspace, ledger: Ledger) -> dict[str, object]:
        positions = ledger.digests["positions"]
        others = _neighbours(ledger.db, ledger.tile)
        may_have_twins = others or ledger.tile in _imported_tiles(ledger.db)
        return {WHOLE_TILE: (positions, others)} if positions and may_have_twins else {}

    def read(self, job: Job, db: sa.Connection) -> Any:
        return _neighbours(db, job.tile), _imported_tiles(db)

    def compute(self, job: Job, inputs: Any) -> Rows:
        import pandas as pd

        from carpyncho_like.formats.store.position_index import load_positions
        from carpyncho_like.repository.twins import copies_within, twins_between

        neighbours, imported = inputs
        own = load_positions(job.stored("positions"))
        own_copies = copies_within(own, job.tile in imported)
        pairs = [own_copies]
        for tile, digest in neighbours:
            theirs = Job(job.workspace, self, tile, WHOLE_TILE)
            other = load_positions(theirs.stored("positions", WHOLE_TILE, digest))
            other_copies = copies_within(other, tile in imported)
            pairs.append(twins_between(own, own_copies, other, other_copies))
        return {Twin: pd.concat(pairs).sort_values(["source_id", "twin_id"])}

    def write(self, job: Job, db: sa.Connection, rows: Rows) -> None:
        """A source inherits the verdicts on its star."""
        from carpyncho_like.repository.verdicts import inherit_verdicts

        super().write(job, db, rows)
        inherit_verdicts(db, job.sources)


def _imported_tiles(db: sa.Connection) -> set[str]:
    return set(db.scalars(sa.select(Tile.name).where(Tile.imported)))


def _neighbours(db: sa.Connection, tile: str) -> list[tuple[str, str]]:
    """The tiles whose footprints touch this one's, with the digests of their positions."""
    indexed = (Unit.tile == Tile.name) & (Unit.step == "positions") & (Unit.key == WHOLE_TILE)
    query = sa.select(Tile.name, Unit.digest, Footprint.__table__).select_from(Tile).join(Footprint)
    circles = {row.name: row for row in db.execute(query.join(Unit, indexed))}
    own = circles.pop(tile, None)
    return sorted((c.name, c.digest) for c in circles.values() if own and _touch(own, c))


def _touch(a: Any, b: Any) -> bool:
    dec_a, dec_b, apart = map(math.radians, (a.dec, b.dec, a.ra - b.ra))
    cosine = math.sin(dec_a) * math.sin(dec_b) + math.cos(dec_a) * math.cos(dec_b) * math.cos(apart)
    return math.degrees(math.acos(max(-1, min(1, cosine)))) < a.radius + b.radius + 0.001
