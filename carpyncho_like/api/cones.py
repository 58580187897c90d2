"""A circle on the sky, from the arguments of `Catalogue.cone`."""

from typing import TypeAlias

import numpy as np
from astropy.coordinates import BaseCoordinateFrame, ConvertError, SkyCoord
from astropy.units import Quantity

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.curves.in_memory import in_unit
from carpyncho_like.repository.cones import Cone

_USAGE = "a cone takes a SkyCoord and a radius, or RA, Dec and a radius"

Angle: TypeAlias = float | Quantity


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
