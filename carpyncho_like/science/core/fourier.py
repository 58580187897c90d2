"""Weighted Fourier series, fitted to many stars at many frequencies at once."""

from dataclasses import dataclass

import numpy as np

from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.core.kernels import (
    add_rows,
    fill_harmonics,
    kernel,
    normal_equations,
    solve,
    weighted_dot,
)


@dataclass(frozen=True)
class Series:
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
        sin, cos = self._terms(harmonic)
        return np.hypot(sin, cos)

    def relative_phase(self, harmonic: int) -> np.ndarray:
        """The phase difference of a sine series that no shift of time changes, 0 to 2 pi."""
        first, this = (np.arctan2(*self._terms(k)[::-1]) for k in (1, harmonic))
        return (this - harmonic * first) % (2 * np.pi)

    def _terms(self, harmonic: int) -> tuple[np.ndarray, np.ndarray]:
        return self.coefficients[..., 2 * harmonic - 1], self.coefficients[..., 2 * harmonic]


def fit_series(
    curves: Curves,
    frequency: np.ndarray,
    harmonic_prior: np.ndarray,
    regressors: np.ndarray | None = None,
    regressor_prior: np.ndarray | None = None,
    refinements: int = 0,
) -> Series:
    """Fit a constant, harmonics and any regressors together, weighted by the errors.

    Each prior is the width of a Gaussian about zero, with a row for each star and a column for
    each harmonic or regressor. They keep amplitudes sane where the phases are poorly covered.
    Each refinement moves the frequencies one Gauss-Newton step. Time counts from a star's mean.
    """
    if regressors is None or regressor_prior is None:
        regressors = np.empty((0, len(curves.hmjd)))
        regressor_prior = np.empty((len(curves), 0))
    widths = np.hstack([np.repeat(harmonic_prior, 2, axis=1), regressor_prior])
    ridge = np.hstack([np.zeros((len(curves), 1)), np.maximum(widths, 1e-9) ** -2.0])
    tried = np.array(
        frequency if frequency.ndim == 2 else frequency[:, None], np.float64, order="C"
    )
    fit = Series(
        tried,
        np.empty(tried.shape),
        np.empty(tried.shape),
        np.empty((*tried.shape, ridge.shape[1])),
        np.empty(len(curves.hmjd)),
    )
    points = curves.starts, curves.hmjd, curves.mag, curves.err, np.ascontiguousarray(regressors)
    _fit(*points, np.ascontiguousarray(ridge), refinements, *vars(fit).values())
    return fit


def best_period_nearby(curves: Curves, period: np.ndarray, reach_days: float) -> np.ndarray:
    """The period, within reach of the given one, at which two harmonics fit best."""
    steps = np.clip(np.ceil(6 * reach_days / period**2 * curves.span_days), 1, 5000)
    found = np.empty(len(curves))
    # Stars are grouped by a grid that is their own, so that none depends on the others.
    for count in np.unique(sizes := 2 ** np.ceil(np.log2(steps))):
        stars = np.flatnonzero(sizes == count)
        trials = period[stars, None] + reach_days * np.linspace(-1, 1, 2 * int(count) + 1)
        chi2 = fit_series(curves.take(stars), 1 / trials, np.ones((len(stars), 2))).chi2
        found[stars] = trials[np.arange(len(stars)), chi2.argmin(axis=1)]
    return found


@kernel
def _fit(
    starts: np.ndarray,
    hmjd: np.ndarray,
    mag: np.ndarray,
    err: np.ndarray,
    regressors: np.ndarray,
    ridge: np.ndarray,
    refinements: int,
    frequency: np.ndarray,
    chi2: np.ndarray,
    log_determinant: np.ndarray,
    coefficients: np.ndarray,
    residuals: np.ndarray,
) -> None:
    terms = ridge.shape[1]
    waves = terms - len(regressors)
    matrix = np.empty((terms, terms))
    for star in range(len(starts) - 1):
        first, stop = starts[star], starts[star + 1]
        count = stop - first
        y, residual = mag[first:stop], residuals[first:stop]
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
                    shift = _frequency_step(design[:waves], found, days, weight, residual, slope)
                    limit = 0.25 / (days[-1] - days[0])  # Stay on this peak.
                    frequency[star, trial] += max(-limit, min(limit, shift))
            chi2[star, trial] = weighted_dot(weight, residual, residual)
            chi2[star, trial] += weighted_dot(ridge[star], found, found)


@kernel
def _frequency_step(
    design: np.ndarray,
    found: np.ndarray,
    days: np.ndarray,
    weight: np.ndarray,
    residual: np.ndarray,
    slope: np.ndarray,
) -> float:
    for i in range(len(slope)):
        slope[i] = 0
    for row in range(1, len(design), 2):
        sin, cos = design[row], design[row + 1]
        a = np.pi * (row + 1) * found[row]
        b = np.pi * (row + 1) * found[row + 1]
        for i in range(len(slope)):
            slope[i] += days[i] * (a * cos[i] - b * sin[i])
    return weighted_dot(weight, slope, residual) / (weighted_dot(weight, slope, slope) + 1e-300)
