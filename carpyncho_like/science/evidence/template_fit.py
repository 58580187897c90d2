"""Fits a template to visit means under heavy-tailed noise, and integrates over its parameters.

The model of a visit at time t is

    m(t) = level + A [T(phi) + sum_k c_k V_k(phi)] + sum_j b_j M_j(t),    phi = f t + phi_0,

with the template's typical curve T and variations V, and the tile's modes M. Every parameter is
written as a number z of sigmas from its prior's centre; the amplitude A through its logarithm.
A residual r with the error e follows Student's t with nu degrees of freedom and the scale s e,
where s is free. Reweighted Gauss-Newton steps find the best z, and Laplace's approximation gives

    ln Z = -n ln s - (nu + 1) / 2 sum ln(1 + r^2 / (nu s^2 e^2)) + ln p(s) - z.z / 2 - ln det H / 2,

where H is the normal matrix, priors included. Terms that all accounts share are left out.
"""

from typing import NamedTuple

import numpy as np

from carpyncho_like.science.core.kernels import (
    add_rows,
    ascending_order,
    kernel,
    normal_equations,
    solve,
)
from carpyncho_like.science.evidence.templates import NODES, VARIATIONS

# Student's nu. Real visits have far more outliers than a Gaussian allows.
NU = 4.0
# The prior of the scale s: so many imagined visits, at the scale that real constant stars have.
SCALE_PRIOR_VISITS = 2.0
TYPICAL_SCALE = 0.6
SCALE_PRIOR_SQUARES = SCALE_PRIOR_VISITS * TYPICAL_SCALE**2
# About how many visits' worth of noise a periodic fit absorbs.
ABSORBED_VISITS = 4.0
LEVEL_SIGMA_MAG = 1.0
# A Gaussian of this sigma has a density of 1 at its centre, like a uniform prior over one cycle.
PHASE_SIGMA = 1 / np.sqrt(2 * np.pi)
# A step changes ln A by no more than this.
MAX_AMPLITUDE_STEP = 0.7
# Every trial gets a few steps, and the best few go on to the end.
FIRST_STEPS = 3
FINALISTS = 2
FINAL_STEPS = 7
# A fit stops sooner once a step changes ln of its evidence by less than this.
SETTLED_EVIDENCE = 0.005
# A running product is emptied into its logarithm before it can overflow.
MAX_PRODUCT = 1e200

# The parameters, in the order of the design's rows. The modes' follow the variations'.
LEVEL, AMPLITUDE, PHASE, FREQUENCY, FIRST_VARIATION = range(5)
FIRST_MODE = FIRST_VARIATION + VARIATIONS


class Visits(NamedTuple):
    """Visit means. Star `i` owns those from `starts[i]` to `starts[i + 1]`.

    `days` and `mag` count from the middle of each star's. `modes` has a row for each mode, at the
    size of one sigma of its prior.
    """

    starts: np.ndarray
    days: np.ndarray
    mag: np.ndarray
    weight: np.ndarray
    modes: np.ndarray


class Shape(NamedTuple):
    """A template's table, with the log-normal prior of its amplitude."""

    table: np.ndarray
    is_periodic: bool
    median_amplitude: float
    amplitude_sigma: float
    absorbed_visits: float


class Trials(NamedTuple):
    """Where the fits start, with a row for each star and a column for each trial.

    A trial's `log_prior` is that of its neighbourhood, a Gaussian of `frequency_sigma`; -inf skips
    it. `amplitude` and `scale` have one value for each star.
    """

    frequency: np.ndarray
    frequency_sigma: np.ndarray
    phase: np.ndarray
    log_prior: np.ndarray
    amplitude: np.ndarray
    scale: np.ndarray


class Fits(NamedTuple):
    """Where each trial ended. `scale` is s."""

    evidence: np.ndarray
    frequency: np.ndarray
    amplitude: np.ndarray
    scale: np.ndarray


class _Star(NamedTuple):
    """One star's visits, and room for the work on them."""

    days: np.ndarray
    mag: np.ndarray
    weight: np.ndarray
    design: np.ndarray
    residual: np.ndarray
    robust_weight: np.ndarray
    matrix: np.ndarray
    step: np.ndarray
    moving: np.ndarray


@kernel
def fit_template(visits: Visits, shape: Shape, trials: Trials) -> Fits:
    """Fit every trial of every star. The evidence includes the trial's prior."""
    stars, count = trials.frequency.shape
    evidence = np.full((stars, count), -np.inf)
    frequency = trials.frequency.copy()
    amplitude = np.zeros((stars, count))
    scale = np.zeros((stars, count))
    z = np.empty((count, FIRST_MODE + len(visits.modes)))
    for index in range(stars):
        star = _prepare(visits, index)
        z[:] = 0
        first_ratio = trials.amplitude[index] / shape.median_amplitude
        z[:, AMPLITUDE] = np.log(first_ratio) / shape.amplitude_sigma
        for turn in range(count + min(FINALISTS, count)):
            if turn == count:
                ranked = ascending_order(-evidence[index])
            trial = turn if turn < count else ranked[turn - count]
            if trials.log_prior[index, trial] == -np.inf:
                continue
            start = (
                trials.frequency[index, trial],
                trials.frequency_sigma[index, trial],
                trials.phase[index, trial],
            )
            steps = FIRST_STEPS if turn < count else FINAL_STEPS
            first_scale = trials.scale[index] if turn < count else scale[index, trial]
            best, best_scale = _climb(star, shape, start, z[trial], first_scale, steps)
            evidence[index, trial] = best + trials.log_prior[index, trial]
            frequency[index, trial] = start[0] + start[1] * z[trial, FREQUENCY]
            amplitude[index, trial] = _amplitude(shape, z[trial])
            scale[index, trial] = best_scale
    return Fits(evidence, frequency, amplitude, scale)


@kernel
def _prepare(visits: Visits, index: int) -> _Star:
    first, stop = visits.starts[index], visits.starts[index + 1]
    count = stop - first
    parameters = FIRST_MODE + len(visits.modes)
    design = np.empty((parameters, count))
    for i in range(count):
        design[LEVEL, i] = LEVEL_SIGMA_MAG
        for mode in range(len(visits.modes)):
            design[FIRST_MODE + mode, i] = visits.modes[mode, first + i]
    return _Star(
        visits.days[first:stop],
        visits.mag[first:stop],
        visits.weight[first:stop],
        design,
        np.empty(count),
        np.empty(count),
        np.empty((parameters, parameters)),
        np.empty(parameters),
        np.empty(parameters),
    )


@kernel
def _amplitude(shape: Shape, z: np.ndarray) -> float:
    return shape.median_amplitude * np.exp(shape.amplitude_sigma * z[AMPLITUDE])


@kernel
def _climb(
    star: _Star,
    shape: Shape,
    start: tuple[float, float, float],
    best_z: np.ndarray,
    scale: float,
    steps: int,
) -> tuple[float, float]:
    """Take Gauss-Newton steps from `best_z`, and leave it at the best place that they reached.

    Returns the evidence and the scale there. A step may overshoot, so the last need not be best.
    """
    z, step, matrix = star.moving, star.step, star.matrix
    for row in range(len(z)):
        z[row] = best_z[row]
    best, best_scale = -np.inf, scale
    for _ in range(steps):
        _linearise(star, shape, start, z)
        scale = _rescale(star, scale, shape.absorbed_visits)
        evidence = _reweight(star, scale)
        normal_equations(star.design, star.residual, star.robust_weight, matrix, step)
        for row in range(len(z)):
            matrix[row, row] += 1
            step[row] -= z[row]
            evidence -= 0.5 * z[row] ** 2
        evidence -= 0.5 * solve(matrix, step)
        has_settled = abs(evidence - best) < SETTLED_EVIDENCE
        if evidence > best:
            best, best_scale = evidence, scale
            for row in range(len(z)):
                best_z[row] = z[row]
        if has_settled:
            break
        limit = MAX_AMPLITUDE_STEP / shape.amplitude_sigma
        step[AMPLITUDE] = min(max(step[AMPLITUDE], -limit), limit)
        for row in range(len(z)):
            z[row] += step[row]
    return best, best_scale


@kernel
def _linearise(star: _Star, shape: Shape, start: tuple[float, float, float], z: np.ndarray) -> None:
    """Fill the residuals at `z`, and the model's derivative by each parameter."""
    first_frequency, frequency_sigma, first_phase = start
    frequency = first_frequency + frequency_sigma * z[FREQUENCY]
    phase_zero = first_phase + PHASE_SIGMA * z[PHASE]
    amplitude = _amplitude(shape, z)
    level = LEVEL_SIGMA_MAG * z[LEVEL]
    table, design, days, residual = shape.table, star.design, star.days, star.residual
    z1, z2, z3 = z[FIRST_VARIATION], z[FIRST_VARIATION + 1], z[FIRST_VARIATION + 2]
    # The residuals' row first holds each visit's place in the table.
    for i in range(len(days)):
        phase = days[i] * frequency + phase_zero
        if shape.is_periodic:
            phase -= np.floor(phase)
        # In this order, even a phase that is NaN stays inside the table.
        residual[i] = min(NODES - 1e-9, max(0.0, phase * NODES))
    # Only this loop looks things up, so the other two work on several visits at once.
    for i in range(len(days)):
        node = np.uint32(residual[i])
        after = np.uint32(node + 1)
        part = residual[i] - node
        rise0 = table[after, 0] - table[node, 0]
        rise1 = table[after, 1] - table[node, 1]
        rise2 = table[after, 2] - table[node, 2]
        rise3 = table[after, 3] - table[node, 3]
        typical = table[node, 0] + part * rise0
        variation1 = table[node, 1] + part * rise1
        variation2 = table[node, 2] + part * rise2
        variation3 = table[node, 3] + part * rise3
        design[FIRST_VARIATION, i] = amplitude * variation1
        design[FIRST_VARIATION + 1, i] = amplitude * variation2
        design[FIRST_VARIATION + 2, i] = amplitude * variation3
        design[AMPLITUDE, i] = typical + z1 * variation1 + z2 * variation2 + z3 * variation3
        design[PHASE, i] = rise0 + z1 * rise1 + z2 * rise2 + z3 * rise3
    for i in range(len(days)):
        model = amplitude * design[AMPLITUDE, i]
        mag_per_cycle = amplitude * NODES * design[PHASE, i]
        design[AMPLITUDE, i] = shape.amplitude_sigma * model
        design[PHASE, i] = PHASE_SIGMA * mag_per_cycle
        design[FREQUENCY, i] = frequency_sigma * days[i] * mag_per_cycle
        residual[i] = star.mag[i] - level - model
    add_rows(design[FIRST_MODE:], z[FIRST_MODE:], -1.0, residual)


@kernel
def _rescale(star: _Star, scale: float, absorbed_visits: float) -> float:
    """One step of expectation-maximisation towards the best scale."""
    weight, residual = star.weight, star.residual
    squares = 0.0
    for i in range(len(residual)):
        chi2 = weight[i] * residual[i] ** 2
        squares += chi2 * (NU + 1) / (NU + chi2 / scale**2)
    freedom = len(residual) - absorbed_visits
    return np.sqrt((squares + SCALE_PRIOR_SQUARES) / (freedom + SCALE_PRIOR_VISITS))


@kernel
def _reweight(star: _Star, scale: float) -> float:
    """Fill the weights that make least squares follow Student's t. Returns ln of L times p(s)."""
    weight, residual, robust_weight = star.weight, star.residual, star.robust_weight
    product = 1.0
    log_product = 0.0
    for i in range(len(residual)):
        scaled_weight = weight[i] / (NU * scale**2)
        misfit = 1 + scaled_weight * residual[i] ** 2
        robust_weight[i] = (NU + 1) * scaled_weight / misfit
        product *= misfit
        if product > MAX_PRODUCT:
            log_product += np.log(product)
            product = 1.0
    log_product += np.log(product)
    return log_scale_terms(scale, len(residual)) - (NU + 1) / 2 * log_product


@kernel
def log_scale_terms(scale: float, visits: int) -> float:
    """-n ln s + ln p(s), for a scaled inverse chi-square prior."""
    return -(visits + SCALE_PRIOR_VISITS) * np.log(scale) - 0.5 * SCALE_PRIOR_SQUARES / scale**2
