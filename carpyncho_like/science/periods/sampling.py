"""The stars that stand for a tile when its cadences and trends are found.

Stars are ranked by a hash of their photometry, and every moment at which the survey observed keeps
its first few thousand. So each field has a sample of its own, however large its neighbours are,
and the sample depends neither on the stars' names, nor on their order or batches.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import reduce

import numpy as np

from carpyncho_like.science.core.curves import Curves

SAMPLE_STARS = 3000
# With spares: a star that proves odd is replaced by the one whose place it took.
STARS_READ = SAMPLE_STARS + 300
# Three minutes, which is less than VVV needs to move on to the next tile.
MOMENT_DAYS = 0.002
# The hash is stored as `sample_rank`, so its constants must not change. Values count to six
# decimals, a prime keeps the magnitude apart from the error, and the rest are from SplitMix64.
HASHED_PER_UNIT = 1e6
HASH_PRIME = 1_000_003
HASH_MULTIPLIERS = (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9)
HASH_SHIFT = 31


def sample_rank(curves: Curves) -> np.ndarray:
    """A hash of each curve's magnitudes and errors."""
    mag = np.rint(curves.mag * HASHED_PER_UNIT).astype(np.int64)
    err = np.rint(curves.err * HASHED_PER_UNIT).astype(np.int64)
    return _hash_of_each_star(curves, mag * HASH_PRIME + err)


def choose_sample(curves: Curves, min_points: int, stars_per_moment: int = STARS_READ) -> Curves:
    """The sample, in order of rank. A sample of samples is the sample of all their stars."""
    return _choose(curves, min_points, stars_per_moment).curves


def sample_of_batches(batches: Iterable[Curves], min_points: int) -> Curves:
    """What `choose_sample` gives for all the batches together, without holding them all."""
    sample = _Sample(Curves.from_points([], [], [], [], stars=0))
    waiting: list[Curves] = []
    for batch in batches:
        waiting.append(sample.who_may_enter(batch))
        # A large sample is thinned less often, which keeps the work linear in the stars.
        if sum(len(curves) for curves in waiting) >= max(len(sample.curves), STARS_READ):
            together = reduce(Curves.followed_by, [*waiting, sample.curves])
            sample = _choose(together, min_points, STARS_READ)
            waiting = []
    return choose_sample(reduce(Curves.followed_by, [*waiting, sample.curves]), min_points)


@dataclass(frozen=True)
class _Sample:
    """The stars chosen so far; and the moments that are full, with the last rank that each kept."""

    curves: Curves
    full_moments: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))
    last_rank: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))

    def who_may_enter(self, curves: Curves) -> Curves:
        """The stars for which one of their moments has room, or holds a star of later rank."""
        if len(self.full_moments) == 0:
            return curves
        moment, star = _moments(curves)
        nearest = np.searchsorted(self.full_moments[:-1], moment)
        has_room = self.full_moments[nearest] != moment
        is_ahead = sample_rank(curves)[star] <= self.last_rank[nearest]
        return curves.take(np.flatnonzero(np.bincount(star[has_room | is_ahead])))


def _choose(curves: Curves, min_points: int, stars_per_moment: int) -> _Sample:
    curves = curves.take(np.flatnonzero(curves.counts >= min_points))
    if len(curves) < 2:
        return _Sample(curves)
    rank = sample_rank(curves)
    by_rank = _each_once_by_rank(curves, rank)
    curves = curves.take(by_rank)
    if len(curves) <= stars_per_moment:
        return _Sample(curves)
    # Sorted by moment and then by rank.
    moment, star = _moments(curves)
    moment, star = np.divmod(np.sort(moment * len(curves) + star), len(curves))
    is_kept = np.ones(len(moment), bool)
    is_kept[stars_per_moment:] = moment[stars_per_moment:] != moment[:-stars_per_moment]
    last_kept = np.flatnonzero(is_kept[:-1] & ~is_kept[1:])
    chosen = curves.take(np.flatnonzero(np.bincount(star[is_kept])))
    return _Sample(chosen, moment[last_kept], rank[by_rank[star[last_kept]]])


def _moments(curves: Curves) -> tuple[np.ndarray, np.ndarray]:
    """Each moment at which a star was seen, and that star."""
    moment = np.floor(curves.hmjd / MOMENT_DAYS).astype(np.int64)
    is_new = np.ones(len(moment), bool)
    is_new[1:] = (moment[1:] != moment[:-1]) | (curves.star[1:] != curves.star[:-1])
    places = np.flatnonzero(is_new)
    return moment[places], curves.star[places]


def _each_once_by_rank(curves: Curves, rank: np.ndarray) -> np.ndarray:
    """The indices of the distinct curves. The same photometry at other times is another curve."""
    of_times = _hash_of_each_star(curves, np.rint(curves.hmjd * HASHED_PER_UNIT).astype(np.int64))
    return np.unique(np.column_stack([rank, of_times]), axis=0, return_index=True)[1]


def _hash_of_each_star(curves: Curves, values: np.ndarray) -> np.ndarray:
    """The sum of the hashes of a star's values, in 63 bits so that a database can hold it.

    The values are used up.
    """
    mixed = values.view(np.uint64)
    for multiplier in HASH_MULTIPLIERS:
        mixed *= np.uint64(multiplier)
        mixed ^= mixed >> np.uint64(HASH_SHIFT)
    running = np.zeros(len(mixed) + 1, np.uint64)
    mixed.cumsum(out=running[1:])
    return (np.diff(running[curves.starts]) >> np.uint64(1)).astype(np.int64)
