"""Judges whether two lists of positions hold the same stars, though one is deeper or partial."""

from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from carpyncho_like.science.core.sky import enclosing_circle, unit_vectors
from carpyncho_like.science.detections.matching import RADIUS_DEG, SkyIndex

# A longer list is thinned to this many stars, which is plenty for a share.
SAMPLE_SIZE = 20_000
# A list lies within another if this share of it is inside the other's circle, or near it.
MIN_SHARE_INSIDE = 0.5
MARGIN_DEG = 1 / 60
# Moved this far, a list matches only by chance.
CHANCE_SHIFT_DEG = 10 * RADIUS_DEG
# Of the shorter list, beyond chance. Low, as a deep list of one corner shares few of its stars.
MIN_SHARED = 0.05
MIN_SIGMAS_ABOVE_CHANCE = 3
# A list is shifted if it finds less than this part of what it would find if moved by 1".
MIN_OF_BEST_SHIFT = 0.75
DIRECTIONS_RAD = np.radians(np.arange(0, 360, 45))


class Agreement(Enum):
    """How two lists of positions relate."""

    SAME_STARS = auto()
    SHIFTED = auto()  # The same part of the sky, but the stars do not fall on each other.
    ELSEWHERE = auto()


@dataclass(frozen=True)
class StarList:
    """The positions of some stars."""

    ra_deg: np.ndarray
    dec_deg: np.ndarray

    def __len__(self) -> int:
        return len(self.ra_deg)

    def sample(self) -> "StarList":
        """Return at most `SAMPLE_SIZE` stars, taken evenly through the list."""
        step = len(self) // SAMPLE_SIZE + 1
        return StarList(self.ra_deg[::step], self.dec_deg[::step])


def compare_fields(first: StarList, second: StarList) -> Agreement:
    """Count the stars that two lists share, beyond those that match by chance.

    Neighbouring tiles share the stars along an edge, and still count as elsewhere.

    >>> stars = StarList(np.linspace(270, 271, 100), np.full(100, -30.0))
    >>> compare_fields(stars, StarList(stars.ra_deg, stars.dec_deg + 3 / 3600)).name
    'SHIFTED'
    """
    if not (_lies_within(first, second) or _lies_within(second, first)):
        return Agreement.ELSEWHERE
    shorter, longer = sorted([first, second], key=len)
    stars = shorter.sample()
    index = SkyIndex.of(longer.ra_deg, longer.dec_deg)

    def matches(shift_deg: float, direction_rad: float) -> int:
        east_deg = shift_deg * np.sin(direction_rad) / np.cos(np.radians(stars.dec_deg))
        dec_deg = np.clip(stars.dec_deg + shift_deg * np.cos(direction_rad), -90, 90)
        return int(index.reaches(stars.ra_deg + east_deg, dec_deg).sum())

    by_chance = np.median([matches(CHANCE_SHIFT_DEG, toward) for toward in DIRECTIONS_RAD])
    shared = matches(0, 0) - by_chance
    shared_if_moved = max(matches(RADIUS_DEG, toward) for toward in DIRECTIONS_RAD) - by_chance
    needed = max(
        MIN_SHARED * len(stars),
        MIN_SIGMAS_ABOVE_CHANCE * np.sqrt(by_chance),
        MIN_OF_BEST_SHIFT * shared_if_moved,
    )
    return Agreement.SAME_STARS if shared >= needed else Agreement.SHIFTED


def _lies_within(inner: StarList, outer: StarList) -> bool:
    """Tell whether most of the one list is inside the circle around the other."""
    inner = inner.sample()
    outer = outer.sample()
    ra_deg, dec_deg, radius_deg = enclosing_circle(outer.ra_deg, outer.dec_deg)
    centre = unit_vectors(np.array([ra_deg]), np.array([dec_deg]))[0]
    reach_rad = np.radians(min(radius_deg + MARGIN_DEG, 180))
    is_inside = unit_vectors(inner.ra_deg, inner.dec_deg) @ centre >= np.cos(reach_rad)
    return bool(is_inside.mean() >= MIN_SHARE_INSIDE)
