"""A circle on the sky, and the sources within it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import erfa
import numpy as np
import sqlalchemy as sa
from numpy.typing import ArrayLike

from carpyncho_like.catalog import bulk
from carpyncho_like.catalog.models import Source, Tile

ARCSEC_PER_DEG = 3600
WHOLE_SKY_ARCSEC = 180 * ARCSEC_PER_DEG
# A cone that reaches nearer than this to a pole may span every right ascension.
POLAR_DEC_DEG = 89
# The search for the nearest sources starts with this radius, and doubles it while it finds too few.
FIRST_RADIUS_ARCSEC = 60


@dataclass(frozen=True)
class Cone:
    """A centre in the ICRS, with its right ascension from 0 to 360 degrees, and a radius."""

    ra_deg: float
    dec_deg: float
    radius_arcsec: float

    def bounding_box(self, table: sa.FromClause) -> sa.ColumnElement[bool]:
        """Return a condition on `source` or `catalog` that holds the cone, and uses the index."""
        radius_deg = self.radius_arcsec / ARCSEC_PER_DEG
        in_strip = table.c.dec.between(self.dec_deg - radius_deg, self.dec_deg + radius_deg)
        furthest_dec_deg = abs(self.dec_deg) + radius_deg
        if furthest_dec_deg >= POLAR_DEC_DEG:
            return in_strip
        half_width_deg = radius_deg / math.cos(math.radians(furthest_dec_deg))
        # A box that crosses RA 0 goes on at the other end of the range.
        centres = (self.ra_deg - 360, self.ra_deg, self.ra_deg + 360)
        sides = [table.c.ra.between(ra - half_width_deg, ra + half_width_deg) for ra in centres]
        return in_strip & sa.or_(*sides)

    def separation_arcsec(self, ra_deg: ArrayLike, dec_deg: ArrayLike) -> np.ndarray:
        """Return the angle from the centre to each position."""
        centre_ra, centre_dec = np.radians([self.ra_deg, self.dec_deg])
        radians = erfa.seps(centre_ra, centre_dec, np.radians(ra_deg), np.radians(dec_deg))
        return np.degrees(radians) * ARCSEC_PER_DEG


def nearest_sources(db: sa.Connection, tiles: list[str], cone: Cone, count: int) -> list[int]:
    """Return the ids of up to `count` sources of these tiles in the cone, the nearest first."""
    tile_ids = db.scalars(sa.select(Tile.id).where(Tile.name.in_(tiles))).all()
    last_radius_arcsec = min(cone.radius_arcsec, WHOLE_SKY_ARCSEC)
    radius_arcsec = FIRST_RADIUS_ARCSEC
    while True:
        inner = replace(cone, radius_arcsec=min(radius_arcsec, last_radius_arcsec))
        ids = _sources_within(db, tile_ids, inner)
        if len(ids) >= count or radius_arcsec >= last_radius_arcsec:
            return ids[:count]
        radius_arcsec *= 2


def _sources_within(db: sa.Connection, tile_ids: Sequence[int], cone: Cone) -> list[int]:
    # Given the tiles too, SQLite would go through their index, and so through all their sources.
    query = sa.select(Source.id, Source.tile_id, Source.ra, Source.dec)
    box = bulk.read(db, query.where(cone.bounding_box(Source.__table__)))
    box["separation"] = cone.separation_arcsec(box.ra.to_numpy(), box.dec.to_numpy())
    inside = box[box.tile_id.isin(tile_ids) & (box.separation <= cone.radius_arcsec)]
    return inside.sort_values(["separation", "id"]).id.tolist()
