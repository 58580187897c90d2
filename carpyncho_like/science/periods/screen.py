"""The first stage of the period search: each star's highest periodogram peaks.

Stars that share visits share one table of sines and cosines, so their periodograms are matrix
products. The table is made orthonormal under the group's typical weights, which stands in for each
star's own Lomb-Scargle normalisation. The peaks are then measured exactly by the second stage.
"""

import numpy as np

from carpyncho_like.science.core.curves import TINY, Curves
from carpyncho_like.science.core.kernels import kernel, turn
from carpyncho_like.science.core.visits import NO_VISIT, Cadence
from carpyncho_like.science.periods.grid import Grid, PeriodRange
from carpyncho_like.science.periods.periodogram import periodogram

# Blocks of the product that fit the processor's cache.
STAR_BLOCK = 128
FREQUENCY_BLOCK = 256
# Both factors are rounded to whole numbers, in vectors of about this length. Sums in float32 are
# then exact in any order, so a star's result depends neither on its batch nor on the BLAS.
VECTOR_LENGTH = 2048
# A star uses the shared table if this share of its visits are the group's, ...
MIN_SHARE_OF_VISITS = 0.9
# ... and they carry this share of the group's weight.
MIN_SHARE_OF_WEIGHT = 0.15
# The trial frequencies of a coarse grid, as a share of the usual number.
COARSE_DENSITY = 0.68
# A sample under this share of the lowest peak kept is passed over: its top would hardly pass it.
MIN_SHARE_OF_LOWEST_PEAK = np.float32(0.85)
# Stands in for the second stage's prior on the amplitude, and keeps daily aliases from blowing up.
RIDGE_IN_VISITS = 0.5


def shares_cadence(means: Curves, cadence: Cadence) -> np.ndarray:
    """Which stars lie on the group's visits, and on enough of them for its weights to apply."""
    visit = cadence.locate(means.hmjd)
    covered = means.sum(np.append(cadence.weight, 0)[visit])
    on_visits = means.sum(visit != NO_VISIT) >= MIN_SHARE_OF_VISITS * means.counts
    return on_visits & (covered >= MIN_SHARE_OF_WEIGHT)


def highest_peaks(
    means: Curves, cadence: Cadence, periods: PeriodRange, count: int, coarse: bool = False
) -> np.ndarray:
    """The frequencies of each star's `count` highest peaks, the highest first.

    A `coarse` grid saves a third of the work, and may miss a peak that barely leads.
    """
    density = COARSE_DENSITY if coarse else 1
    frequency = np.full((len(means), count), periods.min_frequency)
    height = np.zeros((len(means), count), np.float32)
    shared = shares_cadence(means, cadence)
    if shared.any():
        days = cadence.hmjd - cadence.hmjd.mean()
        grid = periods.grid(density * np.ptp(days))
        signal = _signal_matrix(means.take(np.flatnonzero(shared)), cadence)
        found = frequency[shared]
        _screen(signal, days, cadence.weight, grid, found, height[shared])
        frequency[shared] = found
    for star in np.flatnonzero(~shared):
        curve = means.take(np.array([star]))
        grid = periods.grid(density * curve.span_days[0])
        # A zero beyond each end lets the first and the last frequency be peaks.
        power = np.pad(periodogram(curve, *grid), 1)
        keep_peaks(power, grid.low - grid.step, grid.step, frequency[star], height[star])
    return frequency


def _signal_matrix(means: Curves, cadence: Cadence) -> np.ndarray:
    """Weighted, centred magnitudes, with a row for each star and a column for each visit."""
    weight = means.err**-2
    signal = weight * means.centred(means.mag, weight)
    signal *= VECTOR_LENGTH / means.spread(np.sqrt(means.sum(signal**2)) + TINY)
    visit = cadence.locate(means.hmjd)
    located = visit != NO_VISIT
    stars, visits = len(means), len(cadence.hmjd)
    cell = means.star * visits + visit
    matrix = np.bincount(cell[located], signal[located], stars * visits)
    return np.rint(matrix).reshape(stars, visits).astype(np.float32)


@kernel
def _screen(
    signal: np.ndarray,
    days: np.ndarray,
    weight: np.ndarray,
    grid: Grid,
    frequency: np.ndarray,
    height: np.ndarray,
) -> None:
    """Fill each star's row of `frequency` and `height` with its highest peaks on the grid."""
    low, step, count = grid
    table = np.empty((2 * FREQUENCY_BLOCK, len(days)), np.float32)
    product = np.empty((STAR_BLOCK, 2 * FREQUENCY_BLOCK), np.float32)
    power = np.empty(FREQUENCY_BLOCK, np.float32)
    # Blocks overlap by two, so that every frequency is seen once with both its neighbours.
    for first in range(-1, count, FREQUENCY_BLOCK - 2):
        _fill_table(days, weight, grid, first, table)
        for block in range(0, len(signal), STAR_BLOCK):
            rows = signal[block : block + STAR_BLOCK]
            np.dot(rows, table.T, product[: len(rows)])
            for star in range(block, block + len(rows)):
                lowest = height[star, -1] * MIN_SHARE_OF_LOWEST_PEAK
                # An integer flag, and no branch, so that the loop vectorises.
                above = np.int32(0)
                for j in range(FREQUENCY_BLOCK):
                    sin = product[star - block, j]
                    cos = product[star - block, FREQUENCY_BLOCK + j]
                    power[j] = sin * sin + cos * cos
                    above = np.int32(above | (power[j] > lowest))
                if above:
                    keep_peaks(power, low + first * step, step, frequency[star], height[star])


@kernel
def _fill_table(
    days: np.ndarray, weight: np.ndarray, grid: Grid, first: int, table: np.ndarray
) -> None:
    """Sines, then cosines, for one block of frequencies, zero beyond the ends of the grid.

    Each pair is centred and made orthonormal under the weights, by Gram-Schmidt.
    """
    low, step, count = grid
    waves = np.empty((2, len(days)))
    sin, cos = waves[0], waves[1]
    ridge = RIDGE_IN_VISITS / len(days)
    for j in range(FREQUENCY_BLOCK):
        turn(days, low + (first + j) * step, 0.0, sin, cos)
        s = c = ss = sc = 0.0
        for i in range(len(days)):
            s += weight[i] * sin[i]
            c += weight[i] * cos[i]
            ss += weight[i] * sin[i] * sin[i]
            sc += weight[i] * sin[i] * cos[i]
        sin_variance = ss - s * s + ridge
        overlap = (sc - s * c) / sin_variance
        cos_variance = 1 - ss - c * c + ridge - overlap * overlap * sin_variance
        scale = VECTOR_LENGTH / np.sqrt(len(days)) if 0 <= first + j < count else 0.0
        sin_scale, cos_scale = scale / np.sqrt(sin_variance), scale / np.sqrt(cos_variance)
        for i in range(len(days)):
            table[j, i] = np.rint((sin[i] - s) * sin_scale)
            table[FREQUENCY_BLOCK + j, i] = np.rint(
                (cos[i] - c - overlap * (sin[i] - s)) * cos_scale
            )


@kernel
def keep_peaks(
    power: np.ndarray, low: float, step: float, frequency: np.ndarray, height: np.ndarray
) -> None:
    """Merge the local maxima of `power` into a list that is sorted by falling height."""
    lowest = height[-1] * MIN_SHARE_OF_LOWEST_PEAK
    for j in range(len(power) - 2):
        if power[j + 1] <= lowest:
            continue
        left = power[j]
        middle = power[j + 1]
        right = power[j + 2]
        if middle <= left or middle < right:
            continue
        # The top of a parabola through the three. At an end of the grid there is none.
        shift = 0.5 * (left - right) / (left - 2 * middle + right) if left * right > 0 else 0.0
        top = middle - 0.25 * (left - right) * shift
        place = len(height) - 1
        if top > height[place]:
            while place > 0 and top > height[place - 1]:
                height[place], frequency[place] = height[place - 1], frequency[place - 1]
                place -= 1
            height[place] = top
            frequency[place] = low + (j + 1 + shift) * step
            lowest = height[-1] * MIN_SHARE_OF_LOWEST_PEAK
