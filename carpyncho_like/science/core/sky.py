"""Positions on the sphere, and the travel time of light across the solar system."""

from functools import lru_cache

import erfa
import numpy as np

from carpyncho_like.science.core.curves import (
    BARYCENTRIC,
    CORRECTED,
    GEOCENTRIC,
    Curves,
    is_heliocentric,
)

MJD_ZERO = 2_400_000.5
AU_DAYS = erfa.AULT / erfa.DAYSEC
# The Earth's orbit is interpolated between nodes this far apart, which costs 1 ms.
NODE_DAYS = 0.25


def unit_vectors(ra_deg: np.ndarray, dec_deg: np.ndarray) -> np.ndarray:
    return erfa.s2c(np.radians(ra_deg), np.radians(dec_deg))


def sky_positions(directions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """RA and Dec in degrees, from vectors with a column for each."""
    x, y, z = directions
    ra = np.degrees(np.arctan2(y, x))
    return ra + 360 * (ra < 0), np.degrees(np.arctan(z / np.sqrt(x * x + y * y)))


def galactic(ra_deg: np.ndarray, dec_deg: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Longitude, from -180 to 180, and latitude."""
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
    """Its product with a star's unit vector is the heliocentric correction in days."""
    return AU_DAYS * _earth(np.array([mjd]))[0, :3]


def heliocentric(mjd: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """Heliocentric MJD (UTC) from MJD (UTC) at the Earth's centre."""
    return mjd + AU_DAYS * np.sum(_earth(mjd)[..., :3] * directions, axis=-1)


def from_barycentric(bmjd_tdb: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """Heliocentric MJD (UTC) from barycentric MJD (TDB)."""
    earth = _earth(bmjd_tdb)
    light_days = AU_DAYS * np.sum((earth[..., :3] - earth[..., 3:]) * directions, axis=-1)
    year, month, day, fraction = erfa.jd2cal(MJD_ZERO, bmjd_tdb)
    leap_seconds = erfa.ufunc.dat(year, month, day, fraction)[0]  # The ufunc never warns of a date.
    return bmjd_tdb + light_days - (erfa.TTMTAI + leap_seconds) / erfa.DAYSEC


def with_heliocentric_times(curves: Curves, ra_deg: np.ndarray, dec_deg: np.ndarray) -> Curves:
    """Correct the times that are marked as needing it, for each star that has a position."""
    return _convert(curves, ra_deg, dec_deg, undo=False)


def without_corrections(curves: Curves, ra_deg: np.ndarray, dec_deg: np.ndarray) -> Curves:
    """The times as they were read, for each star that is given the position used on them."""
    return _convert(curves, ra_deg, dec_deg, undo=True)


def _convert(curves: Curves, ra_deg: np.ndarray, dec_deg: np.ndarray, undo: bool) -> Curves:
    due = (curves.origin < 0) & (is_heliocentric(curves.origin) == undo)
    placed = due & curves.spread(np.isfinite(ra_deg + dec_deg))
    if not placed.any():
        return curves
    directions = unit_vectors(np.nan_to_num(ra_deg), np.nan_to_num(dec_deg))
    hmjd, origin = curves.hmjd.copy(), curves.origin.copy()
    for mark, convert in ((GEOCENTRIC, heliocentric), (BARYCENTRIC, from_barycentric)):
        before, after = (mark + CORRECTED, mark) if undo else (mark, mark + CORRECTED)
        chosen = placed & (curves.origin == before)
        given = curves.hmjd[chosen]
        toward = directions[curves.star[chosen]]
        if undo:
            for _ in range(3):  # Each round gains four digits.
                hmjd[chosen] += given - convert(hmjd[chosen], toward)
        else:
            hmjd[chosen] = convert(given, toward)
        origin[chosen] = after
    return Curves.from_points(curves.star, hmjd, curves.mag, curves.err, origin, len(curves))


def _earth(mjd: np.ndarray) -> np.ndarray:
    """The Earth's position in au: from the Sun, then from the barycentre."""
    node, part = np.divmod(mjd / NODE_DAYS, 1)
    nodes, index = np.unique(node, return_inverse=True)
    helio, bary, _ = erfa.ufunc.epv00(MJD_ZERO, (nodes[:, None] + [0, 1]) * NODE_DAYS)
    ends = np.concatenate([helio["p"], bary["p"]], axis=-1)
    return ends[index, 0] + part[..., None] * (ends[:, 1] - ends[:, 0])[index]
