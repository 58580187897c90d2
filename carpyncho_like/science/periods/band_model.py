"""One star's curves in several bands, and the periodic model that they share.

Band b has its own level and scale. In units of that scale, its curve is

    x(t) = c_b + sum_k [a_k sin(2 pi k f t) + b_k cos(2 pi k f t)] + d_b(t),

where all bands share the harmonics, and d_b is a short series of the band's own. A narrow prior on
d_b makes the bands alike. A wide one lets each have its own phase and shape, as V and Ks do.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.core.fourier import MAX_STEP_IN_PEAK_WIDTHS, frequency_step
from carpyncho_like.science.core.kernels import fill_harmonics, inner, kernel
from carpyncho_like.science.core.least_squares import fill_residuals, normal_equations, solve
from carpyncho_like.science.core.visits import visit_means, visit_times
from carpyncho_like.science.periods.search import SIGMA_PER_MAD

# Priors on the shared harmonics, in units of a band's scale. A sawtooth's fall about as 1 / k.
SAWTOOTH = np.array([1.0, 0.45, 0.3, 0.2, 0.12, 0.08])
NEARLY_A_SINE = np.array([1.0, 0.15, 0.07, 0.04])
# Priors on each band's own harmonics.
ALIKE = np.array([0.15])
UNLIKE = np.array([0.8, 0.3])
NO_HARMONICS = np.empty(0)

# So many visits of a band only tell its level and its scale.
LEVEL_AND_SCALE = 2
MIN_VISITS_IN_BAND = LEVEL_AND_SCALE + 1
# For a band's level and scale, its points count as no further than this from their median.
MAX_SIGMAS_IN_SCALE = 4
# However large its errors, this share of a band's variance may be signal.
MIN_SIGNAL_SHARE = 0.1
# No short series follows a real star more closely than this, in units of a band's scale.
MISFIT = 0.15
# Before there is a fit, so much more of a band's variance is taken for noise.
FIRST_NOISE_VARIANCE = 0.25
# The noise follows Student's t with so many degrees of freedom, so outliers count for little.
DEGREES_OF_FREEDOM = 5
# A band's noise is drawn towards that of all bands, as if by so many more points.
POOLED_POINTS = 6
# The noise is never taken as less than this share of the variance that the errors state.
MIN_NOISE_FACTOR = 0.1
# How often the fit, the frequency and the noise are improved in turn.
ROUNDS = 5
# The prior on a band's level, in units of its scale.
LEVEL_PRIOR = 1.0


@dataclass(frozen=True)
class Bands:
    """The visit means of one star's bands, each less its level and in units of its scale.

    `apart` has a curve for each band, and `merged` all their points as one curve. For each point
    of that, `band` is its band, and `share` the power to which its likelihood is raised. The points
    of one visit count as one, since they share the night's errors and the star's irregularities.

    `in_magnitudes` has one point for each visit, with the levels removed but not the scales.
    """

    apart: Curves
    merged: Curves
    band: np.ndarray
    share: np.ndarray
    scale_mag: np.ndarray
    in_magnitudes: Curves

    @classmethod
    def of(cls, means: Curves, visit_days: float) -> Self:
        """Rescale the visit `means`, which have a curve for each band."""
        level_mag, scale_mag = _level_and_scale(means)
        levelled = means.with_mag(means.mag - means.spread(level_mag))
        scale = means.spread(scale_mag)
        apart = replace(means, mag=levelled.mag / scale, err=np.hypot(means.err / scale, MISFIT))
        order = np.argsort(means.hmjd, kind="stable")
        merged = _as_one_curve(apart, order)
        visits = visit_times(merged, visit_days).hmjd
        visit = np.searchsorted((visits[1:] + visits[:-1]) / 2, merged.hmjd)
        points_in_visit = np.bincount(visit)[visit]
        return cls(
            apart=apart,
            merged=merged,
            band=means.star[order],
            share=1 / points_in_visit,
            scale_mag=scale_mag,
            in_magnitudes=visit_means(_as_one_curve(levelled, order), visit_days),
        )


def _level_and_scale(means: Curves) -> tuple[np.ndarray, np.ndarray]:
    """Each band's mean, and the part of its scatter that its errors do not explain."""
    median = means.median(means.mag)
    offset = means.mag - means.spread(median)
    sigma = np.maximum(SIGMA_PER_MAD * means.median(np.abs(offset)), means.median(means.err))
    limit = means.spread(MAX_SIGMAS_IN_SCALE * sigma)
    tamed = means.with_mag(np.clip(offset, -limit, limit))
    weight = 1 / (means.err**2 + means.spread(sigma) ** 2)
    variance = tamed.scatter(weight) ** 2
    error_variance = means.mean(means.err**2, weight)
    least_signal = MIN_SIGNAL_SHARE * np.maximum(variance, error_variance)
    signal_variance = np.maximum(variance - error_variance, least_signal)
    return median + tamed.mean(tamed.mag, weight), np.sqrt(signal_variance)


def _as_one_curve(curves: Curves, order: np.ndarray) -> Curves:
    starts = np.array([0, len(order)])
    return Curves(starts, curves.hmjd[order], curves.mag[order], curves.err[order], curves.origin)


class Priors(NamedTuple):
    """The widths of the Gaussian priors on the `shared` harmonics, and on each band's `own`."""

    shared: np.ndarray
    own: np.ndarray


class JointFits(NamedTuple):
    """A row for each frequency tried. `evidence` is a natural logarithm.

    `shared` holds the coefficients of sin 1, cos 1, sin 2 and so on, with time counted from the
    mean of all visits. `coefficient_error` is what the error of each would be if the phases were
    evenly covered.
    """

    frequency: np.ndarray
    evidence: np.ndarray
    shared: np.ndarray
    coefficient_error: np.ndarray

    def wave(self, harmonic: int) -> np.ndarray:
        """A shared harmonic as the complex number w for which it is Re[w exp(2 pi i k f t)]."""
        sin, cos = self.shared[:, 2 * harmonic - 2], self.shared[:, 2 * harmonic - 1]
        return cos - 1j * sin


class _Points(NamedTuple):
    """The merged curve, in a form that Numba takes."""

    days: np.ndarray
    mag: np.ndarray
    variance: np.ndarray
    band: np.ndarray
    share: np.ndarray
    bands: int


def fit_bands(bands: Bands, frequency: np.ndarray, priors: Priors) -> JointFits:
    """Fit the model near each frequency, and weigh it by Laplace's approximation.

    With the likelihood L, the coefficients c, their priors s and the normal matrix A,

        ln Z = ln L - sum (c / s)^2 / 2 - sum ln s - ln det A / 2.
    """
    merged = bands.merged
    count = len(bands.apart)
    days = merged.hmjd - merged.hmjd.mean()
    points = _Points(days, merged.mag, merged.err**2, bands.band, bands.share, count)
    of_all_bands = np.append(LEVEL_PRIOR, np.repeat(priors.shared, 2))
    own = priors.own if count > 1 else NO_HARMONICS
    of_one_band = np.append(LEVEL_PRIOR, np.repeat(own, 2))
    widths = np.concatenate([of_all_bands, np.tile(of_one_band, count)])
    fits = JointFits(
        frequency=np.array(frequency, np.float64),
        evidence=np.empty(len(frequency)),
        shared=np.empty((len(frequency), 2 * len(priors.shared))),
        coefficient_error=np.empty(len(frequency)),
    )
    _fit(points, widths, fits)
    return fits


@kernel
def _fit(points: _Points, widths: np.ndarray, fits: JointFits) -> None:
    """Fill in `fits`, and refine their frequencies, by iteratively reweighted least squares."""
    waves = fits.shared.shape[1]
    series = 1 + waves
    nu = DEGREES_OF_FREEDOM
    days = points.days
    max_step = MAX_STEP_IN_PEAK_WIDTHS / (days[-1] - days[0])
    slope = np.empty(len(days))
    residual = np.empty(len(days))
    design = np.zeros((len(widths), len(days)))
    design[0] = 1
    matrix = np.empty((len(widths), len(widths)))
    found = np.empty(len(widths))
    for trial in range(len(fits.frequency)):
        variance = points.variance + FIRST_NOISE_VARIANCE
        weight = points.share / (variance + points.mag**2 / nu)
        for round_ in range(ROUNDS):
            _fill_design(points, fits.frequency[trial], series, design)
            normal_equations(design, points.mag, weight, matrix, found)
            for k in range(len(widths)):
                matrix[k, k] += widths[k] ** -2
            solve(matrix, found)
            fill_residuals(design, points.mag, found, residual)
            penalty = np.sum((found / widths) ** 2)
            variance = _noise_variance(points, residual, weight * variance, waves)
            spread = nu * variance + residual**2
            weight = points.share * (nu + 1) / spread
            if waves > 0 and round_ < ROUNDS - 1:
                step = frequency_step(design[:series], found, days, weight, residual, slope)
                fits.frequency[trial] += max(-max_step, min(max_step, step))
        # Student's density, without its constant factor.
        log_density = (nu * np.log(variance) - (nu + 1) * np.log(spread)) / 2
        # From the inverted diagonal that `solve` leaves: its own product overflows with many bands.
        log_determinant = -np.sum(np.log(np.diag(matrix)))
        log_occam_factor = -(penalty + log_determinant) / 2 - np.sum(np.log(widths))
        fits.evidence[trial] = np.sum(points.share * log_density) + log_occam_factor
        fits.shared[trial] = found[1:series]
        fits.coefficient_error[trial] = np.sqrt(2 / weight.sum())


@inner
def _fill_design(points: _Points, frequency: float, series: int, design: np.ndarray) -> None:
    """A constant and the shared harmonics, and then the first of these rows again for each band."""
    fill_harmonics(points.days, frequency, 0.0, design[1:series])
    rows_of_band = (len(design) - series) // points.bands
    for i in range(len(points.days)):
        first = series + rows_of_band * points.band[i]
        for row in range(rows_of_band):
            design[first + row, i] = design[row, i]


@kernel
def _noise_variance(
    points: _Points, residual: np.ndarray, weight: np.ndarray, waves: int
) -> np.ndarray:
    """Each point's stated variance, times the factor that its band's residuals ask for."""
    squares = np.zeros(points.bands)
    counts = np.zeros(points.bands)
    for i in range(len(residual)):
        squares[points.band[i]] += weight[i] * residual[i] ** 2 / points.variance[i]
        counts[points.band[i]] += points.share[i]
    visits = counts.sum()
    pooled = squares.sum() / visits
    factor = (squares + POOLED_POINTS * pooled) / (counts + POOLED_POINTS)
    # The fit has absorbed some of the noise.
    factor *= (visits + waves) / visits
    return np.maximum(factor, MIN_NOISE_FACTOR)[points.band] * points.variance
