"""One curve's weighted, floating-mean Lomb-Scargle periodogram, on an even grid of frequencies."""

import math

import numpy as np

from carpyncho_like.science.core.curves import TINY, Curves
from carpyncho_like.science.core.kernels import inner, kernel, turn
from carpyncho_like.science.core.lanes import FLOAT32_LANES, Lanes, as_lanes
from carpyncho_like.science.periods import nufft
from carpyncho_like.science.periods.grid import Grid

# The direct sums grow with the points and a NUFFT does not; they cost the same near here.
MAX_POINTS_FOR_SUMS = 700
# Where all points share one phase, the power would be 0/0.
RIDGE = 1e-5
# The waves at a frequency, and at twice it.
COS, SIN, COS2, SIN2 = range(4)
WAVES = 4
# The sides of a centre.
BELOW, ABOVE = range(2)


def periodogram(curve: Curves, low: float, step: float, size: int) -> np.ndarray:
    """The share of the curve's variance that a sine explains, at `size` frequencies from `low`."""
    grid = Grid(low, step, size)
    if len(curve.hmjd) <= MAX_POINTS_FOR_SUMS:
        return _by_sums(curve, grid)
    return nufft.periodogram(curve, grid)


def _by_sums(curve: Curves, grid: Grid) -> np.ndarray:
    """The periodogram from direct sums over the points.

    Each frequency is a centre plus or minus an offset. By the rules for the sine and cosine of a
    sum, the sums at all frequencies then follow from two small tables of waves.
    """
    days = curve.hmjd - curve.hmjd[0]
    weight = curve.weight / curve.weight.sum()
    deviation = curve.mag - weight @ curve.mag
    signal = weight * deviation / (math.sqrt(weight @ deviation**2) + TINY)

    blocks = math.isqrt(grid.size) // FLOAT32_LANES + 1
    offsets = blocks * FLOAT32_LANES
    centres = math.ceil(grid.size / (2 * offsets))
    first_centre = grid.low + (offsets - 0.5) * grid.step
    at_centres = _waves(days, first_centre, 2 * offsets * grid.step, centres)
    at_offsets = _waves(days, grid.step / 2, grid.step, offsets)
    of_signal = signal.astype(np.float32) * at_centres[:COS2]
    at_centres *= weight.astype(np.float32)
    power = np.empty((centres, 2, offsets), np.float32)
    _fill_power(of_signal, at_centres, at_offsets, power)
    return power.ravel()[: grid.size]


@kernel
def _waves(days: np.ndarray, low: float, step: float, size: int) -> np.ndarray:
    """Each of the WAVES, at each of these frequencies, at each point."""
    waves = np.empty((WAVES, size, len(days)), np.float32)
    sin, cos = np.empty(len(days)), np.empty(len(days))
    step_sin, step_cos = np.empty(len(days)), np.empty(len(days))
    turn(days, low, 0.0, sin, cos)
    turn(days, step, 0.0, step_sin, step_cos)
    for row in range(size):
        for i in range(len(days)):
            waves[COS, row, i] = cos[i]
            waves[SIN, row, i] = sin[i]
        for i in range(len(days)):
            waves[COS2, row, i] = cos[i] * cos[i] - sin[i] * sin[i]
            waves[SIN2, row, i] = 2 * sin[i] * cos[i]
        for i in range(len(days)):
            next_sin = sin[i] * step_cos[i] + cos[i] * step_sin[i]
            cos[i] = cos[i] * step_cos[i] - sin[i] * step_sin[i]
            sin[i] = next_sin
    return waves


@kernel
def _fill_power(
    signal: np.ndarray, window: np.ndarray, at_offsets: np.ndarray, power: np.ndarray
) -> None:
    """Fill `power[centre, side]` by rising frequency, with an offset in each lane.

    `signal` and `window` are the waves at the centres, times the signal and times the weights.
    """
    centres, _, offsets = power.shape
    points = at_offsets.shape[2]
    block = np.empty((points, WAVES, FLOAT32_LANES), np.float32)
    found = np.empty((centres, 2, FLOAT32_LANES), np.float32)
    for first in range(0, offsets, FLOAT32_LANES):
        for wave in range(WAVES):
            for lane in range(FLOAT32_LANES):
                of_offset = at_offsets[wave, first + lane]
                for i in range(points):
                    block[i, wave, lane] = of_offset[i]
        _fill_block(signal, window, as_lanes(block), as_lanes(found))
        for centre in range(centres):
            # Unsigned indices spare Numba's test for negative ones.
            for lane in range(FLOAT32_LANES):
                above, below = np.uint64(first + lane), np.uint64(offsets - 1 - first - lane)
                power[centre, ABOVE, above] = found[centre, ABOVE, lane]
                power[centre, BELOW, below] = found[centre, BELOW, lane]


@inner
def _fill_block(
    signal: np.ndarray, window: np.ndarray, offset: np.ndarray, power: np.ndarray
) -> None:
    """The letters after a sum's name say which it takes: the centre's wave, and the offset's."""
    for centre in range(len(power)):
        y_cc = y_cs = y_sc = y_ss = w_cc = w_cs = w_sc = w_ss = 0.0
        w2_cc = w2_cs = w2_sc = w2_ss = 0.0
        for i in range(len(offset)):
            cos, sin = offset[i, COS], offset[i, SIN]
            y_cc += signal[COS, centre, i] * cos
            y_cs += signal[COS, centre, i] * sin
            y_sc += signal[SIN, centre, i] * cos
            y_ss += signal[SIN, centre, i] * sin
            w_cc += window[COS, centre, i] * cos
            w_cs += window[COS, centre, i] * sin
            w_sc += window[SIN, centre, i] * cos
            w_ss += window[SIN, centre, i] * sin
            cos, sin = offset[i, COS2], offset[i, SIN2]
            w2_cc += window[COS2, centre, i] * cos
            w2_cs += window[COS2, centre, i] * sin
            w2_sc += window[SIN2, centre, i] * cos
            w2_ss += window[SIN2, centre, i] * sin
        power[centre, BELOW] = _power(
            y_cc + y_ss, y_sc - y_cs, w_cc + w_ss, w_sc - w_cs, w2_cc + w2_ss, w2_sc - w2_cs
        )
        power[centre, ABOVE] = _power(
            y_cc - y_ss, y_sc + y_cs, w_cc - w_ss, w_sc + w_cs, w2_cc - w2_ss, w2_sc + w2_cs
        )


@inner
def _power(yc: Lanes, ys: Lanes, c: Lanes, s: Lanes, c2: Lanes, s2: Lanes) -> Lanes:
    """The power of Zechmeister & Kürster (2009), in their notation. A 2 is twice the frequency."""
    cc = 0.5 + 0.5 * c2 - c * c + RIDGE
    ss = 0.5 - 0.5 * c2 - s * s + RIDGE
    cs = 0.5 * s2 - c * s
    explained = ss * yc * yc + cc * ys * ys - 2 * cs * yc * ys
    return explained / (cc * ss - cs * cs)
