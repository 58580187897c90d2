"""A circle on the sky, from the arguments of `Catalogue.cone`."""

import math
from dataclasses import dataclass
from typing import TypeAlias

import erfa
import numpy as np
import sqlalchemy as sa
from astropy.coordinates import BaseCoordinateFrame, ConvertError, SkyCoord
from astropy.units import Quantity
from numpy.typing import ArrayLike

from carpyncho_like.catalog.views import catalog
from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.curves.in_memory import in_unit

ARCSEC_PER_DEG = 3600
# A cone that reaches nearer than this to a pole may span every right ascension.
POLAR_DEC_DEG = 89
_USAGE = "a cone takes a SkyCoord and a radius, or RA, Dec and a radius"

Angle: TypeAlias = float | Quantity


@dataclass(frozen=True)
class Cone:
    """A centre in the ICRS, with its right ascension from 0 to 360 degrees, and a radius."""

    ra_deg: float
    dec_deg: float
    radius_arcsec: float

    def bounding_box(self) -> sa.ColumnElement[bool]:
        """Return a condition on `catalog` that holds the whole cone, and can use the index."""
        radius_deg = self.radius_arcsec / ARCSEC_PER_DEG
        in_strip = catalog.c.dec.between(self.dec_deg - radius_deg, self.dec_deg + radius_deg)
        furthest_dec_deg = abs(self.dec_deg) + radius_deg
        if furthest_dec_deg >= POLAR_DEC_DEG:
            return in_strip
        half_width_deg = radius_deg / math.cos(math.radians(furthest_dec_deg))
        # A box that crosses RA 0 goes on at the other end of the range.
        centres = (self.ra_deg - 360, self.ra_deg, self.ra_deg + 360)
        sides = [catalog.c.ra.between(ra - half_width_deg, ra + half_width_deg) for ra in centres]
        return in_strip & sa.or_(*sides)

    def separation_arcsec(self, ra_deg: ArrayLike, dec_deg: ArrayLike) -> np.ndarray:
        """Return the angle from the centre to each position."""
        centre_ra, centre_dec = np.radians([self.ra_deg, self.dec_deg])
        radians = erfa.seps(centre_ra, centre_dec, np.radians(ra_deg), np.radians(dec_deg))
        return np.degrees(radians) * ARCSEC_PER_DEG


def read_cone(first: SkyCoord | Angle, others: list[Angle]) -> Cone:
    """Read a SkyCoord and then a radius, or an RA and then a Dec and a radius."""
    is_position = isinstance(first, SkyCoord | BaseCoordinateFrame)
    if len(others) != (1 if is_position else 2):
        raise CarpynchoError(_USAGE)
    if is_position:
        ra, dec = _icrs_angles(SkyCoord(first))
    else:
        ra, dec = first, others[0]
    cone = Cone(
        ra_deg=_one_angle(ra, "deg", "RA") % 360,
        dec_deg=_one_angle(dec, "deg", "Dec"),
        radius_arcsec=_one_angle(others[-1], "arcsec", "radius"),
    )
    if abs(cone.dec_deg) > 90:
        raise CarpynchoError(f"a cone's Dec must be from -90 to 90 degrees, not {cone.dec_deg:g}")
    if cone.radius_arcsec < 0:
        raise CarpynchoError("a cone's radius cannot be negative")
    return cone


def _icrs_angles(position: SkyCoord) -> tuple[Quantity, Quantity]:
    try:
        direction = position.icrs.spherical
    except (ConvertError, AttributeError, TypeError, ValueError) as error:
        # Astropy raises any of these for a frame that lacks its time, place or distance.
        raise CarpynchoError(f"the cone's centre has no RA and Dec ({error})") from None
    return direction.lon, direction.lat


def _one_angle(angle: Angle, unit: str, name: str) -> float:
    values = np.ravel(in_unit(angle, unit))
    if values.size != 1:
        raise CarpynchoError(f"a cone takes one {name}, not {values.size}")
    if not np.isfinite(values[0]):
        raise CarpynchoError(f"a cone's {name} must be a number, not {values[0]}")
    return float(values[0])
