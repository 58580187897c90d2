"""A batch of light curves, held as flat arrays."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from carpyncho_like.errors import CarpynchoError

BANDS = ("Ks", "J", "H")
# The `origin` of a point whose time is not yet heliocentric, for want of the star's position.
GEOCENTRIC, BARYCENTRIC = -1, -2
# Added to such an origin with the correction, which is redone if the position changes.
CORRECTED = -2
# The `origin` of a point whose days count from a zero that its file does not state.
UNKNOWN_ZERO = -5
# Values beyond these are sentinels, such as 99.999.
BRIGHTEST_MAG, FAINTEST_MAG, MAX_ERR_MAG = -5, 40, 5
MAX_POINTS = 100_000
MAX_SPAN_DAYS = 40_000
# The same measurement, with its time rounded to four decimals, differs by less than this.
SAME_TIME_DAYS = 6e-5


def is_dated(days: np.ndarray) -> np.ndarray:
    return np.isfinite(days) & (days > -1e6) & (days != -9999)


def is_magnitude(mag: np.ndarray) -> np.ndarray:
    return (mag > BRIGHTEST_MAG) & (mag < FAINTEST_MAG)


def usable(hmjd: np.ndarray, mag: np.ndarray, err: np.ndarray) -> np.ndarray:
    """Which points are measurements: not NaN, not a sentinel, and with an error above zero."""
    return is_dated(hmjd) & is_magnitude(mag) & (err > 0) & (err < MAX_ERR_MAG)


def is_heliocentric(origin: np.ndarray) -> np.ndarray:
    return ~np.isin(origin, (GEOCENTRIC, BARYCENTRIC, UNKNOWN_ZERO))


def require_one_length(hmjd: np.ndarray, mag: np.ndarray, err: np.ndarray) -> None:
    if not hmjd.shape == mag.shape == err.shape or hmjd.ndim != 1:
        raise CarpynchoError("times, magnitudes and errors must be three lists of one length")


def as_floats(values: ArrayLike) -> np.ndarray:
    """Native float64, with NaN for masked values."""
    return np.asarray(np.ma.filled(np.ma.asarray(values).astype(np.float64), np.nan))


@dataclass(frozen=True)
class Curves:
    """Star `i` owns points `starts[i]` to `starts[i + 1]`, in time order.

    `origin` is a number shared by the points that one chip took in one exposure.
    An imported point has 0, or a negative mark of its time system.
    """

    starts: np.ndarray
    hmjd: np.ndarray
    mag: np.ndarray
    err: np.ndarray
    origin: np.ndarray

    @classmethod
    def from_points(
        cls,
        star: ArrayLike,
        hmjd: ArrayLike,
        mag: ArrayLike,
        err: ArrayLike,
        origin: ArrayLike = 0,
        stars: int | None = None,
    ) -> Self:
        """Group points by `star`, an index from 0. Unusable and repeated points are dropped."""
        t, m, e = as_floats(hmjd), as_floats(mag), as_floats(err)
        require_one_length(t, m, e)
        index = np.broadcast_to(star, t.shape).astype(np.int64)
        if stars is None:
            stars = int(index.max(initial=0)) + 1
        order = _point_order(index, t, m, e)
        order = order[usable(t, m, e)[order]]
        curves = cls(
            _starts(np.bincount(index[order], minlength=stars)),
            t[order],
            m[order],
            e[order],
            np.broadcast_to(origin, t.shape).astype(np.int32)[order],
        )
        curves._check_limits()
        return curves.where(~curves._repeats())

    def __len__(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def counts(self) -> np.ndarray:
        return np.diff(self.starts)

    @cached_property
    def star(self) -> np.ndarray:
        """The index of each point's star."""
        return np.repeat(np.arange(len(self)), self.counts)

    @property
    def span_days(self) -> np.ndarray:
        span = np.zeros(len(self))
        seen = self.counts > 0
        span[seen] = self.hmjd[self.starts[1:][seen] - 1] - self.hmjd[self.starts[:-1][seen]]
        return span

    def sum(self, values: np.ndarray) -> np.ndarray:
        """Each star's sum of a value that every point has."""
        total = np.zeros(len(self))
        seen = self.counts > 0
        total[seen] = np.add.reduceat(values, self.starts[:-1][seen], dtype=np.float64)
        return total

    def mean(self, values: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        """Each star's mean of a value that every point has; 0 for a star with no points."""
        if weights is None:
            return self.sum(values) / np.maximum(self.counts, 1)
        return self.sum(values * weights) / np.maximum(self.sum(weights), 1e-300)

    def median(self, values: np.ndarray) -> np.ndarray:
        """Each star's median of a value that every point has; 0 for a star with no points."""
        middle = np.zeros(len(self))
        for stars, points in self.by_length():
            ordered = np.sort(values[points])
            count = points.shape[1]
            middle[stars] = (ordered[:, (count - 1) // 2] + ordered[:, count // 2]) / 2
        return middle

    def spread(self, values: np.ndarray) -> np.ndarray:
        """A value of each star, repeated for each of its points."""
        return np.repeat(values, self.counts)

    def merged(self, other: Self) -> Self:
        """The points of both, for the same stars."""
        if len(other.hmjd) == 0:
            return self
        names = ("star", "hmjd", "mag", "err", "origin")
        star, t, m, e, origin = (np.r_[getattr(self, n), getattr(other, n)] for n in names)
        return self.from_points(star, t, m, e, origin, len(self))

    def followed_by(self, other: Self) -> Self:
        """The stars of both."""
        names = ("hmjd", "mag", "err", "origin")
        columns = (np.r_[getattr(self, name), getattr(other, name)] for name in names)
        return type(self)(_starts(np.r_[self.counts, other.counts]), *columns)

    def differs_from(self, other: Self) -> np.ndarray:
        """For each star, whether any of its points is not the same in both."""
        differs = self.counts != other.counts
        stars = np.flatnonzero(~differs)
        ours, theirs = self.take(stars), other.take(stars)
        for name in ("hmjd", "mag", "err", "origin"):
            differs[stars] |= ours.sum(getattr(ours, name) != getattr(theirs, name)) > 0
        return differs

    def with_mag(self, mag: np.ndarray) -> Self:
        return replace(self, mag=mag)

    def where(self, keep: np.ndarray) -> Self:
        """The same stars, with only the points marked."""
        if keep.all():
            return self
        return self._subset(self.sum(keep).astype(np.int64), keep)

    def take(self, stars: np.ndarray) -> Self:
        """The stars at these indices, in that order."""
        return self._subset(self.counts[stars], self.points_of(stars))

    def points_of(self, stars: np.ndarray) -> np.ndarray:
        """The indices of these stars' points."""
        counts = self.counts[stars]
        shift = self.starts[stars] - _starts(counts)[:-1]
        return np.repeat(shift, counts) + np.arange(counts.sum())

    def by_length(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """For each length of curve: its stars, and their points' indices with a row for each."""
        for count in np.unique(self.counts[self.counts > 0]):
            stars = np.flatnonzero(self.counts == count)
            yield stars, self.starts[stars, None] + np.arange(count)

    def unclipped(self) -> np.ndarray:
        """Carpyncho's clipping: keep errors under 3 times their mean and points within 3 sigma."""
        deviation = self.mag - self.spread(self.mean(self.mag))
        sigma = self.spread(np.sqrt(self.mean(deviation**2)))
        near = (np.abs(deviation) < 3 * sigma) | (sigma == 0)
        return near & (self.err < 3 * self.spread(self.mean(self.err)))

    def _subset(self, counts: np.ndarray, points: np.ndarray) -> Self:
        columns = (self.hmjd, self.mag, self.err, self.origin)
        return type(self)(_starts(counts), *(column[points] for column in columns))

    def _repeats(self) -> np.ndarray:
        repeat = np.zeros(len(self.hmjd), bool)
        repeat[1:] = (np.diff(self.hmjd) < SAME_TIME_DAYS) & (np.diff(self.star) == 0)
        repeat[1:] &= (np.diff(self.mag) == 0) & (np.diff(self.err) == 0)
        return repeat

    def _check_limits(self) -> None:
        if (count := self.counts.max(initial=0)) > MAX_POINTS:
            raise CarpynchoError(
                f"a curve has {count:,} points, and the limit is {MAX_POINTS:,}; "
                "if these are several stars, give them an id column"
            )
        if (span := self.span_days.max(initial=0)) > MAX_SPAN_DAYS:
            raise CarpynchoError(
                f"a curve's times span {span:,.0f}, and the limit is {MAX_SPAN_DAYS:,} days; "
                "give times in days, all as JD or all as MJD"
            )


def _starts(counts: np.ndarray) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(counts)])


def _point_order(star: np.ndarray, t: np.ndarray, m: np.ndarray, e: np.ndarray) -> np.ndarray:
    """By star, time, magnitude and error, so that the order of the input leaves no trace."""
    order = np.argsort(t, kind="stable")
    # NumPy sorts 16-bit integers by radix, several times faster.
    small = star.astype(np.uint16) if star.max(initial=0) < 2**16 else star
    order = order[np.argsort(small[order], kind="stable")]
    if np.any((np.diff(t[order]) == 0) & (np.diff(star[order]) == 0)):
        return np.lexsort((e, m, t, star))
    return order
