"""Carpyncho's features that need no fit."""

import math

import numpy as np

from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.core.kernels import exact_inner, inner, kernel

Columns = dict[str, np.ndarray]

# The limits below are part of the features' definitions in feets (Cabral et al. 2018).
# Amplitude: the share of the points in each tail.
AMPLITUDE_TAIL = 0.05
# Gskew: the percentiles beyond which the tails lie.
GSKEW_BRIGHT = 0.03
GSKEW_FAINT = 0.97
# MedianBRP: the band on each side of the median is the whole range over this.
RANGE_PER_BAND = 10
# Con: three points in a row count if all are so far from the mean.
CON_SIGMAS = 2
# PairSlopeTrend: how many of the last points count.
LAST_POINTS = 30

NAMES = (
    "Mean",
    "Std",
    "Meanvariance",
    "Skew",
    "SmallKurtosis",
    "Beyond1Std",
    "StetsonK",
    "FluxPercentileRatioMid20",
    "FluxPercentileRatioMid35",
    "FluxPercentileRatioMid50",
    "FluxPercentileRatioMid65",
    "FluxPercentileRatioMid80",
    "Amplitude",
    "Gskew",
    "MedianAbsDev",
    "MedianBRP",
    "PercentAmplitude",
    "PercentDifferenceFluxPercentile",
    "Q31",
    "Autocor_length",
    "Con",
    "Eta_e",
    "LinearTrend",
    "MaxSlope",
    "PairSlopeTrend",
    "Rcs",
)
_MISSING_ROW = np.full(1, np.nan, [(name, float) for name in NAMES])


def statistics(curves: Curves) -> Columns:
    """The 26 features that need no period, under their names in Carpyncho's release.

    >>> curve = Curves.from_points(0, range(6), [14.0, 14.2] * 3, [0.02] * 6)
    >>> statistics(curve)["Std"].round(2).tolist()
    [0.1]
    """
    rows = _MISSING_ROW.repeat(len(curves))
    _fill_rows(curves.starts, curves.hmjd, curves.mag, curves.err, curves.sorted(curves.mag), rows)
    return {name: rows[name] for name in NAMES}


def folded_statistics(curves: Curves, period: np.ndarray) -> Columns:
    """The two features of the curve folded at twice its period."""
    cycles = curves.hmjd / curves.spread(2 * period)
    by_phase = curves.order_by(cycles - np.floor(cycles))
    psi_cs, psi_eta = np.full((2, len(curves)), np.nan)
    _fill_folded(curves.starts, curves.mag[by_phase], psi_cs, psi_eta)
    return {"Psi_CS": psi_cs, "Psi_eta": psi_eta}


@kernel
def _fill_rows(
    starts: np.ndarray,
    hmjd: np.ndarray,
    mag: np.ndarray,
    err: np.ndarray,
    ordered: np.ndarray,
    rows: np.ndarray,
) -> None:
    """`ordered` has each star's magnitudes from the brightest to the faintest."""
    for star in range(len(rows)):
        first, stop = starts[star], starts[star + 1]
        if stop - first > 1:
            _fill_moments(mag[first:stop], err[first:stop], rows[star])
            _fill_quantiles(ordered[first:stop], rows[star])
            _fill_sequence(hmjd[first:stop], mag[first:stop], rows[star])


@kernel
def _fill_folded(
    starts: np.ndarray, by_phase: np.ndarray, psi_cs: np.ndarray, psi_eta: np.ndarray
) -> None:
    for star in range(len(psi_cs)):
        mag = by_phase[starts[star] : starts[star + 1]]
        if len(mag) > 1:
            mean, sigma = _mean_and_sigma(mag)
            squared_steps = 0.0
            for i in range(len(mag) - 1):
                squared_steps += (mag[i + 1] - mag[i]) ** 2
            psi_cs[star] = _cusum_range(mag, mean, sigma)
            psi_eta[star] = squared_steps / (len(mag) - 1) / sigma**2


@inner
def _mean_and_sigma(values: np.ndarray) -> tuple[float, float]:
    """The sum counts from the first value, to keep its digits."""
    total = 0.0
    for i in range(len(values)):
        total += values[i] - values[0]
    mean = values[0] + total / len(values)
    squares = 0.0
    for i in range(len(values)):
        squares += (values[i] - mean) ** 2
    return mean, math.sqrt(squares / len(values))


@inner
def _fill_moments(mag: np.ndarray, err: np.ndarray, row: np.record) -> None:
    n = len(mag)
    mean, sigma = _mean_and_sigma(mag)
    cubes = fourth_powers = weights = weighted_deviations = 0.0
    for i in range(n):
        standard = (mag[i] - mean) / sigma
        cubes += standard**3
        fourth_powers += standard**4
        weight = 1 / err[i] ** 2
        weights += weight
        weighted_deviations += weight * (mag[i] - mean)
    shift = weighted_deviations / weights
    weighted_mean = mean + shift
    spread = math.sqrt((sigma**2 + shift**2) * n / (n - 1))
    beyond = pulls = squared_pulls = 0.0
    for i in range(n):
        distance = abs(mag[i] - weighted_mean)
        beyond += 1.0 if distance > spread else 0.0
        pull = distance / err[i]
        pulls += pull
        squared_pulls += pull**2
    kurtosis = n * (n + 1) / (n - 1) * fourth_powers - 3 * (n - 1) ** 2
    row["Mean"] = mean
    row["Std"] = sigma
    row["Meanvariance"] = sigma / mean
    row["Skew"] = cubes / n
    row["SmallKurtosis"] = kurtosis / ((n - 2) * (n - 3))
    row["Beyond1Std"] = beyond / n
    row["StetsonK"] = pulls / math.sqrt(n * squared_pulls)


@exact_inner
def _fill_quantiles(ordered: np.ndarray, row: np.record) -> None:
    """The features of the sorted magnitudes."""
    n = len(ordered)
    middle = _median(ordered)
    tail = math.ceil(AMPLITUDE_TAIL * n)
    band = (ordered[-1] - ordered[0]) / RANGE_PER_BAND
    bright_limit = _percentile(ordered, GSKEW_BRIGHT)
    faint_limit = _percentile(ordered, GSKEW_FAINT)
    brightest = faintest = in_band = 0
    for i in range(n):
        brightest += ordered[i] <= bright_limit
        faintest += ordered[i] >= faint_limit
        in_band += (ordered[i] > middle - band) & (ordered[i] < middle + band)
    bright_tail, faint_tail = ordered[: max(brightest, 1)], ordered[n - max(faintest, 1) :]
    lower_distance = _distance_holding(ordered, middle, (n + 1) // 2)
    upper_distance = _distance_holding(ordered, middle, n // 2 + 1)
    width = _central_range(ordered, 90)
    row["FluxPercentileRatioMid20"] = _central_range(ordered, 20) / width
    row["FluxPercentileRatioMid35"] = _central_range(ordered, 35) / width
    row["FluxPercentileRatioMid50"] = _central_range(ordered, 50) / width
    row["FluxPercentileRatioMid65"] = _central_range(ordered, 65) / width
    row["FluxPercentileRatioMid80"] = _central_range(ordered, 80) / width
    row["Amplitude"] = (_median(ordered[n - tail :]) - _median(ordered[:tail])) / 2
    row["Gskew"] = _median(bright_tail) + _median(faint_tail) - 2 * middle
    row["MedianAbsDev"] = (lower_distance + upper_distance) / 2
    row["MedianBRP"] = in_band / n
    row["PercentAmplitude"] = _distance_holding(ordered, middle, n) / middle
    row["PercentDifferenceFluxPercentile"] = width / middle
    row["Q31"] = _percentile(ordered, 0.75) - _percentile(ordered, 0.25)


@exact_inner
def _median(ordered: np.ndarray) -> float:
    return (ordered[(len(ordered) - 1) // 2] + ordered[len(ordered) // 2]) / 2


@exact_inner
def _percentile(ordered: np.ndarray, fraction: float) -> float:
    place = (len(ordered) - 1) * fraction
    low = math.floor(place)
    part = place - low
    # Rounding may put this a hair outside a tie, which Carpyncho's Gskew then leaves out.
    return ordered[low] * (1 - part) + ordered[low + 1] * part


@exact_inner
def _central_range(ordered: np.ndarray, percent: int) -> float:
    """The range of the central percentage of the points."""
    n = len(ordered)
    faint = min(math.ceil((100 + percent) / 200 * n), n - 1)
    bright = min(math.ceil((100 - percent) / 200 * n), n - 1)
    return ordered[faint] - ordered[bright]


@inner
def _distance_holding(ordered: np.ndarray, centre: float, points: int) -> float:
    """The least distance from the centre within which so many points lie. They are neighbours."""
    least = np.inf
    for first in range(len(ordered) - points + 1):
        least = min(least, max(centre - ordered[first], ordered[first + points - 1] - centre))
    return least


@inner
def _fill_sequence(hmjd: np.ndarray, mag: np.ndarray, row: np.record) -> None:
    """The features that depend on the order of the points in time."""
    n = len(mag)
    mean, sigma = row["Mean"], row["Std"]
    middle_hmjd, sigma_days = _mean_and_sigma(hmjd)
    products = 0.0
    for i in range(n):
        products += (hmjd[i] - middle_hmjd) * (mag[i] - mean)
    squared_slopes = steepest = 0.0
    for i in range(n - 1):
        gap = hmjd[i + 1] - hmjd[i]
        if gap > 0:  # Two points at one time have no slope.
            slope = abs(mag[i + 1] - mag[i]) / gap
            squared_slopes += slope**2
            steepest = max(steepest, slope)
    far_runs = far_in_a_row = 0
    for i in range(n):
        far_in_a_row = far_in_a_row + 1 if abs(mag[i] - mean) > CON_SIGMAS * sigma else 0
        far_runs += far_in_a_row >= 3
    net_rises = 0
    for i in range(max(n - LAST_POINTS, 0), n - 1):
        net_rises += 1 if mag[i + 1] > mag[i] else -1
    span_days = hmjd[-1] - hmjd[0]
    row["Autocor_length"] = _autocorrelation_length(mag, mean, sigma)
    row["Con"] = far_runs / (n - 2)
    row["Eta_e"] = span_days**2 * squared_slopes / (n - 1) / (n * sigma) ** 2
    row["LinearTrend"] = products / (n * sigma_days**2)
    row["MaxSlope"] = steepest
    row["PairSlopeTrend"] = net_rises / LAST_POINTS
    row["Rcs"] = _cusum_range(mag, mean, sigma)


@inner
def _autocorrelation_length(mag: np.ndarray, mean: float, sigma: float) -> float:
    """The first lag, in points, at which the autocorrelation falls below 1 / e."""
    limit = len(mag) * sigma**2 / np.e
    for lag in range(1, len(mag) if limit > 0 else 0):
        later = mag[lag:]
        products = 0.0
        for i in range(len(later)):
            products += (mag[i] - mean) * (later[i] - mean)
        if products < limit:
            return lag
    return np.nan


@inner
def _cusum_range(mag: np.ndarray, mean: float, sigma: float) -> float:
    """The range of the running sum of the deviations, over n times their scatter."""
    running_sum = lowest = highest = 0.0
    for i in range(len(mag)):
        running_sum += mag[i] - mean
        lowest, highest = min(lowest, running_sum), max(highest, running_sum)
    return (highest - lowest) / (len(mag) * sigma)
