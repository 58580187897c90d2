"""The RRab fit on SciPy's `least_squares`, with every help that our own fit has.

It has the same parameters, bounds, cuts and clip, an analytic Jacobian, and the same twelve starts,
of which only the best three go on after a few steps. It sums the Fourier series where ours
interpolates a table, so it also serves the tests as an independent check.
"""

import numpy as np
from scipy.optimize import OptimizeResult, least_squares

from carpyncho_like.science.rrlyrae.fit import (
    CLIP_SIGMA,
    KS_RANGE_MAG,
    MAX_FROM_MEDIAN_MAG,
    SIGMA_PER_MAD,
)
from carpyncho_like.science.rrlyrae.huber import PERIOD_FREEDOM_DAYS, START_PHASES, START_SHAPE
from carpyncho_like.science.rrlyrae.huber_kernel import (
    COST_TOLERANCE,
    FINALISTS,
    FIRST_STEPS,
    HUBER_MAG,
    LAST_STEPS,
)
from carpyncho_like.science.rrlyrae.shapes import Shapes
from carpyncho_like.science.rrlyrae.waves import HARMONICS

RADIANS_PER_CYCLE = 2 * np.pi * np.arange(1, HARMONICS + 1)
# The distance over which each parameter changes the fit by a like amount.
X_SCALE = (0.1, 1, 1, 1, 1, 0.1, 0.3)


class Problem:
    """One star's fit. The parameters are the mean, U1, three ratios, the shift and the drift."""

    def __init__(self, t: np.ndarray, mag: np.ndarray, period: float, shapes: Shapes) -> None:
        span = max(np.ptp(t), period)
        self.cycles = (t - t.mean()) / period
        self.lever = (t - t.mean()) / span
        self.mag = mag
        # a sin(x) + b cos(x) is the real part of (b - ia) exp(ix).
        self.series = shapes.ks[:, 1::2] - 1j * shapes.ks[:, ::2]
        least_drift = (1 / (period + PERIOD_FREEDOM_DAYS) - 1 / period) * span
        most_drift = (1 / (period - PERIOD_FREEDOM_DAYS) - 1 / period) * span
        self.lower = [-np.inf, *shapes.lower, -np.inf, least_drift]
        self.upper = [np.inf, *shapes.upper, np.inf, most_drift]

    def keep(self, points: np.ndarray) -> None:
        self.cycles = self.cycles[points]
        self.lever = self.lever[points]
        self.mag = self.mag[points]

    def residual(self, x: np.ndarray) -> np.ndarray:
        mean, u1, ratio2, ratio3, ratio4, shift, drift = x
        phase = self.cycles + shift + drift * self.lever
        fundamental = np.exp(2j * np.pi * phase)
        # SciPy asks for the Jacobian only where it has just asked for the residuals.
        self._waves = np.cumprod(np.broadcast_to(fundamental, (HARMONICS, len(phase))), axis=0)
        self._shape_series = np.array([1, ratio2, ratio3, ratio4]) @ self.series
        self._shape = (self._shape_series @ self._waves).real
        return mean + u1 * self._shape - self.mag

    def jacobian(self, x: np.ndarray) -> np.ndarray:
        u1 = x[1]
        by_ratios = u1 * (self.series[1:] @ self._waves).real
        by_shift = u1 * ((1j * RADIANS_PER_CYCLE * self._shape_series) @ self._waves).real
        by_mean = np.ones(len(self.mag))
        return np.vstack([by_mean, self._shape, by_ratios, by_shift, by_shift * self.lever]).T

    def descend(self, start: np.ndarray, steps: int) -> OptimizeResult:
        return least_squares(
            self.residual,
            start,
            self.jacobian,
            bounds=(self.lower, self.upper),
            x_scale=X_SCALE,
            loss="huber",
            f_scale=HUBER_MAG,
            ftol=COST_TOLERANCE,
            max_nfev=steps + 1,
        )


def scipy_fit(t: np.ndarray, mag: np.ndarray, period: float, shapes: Shapes) -> float:
    """Fit, clip and fit again. Returns the cost before the clip."""
    brightest, faintest = KS_RANGE_MAG
    is_near = np.abs(mag - np.median(mag)) < MAX_FROM_MEDIAN_MAG
    usable = is_near & (mag > brightest) & (mag < faintest)
    problem = Problem(t[usable], mag[usable], period, shapes)

    shape = np.clip(START_SHAPE, shapes.lower, shapes.upper)
    early = []
    for shift in np.arange(START_PHASES) / START_PHASES:
        start = np.array([problem.mag.mean(), *shape, shift, 0])
        early.append(problem.descend(start, int(FIRST_STEPS)))
    early.sort(key=lambda fit: fit.cost)
    finalists = [problem.descend(fit.x, int(LAST_STEPS)) for fit in early[:FINALISTS]]
    first = min(finalists, key=lambda fit: fit.cost)

    miss = np.abs(first.fun)
    problem.keep(miss <= CLIP_SIGMA * SIGMA_PER_MAD * np.median(miss))
    problem.descend(first.x, int(LAST_STEPS))
    return first.cost
