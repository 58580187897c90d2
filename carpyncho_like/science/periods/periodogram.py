"""One curve's weighted, floating-mean Lomb-Scargle periodogram, on an even grid of frequencies."""

import math

import numpy as np

from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.core.kernels import kernel

# The direct sums grow with the points and a NUFFT does not; they cost the same near here.
MAX_POINTS_FOR_SUMS = 300
# Where all points share one phase, the power would be 0/0.
_RIDGE = np.float32(1e-5)


def periodogram(star: Curves, low: float, step: float, count: int) -> np.ndarray:
    method = _by_sums if len(star.hmjd) <= MAX_POINTS_FOR_SUMS else _by_nufft
    return method(star.hmjd - star.hmjd[0], star.mag, star.err, low, step, count)


def _by_sums(
    days: np.ndarray, mag: np.ndarray, err: np.ndarray, low: float, step: float, count: int
) -> np.ndarray:
    """Each frequency is a coarse one plus a fine one, so its wave is the product of theirs, and
    the sums over the points are products of two small matrices."""
    weight = err**-2 / np.sum(err**-2)
    deviation = mag - weight @ mag
    signal = weight * deviation / (np.sqrt(weight @ deviation**2) + 1e-300)
    steps = step * np.arange(side := math.isqrt(count) + 1)
    coarse = _waves(low + side * steps, days)
    fine = _waves(steps, days).T
    weighted = coarse * weight.astype(np.float32)
    sums = (
        (coarse * signal.astype(np.float32)) @ fine,
        weighted @ fine,
        (weighted * coarse) @ (fine * fine),
    )
    return _power(*(matrix.view(np.float32).ravel() for matrix in sums))[:count]


def _waves(frequency: np.ndarray, days: np.ndarray) -> np.ndarray:
    cycles = np.outer(frequency, days)
    angle = (2 * np.pi * (cycles - np.rint(cycles))).astype(np.float32)
    waves = np.empty(angle.shape, np.complex64)
    waves.real, waves.imag = np.cos(angle), np.sin(angle)
    return waves


@kernel
def _power(signal: np.ndarray, window: np.ndarray, doubled: np.ndarray) -> np.ndarray:
    """Zechmeister & Kürster (2009). Each argument has a cosine sum, then a sine sum, in turn."""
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


def _by_nufft(
    days: np.ndarray, mag: np.ndarray, err: np.ndarray, low: float, step: float, count: int
) -> np.ndarray:
    import nifty_ls

    power = nifty_ls.lombscargle(
        days,
        mag,
        err,
        fmin=low,
        fmax=low + step * (count - 1),
        Nf=count,
        nthreads=1,
        backend="finufft",
        finufft_kwargs={"eps": 1e-4, "upsampfac": 1.25},
    ).power
    return np.where(power <= 1.01, power, 0).astype(np.float32)
