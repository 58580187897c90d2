"""The stars that stand for a tile when its cadences and trends are found.

Stars are ranked by a hash of their photometry, and every moment at which the survey observed keeps
its first few thousand. So each field has a sample of its own, however large its neighbours are,
and the sample depends neither on the stars' names, nor on their order or batches.
"""

from collections.abc import Iterable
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
    curves = _by_rank(curves.take(np.flatnonzero(curves.counts >= min_points)))
    if len(curves) <= stars_per_moment:
        return curves
    moment = np.floor(curves.hmjd / MOMENT_DAYS).astype(np.int64)
    # Each star once for each of its moments, sorted by moment and then by rank.
    # (A sort is many times quicker than `np.unique`, which hashes.)
    entries = np.sort(moment * len(curves) + curves.star)
    entries = entries[np.append(True, entries[1:] != entries[:-1])]
    moment, star = np.divmod(entries, len(curves))
    place_in_moment = np.arange(len(entries)) - np.searchsorted(moment, moment)
    return curves.take(np.flatnonzero(np.bincount(star[place_in_moment < stars_per_moment])))


def sample_of_batches(batches: Iterable[Curves], min_points: int) -> Curves:
    """What `choose_sample` gives for all the batches together, without holding them all."""
    sample = Curves.from_points([], [], [], [], stars=0)
    waiting: list[Curves] = []
    for batch in batches:
        waiting.append(batch)
        # A large sample is thinned less often, which keeps the work linear in the stars.
        if sum(len(curves) for curves in waiting) >= len(sample):
            sample = choose_sample(reduce(Curves.followed_by, [*waiting, sample]), min_points)
            waiting = []
    return choose_sample(reduce(Curves.followed_by, [*waiting, sample]), min_points)


def _by_rank(curves: Curves) -> Curves:
    """Each curve once. The same photometry at other times is another curve."""
    if len(curves) < 2:
        return curves
    of_times = _hash_of_each_star(curves, np.rint(curves.hmjd * HASHED_PER_UNIT).astype(np.int64))
    keys = np.column_stack([sample_rank(curves), of_times])
    _, first_of_each = np.unique(keys, axis=0, return_index=True)
    return curves.take(first_of_each)


def _hash_of_each_star(curves: Curves, values: np.ndarray) -> np.ndarray:
    """The sum of the hashes of a star's values, in 63 bits so that a database can hold it."""
    mixed = values.astype(np.uint64)
    for multiplier in HASH_MULTIPLIERS:
        mixed *= np.uint64(multiplier)
        mixed ^= mixed >> np.uint64(HASH_SHIFT)
    running = np.concatenate([np.zeros(1, np.uint64), np.cumsum(mixed)])
    return (np.diff(running[curves.starts]) >> np.uint64(1)).astype(np.int64)
