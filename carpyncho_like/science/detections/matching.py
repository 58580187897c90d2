"""Pairs positions on the sphere that are each other's nearest neighbours, within 1".

That is Carpyncho's rule. The search is the zones algorithm (Gray et al. 2007): the sky is cut into
thin strips of declination, each sorted by right ascension, so that a star's neighbours are a short
run in one or two strips. `benchmarks/matching.py` times it against SciPy's k-d tree.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from carpyncho_like.science.core.kernels import kernel

RADIUS_DEG = 1 / 3600
# Higher than the circle of a search, which therefore touches at most two zones.
ZONE_DEG = 4 * RADIUS_DEG
ZONES = int(180 / ZONE_DEG) + 2  # With room for a search that reaches past the north pole.
# In place of a row, for a position with no neighbour.
NO_NEIGHBOUR = -1

_RAD_PER_DEG = np.pi / 180
# The window in right ascension is 1% wider than the circle, so that rounding loses no pair.
_WINDOW_MARGIN = 1.01
_MIN_COSINE = 1e-12


def _zones(dec_deg: np.ndarray) -> np.ndarray:
    return ((dec_deg + 90) / ZONE_DEG).astype(np.int64)


@dataclass(frozen=True)
class SkyIndex:
    """Positions sorted into zones of declination, and by right ascension within each.

    `rows` holds their places in the list as given. Zone `z` runs from `zone_starts[z]` to
    `zone_starts[z + 1]`.

    >>> sources = SkyIndex.of(np.array([270.0, 271.0]), np.array([-30.0, -30.0]))
    >>> source, detection = sources.match(np.array([271.0001, 280.0]), np.array([-30.0, -30.0]))
    >>> source.tolist(), detection.tolist()
    ([1], [0])
    """

    rows: np.ndarray
    ra: np.ndarray
    dec: np.ndarray

    @classmethod
    def of(cls, ra_deg: np.ndarray, dec_deg: np.ndarray) -> Self:
        """Index a list of positions. Those that are NaN are left out."""
        rows = np.flatnonzero(np.isfinite(ra_deg + dec_deg))
        ra = ra_deg[rows].astype(np.float64) % 360
        dec = dec_deg[rows].astype(np.float64)
        order = np.argsort(_zones(dec) * 360 + ra, kind="stable")
        return cls(rows[order], ra[order], dec[order])

    @cached_property
    def zone_starts(self) -> np.ndarray:
        """Counted one place further on, so that each running sum is where a zone starts."""
        return np.cumsum(np.bincount(_zones(self.dec) + 1, minlength=ZONES + 1))

    def match(
        self, ra_deg: np.ndarray, dec_deg: np.ndarray, rank: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the rows of the mutual nearest neighbours: here, and in the other list.

        Of two in the other list that are equally near, the one of lower `rank` wins, so that the
        order of that list does not matter.
        """
        ra = np.array(ra_deg, np.float64)
        ra -= 360 * np.floor(ra / 360)  # Several times faster than `%`.
        dec = np.array(dec_deg, np.float64)
        if rank is None:
            rank = ra + np.pi * dec  # Any number that tells two positions apart will do.
        nearest_own, nearest_other = self._nearest(ra, dec, np.array(rank, np.float64))
        others = np.flatnonzero(nearest_own != NO_NEIGHBOUR)
        is_mutual = nearest_other[nearest_own[others]] == others
        paired = others[is_mutual]
        return self.rows[nearest_own[paired]], paired

    def reaches(self, ra_deg: np.ndarray, dec_deg: np.ndarray) -> np.ndarray:
        """Tell which of these positions have any neighbour within 1"."""
        ra = np.array(ra_deg, np.float64)
        dec = np.array(dec_deg, np.float64)
        nearest_own, _ = self._nearest(ra, dec, rank=ra)
        return nearest_own != NO_NEIGHBOUR

    def _nearest(
        self, ra: np.ndarray, dec: np.ndarray, rank: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        return _find_nearest(self.ra, self.dec, self.zone_starts, ra, dec, rank)


@kernel
def _find_nearest(
    own_ra: np.ndarray,
    own_dec: np.ndarray,
    zone_starts: np.ndarray,
    other_ra: np.ndarray,
    other_dec: np.ndarray,
    other_rank: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the nearest own position to each other one, and the nearest other to each own.

    Distances are compared as haversines, with hav(x) = sin^2(x / 2):

        hav(distance) = hav(dec - dec') + cos(dec) cos(dec') hav(ra - ra')
    """
    limit = np.sin(RADIUS_DEG * _RAD_PER_DEG / 2) ** 2
    nearest_own = np.full(len(other_ra), NO_NEIGHBOUR)
    nearest_other = np.full(len(own_ra), NO_NEIGHBOUR)
    least_from_own = np.full(len(own_ra), limit)
    for other in range(len(other_ra)):
        ra = other_ra[other]
        dec = other_dec[other]
        if np.isnan(ra + dec):
            continue
        least_from_other = limit
        cos_dec = np.cos(dec * _RAD_PER_DEG)
        # The circle spans more right ascension toward a pole, and all of it at the pole.
        least_cosine = max(cos_dec - RADIUS_DEG * _RAD_PER_DEG, _MIN_COSINE)
        half_window_deg = min(180.0, _WINDOW_MARGIN * RADIUS_DEG / least_cosine)
        west_deg = ra - half_window_deg
        west_deg -= 360 * np.floor(west_deg / 360)
        first_zone = max(int((dec - RADIUS_DEG + 90) / ZONE_DEG), 0)
        last_zone = int((dec + RADIUS_DEG + 90) / ZONE_DEG)

        for zone in range(first_zone, last_zone + 1):
            stop = zone_starts[zone + 1]
            zone_size = stop - zone_starts[zone]
            westmost = _first_not_below(own_ra, zone_starts[zone], stop, west_deg)
            # Walk east through the window. Past the zone's end, go on from its start, at RA 0.
            for step in range(westmost, westmost + zone_size):
                has_wrapped = step >= stop
                own = step - zone_size if has_wrapped else step
                walked_deg = own_ra[own] - west_deg + (360 if has_wrapped else 0)
                if walked_deg > 2 * half_window_deg:
                    break
                if abs(own_dec[own] - dec) > _WINDOW_MARGIN * RADIUS_DEG:
                    continue
                distance = np.sin((own_ra[own] - ra) * _RAD_PER_DEG / 2) ** 2
                distance *= cos_dec * np.cos(own_dec[own] * _RAD_PER_DEG)
                distance += ((own_dec[own] - dec) * _RAD_PER_DEG / 2) ** 2  # Here sin x = x.
                if distance < least_from_other:
                    least_from_other = distance
                    nearest_own[other] = own
                is_tie = distance == least_from_own[own]
                wins_tie = is_tie and other_rank[other] < other_rank[nearest_other[own]]
                if wins_tie or distance < least_from_own[own]:
                    least_from_own[own] = distance
                    nearest_other[own] = other
    return nearest_own, nearest_other


@kernel
def _first_not_below(values: np.ndarray, low: int, high: int, limit: float) -> int:
    """Bisect the sorted `values[low:high]`, without the cost of making that slice."""
    if low == high:
        return low
    size = high - low
    while size > 1:
        half = size >> 1
        # A product and not a branch, which the processor would guess wrong every other time.
        low += half * (values[low + half - 1] < limit)
        size -= half
    return low + (values[low] < limit)
