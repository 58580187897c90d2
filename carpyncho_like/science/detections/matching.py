"""Pairs positions on the sphere that are each other's nearest neighbours."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from carpyncho_like.science.core.kernels import kernel

RADIUS_DEG = 1 / 3600
ZONE_DEG = 4 * RADIUS_DEG


@dataclass(frozen=True)
class SkyIndex:
    """Positions sorted into zones of declination, and by right ascension within each.

    `rows` holds their places in the list as given. Those that were NaN are left out.
    """

    rows: np.ndarray
    ra: np.ndarray
    dec: np.ndarray
    zone_starts: np.ndarray

    @classmethod
    def of(cls, ra_deg: np.ndarray, dec_deg: np.ndarray) -> Self:
        rows = np.flatnonzero(np.isfinite(ra_deg + dec_deg))
        ra = ra_deg[rows].astype(np.float64) % 360
        dec = dec_deg[rows].astype(np.float64)
        zone = ((dec + 90) / ZONE_DEG).astype(np.int64)
        order = np.argsort(zone * 360 + ra, kind="stable")
        starts = np.cumsum(np.bincount(zone + 1, minlength=int(180 / ZONE_DEG) + 3))
        return cls(rows[order], ra[order], dec[order], starts)

    def match(
        self, ra_deg: np.ndarray, dec_deg: np.ndarray, rank: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The rows, here and in the other list, of the mutual nearest neighbours within 1".

        Of two that are equally near, the one of lower `rank` wins, whatever their order.
        """
        ra = np.array(ra_deg, np.float64) % 360
        dec = np.array(dec_deg, np.float64)
        rank = np.array(ra + np.pi * dec if rank is None else rank, np.float64)
        nearest = np.full(len(ra), -1)
        theirs = np.full(len(self.ra), -1)
        _find_nearest(self.ra, self.dec, self.zone_starts, ra, dec, rank, nearest, theirs)
        found = np.flatnonzero(nearest >= 0)
        mutual = found[theirs[nearest[found]] == found]
        return self.rows[nearest[mutual]], mutual

    def reaches(self, ra_deg: np.ndarray, dec_deg: np.ndarray) -> np.ndarray:
        """Which of these positions have any neighbour within 1"."""
        nearest = np.full(len(ra_deg), -1)
        theirs = np.full(len(self.ra), -1)
        ra, dec = np.array(ra_deg, np.float64), np.array(dec_deg, np.float64)
        _find_nearest(self.ra, self.dec, self.zone_starts, ra, dec, ra, nearest, theirs)
        return nearest >= 0


@kernel
def _find_nearest(
    ra: np.ndarray,
    dec: np.ndarray,
    zone_starts: np.ndarray,
    other_ra: np.ndarray,
    other_dec: np.ndarray,
    rank: np.ndarray,
    nearest: np.ndarray,
    theirs: np.ndarray,
) -> None:
    radian = np.pi / 180
    limit = np.sin(RADIUS_DEG * radian / 2) ** 2  # Distances are compared as haversines.
    their_distance = np.full(len(ra), limit)
    for i in range(len(other_ra)):
        if np.isnan(other_ra[i] + other_dec[i]):
            continue
        best, cos_dec = limit, np.cos(other_dec[i] * radian)
        reach = min(180.0, 1.01 * RADIUS_DEG / max(cos_dec - RADIUS_DEG * radian, 1e-12))
        low_zone = max(int((other_dec[i] - RADIUS_DEG + 90) / ZONE_DEG), 0)
        for zone in range(low_zone, int((other_dec[i] + RADIUS_DEG + 90) / ZONE_DEG) + 1):
            first, stop = zone_starts[zone], zone_starts[zone + 1]
            # Walk east from the western edge of the reach, round through 0 if need be.
            west = (other_ra[i] - reach) % 360
            low = first
            high = stop
            while low < high:
                middle = (low + high) >> 1
                low, high = (middle + 1, high) if ra[middle] < west else (low, middle)
            for step in range(low, low + stop - first):
                j = step if step < stop else step - stop + first
                if ra[j] - west + (0 if step < stop else 360) > 2 * reach:
                    break
                distance = np.sin((ra[j] - other_ra[i]) * radian / 2) ** 2
                distance *= cos_dec * np.cos(dec[j] * radian)
                distance += ((dec[j] - other_dec[i]) * radian / 2) ** 2
                if distance < best:
                    best, nearest[i] = distance, j
                tie = distance == their_distance[j] and rank[i] < rank[theirs[j]]
                if tie or distance < their_distance[j]:
                    their_distance[j], theirs[j] = distance, i
