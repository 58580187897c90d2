"""Features that tell an RR Lyrae from its look-alikes: binaries, aliases and lucky noise."""

from dataclasses import replace

import numpy as np

from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.core.fourier import fit_series
from carpyncho_like.science.core.star_types import RR_LYRAE_PERIOD_DAYS
from carpyncho_like.science.core.visits import visit_means
from carpyncho_like.science.features.statistics import Columns
from carpyncho_like.science.periods.grid import PeriodRange
from carpyncho_like.science.periods.search import alias_distance
from carpyncho_like.science.rrlyrae import huber as huber_fit
from carpyncho_like.science.rrlyrae.shapes import Shapes

MAX_LOG_FAP = -0.7
# Expected size of each harmonic, in units of a star's scatter.
PRIOR = np.array([2, 1, 0.5, 0.4])


def is_possible_rr_lyrae(period: np.ndarray, log_fap: np.ndarray) -> np.ndarray:
    shortest, longest = RR_LYRAE_PERIOD_DAYS
    return (period > shortest) & (period < longest) & (log_fap < MAX_LOG_FAP)


def shape_features(curves: Curves, kept: np.ndarray, period: np.ndarray, shapes: Shapes) -> Columns:
    """`kept` marks the points that clipping leaves."""
    means = visit_means(curves.where(kept), PeriodRange().visit_days)
    n = means.counts
    frequency = 1 / period
    weight = means.err**-2
    deviation = means.mag - means.spread(means.mean(means.mag, weight))
    prior = np.sqrt(means.mean(deviation**2, weight))[:, None] * PRIOR
    excess = np.sqrt(fit_series(means, frequency, prior).chi2[:, 0] / np.maximum(n - 7, 1)) + 1e-9
    means = replace(means, err=means.err * means.spread(excess))
    fit = fit_series(means, frequency, prior)
    weight = means.err**-2
    a1 = fit.amplitude(1)[:, 0]
    sigma = np.sqrt(2 / means.sum(weight))

    columns = {"shape_a1": a1, "shape_snr": a1 / sigma, "shape_excess": excess}
    asymmetry = 0
    for k in (2, 3, 4):
        wave = (fit.amplitude(k) * np.exp(1j * fit.relative_phase(k)))[:, 0]
        for part, size in (("cos", wave.real), ("sin", wave.imag)):
            columns |= {f"shape_{part}{k}": size / a1, f"shape_{part}{k}_snr": size / sigma}
        # A binary's curve reads the same backwards, which fixes each harmonic's phase.
        asymmetry += ((wave.imag if k % 2 else wave.real) / sigma) ** 2
    columns["shape_asymmetry"] = np.asarray(asymmetry)

    # At twice the period, a binary's two minima differ.
    doubled = np.insert(prior, [0, 1, 2, 3], prior[:, [1, 2, 3, 3]] / 2, axis=1)
    twice = fit_series(means, frequency / 2, doubled)
    columns["shape_uneven"] = np.sqrt(sum(twice.amplitude(k)[:, 0] ** 2 for k in (1, 3, 5, 7))) / a1
    columns["shape_uneven_gain"] = n / 2 * np.log(fit.chi2 / twice.chi2)[:, 0]

    rrab = huber_fit.fit_from_phases(means, period, shapes, 6)
    misfit = means.sum(weight * rrab.residual**2) / fit.chi2[:, 0]
    columns |= {f"shape_u{k}": rrab.parameters[:, k] for k in (1, 2, 3, 4)}
    columns["shape_rrab_gain"] = -n / 2 * np.log(misfit)
    columns["shape_alias"] = alias_distance(frequency)
    return (
        columns
        | _of_visits(means, deviation, fit.residual, period)
        | _of_points(curves, frequency, prior)
    )


def _of_visits(
    means: Curves, deviation: np.ndarray, residual: np.ndarray, period: np.ndarray
) -> Columns:
    weight, n = means.err**-2, means.counts
    before, after = weight * deviation**2, weight * residual**2
    telling = np.zeros(len(weight), bool)
    gap = np.zeros(len(means))
    for stars, points in means.by_length():
        telling[np.take_along_axis(points, np.argsort((after - before)[points])[:, :3], 1)] = True
        phase = np.sort(means.hmjd[points] / period[stars, None] % 1)
        gap[stars] = np.diff(phase, append=phase[:, :1] + 1).max(axis=1)
    # A season ends with a gap of two months.
    season = (
        np.cumsum((np.diff(means.hmjd, prepend=0) > 60) | (np.diff(means.star, prepend=-1) > 0)) - 1
    )
    level = (np.bincount(season, weight * deviation) / np.bincount(season, weight))[season]
    faint = deviation > residual
    return {
        "shape_robust_gain": n
        / 2
        * np.log(means.sum(before * ~telling) / means.sum(after * ~telling)),
        "shape_season_gain": n
        / 2
        * np.log(means.sum(after) / (means.sum(weight * (deviation - level) ** 2) + 1e-9)),
        "shape_dip_scatter": means.mean(after, faint) / (means.mean(after, ~faint) + 1e-9),
        "shape_phase_gap": gap,
    }


def _of_points(curves: Curves, frequency: np.ndarray, prior: np.ndarray) -> Columns:
    """Clipping removes narrow eclipses, so these use every point."""
    residual = fit_series(curves, frequency, prior[:, :2]).residual
    return {
        "shape_residual_skew": curves.mean(residual**3) / (curves.mean(residual**2) ** 1.5 + 1e-30)
    }
