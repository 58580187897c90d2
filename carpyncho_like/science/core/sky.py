"""Positions on the sphere, and the travel time of light across the solar system."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import erfa
import numpy as np

from carpyncho_like.science.core.curves import (
    BARYCENTRIC,
    CORRECTED_BARYCENTRIC,
    CORRECTED_GEOCENTRIC,
    GEOCENTRIC,
    Curves,
)

MJD_ZERO = 2_400_000.5
# The time that light takes to travel one astronomical unit.
AU_DAYS = erfa.AULT / erfa.DAYSEC
# The Earth's orbit is interpolated between nodes this far apart, which costs 1 ms.
NODE_DAYS = 0.25
# A correction is undone by iteration, and each round gains four digits.
UNDO_ROUNDS = 3


def unit_vectors(ra_deg: np.ndarray, dec_deg: np.ndarray) -> np.ndarray:
    """The direction of each position, as a row of x, y and z."""
    return erfa.s2c(np.radians(ra_deg), np.radians(dec_deg))


def sky_positions(directions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """RA and Dec in degrees, from vectors with a column for each."""
    x, y, z = directions
    ra = np.degrees(np.arctan2(y, x))
    dec = np.degrees(np.arctan(z / np.sqrt(x * x + y * y)))
    return ra + 360 * (ra < 0), dec


def galactic(ra_deg: np.ndarray, dec_deg: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Galactic longitude, from -180 to 180, and latitude, in degrees."""
    longitude, latitude = np.degrees(erfa.icrs2g(np.radians(ra_deg), np.radians(dec_deg)))
    return (longitude + 180) % 360 - 180, latitude


def enclosing_circle(ra_deg: np.ndarray, dec_deg: np.ndarray) -> tuple[float, float, float]:
    """The mean position, and the largest distance from it, in degrees."""
    directions = unit_vectors(ra_deg, dec_deg)
    centre = directions.mean(axis=0)
    ra, dec = sky_positions(centre)
    return float(ra), float(dec), np.degrees(erfa.sepp(directions, centre).max())


@lru_cache(8)
def light_time_vector(mjd: float) -> np.ndarray:
    """The vector whose product with a star's unit vector is the heliocentric correction in days."""
    return AU_DAYS * _earth(np.array([mjd])).from_sun[0]


def heliocentric(mjd: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """Heliocentric MJD (UTC) from MJD (UTC) at the Earth's centre.

    HMJD = MJD + (r . n) / c, where r points from the Sun to the Earth and n towards the star.
    """
    return mjd + AU_DAYS * np.sum(_earth(mjd).from_sun * directions, axis=-1)


def from_barycentric(bmjd_tdb: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """Heliocentric MJD (UTC) from barycentric MJD (TDB)."""
    earth = _earth(bmjd_tdb)
    light_days = AU_DAYS * np.sum((earth.from_sun - earth.from_barycentre) * directions, axis=-1)
    year, month, day, fraction = erfa.jd2cal(MJD_ZERO, bmjd_tdb)
    leap_seconds = erfa.ufunc.dat(year, month, day, fraction)[0]  # The ufunc never warns of a date.
    return bmjd_tdb + light_days - (erfa.TTMTAI + leap_seconds) / erfa.DAYSEC


def with_heliocentric_times(curves: Curves, ra_deg: np.ndarray, dec_deg: np.ndarray) -> Curves:
    """Correct the times that are marked as needing it, for each star that has a position."""
    conversions = [
        _Conversion(GEOCENTRIC, CORRECTED_GEOCENTRIC, heliocentric),
        _Conversion(BARYCENTRIC, CORRECTED_BARYCENTRIC, from_barycentric),
    ]
    return _converted(curves, ra_deg, dec_deg, conversions)


def without_corrections(curves: Curves, ra_deg: np.ndarray, dec_deg: np.ndarray) -> Curves:
    """The times as they were read, for each star that is given the position used on them."""
    conversions = [
        _Conversion(CORRECTED_GEOCENTRIC, GEOCENTRIC, _inverse(heliocentric)),
        _Conversion(CORRECTED_BARYCENTRIC, BARYCENTRIC, _inverse(from_barycentric)),
    ]
    return _converted(curves, ra_deg, dec_deg, conversions)


# From times and their stars' directions to the times in another system.
_TimeFunction = Callable[[np.ndarray, np.ndarray], np.ndarray]


class _Conversion(NamedTuple):
    old_system: int
    new_system: int
    convert: _TimeFunction


def _inverse(convert: _TimeFunction) -> _TimeFunction:
    def undo(converted: np.ndarray, directions: np.ndarray) -> np.ndarray:
        guess = converted.copy()
        for _ in range(UNDO_ROUNDS):
            guess += converted - convert(guess, directions)
        return guess

    return undo


def _converted(
    curves: Curves, ra_deg: np.ndarray, dec_deg: np.ndarray, conversions: list[_Conversion]
) -> Curves:
    system = curves.time_system
    has_position = curves.spread(np.isfinite(ra_deg + dec_deg))
    due = [has_position & (system == conversion.old_system) for conversion in conversions]
    if not any(points.any() for points in due):
        return curves
    directions = unit_vectors(np.nan_to_num(ra_deg), np.nan_to_num(dec_deg))
    hmjd = curves.hmjd.copy()
    origin = curves.origin.copy()
    for conversion, points in zip(conversions, due, strict=True):
        hmjd[points] = conversion.convert(curves.hmjd[points], directions[curves.star[points]])
        origin[points] = conversion.new_system
    return Curves.from_points(curves.star, hmjd, curves.mag, curves.err, origin, len(curves))


class _Earth(NamedTuple):
    """The Earth's position in au, with a row for each time."""

    from_sun: np.ndarray
    from_barycentre: np.ndarray


def _earth(mjd: np.ndarray) -> _Earth:
    node, fraction = np.divmod(mjd / NODE_DAYS, 1)
    nodes, index = np.unique(node, return_inverse=True)
    mjd_before_and_after = (nodes[:, None] + [0, 1]) * NODE_DAYS
    from_sun, from_barycentre, _ = erfa.ufunc.epv00(MJD_ZERO, mjd_before_and_after)

    def interpolated(positions: np.ndarray) -> np.ndarray:
        before, after = positions[:, 0], positions[:, 1]
        return before[index] + fraction[..., None] * (after - before)[index]

    return _Earth(interpolated(from_sun["p"]), interpolated(from_barycentre["p"]))
