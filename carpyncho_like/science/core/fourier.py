"""Weighted Fourier series, fitted to many stars at many frequencies at once."""

from typing import NamedTuple

import numpy as np

from carpyncho_like.science.core.curves import TINY, Curves
from carpyncho_like.science.core.kernels import (
    fill_harmonics,
    fill_lane,
    inner,
    kernel,
    most_points,
)
from carpyncho_like.science.core.lanes import LANES, as_lanes
from carpyncho_like.science.core.least_squares import (
    fill_residuals,
    normal_equations,
    solve,
    weighted_dot,
)

# A prior of no width would be a division by zero.
MIN_PRIOR_MAG = 1e-9
# A refinement stays on its peak: it moves by at most this share of the peak's width, 1 / span.
MAX_STEP_IN_PEAK_WIDTHS = 0.25
# The grid of `best_period_nearby`.
TRIALS_PER_PEAK = 6
MAX_TRIALS_EACH_SIDE = 5000


class Series(NamedTuple):
    """Fits, with a row for each star and a column for each frequency tried.

    Coefficients run: the constant, sin 1, cos 1, sin 2, ..., then the extra regressors.
    `chi2` includes the priors' penalty. `residual` is that of each star's last frequency.
    """

    frequency: np.ndarray
    chi2: np.ndarray
    log_determinant: np.ndarray
    coefficients: np.ndarray
    residual: np.ndarray

    def amplitude(self, harmonic: int | np.ndarray) -> np.ndarray:
        """The semi-amplitude of a harmonic, counted from 1; or of several, along a last axis."""
        sin, cos = self._terms(harmonic)
        return np.sqrt(sin * sin + cos * cos)

    def relative_phase(self, harmonic: int | np.ndarray) -> np.ndarray:
        """The phase difference of a sine series that no shift of time changes, 0 to 2 pi."""
        of_first = self._phase(np.ones_like(harmonic))
        return (self._phase(harmonic) - harmonic * of_first) % (2 * np.pi)

    def wave(self, harmonic: int | np.ndarray) -> np.ndarray:
        """A harmonic's amplitude and relative phase, as one complex number."""
        sin, cos = self._terms(np.ones_like(harmonic))
        unturned = (sin - 1j * cos) / (np.sqrt(sin * sin + cos * cos) + TINY)
        sin, cos = self._terms(harmonic)
        return (sin + 1j * cos) * unturned**harmonic

    def _phase(self, harmonic: int | np.ndarray) -> np.ndarray:
        sin, cos = self._terms(harmonic)
        return np.arctan2(cos, sin)

    def _terms(self, harmonic: int | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.coefficients[..., 2 * harmonic - 1], self.coefficients[..., 2 * harmonic]


# The rows of a fit's work, which has a column for each point. Those of the design follow.
DAYS, MAG, WEIGHT, RESIDUAL, SLOPE, FIRST_TERM = range(6)
# A fit's single numbers. Its coefficients follow, and then the ridge of each.
SPAN_DAYS, FREQUENCY, CHI2, LOG_DETERMINANT, FIRST_COEFFICIENT = range(5)


def fit_series(
    curves: Curves,
    frequency: np.ndarray,
    harmonic_prior: np.ndarray,
    regressors: np.ndarray | None = None,
    regressor_prior: np.ndarray | None = None,
    refinements: int = 0,
) -> Series:
    """Fit a constant, harmonics and any regressors together, weighted by the errors.

    The model is m(t) = c + sum_k [a_k sin(2 pi k f t) + b_k cos(2 pi k f t)] + sum_j g_j u_j(t),
    and the fit minimises sum_i ((m_i - m(t_i)) / err_i)^2 + sum (coefficient / prior)^2.

    Each prior is the width of a Gaussian about zero, with a row for each star and a column for
    each harmonic or regressor. They keep amplitudes sane where the phases are poorly covered.
    Each refinement moves the frequencies one Gauss-Newton step. Time counts from a star's mean.

    >>> days = np.linspace(0, 10, 200)
    >>> curve = Curves.from_points(0, days, 14 + 0.2 * np.sin(4 * np.pi * days), [0.01] * 200)
    >>> fit = fit_series(curve, frequency=np.array([2.0]), harmonic_prior=np.ones((1, 1)))
    >>> fit.amplitude(1).round(2).tolist()
    [[0.2]]
    """
    if regressors is None or regressor_prior is None:
        regressors = np.empty((0, len(curves.hmjd)))
        regressor_prior = np.empty((len(curves), 0))
    if frequency.ndim == 1:
        frequency = frequency[:, None]
    stars, trials = frequency.shape
    terms = 1 + 2 * harmonic_prior.shape[1] + len(regressors)
    fit = Series(
        frequency=np.array(frequency, np.float64, order="C"),
        chi2=np.empty((stars, trials)),
        log_determinant=np.empty((stars, trials)),
        coefficients=np.empty((stars, trials, terms)),
        residual=np.empty(len(curves.hmjd)),
    )
    prior = np.empty((stars, harmonic_prior.shape[1] + len(regressors)))
    np.concatenate([harmonic_prior, regressor_prior], axis=1, out=prior)
    points = (curves.starts, curves.hmjd, curves.mag, curves.weight)
    _fit(*points, np.ascontiguousarray(regressors), prior, refinements, *fit)
    return fit


def best_period_nearby(
    curves: Curves, period: np.ndarray, reach_days: float | np.ndarray
) -> np.ndarray:
    """The period, within reach of the given one, at which two harmonics fit best."""
    reach_days = np.broadcast_to(reach_days, period.shape)
    # A peak is period^2 / span wide.
    needed = np.ceil(TRIALS_PER_PEAK * reach_days / period**2 * curves.span_days)
    needed = np.clip(needed, 1, MAX_TRIALS_EACH_SIDE)
    # Rounded up to a power of two, so that stars can share a grid that depends on no other star.
    sizes = 2 ** np.ceil(np.log2(needed))
    found = np.empty(len(curves))
    for count in np.unique(sizes):
        stars = np.flatnonzero(sizes == count)
        steps = np.linspace(-1, 1, 2 * int(count) + 1)
        trials = period[stars, None] + reach_days[stars, None] * steps
        chi2 = fit_series(curves.take(stars), 1 / trials, np.ones((len(stars), 2))).chi2
        found[stars] = trials[np.arange(len(stars)), chi2.argmin(axis=1)]
    return found


@kernel
def _fit(
    starts: np.ndarray,
    hmjd: np.ndarray,
    mag: np.ndarray,
    weight: np.ndarray,
    regressors: np.ndarray,
    prior: np.ndarray,
    refinements: int,
    frequency: np.ndarray,
    chi2: np.ndarray,
    log_determinant: np.ndarray,
    coefficients: np.ndarray,
    residual: np.ndarray,
) -> None:
    """Fill in the fields of a `Series`, and refine its frequencies, with a star in each lane."""
    stars, trials, terms = coefficients.shape
    waves = terms - len(regressors)
    first_ridge = FIRST_COEFFICIENT + terms
    numbers = np.zeros((first_ridge + terms, LANES))
    matrix = as_lanes(np.empty((terms, terms, LANES)))
    for first_star in range(0, stars, LANES):
        work = np.empty((FIRST_TERM + terms, most_points(starts, first_star), LANES))
        # A star that is alone has a trial in each lane. Otherwise spare lanes repeat the last star.
        lanes_per_star = LANES if first_star == stars - 1 else 1
        for lane in range(LANES):
            star = min(first_star + lane, stars - 1)
            first, stop = starts[star], starts[star + 1]
            fill_lane(work[DAYS], lane, hmjd[first:stop])
            fill_lane(work[MAG], lane, mag[first:stop])
            fill_lane(work[WEIGHT], lane, weight[first:stop])
            for k in range(len(regressors)):
                fill_lane(work[FIRST_TERM + waves + k], lane, regressors[k, first:stop])
            numbers[SPAN_DAYS, lane] = hmjd[stop - 1] - hmjd[first] if stop > first else 0.0
            for k in range(1, terms):
                # A harmonic's sine and cosine share one prior.
                column = (k - 1) // 2 if k < waves else waves // 2 + k - waves
                width = max(prior[star, column], MIN_PRIOR_MAG)
                numbers[first_ridge + k, lane] = 1 / (width * width)
        _centre_days(as_lanes(work))

        for first_trial in range(0, trials, lanes_per_star):
            for lane in range(LANES):
                star = min(first_star + lane, stars - 1)
                trial = min(first_trial + lane % lanes_per_star, trials - 1)
                numbers[FREQUENCY, lane] = frequency[star, trial]
            _fit_near(as_lanes(work), as_lanes(numbers), matrix, waves, refinements)
            for lane in range(LANES):
                star = min(first_star + lane, stars - 1)
                trial = min(first_trial + lane % lanes_per_star, trials - 1)
                frequency[star, trial] = numbers[FREQUENCY, lane]
                chi2[star, trial] = numbers[CHI2, lane]
                log_determinant[star, trial] = numbers[LOG_DETERMINANT, lane]
                for k in range(terms):
                    coefficients[star, trial, k] = numbers[FIRST_COEFFICIENT + k, lane]
                if trial == trials - 1:
                    for i in range(starts[star + 1] - starts[star]):
                        residual[starts[star] + i] = work[RESIDUAL, i, lane]


@inner
def _centre_days(work: np.ndarray) -> None:
    days, weight = work[DAYS], work[WEIGHT]
    total = weighted_days = 0.0
    for i in range(len(days)):
        total += weight[i]
        weighted_days += weight[i] * days[i]
    middle = weighted_days / total
    for i in range(len(days)):
        days[i] -= middle


@inner
def _fit_near(
    work: np.ndarray, numbers: np.ndarray, matrix: np.ndarray, waves: int, refinements: int
) -> None:
    """Fit at the frequency in `numbers`, refine it, and leave the results there."""
    days, mag, weight, residual = work[DAYS], work[MAG], work[WEIGHT], work[RESIDUAL]
    design = work[FIRST_TERM:]
    first_ridge = FIRST_COEFFICIENT + len(design)
    found, ridge = numbers[FIRST_COEFFICIENT:first_ridge], numbers[first_ridge:]
    for step in range(refinements + 1):
        fill_harmonics(days, numbers[FREQUENCY], 0.0, design[1:waves])
        normal_equations(design, mag, weight, matrix, found)
        for k in range(len(design)):
            matrix[k, k] += ridge[k]
        numbers[LOG_DETERMINANT] = solve(matrix, found)
        fill_residuals(design, mag, found, residual)
        if step < refinements:
            shift = frequency_step(design[:waves], found, days, weight, residual, work[SLOPE])
            limit = MAX_STEP_IN_PEAK_WIDTHS / numbers[SPAN_DAYS]
            numbers[FREQUENCY] += max(-limit, min(limit, shift))
    numbers[CHI2] = weighted_dot(weight, residual, residual) + weighted_dot(ridge, found, found)


@inner
def frequency_step(
    design: np.ndarray,
    found: np.ndarray,
    days: np.ndarray,
    weight: np.ndarray,
    residual: np.ndarray,
    slope: np.ndarray,
) -> float:
    """The Gauss-Newton step in frequency. `slope` is filled with d(model) / d(frequency)."""
    for i in range(len(slope)):
        slope[i] = 0
    for row in range(1, len(design), 2):
        sin, cos = design[row], design[row + 1]
        # Harmonic k has its sine in row 2 k - 1, so pi (row + 1) is 2 pi k.
        a = np.pi * (row + 1) * found[row]
        b = np.pi * (row + 1) * found[row + 1]
        for i in range(len(slope)):
            slope[i] += days[i] * (a * cos[i] - b * sin[i])
    pull = curvature = 0.0
    for i in range(len(slope)):
        pull += weight[i] * slope[i] * residual[i]
        curvature += weight[i] * slope[i] * slope[i]
    return pull / (curvature + TINY)
