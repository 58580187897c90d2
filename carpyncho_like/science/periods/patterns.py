"""Which patterns over a group's visits its stars really share.

Slow variables seem to share some, though they share nothing: the mean of a few of them wanders, and
any number are well described by the same few smooth shapes. So zero points need stars that agree
beyond chance, and a mode must jump from visit to visit, as the seeing does and a slow star cannot.
"""

import numpy as np

from carpyncho_like.science.core.curves import TINY, Curves
from carpyncho_like.science.core.visits import Cadence, visit_means
from carpyncho_like.science.periods.search import MIN_SCATTER_MAG, Modes

MAX_MODES = 3
MIN_STARS_PER_MODE = 20
# For one zero point, or for a mode's value at one visit.
MIN_STARS_PER_VALUE = 8
# The median of chi-square with one degree of freedom: from a median square to a variance.
MEDIAN_CHI2 = 0.455
# Residuals are capped, so that one wild point cannot make a pattern.
MAX_RESIDUAL_SIGMAS = 3
# In a finite sample, the strongest pattern of noise scatters a little about its limit.
NOISE_EDGE_MARGIN = 1.05
# Unrelated stars agree this well once in 500 times at worst, when all vary in a single pattern.
MIN_AGREEMENT_SIGMAS = 6
# Halfway between a smooth curve and noise.
MIN_ROUGHNESS = 0.5
# A smooth mode this well correlated with the zero points is their drift, in each star's strength.
MIN_CORRELATION_WITH_DRIFT = 0.9
# Slow stars hardly change between visits this close, and the seeing does.
CLOSE_VISITS_DAYS = 3.0
# The variance of the stars' steps along a real mode, over the most that noise would give.
MIN_STEP_EXCESS = 2.0


def scaled_residuals(curves: Curves, cadence: Cadence) -> np.ndarray:
    """A row for each star and a column for each visit, in units of its scatter; 0 if not seen."""
    means = visit_means(curves, cadence.width_days)
    weight = means.err**-2
    residual = means.centred(means.mag, weight)
    sigma = means.spread(np.sqrt(means.mean(residual**2, weight)) + MIN_SCATTER_MAG)
    scaled = np.clip(residual / sigma, -MAX_RESIDUAL_SIGMAS, MAX_RESIDUAL_SIGMAS)
    # The last column takes the points that are on no visit.
    matrix = np.zeros((len(means), len(cadence.hmjd) + 1))
    matrix[means.star, cadence.locate(means.hmjd)] = scaled
    matrix = matrix[:, :-1]
    matrix[:, np.count_nonzero(matrix, axis=0) < MIN_STARS_PER_VALUE] = 0
    return matrix


def stars_agree(matrix: np.ndarray) -> bool:
    """Whether the products of all pairs of stars add up to more than random signs would give.

    With r_a the row of star a, the sum of r_a . r_b over all pairs of different stars has a mean
    of zero if each star's sign is random, and a variance of twice the sum of their squares.
    """
    seen = matrix != 0
    # Residuals about a weighted mean lean to one side in every star, which is no agreement.
    mean = matrix.sum(axis=1, keepdims=True) / np.maximum(seen.sum(axis=1, keepdims=True), 1)
    matrix = np.where(seen, matrix - mean, 0)
    with_itself = np.square(matrix).sum(axis=1)
    total = np.square(matrix.sum(axis=0)).sum() - with_itself.sum()
    squares = np.square(matrix.T @ matrix).sum() - np.square(with_itself).sum()
    return bool(total > MIN_AGREEMENT_SIGMAS * np.sqrt(2 * max(squares, 0)))


def find_modes(matrix: np.ndarray, visit_mag: np.ndarray) -> Modes:
    """The leading singular vectors of the scaled residuals, where they stand above the noise."""
    drift = _drift(visit_mag)
    without_drift = np.where(matrix != 0, matrix - np.outer(matrix @ drift, drift), 0)
    matrix = matrix[roughness(without_drift) > MIN_ROUGHNESS]
    if len(matrix) < MIN_STARS_PER_MODE:
        return Modes.none(len(drift))
    values, vectors = np.linalg.eigh(matrix.T @ matrix / len(matrix))
    # The strongest first, with a row for each vector.
    values = values[::-1][:MAX_MODES]
    vectors = vectors.T[::-1][:MAX_MODES]
    visits = np.count_nonzero(matrix) / len(matrix)
    variance_per_star = np.square(matrix).sum() / len(matrix)
    noise = (variance_per_star - values.sum()) / max(visits - MAX_MODES, 1)
    # Judged by the median star, so that a minority of variables cannot pass for a trend.
    typical = np.minimum(values, _robust_variance_along(vectors, matrix))
    edge = noise * _noise_edge(visits, len(matrix))
    # The leading vectors took the noise of as many stars with them, which matters in a small group.
    edge *= len(matrix) / (len(matrix) - MAX_MODES)
    above_noise = typical > NOISE_EDGE_MARGIN * edge
    rough = roughness(vectors) > MIN_ROUGHNESS
    real = above_noise & (rough | _follow_drift(vectors, visit_mag))
    return Modes(vectors[real], np.sqrt(values[real] - noise))


def sudden_modes(
    modes: Modes, matrix: np.ndarray, cadence: Cadence, visit_mag: np.ndarray
) -> Modes:
    """The modes that show in the stars' steps between close visits, or that follow the drift.

    For slow stars, whose fits all miss in the same ways and so leave patterns that look shared.
    """
    close = np.flatnonzero(np.diff(cadence.hmjd) < CLOSE_VISITS_DAYS)
    before, after = matrix[:, close], matrix[:, close + 1]
    steps = np.where((before != 0) & (after != 0), after - before, 0)
    mode_steps = np.diff(modes.shapes, axis=1)[:, close]
    mode_steps /= np.linalg.norm(mode_steps, axis=1, keepdims=True) + TINY
    along_mode = _robust_variance_along(mode_steps, steps)
    along_any = np.median(np.square(steps).sum(axis=1)) / max(len(close), 1)
    of_noise = along_any * _noise_edge(len(close), len(matrix))
    real = (along_mode > MIN_STEP_EXCESS * of_noise) | _follow_drift(modes.shapes, visit_mag)
    return Modes(modes.shapes[real], modes.strength[real])


def roughness(matrix: np.ndarray) -> np.ndarray:
    """Half of von Neumann's ratio for each row, less its zeros: 1 for noise, 0 if smooth."""
    row, column = np.nonzero(matrix)
    values = matrix[row, column]
    same_row = np.diff(row) == 0
    steps = np.bincount(row[1:][same_row], np.diff(values)[same_row] ** 2, len(matrix))
    return steps / (2 * np.square(matrix).sum(axis=1) + TINY)


def _robust_variance_along(directions: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """The variance of the matrix's rows along each direction, judged by the median row."""
    return np.median((matrix @ directions.T) ** 2, axis=0) / MEDIAN_CHI2


def _noise_edge(visits: float, stars: int) -> float:
    """The variance along the strongest pattern in unit noise: the Marchenko-Pastur edge."""
    return float((1 + np.sqrt(visits / stars)) ** 2)


def _drift(visit_mag: np.ndarray) -> np.ndarray:
    """The shape of the zero points, of unit length."""
    centred = visit_mag - visit_mag.mean()
    return centred / (np.linalg.norm(centred) + TINY)


def _follow_drift(shapes: np.ndarray, visit_mag: np.ndarray) -> np.ndarray:
    return np.abs(shapes @ _drift(visit_mag)) > MIN_CORRELATION_WITH_DRIFT
