"""Visits: the points that a survey takes within minutes, and that count as one epoch."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from carpyncho_like.science.core.curves import TINY, Curves
from carpyncho_like.science.core.kernels import kernel

# Points within these 7 minutes are one visit. A VVV tile takes about 3.
VISIT_DAYS = 0.005
# What `Cadence.locate` gives for a time that is on no visit. As an index, it is the last place.
NO_VISIT = -1
# Seeing and flat-field errors are common to a visit, so averaging never gets below this.
ERROR_FLOOR_MAG = 0.015
# In sky-limited photometry, ln(error) grows by about this much for each magnitude.
ERROR_GROWTH_PER_MAG = 0.83
# That growth is followed only so far from a star's mean.
MAX_GROWTH_MAG = 1
# Imagined points that agree with their errors, which steady a scatter measured from a pair.
STEADYING_POINTS = 2
# A visit's mean time may fall this far before its first point, by rounding.
ROUNDING_DAYS = 1e-9
# Past this, the matrix products cost more than a periodogram for each star.
MAX_SHARED_VISITS = 1500


@dataclass(frozen=True)
class Cadence:
    """The visits that a group of stars share, and the typical weight of each. It may be empty."""

    hmjd: np.ndarray
    weight: np.ndarray
    width_days: float

    @classmethod
    def none(cls, width_days: float) -> Self:
        """A cadence with no visits."""
        return cls(np.empty(0), np.empty(0), width_days)

    def locate(self, hmjd: np.ndarray) -> np.ndarray:
        """The visit that each time belongs to, or `NO_VISIT`."""
        if len(self.hmjd) == 0:
            return np.full(len(hmjd), NO_VISIT)
        return _nearest_visit(self.hmjd, self.width_days, hmjd)


def find_cadence(curves: Curves, width_days: float, min_stars: float = 1) -> Cadence:
    """Cluster the times of all stars, and keep the visits that `min_stars` of them have."""
    times = np.sort(curves.hmjd)
    opens = _opens_visit(times, width_days)
    firsts = times[opens]
    visit_of_time = np.cumsum(opens) - 1
    days_after_first = np.bincount(visit_of_time, times - firsts[visit_of_time])
    middles = firsts + days_after_first / np.bincount(visit_of_time)

    # Each star has a total weight of 1, which it shares among its visits.
    means = visit_means(curves, width_days)
    share = means.weight / means.spread(means.sum(means.weight))
    visit = np.searchsorted(firsts, means.hmjd + ROUNDING_DAYS, side="right") - 1
    shared = np.bincount(visit, minlength=len(firsts)) >= min_stars
    if shared.sum() > MAX_SHARED_VISITS:
        return Cadence.none(width_days)
    weight = np.bincount(visit, share, len(firsts))[shared]
    return Cadence(middles[shared], weight / max(weight.sum(), TINY), width_days)


def visit_times(curves: Curves, width_days: float) -> Curves:
    """One point for each visit, at the plain mean of its times: the photometry has no say."""
    flat = np.ones(len(curves.hmjd))
    visits = _averaged(curves.with_mag(flat), flat, width_days)
    return visits.with_err(visits.mag)


def visit_means(curves: Curves, width_days: float) -> Curves:
    """One point for each visit, with an error that also shows how well its points agree.

    The mean of n points is weighted by w = 1 / err^2. With chi2 their scatter about it, its
    variance is max(1, (chi2 + 2) / (n + 1)) / sum(w) + ERROR_FLOOR_MAG^2.

    >>> curve = Curves.from_points(0, [1.0, 1.001, 2.0], [14.0, 14.0, 14.3], [0.02] * 3)
    >>> visit_means(curve, VISIT_DAYS).mag.round(2).tolist()
    [14.0, 14.3]
    """
    # Errors as they would be at the star's mean magnitude: otherwise the bright phases, and
    # bright outliers, would outweigh the rest.
    weight = curves.centred(curves.mag)
    weight.clip(-MAX_GROWTH_MAG, MAX_GROWTH_MAG, out=weight)
    weight *= 2 * ERROR_GROWTH_PER_MAG
    np.exp(weight, out=weight)
    weight *= curves.weight
    return _averaged(curves, weight, width_days)


def _averaged(curves: Curves, weight: np.ndarray, width_days: float) -> Curves:
    starts = np.zeros(len(curves.starts), np.int64)
    means = np.empty((3, len(weight)))
    _average(curves.starts, curves.hmjd, curves.mag, weight, width_days, starts, means)
    visits = starts[-1]
    hmjd, mag, err = means[:, :visits]
    return Curves(starts, hmjd, mag, err, np.zeros(visits, np.int32))


@kernel
def _average(
    starts: np.ndarray,
    hmjd: np.ndarray,
    mag: np.ndarray,
    weight: np.ndarray,
    width_days: float,
    mean_starts: np.ndarray,
    means: np.ndarray,
) -> None:
    """Fill the last two arrays; `means` has rows for the time, the magnitude and the error.

    A visit has the points within `width_days` of its first. Sums count from that point, to keep
    their digits.
    """
    visit = 0
    for star in range(len(starts) - 1):
        first = starts[star]
        while first < starts[star + 1]:
            total = weight[first]
            days = shift = squares = 0.0
            stop = first + 1
            while stop < starts[star + 1] and hmjd[stop] - hmjd[first] <= width_days:
                total += weight[stop]
                days += weight[stop] * (hmjd[stop] - hmjd[first])
                shift += weight[stop] * (mag[stop] - mag[first])
                squares += weight[stop] * (mag[stop] - mag[first]) ** 2
                stop += 1
            steadied_chi2 = STEADYING_POINTS + squares - shift * shift / total
            excess = max(1.0, steadied_chi2 / (STEADYING_POINTS - 1 + stop - first))
            means[0, visit] = hmjd[first] + days / total
            means[1, visit] = mag[first] + shift / total
            means[2, visit] = np.sqrt(excess / total + ERROR_FLOOR_MAG**2)
            visit += 1
            first = stop
        mean_starts[star + 1] = visit


@kernel
def _opens_visit(hmjd: np.ndarray, width_days: float) -> np.ndarray:
    """Marks each time that comes over `width_days` after the start of the last visit."""
    opens = np.empty(len(hmjd), np.bool_)
    opened = -np.inf
    for i in range(len(hmjd)):
        opens[i] = hmjd[i] - opened > width_days
        if opens[i]:
            opened = hmjd[i]
    return opens


@kernel
def _nearest_visit(visit_hmjd: np.ndarray, width_days: float, hmjd: np.ndarray) -> np.ndarray:
    """Times mostly come in order, so each search walks on from the last one's end."""
    visits = np.empty(len(hmjd), np.int64)
    at = 0
    for i in range(len(hmjd)):
        if at > 0 and hmjd[i] <= (visit_hmjd[at - 1] + visit_hmjd[at]) / 2:
            at = 0
        while at + 1 < len(visit_hmjd) and hmjd[i] > (visit_hmjd[at] + visit_hmjd[at + 1]) / 2:
            at += 1
        visits[i] = at if abs(visit_hmjd[at] - hmjd[i]) <= width_days else NO_VISIT
    return visits
