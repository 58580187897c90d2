"""What the stars of one cadence group have in common, which hides their own variability.

Zero points move every star of a visit, or of one chip in one exposure, by the same amount. Modes
move each star by an amount of its own: the strongest is the seeing, which mixes a star's light
with its neighbours'. Both are fitted to what is left of the curves after their own periodic signal.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.core.fourier import fit_series
from carpyncho_like.science.core.trees import Trees
from carpyncho_like.science.core.visits import Cadence
from carpyncho_like.science.periods.grid import PeriodRange
from carpyncho_like.science.periods.groups import shared_cadence
from carpyncho_like.science.periods.patterns import (
    MEDIAN_CHI2,
    MIN_ROUGHNESS,
    MIN_STARS_PER_VALUE,
    find_modes,
    roughness,
    scaled_residuals,
    stars_agree,
    sudden_modes,
)
from carpyncho_like.science.periods.search import Modes, search_periods, why_no_period

MIN_STARS = 30
ROUNDS = 2
MAX_LOG_FAP_OF_SIGNAL = -1
# Where the stars agree on nothing else, a visit needs an offset far beyond chance.
BAD_NIGHT_SIGMAS = 8
SLOW_PERIOD_DAYS = 10
# Enough to tell whether most stars of a group are slow.
STARS_POLLED = 100


@dataclass(frozen=True)
class GroupTrends:
    """A group's visits, with a zero point for each visit and each origin, and its modes."""

    cadence: Cadence
    visit_mag: np.ndarray
    origins: np.ndarray
    origin_mag: np.ndarray
    modes: Modes

    @classmethod
    def none(cls, cadence: Cadence) -> Self:
        visits, empty = len(cadence.hmjd), np.empty(0)
        modes = Modes(np.empty((0, visits)), empty)
        return cls(cadence, np.zeros(visits), empty.astype(np.int32), empty, modes)

    @cached_property
    def has_zero_points(self) -> bool:
        return bool(self.visit_mag.any() or self.origin_mag.any())

    def zero_points(self, curves: Curves) -> np.ndarray:
        """The magnitude to subtract from each point, before the modes."""
        offset = np.append(self.visit_mag, 0)[self.cadence.locate(curves.hmjd)]
        if len(self.origins):
            by_origin = np.zeros(max(self.origins.max(), curves.origin.max(initial=0)) + 1)
            by_origin[self.origins] = self.origin_mag
            offset += by_origin[np.maximum(curves.origin, 0)]
        return offset

    def mode_offsets(self, curves: Curves, coefficients: np.ndarray) -> np.ndarray:
        """The magnitude to subtract from each point, given each star's share of the modes."""
        shapes = self.modes.at(self.cadence.locate(curves.hmjd))
        return (shapes * coefficients.T[:, curves.star]).sum(axis=0)


def find_group_trends(
    sample: Curves, periods: PeriodRange, ranker: Trees | None = None, remove: bool = True
) -> GroupTrends:
    """Find the visits of stars that share a cadence and, given enough stars, their trends."""
    trends = GroupTrends.none(shared_cadence(sample, periods.visit_days))
    sample = sample.where(sample.unclipped())
    sample = sample.take(np.flatnonzero(~why_no_period(sample, periods).astype(bool)))
    if not remove or len(sample) < MIN_STARS or len(trends.cadence.hmjd) == 0:
        return trends
    # The first round keeps the stars' signals in: a drift with a period would pass for theirs.
    trends = _fit(trends, sample, may_be_slow=True)
    level = sample.with_mag(sample.mag - trends.zero_points(sample))
    slow = _are_mostly_slow(level, trends.cadence, periods)
    if slow:
        trends = _with_sudden_modes(trends, sample)
    for _ in range(ROUNDS):
        trends = _fit(trends, _without_signal(sample, trends, periods, ranker), slow)
        if slow:
            trends = _with_sudden_modes(trends, sample)
    return trends


def _without_signal(
    sample: Curves, trends: GroupTrends, periods: PeriodRange, ranker: Trees | None
) -> Curves:
    level = sample.with_mag(sample.mag - trends.zero_points(sample))
    found = search_periods(level, trends.cadence, trends.modes, periods, ranker)
    clean = level.with_mag(level.mag - trends.mode_offsets(level, found.mode_coefficients))
    # A peak that noise could make is mostly trend, and is left in.
    size = np.where(found.log_fap < MAX_LOG_FAP_OF_SIGNAL, found.best.amplitude(1)[:, 0], 0)
    residual = fit_series(clean, 1 / found.period, np.outer(size, [2, 1, 0.5])).residual
    return sample.with_mag(sample.mag - clean.mag + residual)


def _are_mostly_slow(curves: Curves, cadence: Cadence, periods: PeriodRange) -> bool:
    """Whether most stars are smooth from visit to visit, or have a long period."""
    curves = curves.take(np.arange(min(len(curves), STARS_POLLED)))
    found = search_periods(curves, cadence, GroupTrends.none(cadence).modes, periods)
    long_period = (found.period > SLOW_PERIOD_DAYS) & (found.log_fap < MAX_LOG_FAP_OF_SIGNAL)
    smooth = roughness(scaled_residuals(curves, cadence)) < MIN_ROUGHNESS
    return bool(np.mean(long_period | smooth) > 0.5)


def _with_sudden_modes(trends: GroupTrends, curves: Curves) -> GroupTrends:
    level = curves.with_mag(curves.mag - trends.zero_points(curves))
    matrix = scaled_residuals(level, trends.cadence)
    return replace(
        trends, modes=sudden_modes(trends.modes, matrix, trends.cadence, trends.visit_mag)
    )


def _fit(trends: GroupTrends, curves: Curves, may_be_slow: bool) -> GroupTrends:
    cadence = trends.cadence
    visit, visits = cadence.locate(curves.hmjd), len(cadence.hmjd)
    if stars_agree(scaled_residuals(curves, cadence)):
        visit_mag = _zero_points(curves, visit, visits)
    elif may_be_slow:  # Their fits all miss the same lone visits, which would pass for bad nights.
        visit_mag = np.zeros(visits)
    else:
        visit_mag = _zero_points(curves, visit, visits, BAD_NIGHT_SIGMAS)
    trends = replace(GroupTrends.none(cadence), visit_mag=visit_mag)
    if curves.origin.max() > 0:
        origins, cell = np.unique(curves.origin, return_inverse=True)
        level = curves.with_mag(curves.mag - trends.zero_points(curves))
        origin_mag = _zero_points(level, cell, len(origins))
        trends = replace(trends, origins=origins[origins > 0], origin_mag=origin_mag[origins > 0])
    level = curves.with_mag(curves.mag - trends.zero_points(curves))
    return replace(trends, modes=find_modes(scaled_residuals(level, cadence), visit_mag))


def _zero_points(curves: Curves, cell: np.ndarray, cells: int, min_sigmas: float = 0) -> np.ndarray:
    """The robust mean offset of each cell's points, shrunk to zero where noise could explain it."""
    curves, cell = curves.where(cell >= 0), cell[cell >= 0]
    offset = np.zeros(cells)
    for _ in range(6):
        residual = curves.mag - offset[cell]
        residual -= curves.spread(curves.mean(residual))
        sigma = curves.spread(np.hypot(1.25 * curves.mean(np.abs(residual)), 0.01))
        weight = 1 / (sigma * np.maximum(sigma, np.abs(residual) / 1.5))
        total = np.bincount(cell, weight, cells) + 1e-300
        offset += np.bincount(cell, weight * residual, cells) / total
    # A star's points in one cell are not independent, so they are summed before they are squared.
    pairs, pair = np.unique(curves.star * cells + cell, return_inverse=True)
    pull = np.bincount(pair, weight * residual)
    variance = np.bincount(pairs % cells, pull**2, cells) / total / total + 1e-12
    measured = np.bincount(pairs % cells, minlength=cells) >= MIN_STARS_PER_VALUE
    if not measured.any():
        return np.zeros(cells)
    typical = max(np.median(offset[measured] ** 2 / MEDIAN_CHI2 - 1.5 * variance[measured]), 0)
    signal = np.maximum(typical, offset**2 - 9 * variance)
    measured &= offset**2 >= min_sigmas**2 * variance
    return np.where(measured, offset * signal / (signal + variance), 0)
