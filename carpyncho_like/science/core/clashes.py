"""Tells when two sets of a star's points are the same exposures, one of them corrected.

Exact repeats are harmless, since only one is kept. A corrected point would count twice.
"""

import numpy as np

from carpyncho_like.science.core.curves import SAME_TIME_DAYS, Curves

# Heliocentric and geocentric times differ by up to 8.3 minutes, and TDB adds one more.
LIGHT_TIME_DAYS = 10 / (24 * 60)
# JD - 2400000 taken for an MJD.
HALF_DAY = 0.5
# Fewer coincidences than this may be chance.
MIN_COINCIDENCES = 3


def first_clash(parts: Curves, star_of_part: np.ndarray) -> int | None:
    """The first star with a corrected copy of its points in another of its `parts`, if any.

    A part is a curve that belongs to a star, such as the points that one file gives for it.
    """
    star = star_of_part[parts.star]
    order = np.lexsort((parts.hmjd, star))
    order = _without_repeats(parts, star, order)
    earlier, later, gap = _neighbours(parts, star, order)
    if not np.any(gap < HALF_DAY + LIGHT_TIME_DAYS):
        return None
    stars = star_of_part.max() + 1

    def count(pairs: np.ndarray) -> np.ndarray:
        return np.bincount(star[pairs], minlength=stars)

    # Three signs of a corrected copy. The first: one time with two magnitudes.
    new_magnitude = count(later[gap < SAME_TIME_DAYS]) > 0
    # The second: the same exposures, dated in two time systems.
    in_two_systems = (gap < LIGHT_TIME_DAYS) & (parts.origin[earlier] != parts.origin[later])
    new_system = count(later[in_two_systems]) >= MIN_COINCIDENCES

    # The third: the same photometry at shifted times, in most of the points that were added.
    # The sort is stable, so points of one magnitude and error stay in time order.
    order = order[np.lexsort((parts.err[order], parts.mag[order], star[order]))]
    earlier, later, gap = _neighbours(parts, star, order)
    shifted = (gap < LIGHT_TIME_DAYS) | (np.abs(gap - HALF_DAY) < LIGHT_TIME_DAYS)
    copies = count(later[shifted & _same_photometry(parts, earlier, later)])
    new_time = (copies >= MIN_COINCIDENCES) & (copies > _added(parts, star_of_part, order) / 2)

    clashing = np.flatnonzero(new_magnitude | new_system | new_time)
    return int(clashing[0]) if len(clashing) else None


def _without_repeats(parts: Curves, star: np.ndarray, order: np.ndarray) -> np.ndarray:
    """`order` less the points that stand in two parts."""
    repeated = np.zeros(len(order), bool)
    # Two different points at one time, each in both parts, are up to three places apart.
    for places in (1, 2, 3):
        earlier, later = order[:-places], order[places:]
        same = parts.hmjd[later] - parts.hmjd[earlier] < SAME_TIME_DAYS
        same &= (star[earlier] == star[later]) & _same_photometry(parts, earlier, later)
        repeated[earlier[same]] = True
        repeated[later[same]] = True
    return order[~repeated[order]]


def _neighbours(
    parts: Curves, star: np.ndarray, order: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The points next to each other that are of one star and two parts, and their gap in days."""
    earlier, later = order[:-1], order[1:]
    crossing = (star[earlier] == star[later]) & (parts.star[earlier] != parts.star[later])
    earlier, later = earlier[crossing], later[crossing]
    return earlier, later, np.abs(parts.hmjd[later] - parts.hmjd[earlier])


def _same_photometry(parts: Curves, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return (parts.mag[first] == parts.mag[second]) & (parts.err[first] == parts.err[second])


def _added(parts: Curves, star_of_part: np.ndarray, points: np.ndarray) -> np.ndarray:
    """For each star, how many of these points lie outside its largest part."""
    sizes = np.bincount(parts.star[points], minlength=len(parts))
    largest = np.zeros(star_of_part.max() + 1, int)
    np.maximum.at(largest, star_of_part, sizes)
    return np.bincount(star_of_part, sizes) - largest
