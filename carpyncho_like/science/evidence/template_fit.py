"""Fits a template to visit means under heavy-tailed noise, and integrates over its parameters.

The model of a visit at time t is

    m(t) = level + A [T(phi) + sum_k c_k V_k(phi)] + sum_j b_j M_j(t),    phi = f t + phi_0,

with the template's typical curve T and variations V, and the tile's modes M. Every parameter is
written as a number z of sigmas from its prior's centre; the amplitude A through its logarithm.
The level's sigma is one magnitude.
A residual r with the error e follows Student's t with nu degrees of freedom and the scale s e,
where s is free. Reweighted Gauss-Newton steps find the best z, and Laplace's approximation gives

    ln Z = -n ln s - (nu + 1) / 2 sum ln(1 + r^2 / (nu s^2 e^2)) + ln p(s) - z.z / 2 - ln det H / 2,

where H is the normal matrix, priors included. Terms that all accounts share are left out.
"""

import math
from typing import NamedTuple

import numpy as np

from carpyncho_like.science.core.kernels import fill_lane, inner, kernel, most_points
from carpyncho_like.science.core.lanes import LANES, Lanes, any_lane, as_lanes, look_up, where
from carpyncho_like.science.core.least_squares import normal_equations, solve, subtract_rows
from carpyncho_like.science.evidence.templates import NODES, VARIATIONS

# Student's nu. Real visits have far more outliers than a Gaussian allows.
NU = 4.0
# The prior of the scale s: so many imagined visits, at the scale that real constant stars have.
SCALE_PRIOR_VISITS = 2.0
TYPICAL_SCALE = 0.6
SCALE_PRIOR_SQUARES = SCALE_PRIOR_VISITS * TYPICAL_SCALE**2
# About how many visits' worth of noise a periodic fit absorbs.
ABSORBED_VISITS = 4.0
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
# An evidence's last digits depend on the processor and the compiler, and must not break a tie.
EVIDENCE_DECIMALS = 4
# So many visits' misfits are multiplied before their logarithm is taken. They cannot overflow.
VISITS_PER_PRODUCT = 16

# The parameters, in the order of the design's rows. The modes' follow the variations'.
LEVEL, AMPLITUDE, PHASE, FREQUENCY, FIRST_VARIATION = range(5)
FIRST_MODE = FIRST_VARIATION + VARIATIONS
# The rows of a fit's work, which has a column for each visit. Those of the design follow.
DAYS, MAG, WEIGHT, RESIDUAL, ROBUST_WEIGHT, FIRST_PARAMETER = range(6)
# A trial's single numbers. Its best z follows.
TRIAL, IS_TRIED, VISITS, LOG_PRIOR, START_FREQUENCY, FREQUENCY_SIGMA, START_PHASE = range(7)
SCALE, EVIDENCE, FIRST_Z = range(7, 10)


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


def fit_template(visits: Visits, shape: Shape, trials: Trials) -> Fits:
    """Fit every trial of every star. The evidence includes the trial's prior."""
    stars, count = trials.frequency.shape
    evidence, amplitude, scale = np.zeros((3, stars, count))
    evidence.fill(-np.inf)
    fits = Fits(evidence, trials.frequency.copy(), amplitude, scale)
    _fit_stars(visits, shape, trials, fits)
    return fits


@kernel
def _fit_stars(visits: Visits, shape: Shape, trials: Trials, fits: Fits) -> None:
    """Fill in `fits`, with a star in each lane. A star that is alone has a trial in each."""
    stars, count = trials.frequency.shape
    parameters = FIRST_MODE + len(visits.modes)
    numbers = np.zeros((FIRST_Z + parameters, LANES))
    # The normal matrix, with two more rows for z and its step.
    system = as_lanes(np.empty((parameters + 2, parameters, LANES)))
    # Each star's trials as their first steps left them.
    paused = np.zeros((LANES, count, len(numbers)))
    for first_star in range(0, stars, LANES):
        length = most_points(visits.starts, first_star)
        work = np.empty((FIRST_PARAMETER + parameters, length, LANES))
        _lay_out(visits, first_star, work)
        lanes_per_star = LANES if first_star == stars - 1 else 1
        for is_final in (False, True):
            turns = min(FINALISTS, count) if is_final else count
            steps = FINAL_STEPS if is_final else FIRST_STEPS
            for first_turn in range(0, turns, lanes_per_star):
                for lane in range(LANES):
                    place, turn = lane // lanes_per_star, first_turn + lane % lanes_per_star
                    star = first_star + place
                    if star >= stars or turn >= turns:
                        numbers[IS_TRIED, lane] = 0
                    elif is_final:
                        _resume_best(paused[place], numbers[:, lane])
                    else:
                        _start(visits, shape, trials, star, turn, numbers[:, lane])
                        paused[place, turn, IS_TRIED] = 0
                _climb(as_lanes(work), shape, as_lanes(numbers), system, steps)
                for lane in range(LANES):
                    if numbers[IS_TRIED, lane]:
                        place = lane // lanes_per_star
                        _record(numbers[:, lane], shape, first_star + place, fits)
                        if not is_final:
                            _pause(numbers[:, lane], paused[place])


@inner
def _lay_out(visits: Visits, first_star: int, work: np.ndarray) -> None:
    """Put the stars from this one on into the lanes. Spare lanes repeat the last star."""
    starts, modes = visits.starts, visits.modes
    first_mode = FIRST_PARAMETER + FIRST_MODE
    for lane in range(LANES):
        star = min(first_star + lane, len(starts) - 2)
        first, stop = starts[star], starts[star + 1]
        fill_lane(work[DAYS], lane, visits.days[first:stop])
        fill_lane(work[MAG], lane, visits.mag[first:stop])
        fill_lane(work[WEIGHT], lane, visits.weight[first:stop])
        for mode in range(len(modes)):
            fill_lane(work[first_mode + mode], lane, modes[mode, first:stop])


@inner
def _start(
    visits: Visits, shape: Shape, trials: Trials, star: int, trial: int, numbers: np.ndarray
) -> None:
    """Fill one lane's `numbers` for a new trial."""
    numbers[VISITS] = visits.starts[star + 1] - visits.starts[star]
    numbers[START_FREQUENCY] = trials.frequency[star, trial]
    numbers[FREQUENCY_SIGMA] = trials.frequency_sigma[star, trial]
    numbers[START_PHASE] = trials.phase[star, trial]
    numbers[TRIAL] = trial
    numbers[LOG_PRIOR] = trials.log_prior[star, trial]
    numbers[IS_TRIED] = numbers[LOG_PRIOR] > -np.inf
    numbers[SCALE] = trials.scale[star]
    for row in range(FIRST_Z, len(numbers)):
        numbers[row] = 0
    first_ratio = trials.amplitude[star] / shape.median_amplitude
    numbers[FIRST_Z + AMPLITUDE] = math.log(first_ratio) / shape.amplitude_sigma


@inner
def _pause(numbers: np.ndarray, paused: np.ndarray) -> None:
    for row in range(len(numbers)):
        paused[int(numbers[TRIAL]), row] = numbers[row]


@inner
def _resume_best(paused: np.ndarray, numbers: np.ndarray) -> None:
    """Move the best paused trial into one lane's `numbers`."""
    best, best_evidence = 0, -np.inf
    for trial in range(len(paused)):
        evidence = paused[trial, EVIDENCE] + paused[trial, LOG_PRIOR]
        if paused[trial, IS_TRIED] and evidence > best_evidence:
            best, best_evidence = trial, evidence
    for row in range(len(numbers)):
        numbers[row] = paused[best, row]
    paused[best, IS_TRIED] = 0


@inner
def _record(numbers: np.ndarray, shape: Shape, star: int, fits: Fits) -> None:
    trial, z = int(numbers[TRIAL]), numbers[FIRST_Z:]
    evidence = numbers[EVIDENCE] + numbers[LOG_PRIOR]
    fits.evidence[star, trial] = np.rint(evidence * 10**EVIDENCE_DECIMALS) / 10**EVIDENCE_DECIMALS
    fits.frequency[star, trial] = _frequency(numbers, z[FREQUENCY])
    fits.amplitude[star, trial] = _amplitude(shape, z[AMPLITUDE])
    fits.scale[star, trial] = numbers[SCALE]


@inner
def _amplitude(shape: Shape, z: Lanes) -> Lanes:
    return shape.median_amplitude * math.exp(shape.amplitude_sigma * z)


@inner
def _frequency(numbers: np.ndarray, z: Lanes) -> Lanes:
    return numbers[START_FREQUENCY] + numbers[FREQUENCY_SIGMA] * z


@inner
def _climb(
    work: np.ndarray, shape: Shape, numbers: np.ndarray, system: np.ndarray, steps: int
) -> None:
    """Take Gauss-Newton steps, and leave in `numbers` the z, evidence and scale of the best place.

    A step may overshoot, so the last need not be best.
    """
    best_z = numbers[FIRST_Z:]
    matrix, z, step = system[:-2], system[-2], system[-1]
    for row in range(len(z)):
        z[row] = best_z[row]
    is_moving, scale = numbers[IS_TRIED], numbers[SCALE]
    numbers[EVIDENCE] = -np.inf
    for _ in range(steps):
        if not any_lane(is_moving):
            break
        _linearise(work, shape, numbers, z)
        scale = _rescale(work, scale, numbers[VISITS] - shape.absorbed_visits)
        evidence = _reweight(work, scale) + log_scale_terms(scale, numbers[VISITS])
        normal_equations(work[FIRST_PARAMETER:], work[RESIDUAL], work[ROBUST_WEIGHT], matrix, step)
        for row in range(len(z)):
            matrix[row, row] += 1
            step[row] -= z[row]
            evidence -= 0.5 * z[row] * z[row]
        evidence -= 0.5 * solve(matrix, step)

        is_better = is_moving * (evidence > numbers[EVIDENCE])
        is_moving *= abs(evidence - numbers[EVIDENCE]) > SETTLED_EVIDENCE
        numbers[EVIDENCE] = where(is_better, evidence, numbers[EVIDENCE])
        numbers[SCALE] = where(is_better, scale, numbers[SCALE])
        limit = MAX_AMPLITUDE_STEP / shape.amplitude_sigma
        step[AMPLITUDE] = min(max(step[AMPLITUDE], -limit), limit)
        for row in range(len(z)):
            best_z[row] = where(is_better, z[row], best_z[row])
            z[row] += step[row]


@inner
def _linearise(work: np.ndarray, shape: Shape, numbers: np.ndarray, z: np.ndarray) -> None:
    """Fill the residuals at `z`, and the model's derivative by each parameter."""
    frequency, frequency_sigma = _frequency(numbers, z[FREQUENCY]), numbers[FREQUENCY_SIGMA]
    phase_zero = numbers[START_PHASE] + PHASE_SIGMA * z[PHASE]
    level, amplitude = z[LEVEL], _amplitude(shape, z[AMPLITUDE])
    days, mag, residual, design = work[DAYS], work[MAG], work[RESIDUAL], work[FIRST_PARAMETER:]
    z1, z2, z3 = z[FIRST_VARIATION], z[FIRST_VARIATION + 1], z[FIRST_VARIATION + 2]
    # The residuals' row first holds each visit's place in the table.
    for i in range(len(days)):
        phase = days[i] * frequency + phase_zero
        if shape.is_periodic:
            phase -= np.floor(phase)
        # In this order, even a phase that is NaN stays inside the table.
        residual[i] = min(NODES - 1e-9, max(0.0, phase * NODES))
    for i in range(len(days)):
        node = np.floor(residual[i])
        part = residual[i] - node
        before, after = look_up(shape.table, node, 0), look_up(shape.table, node, 1)
        rise0 = after[0] - before[0]
        rise1 = after[1] - before[1]
        rise2 = after[2] - before[2]
        rise3 = after[3] - before[3]
        variation1 = amplitude * (before[1] + part * rise1)
        variation2 = amplitude * (before[2] + part * rise2)
        variation3 = amplitude * (before[3] + part * rise3)
        typical = amplitude * (before[0] + part * rise0)
        model = typical + z1 * variation1 + z2 * variation2 + z3 * variation3
        mag_per_cycle = amplitude * NODES * (rise0 + z1 * rise1 + z2 * rise2 + z3 * rise3)
        design[AMPLITUDE, i] = shape.amplitude_sigma * model
        design[PHASE, i] = PHASE_SIGMA * mag_per_cycle
        design[FREQUENCY, i] = frequency_sigma * days[i] * mag_per_cycle
        design[FIRST_VARIATION, i] = variation1
        design[FIRST_VARIATION + 1, i] = variation2
        design[FIRST_VARIATION + 2, i] = variation3
        residual[i] = mag[i] - level - model
    subtract_rows(design[FIRST_MODE:], z[FIRST_MODE:], residual)


@inner
def _rescale(work: np.ndarray, scale: Lanes, freedom: Lanes) -> Lanes:
    """One step of expectation-maximisation towards the best scale."""
    weight, residual = work[WEIGHT], work[RESIDUAL]
    per_variance = 1 / (scale * scale)
    squares = 0.0
    for i in range(len(residual)):
        chi2 = weight[i] * residual[i] * residual[i]
        squares += chi2 / (NU + chi2 * per_variance)
    return math.sqrt(((NU + 1) * squares + SCALE_PRIOR_SQUARES) / (freedom + SCALE_PRIOR_VISITS))


@inner
def _reweight(work: np.ndarray, scale: Lanes) -> Lanes:
    """Fill the weights that make least squares follow Student's t. Returns ln of its density."""
    weight, residual, robust_weight = work[WEIGHT], work[RESIDUAL], work[ROBUST_WEIGHT]
    per_variance = 1 / (NU * scale * scale)
    product = 1.0
    log_product = 0.0
    for i in range(len(residual)):
        scaled_weight = weight[i] * per_variance
        misfit = 1 + scaled_weight * residual[i] * residual[i]
        robust_weight[i] = (NU + 1) * scaled_weight / misfit
        product *= misfit
        if (i + 1) % VISITS_PER_PRODUCT == 0:
            log_product += math.log(product)
            product = 1.0
    return -(NU + 1) / 2 * (log_product + math.log(product))


@inner
def log_scale_terms(scale: float, visits: float) -> float:
    """-n ln s + ln p(s), for a scaled inverse chi-square prior."""
    of_prior = 0.5 * SCALE_PRIOR_SQUARES / (scale * scale)
    return -(visits + SCALE_PRIOR_VISITS) * math.log(scale) - of_prior
