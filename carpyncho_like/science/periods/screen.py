"""The first stage of the period search: each star's highest periodogram peaks.

Stars that share visits share one table of sines and cosines, so their periodograms are matrix
products. The peaks are then measured exactly by the second stage.
"""

import math
from collections.abc import Mapping

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from carpyncho_like.science.core.curves import TINY, Curves
from carpyncho_like.science.core.kernels import inner, kernel
from carpyncho_like.science.core.visits import NO_VISIT, Cadence
from carpyncho_like.science.periods.byte_products import (
    FREQUENCIES,
    MAX_SIGNAL,
    STARS,
    WAVE_OFFSET,
    tile_powers,
)
from carpyncho_like.science.periods.grid import Grid, PeriodRange
from carpyncho_like.science.periods.periodogram import periodogram
from carpyncho_like.science.periods.wave_table import (
    MAX_LENGTH,
    blank_columns,
    fill_table,
    offset_waves,
)

# A block of the table fits the processor's first cache.
FREQUENCY_BLOCK = 12 * FREQUENCIES
# A star uses the shared table if this share of its visits are the group's, ...
MIN_SHARE_OF_VISITS = 0.9
# ... and they carry this share of the group's weight.
MIN_SHARE_OF_WEIGHT = 0.15
# The trial frequencies of a coarse grid, as a share of the usual number.
COARSE_DENSITY = 0.68
# A sample under this share of the lowest peak kept is passed over: its top would hardly pass it.
MIN_SHARE_OF_LOWEST_PEAK = np.float32(0.85)
# So many samples are tested together, by vectors, and most such runs are passed over whole.
SAMPLES_AT_A_GLANCE = 64


def shares_cadence(means: Curves, cadence: Cadence) -> np.ndarray:
    """Which stars lie on the group's visits, and on enough of them for its weights to apply."""
    if len(cadence.hmjd) == 0:
        return np.zeros(len(means), bool)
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
    return peaks_in_parts(means, cadence, {periods: count}, COARSE_DENSITY if coarse else 1)


def peaks_in_parts(
    means: Curves, cadence: Cadence, counts: Mapping[PeriodRange, int], density: float = 1
) -> np.ndarray:
    """So many of the highest peaks of each range, side by side. They adjoin, shortest first."""
    shared = shares_cadence(means, cadence)
    frequency = np.empty((len(means), sum(counts.values())))
    if shared.any():
        sharing = means.take(np.flatnonzero(shared))
        frequency[shared] = _on_shared_visits(sharing, cadence, counts, density)
    for star in np.flatnonzero(~shared)[:, None]:
        frequency[star] = _on_own_times(means.take(star), counts, density)
    return frequency


def _on_shared_visits(
    means: Curves, cadence: Cadence, counts: Mapping[PeriodRange, int], density: float
) -> np.ndarray:
    days = cadence.hmjd - cadence.hmjd.mean()
    signal = _signal_matrix(means, cadence)
    start = (-WAVE_OFFSET * signal.sum(axis=1, dtype=np.int64)).astype(np.int16)
    twice_over = signal.view(np.uint16).repeat(2, axis=1).view(np.uint32)
    found = []
    for part, count in counts.items():
        frequency = np.full((len(signal), count), part.min_frequency)
        grid = part.grid(density * np.ptp(days))
        offsets = offset_waves(days, grid.step, FREQUENCY_BLOCK)
        _screen(twice_over, start, days, cadence.weight, offsets, grid, frequency)
        found.append(frequency[: len(means)])
    return np.hstack(found)


def _on_own_times(curve: Curves, counts: Mapping[PeriodRange, int], density: float) -> np.ndarray:
    """One periodogram serves all parts."""
    parts = list(counts)
    grid = PeriodRange(parts[0].min_days, parts[-1].max_days).grid(density * curve.span_days[0])
    # A zero beyond each end lets the first and the last frequency be peaks.
    power = np.zeros(grid.size + 2, np.float32)
    power[1:-1] = periodogram(curve, *grid)
    found = []
    stop = grid.size
    for part, count in counts.items():
        first = max(math.ceil((part.min_frequency - grid.low) / grid.step), 0)
        frequency = np.full(count, part.min_frequency)
        before_first = grid.low + (first - 1) * grid.step
        height = np.zeros(count, np.float32)
        keep_peaks(power[first : stop + 2], before_first, grid.step, frequency, height)
        found.append(frequency)
        stop = first
    return np.concatenate(found)


def _signal_matrix(means: Curves, cadence: Cadence) -> np.ndarray:
    """Weighted, centred magnitudes as bytes, with a row for each star and a column for each visit.

    Zeros fill it up to whole tiles of stars, and to whole pairs of visits.
    """
    signal = means.weight * means.centred(means.mag, means.weight)
    stars = len(means) + -len(means) % STARS
    visits = len(cadence.hmjd) + len(cadence.hmjd) % 2
    visit = cadence.locate(means.hmjd)
    signal[visit == NO_VISIT] = 0
    cell = means.star * visits + np.maximum(visit, 0)
    matrix = np.bincount(cell, signal, stars * visits).reshape(stars, visits)
    length = np.sqrt(np.einsum("sv,sv->s", matrix, matrix))
    unit = np.maximum(length / MAX_LENGTH, np.abs(matrix).max(axis=1) / MAX_SIGNAL) + TINY
    return np.rint(matrix / unit[:, None]).astype(np.int8)


@kernel
def _screen(
    signal: np.ndarray,
    start: np.ndarray,
    days: np.ndarray,
    weight: np.ndarray,
    offsets: np.ndarray,
    grid: Grid,
    frequency: np.ndarray,
) -> None:
    """Fill each star's row of `frequency` with its highest peaks on the grid."""
    low, step, count = grid
    height = np.zeros(frequency.shape, np.float32)
    lowest = np.zeros(len(signal), np.int16)
    table = np.empty((signal.shape[1], 2, FREQUENCY_BLOCK), np.uint16)
    power = np.empty((STARS, FREQUENCY_BLOCK), np.int16)
    above = np.empty(FREQUENCY_BLOCK // FREQUENCIES, np.uint64)

    # Blocks overlap by two, so that every frequency is seen once with both its neighbours.
    for first in range(-1, count, FREQUENCY_BLOCK - 2):
        first_frequency = low + first * step
        fill_table(days, weight, first_frequency, offsets, table)
        blank_columns(table, 0, -first)
        blank_columns(table, count - first, FREQUENCY_BLOCK)
        for top in range(0, len(signal), STARS):
            for tile in range(len(above)):
                column = tile * FREQUENCIES
                above[tile] = tile_powers(signal, start, lowest, top, table, column, power)
            for tile in range(len(above)):
                flags = above[tile]
                while flags:
                    bit = np.int64(trailing_zeros(flags))  # type: ignore[call-arg]
                    row, lane = divmod(bit, FREQUENCIES)
                    flags &= flags - np.uint64(1)
                    j = tile * FREQUENCIES + lane
                    if not 0 < j < FREQUENCY_BLOCK - 1:
                        continue
                    left, middle, right = power[row, j - 1], power[row, j], power[row, j + 1]
                    if left < middle >= right:
                        shift, peak = _top_of_parabola(float(left), float(middle), float(right))
                        star = top + row
                        _insert(frequency, height, star, first_frequency + (j + shift) * step, peak)
                        lowest[star] = height[star, -1] * MIN_SHARE_OF_LOWEST_PEAK


@kernel
def keep_peaks(
    power: np.ndarray, low: float, step: float, frequency: np.ndarray, height: np.ndarray
) -> None:
    """Merge the local maxima of `power` into a list that is sorted by falling height."""
    frequencies, heights = frequency.reshape((1, -1)), height.reshape((1, -1))
    lowest = height[-1] * MIN_SHARE_OF_LOWEST_PEAK
    for first in range(1, len(power) - 1, SAMPLES_AT_A_GLANCE):
        some = power[first : first + SAMPLES_AT_A_GLANCE]
        high_samples = 0
        for j in range(len(some)):
            high_samples += some[j] > lowest
        if high_samples == 0:
            continue
        for j in range(first, min(first + SAMPLES_AT_A_GLANCE, len(power) - 1)):
            if power[j] > lowest and power[j - 1] < power[j] >= power[j + 1]:
                shift, peak = _top_of_parabola(power[j - 1], power[j], power[j + 1])
                _insert(frequencies, heights, 0, low + (j + shift) * step, peak)
                lowest = height[-1] * MIN_SHARE_OF_LOWEST_PEAK


@inner
def _top_of_parabola(left: float, middle: float, right: float) -> tuple[float, float]:
    """Its place, in steps from the middle, and its height. At an end of the grid there is none."""
    shift = 0.5 * (left - right) / (left - 2 * middle + right) if left * right > 0 else 0.0
    return shift, middle - 0.25 * (left - right) * shift


@inner
def _insert(frequency: np.ndarray, height: np.ndarray, star: int, at: float, peak: float) -> None:
    """Put a peak into a star's list, if it is high enough."""
    place = height.shape[1] - 1
    if peak > height[star, place]:
        while place > 0 and peak > height[star, place - 1]:
            height[star, place] = height[star, place - 1]
            frequency[star, place] = frequency[star, place - 1]
            place -= 1
        height[star, place] = peak
        frequency[star, place] = at
