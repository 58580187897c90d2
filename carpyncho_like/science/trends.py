"""What a tile's stars have in common, and must lose before their own variability shows.

Zero points move every star of a visit, or of one chip in one exposure, by the same amount. Modes
move each star by an amount of its own: the strongest is the seeing, which mixes a star's light
with its neighbours'. Both are fitted to what is left of the curves after their own periodic signal.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from carpyncho_like.science.curves import Curves
from carpyncho_like.science.periods import Modes, search_periods, why_no_period
from carpyncho_like.science.screen import PeriodRange
from carpyncho_like.science.series import fit_series
from carpyncho_like.science.trees import Trees
from carpyncho_like.science.visits import Cadence, find_cadence, visit_means

SAMPLE_STARS = 3000
MIN_STARS = 30
# With fewer, a periodogram for each costs less than the shared table of sines.
MIN_STARS_TO_SHARE_VISITS = 10
MIN_STARS_PER_ZERO_POINT = 8
MAX_MODES = 3
ROUNDS = 2
MEDIAN_CHI2 = 0.455  # Of one degree of freedom.


@dataclass(frozen=True)
class Trends:
    """A tile's visits, with a zero point for each visit and each origin, and its modes."""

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


def sample_rank(curves: Curves) -> np.ndarray:
    """A hash of each curve's photometry. The sample is the curves with the lowest distinct ranks,
    so that it depends neither on the stars' names nor on their order."""
    mixed = np.rint(curves.mag * 1e6).astype(np.int64) * 1_000_003
    mixed = (mixed + np.rint(curves.err * 1e6).astype(np.int64)).view(np.uint64)
    for multiplier in (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9):
        mixed *= np.uint64(multiplier)
        mixed ^= mixed >> np.uint64(31)
    running = np.concatenate([np.zeros(1, np.uint64), np.cumsum(mixed)])
    return (np.diff(running[curves.starts]) >> np.uint64(1)).astype(np.int64)


def choose_sample(curves: Curves, min_points: int) -> Curves:
    curves = curves.take(np.flatnonzero(curves.counts >= min_points))
    return curves.take(np.unique(sample_rank(curves), return_index=True)[1][:SAMPLE_STARS])


def find_trends(
    sample: Curves, periods: PeriodRange, ranker: Trees | None = None, remove: bool = True
) -> Trends:
    """Find the visits of a sample of a tile's stars and, given enough stars, their trends."""
    sample = sample.take(np.argsort(sample_rank(sample)))
    if len(sample) < MIN_STARS_TO_SHARE_VISITS:
        return Trends.none(Cadence.none(periods.visit_days))
    trends = Trends.none(find_cadence(sample, periods.visit_days))
    sample = sample.where(sample.unclipped())
    sample = sample.take(np.flatnonzero(~why_no_period(sample, periods).astype(bool)))
    if not remove or len(sample) < MIN_STARS or len(trends.cadence.hmjd) == 0:
        return trends
    # The first round keeps the stars' signals in: a drift with a period would pass for theirs.
    trends = _fit(trends, sample)
    for _ in range(ROUNDS):
        trends = _fit(trends, _without_signal(sample, trends, periods, ranker))
    return trends


def _without_signal(
    sample: Curves, trends: Trends, periods: PeriodRange, ranker: Trees | None
) -> Curves:
    level = sample.with_mag(sample.mag - trends.zero_points(sample))
    found = search_periods(level, trends.cadence, trends.modes, periods, ranker)
    clean = level.with_mag(level.mag - trends.mode_offsets(level, found.mode_coefficients))
    # A peak that noise could make is mostly trend, and is left in.
    size = np.where(found.log_fap < -1, 1.0, 0.0)[:, None] * found.best.amplitude(1) * [2, 1, 0.5]
    residual = fit_series(clean, 1 / found.period, size).residual
    return sample.with_mag(sample.mag - clean.mag + residual)


def _fit(trends: Trends, curves: Curves) -> Trends:
    cadence = trends.cadence
    visit_mag = _zero_points(curves, cadence.locate(curves.hmjd), len(cadence.hmjd))
    trends = replace(Trends.none(cadence), visit_mag=visit_mag)
    if curves.origin.max() > 0:
        origins, cell = np.unique(curves.origin, return_inverse=True)
        level = curves.with_mag(curves.mag - trends.zero_points(curves))
        origin_mag = _zero_points(level, cell, len(origins))
        trends = replace(trends, origins=origins[origins > 0], origin_mag=origin_mag[origins > 0])
    level = curves.with_mag(curves.mag - trends.zero_points(curves))
    return replace(trends, modes=_modes(visit_means(level, cadence.width_days), cadence))


def _zero_points(curves: Curves, cell: np.ndarray, cells: int) -> np.ndarray:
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
    measured = np.bincount(pairs % cells, minlength=cells) >= MIN_STARS_PER_ZERO_POINT
    if not measured.any():
        return np.zeros(cells)
    typical = max(np.median(offset[measured] ** 2 / MEDIAN_CHI2 - 1.5 * variance[measured]), 0)
    signal = np.maximum(typical, offset**2 - 9 * variance)
    return np.where(measured, offset * signal / (signal + variance), 0)


def _modes(means: Curves, cadence: Cadence) -> Modes:
    """The leading singular vectors of the scaled residuals, where they stand above the noise."""
    weight = means.err**-2
    visit = cadence.locate(means.hmjd)
    residual = means.mag - means.spread(means.mean(means.mag, weight))
    sigma = means.spread(np.sqrt(means.mean(residual**2, weight)) + 1e-9)
    matrix = np.zeros((len(means), len(cadence.hmjd) + 1))
    matrix[means.star, visit] = np.clip(residual / sigma, -3, 3)
    matrix = matrix[:, :-1]
    stars = np.count_nonzero(matrix, axis=0)
    matrix[:, stars < MIN_STARS_PER_ZERO_POINT] = 0
    values, vectors = np.linalg.eigh(matrix.T @ matrix / len(matrix))
    values = values[::-1][:MAX_MODES]
    vectors = vectors.T[::-1][:MAX_MODES]
    visits = np.count_nonzero(matrix) / len(matrix)
    noise = (np.square(matrix).sum() / len(matrix) - values.sum()) / max(visits - MAX_MODES, 1)
    # Judged by the median star, so that a minority of slow variables cannot pass for a trend.
    typical = np.minimum(values, np.median((matrix @ vectors.T) ** 2, axis=0) / MEDIAN_CHI2)
    # Pure noise reaches the Marchenko-Pastur edge.
    real = typical > 1.05 * noise * (1 + np.sqrt(visits / len(matrix))) ** 2
    return Modes(vectors[real], np.sqrt(values[real] - noise))
