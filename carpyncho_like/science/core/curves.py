"""A batch of light curves, held as flat arrays.

Beside its time, magnitude and error, each point has one stored integer, its `origin`. This packs
two facts that are never both needed, and `Curves` gives each a name:

- Above zero, it is a `chip_exposure`: a number shared by the points that one chip took in one
  exposure. The pipeline computed these points' times itself, so they are heliocentric.
- Zero or below, the point was imported, its chip is unknown, and it is a `time_system`.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from carpyncho_like.errors import CarpynchoError

BANDS = ("Ks", "J", "H")

# The time systems. These numbers are stored, and must not change.
HELIOCENTRIC = 0
# Not yet made heliocentric, for want of the star's position.
GEOCENTRIC = -1
BARYCENTRIC = -2
# Made heliocentric by us. The correction is redone if the star's position changes.
CORRECTED_GEOCENTRIC = -3
CORRECTED_BARYCENTRIC = -4
# The days count from a zero that the file does not state.
UNKNOWN_ZERO = -5

# Values beyond these are sentinels for "no measurement", such as 99.999.
BRIGHTEST_MAG = -5
FAINTEST_MAG = 40
MAX_ERR_MAG = 5
EARLIEST_DAYS = -1e6
NO_DATE = -9999

# A curve beyond these limits is surely several stars, or has times in mixed units.
MAX_POINTS = 100_000
MAX_SPAN_DAYS = 40_000
# The same measurement, with its time rounded to four decimals, differs by less than this.
SAME_TIME_DAYS = 6e-5
# Carpyncho's clipping (Cabral et al. 2020).
CLIP_SIGMAS = 3
CLIP_MEAN_ERRORS = 3
# Keeps a divisor or a logarithm's argument above zero, and is too small to change any other.
TINY = 1e-300


def is_dated(days: np.ndarray) -> np.ndarray:
    """Which times are real, and not NaN or a sentinel."""
    return np.isfinite(days) & (days > EARLIEST_DAYS) & (days != NO_DATE)


def is_magnitude(mag: np.ndarray) -> np.ndarray:
    """Which magnitudes are real, and not NaN or a sentinel."""
    return (mag > BRIGHTEST_MAG) & (mag < FAINTEST_MAG)


def usable(hmjd: np.ndarray, mag: np.ndarray, err: np.ndarray) -> np.ndarray:
    """Which points are measurements: not NaN, not a sentinel, and with an error above zero."""
    return is_dated(hmjd) & is_magnitude(mag) & (err > 0) & (err < MAX_ERR_MAG)


def is_heliocentric(origin: np.ndarray) -> np.ndarray:
    """Which points have heliocentric times, whether they came so or were corrected."""
    return ~np.isin(origin, (GEOCENTRIC, BARYCENTRIC, UNKNOWN_ZERO))


def require_one_length(hmjd: np.ndarray, mag: np.ndarray, err: np.ndarray) -> None:
    """Raise unless the three arrays are flat and equally long."""
    if not hmjd.shape == mag.shape == err.shape or hmjd.ndim != 1:
        raise CarpynchoError("times, magnitudes and errors must be three lists of one length")


def as_floats(values: ArrayLike) -> np.ndarray:
    """The values as native float64, with NaN for masked ones."""
    if type(values) is np.ndarray:
        return values.astype(np.float64)
    return np.asarray(np.ma.filled(np.ma.asarray(values).astype(np.float64), np.nan))


@dataclass(frozen=True)
class Curves:
    """Star `i` owns points `starts[i]` to `starts[i + 1]`, in time order.

    >>> curves = Curves.from_points([0, 1, 0], [2.0, 1.0, 1.0], [14.2, 12.0, 14.0], [0.1] * 3)
    >>> curves.counts.tolist()
    [2, 1]
    >>> curves.mean(curves.mag).round(1).tolist()
    [14.1, 12.0]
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
        origin: ArrayLike = HELIOCENTRIC,
        stars: int | None = None,
    ) -> Self:
        """Group points by `star`, an index from 0. Unusable and repeated points are dropped."""
        hmjd, mag, err = as_floats(hmjd), as_floats(mag), as_floats(err)
        require_one_length(hmjd, mag, err)
        index = np.full(hmjd.shape, star, np.int64)
        if stars is None:
            stars = int(index.max(initial=0)) + 1
        order = _point_order(index, hmjd, mag, err)
        order = order[usable(hmjd, mag, err)[order]]
        curves = cls(
            starts=_starts(np.bincount(index[order], minlength=stars)),
            hmjd=hmjd[order],
            mag=mag[order],
            err=err[order],
            origin=np.full(hmjd.shape, origin, np.int32)[order],
        )
        curves._check_limits()
        return curves.where(~curves._repeats())

    def __len__(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def counts(self) -> np.ndarray:
        """The number of points of each star."""
        return self.starts[1:] - self.starts[:-1]

    @cached_property
    def weight(self) -> np.ndarray:
        """1 / err^2 for each point."""
        return 1 / (self.err * self.err)

    @cached_property
    def star(self) -> np.ndarray:
        """The index of each point's star."""
        return self.spread(np.arange(len(self)))

    @property
    def chip_exposure(self) -> np.ndarray:
        """The number of the chip and exposure that took each point; 0 for an imported point."""
        return np.maximum(self.origin, 0)

    @property
    def time_system(self) -> np.ndarray:
        """The time system of each point: `HELIOCENTRIC`, `GEOCENTRIC` and so on."""
        return np.minimum(self.origin, HELIOCENTRIC)

    @cached_property
    def span_days(self) -> np.ndarray:
        """The time from each star's first point to its last."""
        span = np.zeros(len(self))
        seen = self.counts > 0
        first = self.starts[:-1][seen]
        last = self.starts[1:][seen] - 1
        span[seen] = self.hmjd[last] - self.hmjd[first]
        return span

    def sum(self, values: np.ndarray) -> np.ndarray:
        """Each star's sum of a value that every point has."""
        if self._all_have_points:
            return np.add.reduceat(values, self.starts[:-1], dtype=np.float64)
        seen = self.counts > 0
        total = np.zeros(len(self))
        total[seen] = np.add.reduceat(values, self.starts[:-1][seen], dtype=np.float64)
        return total

    def mean(self, values: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        """Each star's mean of a value that every point has; 0 for a star with no points."""
        if weights is None:
            return self.sum(values) / self._divisors
        return self.sum(values * weights) / np.maximum(self.sum(weights), TINY)

    def centred(self, values: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        """A value that every point has, less its star's mean."""
        return values - self.spread(self.mean(values, weights))

    def scatter(self, weights: np.ndarray | None = None) -> np.ndarray:
        """The standard deviation of each star's magnitudes."""
        return np.sqrt(self.mean(self.centred(self.mag, weights) ** 2, weights))

    def median(self, values: np.ndarray) -> np.ndarray:
        """Each star's median of a value that every point has; 0 for a star with no points."""
        middle = np.zeros(len(self))
        for stars, points in self.by_length:
            ordered = values[points]
            ordered.sort()
            count = points.shape[1]
            middle[stars] = (ordered[:, (count - 1) // 2] + ordered[:, count // 2]) / 2
        return middle

    def sorted(self, values: np.ndarray) -> np.ndarray:
        """A value that every point has, in rising order within each star."""
        ordered = np.empty_like(values)
        for _, points in self.by_length:
            ordered[points] = np.sort(values[points])
        return ordered

    def order_by(self, values: np.ndarray) -> np.ndarray:
        """The points' indices, by rising value within each star. Ties stay in time order."""
        order = np.empty(len(values), np.int64)
        for _, points in self.by_length:
            order[points] = points[:, :1] + values[points].argsort(kind="stable")
        return order

    def spread(self, values: np.ndarray) -> np.ndarray:
        """A value of each star, repeated for each of its points."""
        return values.repeat(self.counts)

    def merged(self, other: Self) -> Self:
        """The points of both, for the same stars."""
        if len(other.hmjd) == 0:
            return self
        return self.from_points(
            star=np.concatenate([self.star, other.star]),
            hmjd=np.concatenate([self.hmjd, other.hmjd]),
            mag=np.concatenate([self.mag, other.mag]),
            err=np.concatenate([self.err, other.err]),
            origin=np.concatenate([self.origin, other.origin]),
            stars=len(self),
        )

    def followed_by(self, other: Self) -> Self:
        """These stars, and then those of `other`."""
        return type(self)(
            starts=_starts(np.concatenate([self.counts, other.counts])),
            hmjd=np.concatenate([self.hmjd, other.hmjd]),
            mag=np.concatenate([self.mag, other.mag]),
            err=np.concatenate([self.err, other.err]),
            origin=np.concatenate([self.origin, other.origin]),
        )

    def differs_from(self, other: Self) -> np.ndarray:
        """For each star, whether any of its points is not the same in both."""
        differs = self.counts != other.counts
        stars = np.flatnonzero(~differs)
        ours, theirs = self.take(stars), other.take(stars)
        for name in ("hmjd", "mag", "err", "origin"):
            differs[stars] |= ours.sum(getattr(ours, name) != getattr(theirs, name)) > 0
        return differs

    def with_mag(self, mag: np.ndarray) -> Self:
        """The same points with other magnitudes."""
        return self._with_photometry(mag, self.err)

    def with_err(self, err: np.ndarray) -> Self:
        """The same points with other errors."""
        return self._with_photometry(self.mag, err)

    def with_errors_scaled(self, factor: np.ndarray) -> Self:
        """The same points, with each star's errors multiplied by its `factor`."""
        return self.with_err(self.err * self.spread(factor))

    def where(self, keep: np.ndarray) -> Self:
        """The same stars, with only the points marked."""
        if keep.all():
            return self
        places = np.flatnonzero(keep)
        return self._subset(np.diff(np.searchsorted(places, self.starts)), places)

    def take(self, stars: np.ndarray) -> Self:
        """The stars at these indices, in that order."""
        if len(stars) == len(self) and (stars == np.arange(len(stars))).all():
            return self
        return self._subset(self.counts[stars], self.points_of(stars))

    def points_of(self, stars: np.ndarray) -> np.ndarray:
        """The indices of these stars' points."""
        counts = self.counts[stars]
        shift = self.starts[stars] - _starts(counts)[:-1]
        points = shift.repeat(counts)
        points += np.arange(len(points))
        return points

    @cached_property
    def by_length(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each length of curve: its stars, and their points' indices with a row for each."""
        groups = []
        for count in sorted(set(self.counts.tolist()) - {0}):
            stars = np.flatnonzero(self.counts == count)
            groups.append((stars, self.starts[stars, None] + np.arange(count)))
        return groups

    def unclipped(self) -> np.ndarray:
        """Carpyncho's clipping: keep errors under 3 times their mean and points within 3 sigma."""
        deviation = self.centred(self.mag)
        sigma = self.spread(np.sqrt(self.mean(deviation**2)))
        near = (np.abs(deviation) < CLIP_SIGMAS * sigma) | (sigma == 0)
        precise = self.err < CLIP_MEAN_ERRORS * self.spread(self.mean(self.err))
        return near & precise

    @cached_property
    def _all_have_points(self) -> bool:
        return len(self) > 0 and bool(self.counts.all())

    @cached_property
    def _divisors(self) -> np.ndarray:
        return np.maximum(self.counts, 1.0)

    def _with_photometry(self, mag: np.ndarray, err: np.ndarray) -> Self:
        """It keeps what was already worked out, of which only the weights depend on these two."""
        changed = object.__new__(type(self))
        vars(changed).update(vars(self), mag=mag, err=err)
        if err is not self.err:
            vars(changed).pop("weight", None)
        return changed

    def _subset(self, counts: np.ndarray, points: np.ndarray) -> Self:
        return type(self)(
            starts=_starts(counts),
            hmjd=self.hmjd[points],
            mag=self.mag[points],
            err=self.err[points],
            origin=self.origin[points],
        )

    def _repeats(self) -> np.ndarray:
        repeat = np.zeros(len(self.hmjd), bool)
        hmjd, star, mag, err = self.hmjd, self.star, self.mag, self.err
        repeat[1:] = (mag[1:] == mag[:-1]) & (err[1:] == err[:-1]) & (star[1:] == star[:-1])
        repeat[1:] &= hmjd[1:] - hmjd[:-1] < SAME_TIME_DAYS
        return repeat

    def _check_limits(self) -> None:
        count = self.counts.max(initial=0)
        if count > MAX_POINTS:
            raise CarpynchoError(
                f"a curve has {count:,} points, and the limit is {MAX_POINTS:,}; "
                "if these are several stars, give them an id column"
            )
        span = self.span_days.max(initial=0)
        if span > MAX_SPAN_DAYS:
            raise CarpynchoError(
                f"a curve's times span {span:,.0f}, and the limit is {MAX_SPAN_DAYS:,} days; "
                "give times in days, all as JD or all as MJD"
            )


def _starts(counts: np.ndarray) -> np.ndarray:
    starts = np.zeros(len(counts) + 1, np.int64)
    counts.cumsum(out=starts[1:])
    return starts


def _point_order(
    star: np.ndarray, hmjd: np.ndarray, mag: np.ndarray, err: np.ndarray
) -> np.ndarray:
    """By star, time, magnitude and error, so that the order of the input leaves no trace."""
    star_step = np.diff(star)
    if np.all((star_step > 0) | ((star_step == 0) & (np.diff(hmjd) > 0))):
        return np.arange(len(star))
    order = np.argsort(hmjd, kind="stable")
    # NumPy sorts 16-bit integers by radix, several times faster.
    small = star.astype(np.uint16) if star.max(initial=0) < 2**16 else star
    order = order[np.argsort(small[order], kind="stable")]
    if np.any((np.diff(hmjd[order]) == 0) & (np.diff(star[order]) == 0)):
        return np.lexsort((err, mag, hmjd, star))
    return order
