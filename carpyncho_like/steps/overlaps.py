"""Finds the sources that are one star."""

from __future__ import annotations

import math
from dataclasses import dataclass

import sqlalchemy as sa

from carpyncho_like.catalog import bulk
from carpyncho_like.catalog.models import Footprint, Source, Tile, Twin
from carpyncho_like.catalog.queries import ANY_TILE, in_tile, tile_id
from carpyncho_like.engine.ledger import WHOLE_TILE, Ledger
from carpyncho_like.engine.step import Job, Rows, Step
from carpyncho_like.engine.unit_records import digest_of_tile
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.formats.store import position_index
from carpyncho_like.repository import twins, verdicts

# Circles this far apart still count as touching. It is a few times the 1" that pairs two sources.
TOUCHING_GAP_DEG = 0.001

_OWN_ID = tile_id(ANY_TILE).correlate(None)
_IS_IMPORTED = sa.select(Tile.imported).where(Tile.name == ANY_TILE)
_TWO_PLACED_SOURCES = sa.select(Source.id).where(in_tile(ANY_TILE), Source.ra.is_not(None)).limit(2)
_DIGEST = digest_of_tile("positions", Tile.name).label("digest")
# An outer join, which keeps SQLite from starting with all the tiles.
_CIRCLES = sa.select(Tile.name, Footprint.ra, Footprint.dec, Footprint.radius, _DIGEST)
_CIRCLES = _CIRCLES.outerjoin_from(Footprint, Tile)
_OWN_CIRCLE = _CIRCLES.where(Footprint.tile_id == _OWN_ID, _DIGEST.is_not(None))
# The database passes over the many that are far away, and `touches` decides among the rest.
_OWN_DEC = sa.bindparam("dec", type_=sa.Double)
_OWN_REACH_DEG = sa.bindparam("reach", type_=sa.Double)
_REACH_DEG = Footprint.radius + _OWN_REACH_DEG
# No tile beyond this can touch, which lets the search keep to a strip of the index.
_MAX_RADIUS_DEG = sa.select(sa.func.max(Footprint.radius)).correlate(None).scalar_subquery()
_MAX_REACH_DEG = _MAX_RADIUS_DEG + _OWN_REACH_DEG
_RA_APART_DEG = 180 - sa.func.abs(180 - sa.func.abs(Footprint.ra - sa.bindparam("ra")))
_NEARBY_CIRCLES = _CIRCLES.where(
    Footprint.tile_id != _OWN_ID,
    Footprint.dec.between(_OWN_DEC - _MAX_REACH_DEG, _OWN_DEC + _MAX_REACH_DEG),
    sa.func.abs(Footprint.dec - _OWN_DEC) <= _REACH_DEG,
    _RA_APART_DEG * sa.bindparam("sky_per_ra") <= _REACH_DEG,
)


@dataclass(frozen=True)
class Surroundings:
    """The tiles that touch this one, with the digests of their positions, and the imported."""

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


class FindTwins(Step[Surroundings | None]):
    """Pairs each source with its twins: the same star in another tile, or imported twice."""

    name = "overlaps"
    version = 2
    needs = ("positions",)
    per_batch = False
    tables = (Twin,)

    def plan(self, workspace: Workspace, ledger: Ledger) -> dict[str, object]:
        positions = ledger.digests["positions"]
        neighbours = _neighbours(ledger.db, ledger.tile)
        may_have_twins = neighbours or _is_imported(ledger.db, ledger.tile)
        if positions and may_have_twins:
            return {WHOLE_TILE: (positions, neighbours)}
        return {}

    def read(self, job: Job, db: sa.Connection) -> Surroundings | None:
        """None if there are not even two sources to pair."""
        neighbours = _neighbours(db, job.tile)
        if not neighbours and len(db.execute(_TWO_PLACED_SOURCES, job.parameters).all()) < 2:
            return None
        tiles = [job.tile, *(tile for tile, _ in neighbours)]
        return Surroundings(neighbours, {tile for tile in tiles if _is_imported(db, tile)})

    def compute(self, job: Job, inputs: Surroundings | None) -> Rows:
        if inputs is None:
            return {Twin: bulk.no_rows()}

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
        if len(rows.get(Twin, ())):
            verdicts.inherit_verdicts(db, job.sources)


def _is_imported(db: sa.Connection, tile: str) -> bool:
    return bool(db.scalar(_IS_IMPORTED, {"tile": tile}))


def _neighbours(db: sa.Connection, tile: str) -> list[tuple[str, str]]:
    """List the tiles whose footprints touch this one's, with the digests of their positions."""
    row = db.execute(_OWN_CIRCLE, {"tile": tile}).first()
    if row is None:
        return []
    own = _Circle(row.ra, row.dec, row.radius)
    around = {
        "tile": tile,
        "ra": own.ra_deg,
        "dec": own.dec_deg,
        "reach": own.radius_deg + TOUCHING_GAP_DEG,
        # However far apart in RA, two places are at least this many degrees apart for each.
        "sky_per_ra": math.cos(math.radians(own.dec_deg)) / math.pi,
    }
    return sorted(
        (row.name, row.digest)
        for row in db.execute(_NEARBY_CIRCLES, around)
        if row.digest and own.touches(_Circle(row.ra, row.dec, row.radius))
    )
