"""Cadence groups: the stars that really share their visits, whatever their tile is called.

1. Odd stars, with visits that hardly any other star has, are set aside.
2. The first star that is in no group yet gathers those that share many of its visits.
3. While they fall into two halves with visits of their own, the first star's half is kept.
4. The visits of those that remain are a cadence, and every star joins the one that it fits best.

Only times are used, so a star is in the same group in every aperture and in any batch.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.core.visits import NO_VISIT, Cadence, find_cadence, visit_times
from carpyncho_like.science.periods.sampling import SAMPLE_STARS, choose_sample

NO_GROUP = -1
# With fewer, a periodogram for each costs less than the shared table of sines.
MIN_STARS_PER_GROUP = 10
# A visit of fewer stars is not shared.
MIN_STARS_PER_VISIT = 5
# A star fits a cadence that has this share of its visits.
MIN_SHARE_ON_CADENCE = 0.8
# A star at the edge of a field still has this share of its visits.
MIN_SHARE_OF_OVERLAPPING_FIELD = 0.5
# A visit that is not shared, and this far from those that are, makes its star odd.
MAX_STRAY_DAYS = 365.0
# Far above what two fields share by chance, and below what two faint stars of one field share.
MIN_SHARE_TO_GATHER = 0.25
# A visit is usual in a group if this share of the stars have it.
USUAL_SHARE_OF_STARS = 0.1
# Two halves are two fields if this share of the visits of each is its own.
MIN_SHARE_OF_OWN_VISITS = 0.15
# A visit is one half's own if it is so many times more common there, beyond chance, ...
OWN_VISIT_RATIO = 3
OWN_VISIT_SIGMAS = 3.5
# ... or if the halves were observed this share of a visit's width apart. That is three minutes:
# the pawprints of a VVV tile are closer, and two tiles are further.
OWN_VISIT_DELAY = 0.42


def find_groups(sample: Curves, width_days: float) -> list[Curves]:
    """The stars that stand for each cadence group, in order of rank."""
    if len(sample) < MIN_STARS_PER_GROUP:
        return []
    ranked = choose_sample(sample, min_points=1, stars_per_moment=len(sample))
    usual = _without_odd_stars(ranked, width_days)
    sample = choose_sample(usual, min_points=1, stars_per_moment=SAMPLE_STARS)
    cadences = _find_cadences(sample, width_days)
    group = best_cadence(sample, cadences)
    members = [np.flatnonzero(group == number) for number in range(len(cadences))]
    return [
        sample.take(stars[:SAMPLE_STARS]) for stars in members if len(stars) >= MIN_STARS_PER_GROUP
    ]


def shared_cadence(curves: Curves, width_days: float) -> Cadence:
    """The visits of one group."""
    return find_cadence(curves, width_days, MIN_STARS_PER_VISIT)


def best_cadence(curves: Curves, cadences: Sequence[Cadence]) -> np.ndarray:
    """The number of the cadence that each star fits best, or `NO_GROUP`."""
    best = np.full(len(curves), NO_GROUP)
    if not cadences:
        return best
    matches = _match(curves, cadences)
    fitting = np.flatnonzero(matches.share_of_star >= MIN_SHARE_ON_CADENCE)
    ranked = fitting[np.argsort(-matches.likeness[fitting], kind="stable")]
    stars, first = np.unique(matches.star[ranked], return_index=True)
    best[stars] = matches.cadence[ranked[first]]
    return best


def overlapping_fields(
    curves: Curves, cadences: Sequence[Cadence]
) -> Iterator[tuple[int, np.ndarray]]:
    """The numbers of cadences, each with the stars that lie where it overlaps another.

    Such a star has most visits of each, and fits them only when they are taken together.
    """
    if len(cadences) < 2:
        return
    matches = _match(curves, cadences)
    part = matches.share_of_cadence >= MIN_SHARE_OF_OVERLAPPING_FIELD
    part &= matches.share_of_star < MIN_SHARE_ON_CADENCE
    together = np.bincount(matches.star[part], matches.share_of_star[part], len(curves))
    part &= together[matches.star] >= MIN_SHARE_ON_CADENCE
    for number in np.unique(matches.cadence[part]):
        yield number, matches.star[part & (matches.cadence == number)]


@dataclass(frozen=True)
class _Matches:
    """A row for each star and cadence that have visits in common.

    `likeness` is greatest where the star has all the cadence's visits, at the very times.
    """

    star: np.ndarray
    cadence: np.ndarray
    share_of_star: np.ndarray
    share_of_cadence: np.ndarray
    likeness: np.ndarray


def _match(curves: Curves, cadences: Sequence[Cadence]) -> _Matches:
    width_days = cadences[0].width_days
    visits = visit_times(curves, width_days)
    hmjd = np.concatenate([cadence.hmjd for cadence in cadences])
    weight = np.concatenate([cadence.weight for cadence in cadences])
    owner = np.repeat(np.arange(len(cadences)), [len(cadence.hmjd) for cadence in cadences])
    order = np.argsort(hmjd, kind="stable")
    own, shared = _pairs_within(visits.hmjd, hmjd[order], width_days / 2)
    shared = order[shared]

    pairs, pair = np.unique(visits.star[own] * len(cadences) + owner[shared], return_inverse=True)
    star, cadence = np.divmod(pairs, len(cadences))
    closeness = 1 - np.abs(visits.hmjd[own] - hmjd[shared]) / width_days
    return _Matches(
        star=star,
        cadence=cadence,
        share_of_star=np.bincount(pair) / visits.counts[star],
        share_of_cadence=np.bincount(pair, weight[shared]),
        likeness=np.bincount(pair, closeness * np.sqrt(weight[shared])),
    )


def _without_odd_stars(curves: Curves, width_days: float) -> Curves:
    """Repeated until none is left, so that an odd star does not even vouch for another's visit."""
    while True:
        visits = visit_times(curves, width_days)
        times = np.sort(visits.hmjd)
        first, stop = _ranges_within(visits.hmjd, times, width_days)
        shared = visits.where(stop - first >= MIN_STARS_PER_VISIT)
        odd = shared.counts < MIN_SHARE_ON_CADENCE * visits.counts
        odd |= visits.span_days - shared.span_days > MAX_STRAY_DAYS
        if not odd.any():
            return curves
        curves = curves.take(np.flatnonzero(~odd))


def _find_cadences(curves: Curves, width_days: float) -> list[Cadence]:
    """Steps 2 to 4 of the method above. The star that gathers others is the seed."""
    visits = visit_times(curves, width_days)
    order = np.argsort(visits.hmjd, kind="stable")
    times, star_at_time = visits.hmjd[order], visits.star[order]
    free = np.ones(len(curves), bool)

    def free_stars_at(hmjd: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The stars in no group that were seen at some of these times, and at how many."""
        _, nearby = _pairs_within(hmjd, times, width_days / 2)
        stars = star_at_time[nearby]
        return np.unique(stars[free[stars]], return_counts=True)

    cadences = []
    for seed in range(len(curves)):
        if not free[seed]:
            continue
        stars, shared = free_stars_at(visits.hmjd[visits.starts[seed] : visits.starts[seed + 1]])
        stars = stars[shared >= MIN_SHARE_TO_GATHER * visits.counts[seed]]
        if len(stars) < MIN_STARS_PER_GROUP:
            continue
        # The seed may have missed most visits of its field; the stars that it gathered have not.
        others, shared = free_stars_at(_usual_cadence(visits.take(stars), width_days).hmjd)
        stars = np.union1d(stars, others[shared >= MIN_SHARE_ON_CADENCE * visits.counts[others]])
        stars = _field_of_seed(visits, stars, seed, width_days)
        usual = _usual_cadence(visits.take(stars), width_days)
        members = stars[best_cadence(visits.take(stars), [usual]) != NO_GROUP]
        if len(members) >= MIN_STARS_PER_GROUP:
            cadences.append(shared_cadence(visits.take(members), width_days))
            free[members] = False
        else:  # Each of them would gather the same stars again, to the same end.
            free[stars] = False
    return cadences


def _field_of_seed(visits: Curves, stars: np.ndarray, seed: int, width_days: float) -> np.ndarray:
    """Halve the stars for as long as they are two fields, and keep the seed's half."""
    while True:
        half = _second_field(visits.take(stars), width_days)
        if not half.any():
            return stars
        half_of_seed = half[stars == seed]
        stars = stars[half == half_of_seed]


def _usual_cadence(visits: Curves, width_days: float) -> Cadence:
    """The visits that a fair share of these stars have, and at least two."""
    return find_cadence(visits, width_days, max(USUAL_SHARE_OF_STARS * len(visits), 2))


def _second_field(visits: Curves, width_days: float) -> np.ndarray:
    """Marks one of two halves that have visits of their own; no star, if all are of one field."""
    one_field = np.zeros(len(visits), bool)
    cadence = _usual_cadence(visits, width_days)
    if len(cadence.hmjd) == 0:
        return one_field
    visit = cadence.locate(visits.hmjd)
    located = visit != NO_VISIT
    cells = visits.star[located], visit[located]
    seen = np.zeros((len(visits), len(cadence.hmjd)))
    seen[cells] = 1
    delay = np.zeros_like(seen)
    delay[cells] = (visits.hmjd[located] - cadence.hmjd[visit[located]]) / width_days

    # A star's number of visits tells how faint it is, and not which field it is in.
    pattern = seen / np.maximum(seen.sum(axis=1, keepdims=True), 1)
    for matrix in (pattern, delay):
        half = _halve(matrix)
        if half.any() and not half.all() and _are_two_fields(seen, delay, half):
            return half
    return one_field


def _halve(matrix: np.ndarray) -> np.ndarray:
    """Split the rows along their first principal component, where the two sides differ most."""
    centred = matrix - matrix.mean(axis=0)
    _, components = np.linalg.eigh(centred.T @ centred)
    position = centred @ components[:, -1]
    ordered = np.sort(position)
    below = np.arange(1, len(ordered))
    variance_between = np.cumsum(ordered)[:-1] ** 2 / (below * (len(ordered) - below))
    return position > ordered[variance_between.argmax()]


def _are_two_fields(seen: np.ndarray, delay: np.ndarray, half: np.ndarray) -> bool:
    """Both must have visits of their own: faint stars only lack some of the bright stars'."""
    sides = (half, ~half)
    rates = [seen[side].mean(axis=0) for side in sides]
    delays = [delay[side].sum(axis=0) / np.maximum(seen[side].sum(axis=0), 1) for side in sides]
    apart = np.abs(delays[0] - delays[1]) > OWN_VISIT_DELAY
    rate = seen.mean(axis=0)
    chance = np.sqrt(rate * (1 - rate) * (1 / half.sum() + 1 / (~half).sum()))
    for here, there in permutations(rates):
        missed_there = (here > OWN_VISIT_RATIO * there) & (here - there > OWN_VISIT_SIGMAS * chance)
        if here[missed_there | apart].sum() <= MIN_SHARE_OF_OWN_VISITS * here.sum():
            return False
    return True


def _ranges_within(
    times: np.ndarray, sorted_times: np.ndarray, days: float
) -> tuple[np.ndarray, np.ndarray]:
    """For each time, the start and the stop of the `sorted_times` at most `days` from it."""
    first = np.searchsorted(sorted_times, times - days)
    return first, np.searchsorted(sorted_times, times + days, side="right")


def _pairs_within(
    times: np.ndarray, sorted_times: np.ndarray, days: float
) -> tuple[np.ndarray, np.ndarray]:
    """The indices, into each list, of all pairs of times that are at most `days` apart."""
    first, stop = _ranges_within(times, sorted_times, days)
    counts = stop - first
    index = np.repeat(np.arange(len(times)), counts)
    place = np.arange(len(index)) - (np.cumsum(counts) - counts)[index]
    return index, first[index] + place
