"""One curve's weighted, floating-mean Lomb-Scargle periodogram, on an even grid of frequencies."""

import math

import numpy as np

from carpyncho_like.science.core.curves import TINY, Curves
from carpyncho_like.science.core.kernels import kernel, turn
from carpyncho_like.science.periods import nufft
from carpyncho_like.science.periods.grid import Grid

# The direct sums grow with the points and a NUFFT does not; they cost the same near here.
MAX_POINTS_FOR_SUMS = 300
# Where all points share one phase, the power would be 0/0.
_RIDGE = np.float32(1e-5)
COS, SIN = 0, 1


def periodogram(curve: Curves, low: float, step: float, size: int) -> np.ndarray:
    """The share of the curve's variance that a sine explains, at `size` frequencies from `low`."""
    grid = Grid(low, step, size)
    if len(curve.hmjd) <= MAX_POINTS_FOR_SUMS:
        return _by_sums(curve, grid)
    return nufft.periodogram(curve, grid)


def _by_sums(curve: Curves, grid: Grid) -> np.ndarray:
    """The periodogram from direct sums over the points.

    Each frequency is a centre plus or minus an offset. By the rules for the sine and cosine of a
    sum, the sums at all frequencies then follow from products of two small matrices.
    """
    days = curve.hmjd - curve.hmjd[0]
    weight = curve.err**-2
    weight /= weight.sum()
    deviation = curve.mag - weight @ curve.mag
    signal = weight * deviation / (np.sqrt(weight @ deviation**2) + TINY)

    offsets = math.isqrt(grid.size) + 1
    centres = math.ceil(grid.size / (2 * offsets))
    first_centre = grid.low + (offsets - 0.5) * grid.step
    at_centres, at_twice_centres = _waves(days, first_centre, 2 * offsets * grid.step, centres)
    at_offsets, at_twice_offsets = _waves(days, grid.step / 2, grid.step, offsets)

    # The signal and the weights meet the same offsets, and share one product.
    factors = np.array([signal, weight], np.float32)
    at_frequency = (factors[:, None] * at_centres).reshape(-1, len(days)) @ at_offsets.T
    at_twice = (factors[1] * at_twice_centres) @ at_twice_offsets.T
    axes = (2, centres, 2, offsets)
    of_signal, of_weights = at_frequency.reshape(2, *axes)
    power = _power(of_signal, of_weights, at_twice.reshape(axes))
    return power[: grid.size]


@kernel
def _waves(days: np.ndarray, low: float, step: float, size: int) -> tuple[np.ndarray, np.ndarray]:
    """A row of cosines for each frequency, then one of sines for each; and the same at twice it."""
    waves = np.empty((2 * size, len(days)), np.float32)
    doubled = np.empty((2 * size, len(days)), np.float32)
    sin, cos = np.empty(len(days)), np.empty(len(days))
    step_sin, step_cos = np.empty(len(days)), np.empty(len(days))
    turn(days, low, 0.0, sin, cos)
    turn(days, step, 0.0, step_sin, step_cos)
    for row in range(size):
        for i in range(len(days)):
            waves[row, i] = cos[i]
            waves[size + row, i] = sin[i]
        for i in range(len(days)):
            doubled[row, i] = cos[i] * cos[i] - sin[i] * sin[i]
            doubled[size + row, i] = 2 * sin[i] * cos[i]
        for i in range(len(days)):
            next_sin = sin[i] * step_cos[i] + cos[i] * step_sin[i]
            cos[i] = cos[i] * step_cos[i] - sin[i] * step_sin[i]
            sin[i] = next_sin
    return waves, doubled


@kernel
def _power(signal: np.ndarray, window: np.ndarray, doubled: np.ndarray) -> np.ndarray:
    """The power of Zechmeister & Kürster (2009), in their notation, by rising frequency.

    The arguments are the products for the signal, for the weights, and for the weights at twice
    the frequency. Their axes are: COS or SIN of a centre, that centre, and the same for an offset.
    """
    _, centres, _, offsets = signal.shape
    power = np.empty((centres, 2, offsets), np.float32)
    one_side = np.empty(offsets, np.float32)
    half = np.float32(0.5)
    for centre in range(centres):
        for side in range(2):
            sign = np.float32(2 * side - 1)
            for j in range(offsets):
                yc = signal[COS, centre, COS, j] - sign * signal[SIN, centre, SIN, j]
                ys = signal[SIN, centre, COS, j] + sign * signal[COS, centre, SIN, j]
                c = window[COS, centre, COS, j] - sign * window[SIN, centre, SIN, j]
                s = window[SIN, centre, COS, j] + sign * window[COS, centre, SIN, j]
                c2 = doubled[COS, centre, COS, j] - sign * doubled[SIN, centre, SIN, j]
                s2 = doubled[SIN, centre, COS, j] + sign * doubled[COS, centre, SIN, j]
                cc = half + half * c2 - c * c + _RIDGE
                ss = half - half * c2 - s * s + _RIDGE
                cs = half * s2 - c * s
                explained = ss * yc * yc + cc * ys * ys - (cs + cs) * yc * ys
                one_side[j] = explained / (cc * ss - cs * cs)
            # Below the centre, the largest offset comes first.
            for j in range(offsets):
                power[centre, side, j] = one_side[j if side else offsets - 1 - j]
    return power.ravel()
