"""Weighted Fourier series, fitted to many stars at many frequencies at once."""

from typing import NamedTuple

import numpy as np

from carpyncho_like.science.core.curves import TINY, Curves
from carpyncho_like.science.core.kernels import (
    add_rows,
    fill_harmonics,
    kernel,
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

    def amplitude(self, harmonic: int) -> np.ndarray:
        """The semi-amplitude of a harmonic, counted from 1."""
        sin, cos = self._terms(harmonic)
        return np.hypot(sin, cos)

    def relative_phase(self, harmonic: int) -> np.ndarray:
        """The phase difference of a sine series that no shift of time changes, 0 to 2 pi."""
        return (self._phase(harmonic) - harmonic * self._phase(1)) % (2 * np.pi)

    def wave(self, harmonic: int) -> np.ndarray:
        """A harmonic's amplitude and relative phase, as one complex number."""
        return self.amplitude(harmonic) * np.exp(1j * self.relative_phase(harmonic))

    def _phase(self, harmonic: int) -> np.ndarray:
        sin, cos = self._terms(harmonic)
        return np.arctan2(cos, sin)

    def _terms(self, harmonic: int) -> tuple[np.ndarray, np.ndarray]:
        return self.coefficients[..., 2 * harmonic - 1], self.coefficients[..., 2 * harmonic]


class _Points(NamedTuple):
    """The curves and their regressors, in a form that Numba takes."""

    starts: np.ndarray
    hmjd: np.ndarray
    mag: np.ndarray
    err: np.ndarray
    regressors: np.ndarray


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
    widths = np.hstack([np.repeat(harmonic_prior, 2, axis=1), regressor_prior])
    free_constant = np.zeros((len(curves), 1))
    ridge = np.hstack([free_constant, np.maximum(widths, MIN_PRIOR_MAG) ** -2.0])
    if frequency.ndim == 1:
        frequency = frequency[:, None]
    stars, trials = frequency.shape
    fit = Series(
        frequency=np.array(frequency, np.float64, order="C"),
        chi2=np.empty((stars, trials)),
        log_determinant=np.empty((stars, trials)),
        coefficients=np.empty((stars, trials, ridge.shape[1])),
        residual=np.empty(len(curves.hmjd)),
    )
    regressors = np.ascontiguousarray(regressors)
    points = _Points(curves.starts, curves.hmjd, curves.mag, curves.err, regressors)
    _fit(points, np.ascontiguousarray(ridge), refinements, fit)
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
def _fit(points: _Points, ridge: np.ndarray, refinements: int, fit: Series) -> None:
    """Fill in `fit`, and refine its frequencies. `ridge` is 1 / prior^2 for each coefficient."""
    starts, hmjd, mag, err, regressors = points
    frequency, chi2, log_determinant, coefficients, residuals = fit
    terms = ridge.shape[1]
    waves = terms - len(regressors)
    matrix = np.empty((terms, terms))
    for star in range(len(starts) - 1):
        first, stop = starts[star], starts[star + 1]
        count = stop - first
        y, residual = mag[first:stop], residuals[first:stop]
        # One allocation for each star, which is then cut into rows.
        work = np.empty((terms + 3, count))
        design = work[:terms]
        days = work[terms]
        weight = work[terms + 1]
        slope = work[terms + 2]
        for i in range(count):
            weight[i] = 1 / (err[first + i] * err[first + i])
            design[0, i] = 1
            for k in range(len(regressors)):
                design[waves + k, i] = regressors[k, first + i]
        middle = weighted_dot(weight, design[0], hmjd[first:stop])
        middle /= weighted_dot(weight, design[0], design[0])
        for i in range(count):
            days[i] = hmjd[first + i] - middle
        for trial in range(frequency.shape[1]):
            found = coefficients[star, trial]
            for step in range(refinements + 1):
                fill_harmonics(days, frequency[star, trial], 0.0, design[1:waves])
                normal_equations(design, y, weight, matrix, found)
                for k in range(terms):
                    matrix[k, k] += ridge[star, k]
                log_determinant[star, trial] = solve(matrix, found)
                for i in range(count):
                    residual[i] = y[i]
                add_rows(design, found, -1.0, residual)
                if step < refinements:
                    shift = frequency_step(design[:waves], found, days, weight, residual, slope)
                    limit = MAX_STEP_IN_PEAK_WIDTHS / (days[-1] - days[0])
                    frequency[star, trial] += max(-limit, min(limit, shift))
            chi2[star, trial] = weighted_dot(weight, residual, residual)
            chi2[star, trial] += weighted_dot(ridge[star], found, found)


@kernel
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
    return weighted_dot(weight, slope, residual) / (weighted_dot(weight, slope, slope) + TINY)
