"""The bounded, seven-parameter Huber fit of RRab shapes, compiled.

The parameters are the mean, U1, the three ratios to U1, the phase at the curve's middle, and the
cycles gained over its span. Levenberg-Marquardt steps on reweighted squares lower the Huber cost.
"""

from dataclasses import dataclass

import numpy as np

from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.core.kernels import kernel, normal_equations, solve
from carpyncho_like.science.rrlyrae.shapes import Shapes

HUBER_MAG = 0.05
PERIOD_FREEDOM_DAYS = 0.001
PARAMETERS = 7
NODES = 2048
# Every start gets a few steps; the best go on until the cost stops falling.
FIRST_STEPS, LAST_STEPS, FINALISTS = 4, 60, 3


@dataclass(frozen=True)
class HuberFit:
    """A row for each star. `information` is the Gauss-Newton matrix of the parameters."""

    parameters: np.ndarray
    cost: np.ndarray
    information: np.ndarray
    residual: np.ndarray
    start_period: np.ndarray
    middle_hmjd: np.ndarray
    span_days: np.ndarray

    @property
    def u(self) -> np.ndarray:
        return self.parameters[:, 1:2] * np.c_[np.ones(len(self.cost)), self.parameters[:, 2:5]]

    @property
    def period(self) -> np.ndarray:
        return 1 / (1 / self.start_period + self.parameters[:, 6] / self.span_days)

    @property
    def epoch(self) -> np.ndarray:
        """A time of minimum light near the middle of the curve."""
        return self.middle_hmjd - ((self.parameters[:, 5] + 0.5) % 1 - 0.5) * self.period


def fit_from_phases(curves: Curves, period: np.ndarray, shapes: Shapes, phases: int) -> HuberFit:
    """The best fit from this many evenly spaced starting phases."""
    starts = np.zeros((len(curves), phases, PARAMETERS))
    starts[..., 0] = curves.mean(curves.mag)[:, None]
    starts[..., 1:5] = np.clip([0.7, 0, 0, 0], shapes.lower, shapes.upper)
    starts[..., 5] = np.arange(phases) / phases
    span = np.maximum(curves.span_days, period)
    return _run(curves, starts, period, curves.mean(curves.hmjd), span, shapes)


def fit_again(curves: Curves, last: HuberFit, shapes: Shapes) -> HuberFit:
    """Go on from a fit of the same stars, with other points."""
    starts = last.parameters[:, None].copy()
    return _run(curves, starts, last.start_period, last.middle_hmjd, last.span_days, shapes)


def huber_cost(residual: np.ndarray) -> np.ndarray:
    size = np.abs(residual)
    return np.where(size < HUBER_MAG, size**2 / 2, HUBER_MAG * (size - HUBER_MAG / 2))


def _run(
    curves: Curves,
    starts: np.ndarray,
    period: np.ndarray,
    middle: np.ndarray,
    span: np.ndarray,
    shapes: Shapes,
) -> HuberFit:
    stars = len(curves)
    bounds = np.tile([[-np.inf], [np.inf]], (stars, 1, PARAMETERS))
    bounds[:, :, 1:5] = shapes.lower, shapes.upper
    limits = period[:, None] + [PERIOD_FREEDOM_DAYS, -PERIOD_FREEDOM_DAYS]
    bounds[:, :, 6] = (1 / limits - 1 / period[:, None]) * span[:, None]
    days = curves.hmjd - curves.spread(middle)
    points = np.array([days / curves.spread(period), days / curves.spread(span), curves.mag])
    table = np.ascontiguousarray(shapes.components("Ks", np.arange(NODES + 2) / NODES).T)
    cost = np.empty(stars)
    information = np.empty((stars, PARAMETERS, PARAMETERS))
    residual = np.empty(len(days))
    _fit_stars(curves.starts, points, table, bounds, starts, cost, information, residual)
    symmetric = np.tril(information) + np.tril(information, -1).swapaxes(1, 2)
    return HuberFit(starts[:, 0], cost, symmetric, residual, period, middle, span)


@kernel
def _fit_stars(
    first_points: np.ndarray,
    points: np.ndarray,
    table: np.ndarray,
    bounds: np.ndarray,
    starts: np.ndarray,
    costs: np.ndarray,
    information: np.ndarray,
    residuals: np.ndarray,
) -> None:
    """Leaves each star's best parameters in its first start."""
    for star in range(len(starts)):
        first, stop = first_points[star], first_points[star + 1]
        work = np.empty((PARAMETERS + 5, stop - first))
        for row in range(3):
            for i in range(stop - first):
                work[PARAMETERS + 2 + row, i] = points[row, first + i]
        tries, found = starts[star], np.empty(starts.shape[1])
        for start in range(len(tries)):
            found[start] = _descend(work, table, bounds[star], tries[start], FIRST_STEPS)
        best, costs[star] = 0, np.inf
        for _ in range(min(FINALISTS, len(tries))):
            start = int(found.argmin())
            found[start] = np.inf
            cost = _descend(work, table, bounds[star], tries[start], LAST_STEPS)
            if cost < costs[star]:
                best, costs[star] = start, cost
        for k in range(PARAMETERS):
            tries[0, k] = tries[best, k]
        _evaluate(work, table, tries[0])
        design = work[:PARAMETERS]
        residual = work[PARAMETERS]
        weight = work[PARAMETERS + 1]
        normal_equations(design, residual, weight, information[star], np.empty(PARAMETERS))
        for i in range(stop - first):
            residuals[first + i] = residual[i]


@kernel
def _descend(
    work: np.ndarray, table: np.ndarray, bounds: np.ndarray, x: np.ndarray, steps: int
) -> float:
    design = work[:PARAMETERS]
    residual = work[PARAMETERS]
    weight = work[PARAMETERS + 1]
    space = np.empty((2 * PARAMETERS + 3, PARAMETERS))
    matrix = space[:PARAMETERS]
    damped = space[PARAMETERS : 2 * PARAMETERS]
    downhill, step, trial = space[-3], space[-2], space[-1]
    cost = _evaluate(work, table, x)
    damping = 1e-3
    moved = True
    for _ in range(steps):
        if moved:
            normal_equations(design, residual, weight, matrix, downhill)
        for k in range(PARAMETERS):
            for j in range(k):
                damped[k, j] = matrix[k, j]
            # A parameter that pushes against its bound is held there.
            held = x[k] <= bounds[0, k] if downhill[k] < 0 else x[k] >= bounds[1, k]
            damped[k, k] = (matrix[k, k] + 1e-9) * (1e12 if held else 1 + damping)
            step[k] = downhill[k]
        solve(damped, step)
        for k in range(PARAMETERS):
            trial[k] = max(bounds[0, k], min(bounds[1, k], x[k] + step[k]))
        gain = cost - _evaluate(work, table, trial)
        moved = gain > 0
        if moved:
            cost -= gain
            for k in range(PARAMETERS):
                x[k] = trial[k]
        damping = damping / 4 if moved else max(8 * damping, 0.05)
        if abs(gain) <= 1e-7 * cost:
            break
    return cost


@kernel
def _evaluate(work: np.ndarray, table: np.ndarray, x: np.ndarray) -> float:
    """Returns the cost, and fills the rows of derivatives, residuals and weights."""
    cycles, lever, mag = work[PARAMETERS + 2], work[PARAMETERS + 3], work[PARAMETERS + 4]
    mean, size, r2, r3, r4, shift, gain = x[0], x[1], x[2], x[3], x[4], x[5], x[6]
    cost = 0.0
    for i in range(len(mag)):
        phase = cycles[i] + shift + gain * lever[i]
        place = (phase - np.floor(phase)) * NODES
        node = min(np.uint64(place), np.uint64(NODES))
        part, after = place - node, node + np.uint64(1)
        d1, d2 = table[after, 0] - table[node, 0], table[after, 1] - table[node, 1]
        d3, d4 = table[after, 2] - table[node, 2], table[after, 3] - table[node, 3]
        c1, c2 = table[node, 0] + part * d1, table[node, 1] + part * d2
        c3, c4 = table[node, 2] + part * d3, table[node, 3] + part * d4
        shape = c1 + r2 * c2 + r3 * c3 + r4 * c4
        slope = size * NODES * (d1 + r2 * d2 + r3 * d3 + r4 * d4)
        residual = mag[i] - mean - size * shape
        work[0, i] = 1.0
        work[1, i] = shape
        work[2, i] = size * c2
        work[3, i] = size * c3
        work[4, i] = size * c4
        work[5, i] = slope
        work[6, i] = slope * lever[i]
        work[7, i] = residual
        work[8, i] = HUBER_MAG / max(abs(residual), HUBER_MAG)
        inner = min(abs(residual), HUBER_MAG)
        cost += inner * (abs(residual) - inner / 2)
    return cost
