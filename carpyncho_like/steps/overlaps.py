"""Finds the sources that are one star."""

from __future__ import annotations

import math
from dataclasses import dataclass

import sqlalchemy as sa

from carpyncho_like.catalog.models import Footprint, Tile, Twin
from carpyncho_like.engine.ledger import WHOLE_TILE, Ledger
from carpyncho_like.engine.step import Job, Rows, Step
from carpyncho_like.engine.unit_records import digests_by_tile
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.formats.store import position_index
from carpyncho_like.repository import twins, verdicts

# Circles this far apart still count as touching. It is a few times the 1" that pairs two sources.
TOUCHING_GAP_DEG = 0.001


@dataclass(frozen=True)
class Surroundings:
    """The tiles that touch this one, with the digests of their positions, and all imported ones."""

    neighbours: list[tuple[str, str]]
    imported_tiles: set[str]


@dataclass(frozen=True)
class _Circle:
    ra_deg: float
    dec_deg: float
    radius_deg: float

    def touches(self, other: _Circle) -> bool:
        """Compare the radii with the distance between the centres, from the law of cosines."""
        dec = math.radians(self.dec_deg)
        other_dec = math.radians(other.dec_deg)
        ra_apart = math.radians(self.ra_deg - other.ra_deg)
        cosine = math.sin(dec) * math.sin(other_dec)
        cosine += math.cos(dec) * math.cos(other_dec) * math.cos(ra_apart)
        cosine = max(-1, min(1, cosine))  # Rounding can take it past 1.
        apart_deg = math.degrees(math.acos(cosine))
        return apart_deg < self.radius_deg + other.radius_deg + TOUCHING_GAP_DEG


class FindTwins(Step[Surroundings]):
    """Pairs each source with its twins: the same star in another tile, or imported twice."""

    name = "overlaps"
    version = 2
    needs = ("positions",)
    per_batch = False
    tables = (Twin,)

    def plan(self, workspace: Workspace, ledger: Ledger) -> dict[str, object]:
        positions = ledger.digests["positions"]
        neighbours = _neighbours(ledger.db, ledger.tile)
        may_have_twins = neighbours or ledger.tile in _imported_tiles(ledger.db)
        if positions and may_have_twins:
            return {WHOLE_TILE: (positions, neighbours)}
        return {}

    def read(self, job: Job, db: sa.Connection) -> Surroundings:
        return Surroundings(_neighbours(db, job.tile), _imported_tiles(db))

    def compute(self, job: Job, inputs: Surroundings) -> Rows:
        def read_tile(tile: str, digest: str) -> twins.TileSources:
            path = Job(job.workspace, self, tile, WHOLE_TILE).stored("positions", digest=digest)
            positions = position_index.load_positions(path)
            return twins.TileSources(positions, is_imported=tile in inputs.imported_tiles)

        own = read_tile(job.tile, job.digests["positions"][WHOLE_TILE])
        neighbours = (read_tile(tile, digest) for tile, digest in inputs.neighbours)
        return {Twin: twins.find_twins(own, neighbours)}

    def write(self, job: Job, db: sa.Connection, rows: Rows) -> None:
        """A source inherits the verdicts on its star."""
        super().write(job, db, rows)
        verdicts.inherit_verdicts(db, job.sources)


def _imported_tiles(db: sa.Connection) -> set[str]:
    return set(db.scalars(sa.select(Tile.name).where(Tile.imported)))


def _neighbours(db: sa.Connection, tile: str) -> list[tuple[str, str]]:
    """List the tiles whose footprints touch this one's, with the digests of their positions."""
    digests = digests_by_tile(db, "positions")
    footprints = sa.select(Tile.name, Footprint.ra, Footprint.dec, Footprint.radius)
    circles = {
        row.name: _Circle(row.ra, row.dec, row.radius)
        for row in db.execute(footprints.join_from(Tile, Footprint))
        if row.name in digests
    }
    own = circles.pop(tile, None)
    if own is None:
        return []
    return [(name, digests[name]) for name in sorted(circles) if own.touches(circles[name])]
