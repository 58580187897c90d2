"""The compiled loops of the Huber fit; `huber` states the model and prepares the arrays.

Each step solves (J'WJ + damping diag(J'WJ)) step = J'Wr, as Levenberg and Marquardt do. J holds
the model's derivatives, r the residuals, and W the weights min(1, delta / |r|), which turn least
squares into Huber's cost.
"""

import numpy as np

from carpyncho_like.science.core.kernels import inner, kernel
from carpyncho_like.science.core.least_squares import normal_equations, solve

# Huber's delta: residuals beyond it count in proportion, not squared (Hajdu et al. 2018).
HUBER_MAG = 0.05
# The components are interpolated linearly between this many phases.
NODES = 2048

# The place of each parameter. SHIFT is the phase at the curve's middle, and DRIFT is the number of
# cycles gained over its span.
MEAN, U1, RATIO2, RATIO3, RATIO4, SHIFT, DRIFT = range(7)
PARAMETERS = 7
# A star's `work` array has a column for each point. Its first rows are the model's derivatives by
# each parameter, and these follow. LEVER is the time from the middle, as a share of the span.
RESIDUAL, WEIGHT, CYCLES, LEVER, MAG = range(PARAMETERS, PARAMETERS + 5)
WORK_ROWS = MAG + 1
# The rows of a star's `bounds`.
LOWER, UPPER = 0, 1

# Every start gets a few steps; the best go on until the cost stops falling.
# They are NumPy's integers, as Numba would compile `_descend` anew for each plain one.
FIRST_STEPS = np.int64(4)
LAST_STEPS = np.int64(60)
FINALISTS = 3
COST_TOLERANCE = 1e-7
# The damping falls after a step that lowers the cost, and rises after one that does not.
FIRST_DAMPING = 1e-3
DAMPING_FALL = 4
DAMPING_RISE = 8
MIN_DAMPING_AFTER_FAILURE = 0.05
# A diagonal term multiplied by this keeps its parameter where it is.
HOLDING_FACTOR = 1e12
# Keeps the matrix positive definite when the points say nothing of a parameter.
RIDGE = 1e-9


@kernel
def fit_stars(
    first_points: np.ndarray,
    cycles: np.ndarray,
    lever: np.ndarray,
    mag: np.ndarray,
    table: np.ndarray,
    bounds: np.ndarray,
    starts: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each star's parameters, cost and lower triangle of J'WJ, and each point's residual.

    `table` has the four components at each node. `starts` is overwritten.
    """
    stars = len(starts)
    parameters = np.empty((stars, PARAMETERS))
    costs = np.empty(stars)
    information = np.empty((stars, PARAMETERS, PARAMETERS))
    residuals = np.empty(len(mag))
    downhill = np.empty(PARAMETERS)
    for star in range(stars):
        first = first_points[star]
        count = first_points[star + 1] - first
        work = np.empty((WORK_ROWS, count))
        for i in range(count):
            work[CYCLES, i] = cycles[first + i]
            work[LEVER, i] = lever[first + i]
            work[MAG, i] = mag[first + i]

        best, costs[star] = _best_start(work, table, bounds[star], starts[star])
        for k in range(PARAMETERS):
            parameters[star, k] = starts[star, best, k]

        _evaluate(work, table, parameters[star])
        derivatives = work[:PARAMETERS]
        normal_equations(derivatives, work[RESIDUAL], work[WEIGHT], information[star], downhill)
        for i in range(count):
            residuals[first + i] = work[RESIDUAL, i]
    return parameters, costs, information, residuals


@kernel
def _best_start(
    work: np.ndarray, table: np.ndarray, bounds: np.ndarray, starts: np.ndarray
) -> tuple[int, float]:
    """Move one star's starts downhill, and return the one that ends lowest, with its cost."""
    early_costs = np.empty(len(starts))
    for start in range(len(starts)):
        early_costs[start] = _descend(work, table, bounds, starts[start], FIRST_STEPS)
    best = 0
    best_cost = np.inf
    for _ in range(min(FINALISTS, len(starts))):
        start = int(early_costs.argmin())
        early_costs[start] = np.inf
        cost = _descend(work, table, bounds, starts[start], LAST_STEPS)
        if cost < best_cost:
            best = start
            best_cost = cost
    return best, best_cost


@kernel
def _descend(
    work: np.ndarray, table: np.ndarray, bounds: np.ndarray, x: np.ndarray, steps: int | np.int64
) -> float:
    """Move the parameters `x` downhill by at most this many steps, and return their cost."""
    derivatives = work[:PARAMETERS]
    residual = work[RESIDUAL]
    weight = work[WEIGHT]
    matrices = np.empty((2, PARAMETERS, PARAMETERS))
    matrix, damped = matrices[0], matrices[1]
    vectors = np.empty((3, PARAMETERS))
    downhill, step, trial = vectors[0], vectors[1], vectors[2]

    cost = _evaluate(work, table, x)
    damping = FIRST_DAMPING
    moved = True
    for _ in range(steps):
        if moved:
            normal_equations(derivatives, residual, weight, matrix, downhill)
        for k in range(PARAMETERS):
            for j in range(k):
                damped[k, j] = matrix[k, j]
            # A parameter that pushes against its bound is held there.
            held = x[k] <= bounds[LOWER, k] if downhill[k] < 0 else x[k] >= bounds[UPPER, k]
            damped[k, k] = (matrix[k, k] + RIDGE) * (HOLDING_FACTOR if held else 1 + damping)
            step[k] = downhill[k]
        solve(damped, step)
        for k in range(PARAMETERS):
            trial[k] = max(bounds[LOWER, k], min(bounds[UPPER, k], x[k] + step[k]))

        gain = cost - _evaluate(work, table, trial)
        moved = gain > 0
        if moved:
            cost -= gain
            for k in range(PARAMETERS):
                x[k] = trial[k]
            damping = damping / DAMPING_FALL
        else:
            damping = max(DAMPING_RISE * damping, MIN_DAMPING_AFTER_FAILURE)
        if abs(gain) <= COST_TOLERANCE * cost:
            break
    return cost


@inner
def _evaluate(work: np.ndarray, table: np.ndarray, x: np.ndarray) -> float:
    """Return the cost of the parameters `x`, and fill the derivatives, residuals and weights."""
    cycles, lever, mag = work[CYCLES], work[LEVER], work[MAG]
    mean, u1 = x[MEAN], x[U1]
    ratio2, ratio3, ratio4 = x[RATIO2], x[RATIO3], x[RATIO4]
    shift, drift = x[SHIFT], x[DRIFT]
    cost = 0.0
    for i in range(len(mag)):
        phase = cycles[i] + shift + drift * lever[i]
        place = (phase - np.floor(phase)) * NODES
        # Unsigned indices spare Numba's test for negative ones.
        node = min(np.uint64(place), np.uint64(NODES))
        part = place - node
        next_node = node + np.uint64(1)

        # Each component's rise to the next node, and its value at this phase.
        rise1 = table[next_node, 0] - table[node, 0]
        rise2 = table[next_node, 1] - table[node, 1]
        rise3 = table[next_node, 2] - table[node, 2]
        rise4 = table[next_node, 3] - table[node, 3]
        c1 = table[node, 0] + part * rise1
        c2 = table[node, 1] + part * rise2
        c3 = table[node, 2] + part * rise3
        c4 = table[node, 3] + part * rise4
        shape = c1 + ratio2 * c2 + ratio3 * c3 + ratio4 * c4
        slope = u1 * NODES * (rise1 + ratio2 * rise2 + ratio3 * rise3 + ratio4 * rise4)
        residual = mag[i] - mean - u1 * shape

        work[U1, i] = shape
        work[RATIO2, i] = u1 * c2
        work[RATIO3, i] = u1 * c3
        work[RATIO4, i] = u1 * c4
        work[SHIFT, i] = slope
        work[DRIFT, i] = slope * lever[i]
        work[RESIDUAL, i] = residual
        work[WEIGHT, i] = HUBER_MAG / max(abs(residual), HUBER_MAG)
        # Both branches of Huber's cost in one expression.
        within = min(abs(residual), HUBER_MAG)
        cost += within * (abs(residual) - within / 2)
    return cost
