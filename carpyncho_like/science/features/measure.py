"""From light curves to a row of features for each."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.core.fourier import fit_series
from carpyncho_like.science.core.trees import Trees
from carpyncho_like.science.core.visits import Cadence, visit_means
from carpyncho_like.science.evidence.choice import leading_peak
from carpyncho_like.science.evidence.weigh import may_vary, weigh_accounts
from carpyncho_like.science.features.all_bands import better_than_ks, is_sure, periods_of_all_bands
from carpyncho_like.science.features.colours import Photometry, colour_features
from carpyncho_like.science.features.shape import shape_features
from carpyncho_like.science.features.statistics import Columns, folded_statistics, statistics
from carpyncho_like.science.periods.grid import PeriodRange
from carpyncho_like.science.periods.group_trends import GroupTrends
from carpyncho_like.science.periods.search import (
    Periods,
    power_at,
    search_periods,
    strongest_frequency,
    why_no_period,
)
from carpyncho_like.science.periods.trends import Trends
from carpyncho_like.science.rrlyrae.shapes import Shapes

# Carpyncho's release has four harmonics of each of three frequencies.
HARMONICS = 4
FREQUENCY_NAMES = ("Freq1", "Freq2", "Freq3")
# Keeps the scaled errors of a curve without noise above zero.
MIN_REDUCED_CHI2 = 1e-6
# A period that explains a star no better than a constant does has no shape to measure.
MIN_EVIDENCE_FOR_SHAPE = 0
REASON_IF_ONLY_PERIOD = "too few Ks visits for features; the period is from all bands"


@dataclass(frozen=True)
class FeatureModels:
    """What the features have learned: a ranker of peaks, and the RRab shapes to compare with."""

    ranker: Trees
    shapes: Shapes


@dataclass(frozen=True)
class FeatureOptions:
    """How to measure features. `repository.options.feature_options` makes it from the settings.

    `residual_searches` off leaves out Freq2 and Freq3, which are half of the work.
    """

    aids: FeatureModels
    periods: PeriodRange
    min_points: int
    clip: bool
    residual_searches: bool = True


@dataclass(frozen=True)
class Measured:
    """`table` has a row for each star, with a `reason` where it lacks features or a period.

    `trend_mag` is what was subtracted from each point, clipped or not.
    """

    table: pd.DataFrame
    trend_mag: np.ndarray


def measure(
    curves: Curves,
    trends: Trends,
    options: FeatureOptions,
    photometry: Photometry | None = None,
    other_bands: Sequence[Curves] = (),
) -> Measured:
    """Clip, search for periods while removing the trends, and compute every feature.

    The features are those of the Ks `curves`. Each of the `other_bands` has a curve, perhaps empty,
    for each of the same stars, and helps to find their periods.
    """
    photometry = photometry or Photometry.unknown(len(curves))
    if len(curves) == 0:
        no_trends = GroupTrends.none(Cadence.none(trends.width_days))
        return _measure_group(curves, no_trends, np.empty(0), options, photometry, [])
    tables = []
    trend_mag = np.zeros(len(curves.mag))
    for stars, group in trends.split(curves):
        members = curves if len(stars) == len(curves) else curves.take(stars)
        zero_points = trends.zero_points_in(group, members)
        others = [band.take(stars) for band in other_bands]
        measured = _measure_group(
            members, group, zero_points, options, photometry.take(stars), others
        )
        tables.append(measured.table.set_axis(stars[measured.table.index]))
        trend_mag[curves.points_of(stars)] = measured.trend_mag
    # The copy joins the many blocks of columns, over which pandas would warn.
    return Measured(pd.concat(tables).sort_index().copy(), trend_mag)


def _measure_group(
    curves: Curves,
    group: GroupTrends,
    zero_points: np.ndarray,
    options: FeatureOptions,
    photometry: Photometry,
    other_bands: Sequence[Curves],
) -> Measured:
    """Measure the stars of one cadence group, given the zero point of each of their points."""
    kept = curves.unclipped() if options.clip else np.ones(len(curves.mag), bool)
    level = curves.with_mag(curves.mag - zero_points).where(kept)

    reason = why_no_period(curves.where(kept), options.periods)
    for star in np.flatnonzero(level.counts < options.min_points):
        reason[star] = f"{level.counts[star]} points; features need {options.min_points}"
    long_enough = np.flatnonzero(level.counts >= options.min_points)
    searched = np.flatnonzero(pd.isna(reason))

    # The search also finds how strongly each star follows the modes.
    found = search_periods(
        level.take(searched), group.cadence, group.modes, options.periods, options.aids.ranker
    )
    coefficients = np.zeros((len(curves), len(group.modes.strength)))
    coefficients[searched] = found.mode_coefficients
    trend_mag = zero_points + group.mode_offsets(curves, coefficients)
    detrended = curves.with_mag(curves.mag - trend_mag)
    clean = detrended.where(kept)

    joint = periods_of_all_bands(
        detrended, other_bands, options.periods, options.min_points, options.aids.shapes
    )
    joint = better_than_ks(joint, pd.Series(found.log_fap, searched))
    reason[np.setdiff1d(joint.index, searched)] = REASON_IF_ONLY_PERIOD

    periodic = clean.take(searched)
    of_ks = pd.DataFrame(_search_columns(found, periodic), index=searched)
    of_search = _with_joint_periods(of_ks, joint, clean, options)
    period = of_search.PeriodLS[searched].to_numpy()
    of_period = {"ppmb": _phase_of_colours(periodic, period, photometry.hmjd[searched])}
    of_period |= folded_statistics(periodic, period)
    of_period |= _fourier(periodic, period, group.cadence, options)

    unclipped = curves.with_mag(curves.mag - zero_points).take(searched)
    known_frequency = 1 / joint.peak[is_sure(joint)].reindex(searched).to_numpy()
    of_accounts = _weigh(unclipped, found, known_frequency, group, options)
    of_accounts = of_accounts.set_axis(searched[of_accounts.index])
    peak = leading_peak(of_accounts)
    peak = peak[peak.evidence > MIN_EVIDENCE_FOR_SHAPE]
    shaped = peak.index.to_numpy()
    of_shape = shape_features(
        detrended.take(shaped),
        kept[curves.points_of(shaped)],
        peak.period.to_numpy(),
        options.aids.shapes,
    )
    parts = [
        pd.DataFrame({"reason": pd.array(reason, "str"), "cnt": level.counts}),
        of_search,
        pd.DataFrame(of_period, index=searched),
        pd.DataFrame(_plain_columns(clean.take(long_enough)), index=long_enough),
        of_accounts,
        pd.DataFrame(of_shape, index=shaped),
        pd.DataFrame(colour_features(photometry, clean.mean(clean.mag))).iloc[long_enough],
    ]
    table = pd.concat(parts, axis=1).replace([np.inf, -np.inf], np.nan)
    return Measured(table, trend_mag)


def _weigh(
    unclipped: Curves,
    found: Periods,
    known_frequency: np.ndarray,
    group: GroupTrends,
    options: FeatureOptions,
) -> pd.DataFrame:
    """What the accounts find, with a row for each of these stars that may vary."""
    means = visit_means(unclipped, options.periods.visit_days)
    varies_in_ks = may_vary(means, group.cadence, group.modes, found.log_fap)
    varying = np.flatnonzero(varies_in_ks | np.isfinite(known_frequency))
    columns = weigh_accounts(
        means.take(varying),
        group.cadence,
        group.modes,
        options.periods,
        options.aids.shapes,
        known_frequency[varying],
    )
    return pd.DataFrame(columns, index=varying)


def _search_columns(found: Periods, curves: Curves) -> dict[str, ArrayLike]:
    return {
        "PeriodLS": found.period,
        "Period_fit": 10**found.log_fap,
        "log_fap": found.log_fap,
        "power": found.power,
        "rival_period": found.rival_period,
        "rival_margin": found.rival_margin,
        "period_on_edge": pd.array(found.on_edge, "boolean"),
        "period_method": np.where(found.shared, "shared visits", "own times"),
        "visits": pd.array(found.means.counts, "Int64"),
        "span_days": curves.span_days,
    }


def _with_joint_periods(
    of_ks: pd.DataFrame, joint: pd.DataFrame, clean: Curves, options: FeatureOptions
) -> pd.DataFrame:
    """The columns of the search, with the peak of all bands for the stars that have one."""
    if joint.empty:
        return of_ks.assign(period_of_bands=np.nan)
    in_both = joint.index.intersection(of_ks.index)
    means = visit_means(clean.take(in_both.to_numpy()), options.periods.visit_days)
    power = power_at(means, 1 / joint.peak[in_both].to_numpy())
    columns = {
        "PeriodLS": joint.peak,
        "Period_fit": 10**joint.log_fap,
        "log_fap": joint.log_fap,
        "power": pd.Series(power, in_both),
        "rival_period": joint.rival_peak,
        "rival_margin": joint.rival_margin,
        "period_on_edge": joint.on_edge.astype("boolean"),
        "period_method": "all bands",
        "visits": of_ks.visits,
        "span_days": joint.span_days,
        "period_of_bands": joint.period,
    }
    of_bands = pd.DataFrame(columns, joint.index)
    return pd.concat([of_ks.drop(index=in_both), of_bands]).sort_index()


def _plain_columns(curves: Curves) -> Columns:
    """The features that need no period, and the magnitude of the mean flux."""
    mean_flux = curves.mean(10 ** (-0.4 * curves.mag))
    return statistics(curves) | {"intensity_mean": -2.5 * np.log10(mean_flux)}


def _fourier(
    curves: Curves, period: np.ndarray, cadence: Cadence, options: FeatureOptions
) -> Columns:
    """Three rounds, each a joint fit of four harmonics to what the last one left."""
    columns = {}
    frequency = 1 / period
    names = FREQUENCY_NAMES if options.residual_searches else FREQUENCY_NAMES[:1]
    for name in names:
        if name != names[0]:
            frequency = strongest_frequency(curves, cadence, options.periods)
        prior = np.outer(curves.scatter(), np.ones(HARMONICS))
        # Errors that are too small would drown the prior, so they are scaled to the residuals.
        reduced_chi2 = fit_series(curves, frequency, prior).chi2[:, 0] / curves.counts
        scaled = curves.with_errors_scaled(np.sqrt(np.maximum(reduced_chi2, MIN_REDUCED_CHI2)))
        fit = fit_series(scaled, frequency, prior)
        for j in range(HARMONICS):
            columns[f"{name}_harmonics_amplitude_{j}"] = fit.amplitude(j + 1)[:, 0]
            columns[f"{name}_harmonics_rel_phase_{j}"] = fit.relative_phase(j + 1)[:, 0]
        curves = curves.with_mag(fit.residual)
    return columns


def _phase_of_colours(curves: Curves, period: np.ndarray, colour_hmjd: np.ndarray) -> np.ndarray:
    """The phase at which the colours were measured, counted from the faintest point."""
    faintest = np.zeros(len(curves), int)
    for stars, points in curves.by_length():
        faintest[stars] = points[:, 0] + curves.mag[points].argmax(axis=1)
    return (colour_hmjd - curves.hmjd[faintest]) / period % 1
