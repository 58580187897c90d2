"""Estimates the offset that all stars share in each cell: a visit, or a chip in one exposure.

1. The offset d of a cell is Huber's robust mean of its points' residuals from their stars' means.
2. Its variance v is the sandwich estimate, with each star as one independent cluster.
3. If true offsets scatter with the variance S, the best estimate of one is d S / (S + v), as in
   Wiener's filter. So noise alone gives zero points of nearly zero.

S comes from the cells themselves. Since d^2 / (S + v) follows chi-square with one degree of
freedom, the median of d^2 / MEDIAN_CHI2 - v estimates it. A cell far beyond the rest, such as one
bad night, gets an S of its own, and so is removed almost whole.
"""

import numpy as np

from carpyncho_like.science.core.curves import TINY, Curves
from carpyncho_like.science.core.visits import NO_VISIT
from carpyncho_like.science.periods.patterns import MEDIAN_CHI2, MIN_STARS_PER_VALUE

REWEIGHTINGS = 6
# A Gaussian's sigma over its mean absolute deviation: sqrt(pi / 2).
SIGMA_PER_MEAN_DEVIATION = 1.25
# No star counts as steadier than this, so that none outweighs all the others.
MIN_SIGMA_MAG = 0.01
# Beyond so many sigmas, a point's pull on the mean stops growing.
HUBER_SIGMAS = 1.5
MIN_VARIANCE = 1e-12
# The noise is taken from S with this margin, so that S is usually zero where there is only noise.
NOISE_MARGIN = 1.5
# What an offset has beyond so many sigmas is real, however quiet the other cells are.
OUTSTANDING_SIGMAS = 3


def estimate_zero_points(
    curves: Curves, cell: np.ndarray, cells: int, min_sigmas: float = 0
) -> np.ndarray:
    """The zero point of each cell, in magnitudes, given the `cell` of each point.

    It is zero for a cell with few stars, or whose offset is under `min_sigmas` times its error.
    """
    in_a_cell = cell != NO_VISIT
    offset, variance, stars = _robust_offsets(curves.where(in_a_cell), cell[in_a_cell], cells)
    measured = stars >= MIN_STARS_PER_VALUE
    if not measured.any():
        return np.zeros(cells)
    beyond_noise = offset[measured] ** 2 / MEDIAN_CHI2 - NOISE_MARGIN * variance[measured]
    typical_signal = max(np.median(beyond_noise), 0)
    own_signal = offset**2 - OUTSTANDING_SIGMAS**2 * variance
    signal = np.maximum(typical_signal, own_signal)
    significant = offset**2 >= min_sigmas**2 * variance
    return np.where(measured & significant, offset * signal / (signal + variance), 0)


def _robust_offsets(
    curves: Curves, cell: np.ndarray, cells: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each cell: Huber's mean offset, its variance, and the number of stars."""
    offset = np.zeros(cells)
    for _ in range(REWEIGHTINGS):
        residual = curves.centred(curves.mag - offset[cell])
        scatter = SIGMA_PER_MEAN_DEVIATION * curves.mean(np.abs(residual))
        sigma = curves.spread(np.hypot(scatter, MIN_SIGMA_MAG))
        weight = 1 / (sigma * np.maximum(sigma, np.abs(residual) / HUBER_SIGMAS))
        total_weight = np.bincount(cell, weight, cells) + TINY
        offset += np.bincount(cell, weight * residual, cells) / total_weight

    # A star's points in one cell are not independent, so they are summed before they are squared.
    clusters, cluster_of_point = np.unique(curves.star * cells + cell, return_inverse=True)
    cell_of_cluster = clusters % cells
    pull = np.bincount(cluster_of_point, weight * residual)
    variance = np.bincount(cell_of_cluster, pull**2, cells) / total_weight / total_weight
    return offset, variance + MIN_VARIANCE, np.bincount(cell_of_cluster, minlength=cells)
