"""The shape of a folded curve, which tells types from each other, from aliases and from noise."""

import numpy as np

from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.core.fourier import Series, fit_series
from carpyncho_like.science.core.visits import VISIT_DAYS, visit_means
from carpyncho_like.science.features.statistics import Columns
from carpyncho_like.science.periods.ranking import alias_distance
from carpyncho_like.science.rrlyrae import huber
from carpyncho_like.science.rrlyrae.shapes import Shapes

# Expected size of each harmonic, in units of a star's scatter.
HARMONIC_PRIOR = np.array([2, 1, 0.5, 0.4])
OVERTONES = np.array([2, 3, 4])
# The harmonics of twice the period that the period itself lacks.
ODD_HARMONICS = np.array([1, 3, 5, 7])
# About how many of the nine coefficients the priors leave free.
FREE_COEFFICIENTS = 7
RRAB_STARTING_PHASES = 6
# `shape_robust_gain` leaves out so many of the visits that speak most for the period.
TELLING_VISITS = 3
# A season ends with a gap of two months.
SEASON_GAP_DAYS = 60
# These keep the ratios finite for a curve without noise.
MIN_DIVISOR = 1e-9
MIN_CUBED_SCATTER = 1e-30


def shape_features(curves: Curves, kept: np.ndarray, period: np.ndarray, shapes: Shapes) -> Columns:
    """The `shape_` features of each star. `kept` marks the points that clipping leaves.

    Most come from four harmonics fitted to the visit means. A `gain` compares two fits of n
    visits by their log likelihood ratio, n / 2 * ln(chi2 of one / chi2 of the other).
    """
    means = visit_means(curves.where(kept), VISIT_DAYS)
    frequency = 1 / period
    deviation = means.centred(means.mag, weights=means.weight)
    prior = np.outer(means.scatter(weights=means.weight), HARMONIC_PRIOR)

    # The errors are scaled to the scatter about a first fit.
    freedom = np.maximum(means.counts - FREE_COEFFICIENTS, 1)
    excess = np.sqrt(fit_series(means, frequency, prior).chi2[:, 0] / freedom) + MIN_DIVISOR
    means = means.with_errors_scaled(excess)
    fit = fit_series(means, frequency, prior)

    columns = {"shape_excess": excess, "shape_alias": alias_distance(frequency)}
    columns |= _of_harmonics(means, fit)
    columns |= _of_doubled_period(means, fit, prior)
    columns |= _of_rrab_fit(means, fit, period, shapes)
    columns |= _of_visits(means, deviation, fit.residual, period)
    columns |= _of_points(curves, frequency, prior)
    return columns


def _gain(means: Curves, chi2_ratio: np.ndarray) -> np.ndarray:
    return means.counts / 2 * np.log(chi2_ratio)


def _of_harmonics(means: Curves, fit: Series) -> Columns:
    """Each harmonic, in units of the first one and of the noise."""
    amplitude = fit.amplitude(1)[:, 0]
    error = np.sqrt(2 / means.sum(means.weight))
    columns = {"shape_a1": amplitude, "shape_snr": amplitude / error}
    asymmetry = np.zeros(len(means))
    for harmonic, wave in zip(OVERTONES.tolist(), fit.wave(OVERTONES)[:, 0].T, strict=True):
        columns[f"shape_cos{harmonic}"] = wave.real / amplitude
        columns[f"shape_cos{harmonic}_snr"] = wave.real / error
        columns[f"shape_sin{harmonic}"] = wave.imag / amplitude
        columns[f"shape_sin{harmonic}_snr"] = wave.imag / error
        # A binary's curve reads the same backwards, which leaves no room for this part.
        asymmetric_part = wave.imag if harmonic % 2 else wave.real
        asymmetry += (asymmetric_part / error) ** 2
    columns["shape_asymmetry"] = asymmetry
    return columns


def _of_doubled_period(means: Curves, fit: Series, prior: np.ndarray) -> Columns:
    """At twice the period, a binary's two minima differ, which shows in the odd harmonics."""
    doubled_prior = np.empty((len(means), 2 * len(HARMONIC_PRIOR)))
    # Harmonics 2, 4, 6 and 8 are the old ones. Each of 1, 3, 5 and 7 is expected to be smaller.
    doubled_prior[:, 1::2] = prior
    doubled_prior[:, 0::2] = prior[:, [1, 2, 3, 3]] / 2
    doubled = fit_series(means, fit.frequency / 2, doubled_prior)
    odd_power = (doubled.amplitude(ODD_HARMONICS)[:, 0] ** 2).sum(axis=1)
    return {
        "shape_uneven": np.sqrt(odd_power) / fit.amplitude(1)[:, 0],
        "shape_uneven_gain": _gain(means, fit.chi2[:, 0] / doubled.chi2[:, 0]),
    }


def _of_rrab_fit(means: Curves, fit: Series, period: np.ndarray, shapes: Shapes) -> Columns:
    """The amplitudes of the RRab shapes, and how well they fit beside the free harmonics."""
    rrab = huber.fit_from_phases(means, period, shapes, phases=RRAB_STARTING_PHASES)
    chi2 = means.sum(means.weight * rrab.residual**2)
    columns = {f"shape_u{number}": rrab.parameters[:, number] for number in (1, 2, 3, 4)}
    columns["shape_rrab_gain"] = -_gain(means, chi2 / fit.chi2[:, 0])
    return columns


def _of_visits(
    means: Curves, deviation: np.ndarray, residual: np.ndarray, period: np.ndarray
) -> Columns:
    """Signs that a period rests on a few visits, on steps between seasons, or on a gap in phase."""
    weight = means.weight
    chi2_before = weight * deviation**2
    chi2_after = weight * residual**2
    change = chi2_after - chi2_before
    telling = np.zeros(len(weight), bool)
    phase_gap = np.zeros(len(means))
    for stars, points in means.by_length:
        most_improved = np.argsort(change[points])[:, :TELLING_VISITS]
        telling[np.take_along_axis(points, most_improved, axis=1)] = True
        phase = np.sort(means.hmjd[points] / period[stars, None] % 1)
        phase_gap[stars] = np.diff(phase, append=phase[:, :1] + 1).max(axis=1)
    robust_ratio = means.sum(chi2_before * ~telling) / means.sum(chi2_after * ~telling)

    about_seasons = deviation - _season_means(means, deviation, weight)
    season_ratio = means.sum(chi2_after) / (means.sum(weight * about_seasons**2) + MIN_DIVISOR)

    in_faint_half = deviation > residual
    faint_scatter = means.mean(chi2_after, in_faint_half)
    bright_scatter = means.mean(chi2_after, ~in_faint_half)
    return {
        "shape_robust_gain": _gain(means, robust_ratio),
        "shape_season_gain": _gain(means, season_ratio),
        "shape_dip_scatter": faint_scatter / (bright_scatter + MIN_DIVISOR),
        "shape_phase_gap": phase_gap,
    }


def _season_means(means: Curves, values: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """For each visit, the mean of its star's values in that season."""
    after_gap = np.diff(means.hmjd, prepend=0) > SEASON_GAP_DAYS
    first_of_star = np.diff(means.star, prepend=-1) > 0
    season = np.cumsum(after_gap | first_of_star) - 1
    mean_of_season = np.bincount(season, weight * values) / np.bincount(season, weight)
    return mean_of_season[season]


def _of_points(curves: Curves, frequency: np.ndarray, prior: np.ndarray) -> Columns:
    """The skew about two harmonics. Clipping removes narrow eclipses, so it uses every point."""
    residual = fit_series(curves, frequency, prior[:, :2]).residual
    cubed_scatter = curves.mean(residual**2) ** 1.5
    return {"shape_residual_skew": curves.mean(residual**3) / (cubed_scatter + MIN_CUBED_SCATTER)}
