"""Carpyncho's features that need no fit. Each function takes curves of one length, a row each."""

import math
from collections.abc import Callable

import numpy as np

from carpyncho_like.science.core.curves import Curves

Columns = dict[str, np.ndarray]


def statistics(curves: Curves) -> Columns:
    """The 26 non-periodic features."""

    def measure(stars: np.ndarray, points: np.ndarray) -> Columns:
        t, m, e = curves.hmjd[points], curves.mag[points], curves.err[points]
        return _moments(m, e) | _quantiles(np.sort(m)) | _sequence(t, m)

    return _for_each_length(curves, measure)


def folded_statistics(curves: Curves, period: np.ndarray) -> Columns:
    """The two features of the curve folded at twice its period."""
    cycles = curves.hmjd / curves.spread(2 * period)
    phase = cycles - np.floor(cycles)

    def measure(stars: np.ndarray, points: np.ndarray) -> Columns:
        m = np.take_along_axis(curves.mag[points], np.argsort(phase[points], kind="stable"), 1)
        d = m - m.mean(1, keepdims=True)
        return {"Psi_CS": _cusum_range(d), "Psi_eta": np.mean(np.diff(m) ** 2, 1) / d.var(1)}

    return _for_each_length(curves, measure)


def _for_each_length(
    curves: Curves, measure: Callable[[np.ndarray, np.ndarray], Columns]
) -> Columns:
    columns: Columns = {}
    with np.errstate(divide="ignore", invalid="ignore"):
        for stars, points in curves.by_length():
            for name, values in measure(stars, points).items():
                if name not in columns:
                    columns[name] = np.full(len(curves), np.nan)
                columns[name][stars] = values
    return columns


def _moments(m: np.ndarray, e: np.ndarray) -> Columns:
    n, mean, sigma = m.shape[1], m.mean(1), m.std(1)
    z = (m - mean[:, None]) / sigma[:, None]
    z2 = z * z
    about_weighted = m - np.average(m, 1, 1 / (e * e), keepdims=True)
    spread = np.sqrt(np.sum(about_weighted**2, 1, keepdims=True) / (n - 1))
    r = about_weighted / e
    kurtosis = n * (n + 1) / (n - 1) * np.sum(z2 * z2, 1) - 3 * (n - 1) ** 2
    return {
        "Mean": mean,
        "Std": sigma,
        "Meanvariance": sigma / mean,
        "Skew": np.mean(z2 * z, 1),
        "SmallKurtosis": kurtosis / ((n - 2) * (n - 3)),
        "Beyond1Std": np.mean(np.abs(about_weighted) > spread, 1),
        "StetsonK": np.abs(r).mean(1) / np.sqrt(np.mean(r * r, 1)),
    }


def _quantiles(s: np.ndarray) -> Columns:
    n, rows = s.shape[1], np.arange(len(s))

    def q(fraction: float) -> np.ndarray:
        return s[:, min(math.ceil(fraction * n), n - 1)]

    def percentile(fraction: float) -> np.ndarray:
        low, part = divmod((n - 1) * fraction, 1)
        below, above = s[:, int(low)], s[:, int(low) + 1]
        # Rounding may put this a hair outside a tie, which Carpyncho's Gskew then leaves out.
        return below * (1 - part) + above * part

    def median(first: np.ndarray | int, stop: np.ndarray | int) -> np.ndarray:
        return (s[rows, (first + stop - 1) // 2] + s[rows, (first + stop) // 2]) / 2

    middle, tail = median(0, n), math.ceil(0.05 * n)
    centre = middle[:, None]
    band = (s[:, -1:] - s[:, :1]) / 10
    deviation = np.sort(np.abs(s - centre))
    brightest = np.maximum(np.sum(s <= percentile(0.03)[:, None], 1), 1)
    faintest = np.maximum(np.sum(s >= percentile(0.97)[:, None], 1), 1)
    width = q(0.95) - q(0.05)
    ratios = {
        f"FluxPercentileRatioMid{x}": (q((100 + x) / 200) - q((100 - x) / 200)) / width
        for x in (20, 35, 50, 65, 80)
    }
    return ratios | {
        "Amplitude": (median(n - tail, n) - median(0, tail)) / 2,
        "Gskew": median(0, brightest) + median(n - faintest, n) - 2 * middle,
        "MedianAbsDev": (deviation[:, (n - 1) // 2] + deviation[:, n // 2]) / 2,
        "MedianBRP": np.mean((s > centre - band) & (s < centre + band), 1),
        "PercentAmplitude": deviation[:, -1] / middle,
        "PercentDifferenceFluxPercentile": width / middle,
        "Q31": percentile(0.75) - percentile(0.25),
    }


def _sequence(t: np.ndarray, m: np.ndarray) -> Columns:
    n, d = m.shape[1], m - m.mean(1, keepdims=True)
    variance, days = d.var(1), t - t.mean(1, keepdims=True)
    steps, gaps = np.diff(m), np.diff(t)
    slopes = np.where(gaps > 0, steps / gaps, 0)  # Two points at one time have no slope.
    far = np.abs(d) > 2 * np.sqrt(variance)[:, None]
    last = steps[:, -29:]
    return {
        "Autocor_length": _autocorrelation_length(d),
        "Con": np.mean(far[:, :-2] & far[:, 1:-1] & far[:, 2:], 1),
        "Eta_e": (t[:, -1] - t[:, 0]) ** 2 * np.mean(slopes**2, 1) / (n * n * variance),
        "LinearTrend": np.sum(days * d, 1) / np.sum(days * days, 1),
        "MaxSlope": np.abs(slopes).max(1),
        "PairSlopeTrend": (np.sum(last > 0, 1) - np.sum(last <= 0, 1)) / 30,
        "Rcs": _cusum_range(d),
    }


def _autocorrelation_length(d: np.ndarray) -> np.ndarray:
    length = np.full(len(d), np.nan)
    limit = np.sum(d * d, 1) / np.e
    waiting = np.flatnonzero(limit > 0)
    for lag in range(1, d.shape[1]):
        rows = d[waiting]
        fell = np.sum(rows[:, :-lag] * rows[:, lag:], 1) < limit[waiting]
        length[waiting[fell]], waiting = lag, waiting[~fell]
        if len(waiting) == 0:
            break
    return length


def _cusum_range(d: np.ndarray) -> np.ndarray:
    return np.ptp(np.cumsum(d, 1), 1) / (d.shape[1] * d.std(1))
