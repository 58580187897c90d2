"""One curve's weighted, floating-mean Lomb-Scargle periodogram, on an even grid of frequencies."""

import math

import numpy as np

from carpyncho_like.science.core.curves import TINY, Curves
from carpyncho_like.science.core.kernels import kernel
from carpyncho_like.science.periods import nufft
from carpyncho_like.science.periods.grid import Grid

# The direct sums grow with the points and a NUFFT does not; they cost the same near here.
MAX_POINTS_FOR_SUMS = 300
# Where all points share one phase, the power would be 0/0.
_RIDGE = np.float32(1e-5)


def periodogram(curve: Curves, low: float, step: float, size: int) -> np.ndarray:
    """The share of the curve's variance that a sine explains, at `size` frequencies from `low`."""
    grid = Grid(low, step, size)
    if len(curve.hmjd) <= MAX_POINTS_FOR_SUMS:
        return _by_sums(curve, grid)
    return nufft.periodogram(curve, grid)


def _by_sums(curve: Curves, grid: Grid) -> np.ndarray:
    """The periodogram from direct sums over the points.

    Each frequency is a coarse one plus a fine one, so its complex wave is the product of theirs,
    and the sums at all frequencies are products of two small matrices.
    """
    days = curve.hmjd - curve.hmjd[0]
    weight = curve.err**-2 / np.sum(curve.err**-2)
    deviation = curve.mag - weight @ curve.mag
    signal = weight * deviation / (np.sqrt(weight @ deviation**2) + TINY)
    side = math.isqrt(grid.size) + 1
    fine_steps = grid.step * np.arange(side)
    coarse = _waves(grid.low + side * fine_steps, days)
    fine = _waves(fine_steps, days).T
    weighted = coarse * weight.astype(np.float32)
    power = _power(
        _as_pairs((coarse * signal.astype(np.float32)) @ fine),
        _as_pairs(weighted @ fine),
        _as_pairs((weighted * coarse) @ (fine * fine)),
    )
    return power[: grid.size]


def _as_pairs(sums: np.ndarray) -> np.ndarray:
    """Complex numbers as one flat list of real and imaginary parts, in turn."""
    return sums.view(np.float32).ravel()


def _waves(frequency: np.ndarray, days: np.ndarray) -> np.ndarray:
    """exp(2 pi i f t), with a row for each frequency and a column for each time."""
    cycles = np.outer(frequency, days)
    angle = (2 * np.pi * (cycles - np.rint(cycles))).astype(np.float32)
    waves = np.empty(angle.shape, np.complex64)
    waves.real = np.cos(angle)
    waves.imag = np.sin(angle)
    return waves


@kernel
def _power(signal: np.ndarray, window: np.ndarray, doubled: np.ndarray) -> np.ndarray:
    """The power of Zechmeister & Kürster (2009), in their notation.

    The arguments are sums of the waves times the signal, of the weighted waves, and of those at
    twice the frequency. Each has a cosine sum, then a sine sum, for each frequency in turn.
    """
    power = np.empty(len(signal) // 2, np.float32)
    half = np.float32(0.5)
    for j in range(len(power)):
        yc = signal[2 * j]
        ys = signal[2 * j + 1]
        c = window[2 * j]
        s = window[2 * j + 1]
        cc = half + half * doubled[2 * j] - c * c + _RIDGE
        ss = half - half * doubled[2 * j] - s * s + _RIDGE
        cs = half * doubled[2 * j + 1] - c * s
        power[j] = (ss * yc * yc + cc * ys * ys - (cs + cs) * yc * ys) / (cc * ss - cs * cs)
    return power
