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
    MIN_ROUGHNESS,
    find_modes,
    roughness,
    scaled_residuals,
    stars_agree,
    sudden_modes,
)
from carpyncho_like.science.periods.search import Modes, search_periods, why_no_period
from carpyncho_like.science.periods.zero_points import estimate_zero_points

# With fewer, the stars' own variations would pass for trends.
MIN_STARS = 30
# How often the stars' signals and then the trends are fitted in turn.
ROUNDS = 2
# A peak that noise makes more than once in ten times is mostly trend, and no signal of the star's.
MAX_LOG_FAP_OF_SIGNAL = -1
# Priors on a signal's three harmonics, in units of the amplitude that the search found.
SIGNAL_PRIOR = np.array([2, 1, 0.5])
# Where the stars agree on nothing else, a visit needs an offset far beyond chance.
BAD_NIGHT_SIGMAS = 8
# A star with a longer period is slow.
SLOW_PERIOD_DAYS = 10
# Enough to tell whether most stars of a group are slow.
STARS_POLLED = 100


@dataclass(frozen=True)
class GroupTrends:
    """A group's visits, its zero points and its modes.

    `visit_mag` is the zero point of each visit. `chip_mag` is what each of the `chip_exposures`
    adds to that.
    """

    cadence: Cadence
    visit_mag: np.ndarray
    chip_exposures: np.ndarray
    chip_mag: np.ndarray
    modes: Modes

    @classmethod
    def none(cls, cadence: Cadence) -> Self:
        """A group that has these visits and no trends."""
        visits = len(cadence.hmjd)
        return cls(
            cadence, np.zeros(visits), np.empty(0, np.int32), np.empty(0), Modes.none(visits)
        )

    @cached_property
    def has_zero_points(self) -> bool:
        """Whether any zero point differs from zero."""
        return bool(self.visit_mag.any() or self.chip_mag.any())

    def zero_points(self, curves: Curves) -> np.ndarray:
        """The magnitude to subtract from each point, before the modes."""
        # The appended zero is for the points on no visit.
        offset = np.append(self.visit_mag, 0)[self.cadence.locate(curves.hmjd)]
        if len(self.chip_exposures):
            chip_exposure = curves.chip_exposure
            highest = max(self.chip_exposures.max(), chip_exposure.max(initial=0))
            by_number = np.zeros(highest + 1)
            by_number[self.chip_exposures] = self.chip_mag
            offset += by_number[chip_exposure]
        return offset

    def levelled(self, curves: Curves) -> Curves:
        """The curves less their zero points."""
        return curves.with_mag(curves.mag - self.zero_points(curves))

    def mode_offsets(self, curves: Curves, coefficients: np.ndarray) -> np.ndarray:
        """The magnitude to subtract from each point, given each star's share of the modes."""
        offset = np.zeros(len(curves.hmjd))
        shapes = self.modes.at(self.cadence.locate(curves.hmjd))
        for shape, coefficient in zip(shapes, coefficients.T, strict=True):
            offset += shape * curves.spread(coefficient)
        return offset


def find_group_trends(
    sample: Curves, periods: PeriodRange, ranker: Trees | None = None, remove: bool = True
) -> GroupTrends:
    """Find the visits of stars that share a cadence and, given enough stars, their trends."""
    trends = GroupTrends.none(shared_cadence(sample, periods.visit_days))
    sample = sample.where(sample.unclipped())
    unsearchable = why_no_period(sample, periods).astype(bool)
    sample = sample.take(np.flatnonzero(~unsearchable))
    if not remove or len(sample) < MIN_STARS or len(trends.cadence.hmjd) == 0:
        return trends
    # The first round keeps the stars' signals in: a drift with a period would pass for theirs.
    trends = _fit(trends, sample, may_be_slow=True)
    level = trends.levelled(sample)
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
    """The curves less each star's own periodic signal: the trends and the noise remain."""
    level = trends.levelled(sample)
    found = search_periods(level, trends.cadence, trends.modes, periods, ranker)
    clean = level.with_mag(level.mag - trends.mode_offsets(level, found.mode_coefficients))
    size = np.where(found.log_fap < MAX_LOG_FAP_OF_SIGNAL, found.best.amplitude(1)[:, 0], 0)
    residual = fit_series(clean, 1 / found.period, np.outer(size, SIGNAL_PRIOR)).residual
    return sample.with_mag(sample.mag - clean.mag + residual)


def _are_mostly_slow(curves: Curves, cadence: Cadence, periods: PeriodRange) -> bool:
    """Whether most stars are smooth from visit to visit, or have a long period."""
    curves = curves.take(np.arange(min(len(curves), STARS_POLLED)))
    found = search_periods(curves, cadence, Modes.none(len(cadence.hmjd)), periods)
    long_period = (found.period > SLOW_PERIOD_DAYS) & (found.log_fap < MAX_LOG_FAP_OF_SIGNAL)
    smooth = roughness(scaled_residuals(curves, cadence)) < MIN_ROUGHNESS
    return bool(np.mean(long_period | smooth) > 0.5)


def _with_sudden_modes(trends: GroupTrends, curves: Curves) -> GroupTrends:
    """The trends without the modes that slow stars could have made."""
    level = trends.levelled(curves)
    matrix = scaled_residuals(level, trends.cadence)
    return replace(
        trends, modes=sudden_modes(trends.modes, matrix, trends.cadence, trends.visit_mag)
    )


def _fit(trends: GroupTrends, curves: Curves, may_be_slow: bool) -> GroupTrends:
    """Fit the visits' zero points, then the chips', and then the modes of what is left."""
    cadence = trends.cadence
    visit = cadence.locate(curves.hmjd)
    visits = len(cadence.hmjd)
    if stars_agree(scaled_residuals(curves, cadence)):
        visit_mag = estimate_zero_points(curves, visit, visits)
    elif may_be_slow:  # Their fits all miss the same lone visits, which would pass for bad nights.
        visit_mag = np.zeros(visits)
    else:
        visit_mag = estimate_zero_points(curves, visit, visits, BAD_NIGHT_SIGMAS)
    trends = replace(GroupTrends.none(cadence), visit_mag=visit_mag)
    if curves.chip_exposure.any():
        numbers, cell = np.unique(curves.origin, return_inverse=True)
        chip_mag = estimate_zero_points(trends.levelled(curves), cell, len(numbers))
        is_chip = numbers > 0  # The others are imported points.
        trends = replace(trends, chip_exposures=numbers[is_chip], chip_mag=chip_mag[is_chip])
    residuals = scaled_residuals(trends.levelled(curves), cadence)
    return replace(trends, modes=find_modes(residuals, visit_mag))
