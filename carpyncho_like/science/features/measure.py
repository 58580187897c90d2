"""From light curves to a row of features for each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.core.fourier import fit_series
from carpyncho_like.science.core.records import PlainTable, is_none
from carpyncho_like.science.core.trees import Trees
from carpyncho_like.science.core.visits import Cadence, visit_means
from carpyncho_like.science.evidence.choice import leading_peak_of_arrays
from carpyncho_like.science.evidence.weigh import may_vary, prepare, weigh_accounts
from carpyncho_like.science.features.all_bands import (
    BandsPeriod,
    better_than_ks,
    periods_of_all_bands,
)
from carpyncho_like.science.features.colours import Photometry, colour_features
from carpyncho_like.science.features.parts import Part, gathered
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
LOG_FLUX_PER_MAG = -0.4 * np.log(10)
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
    """`plain` has a row for each star, with a `reason` where it lacks features or a period.

    `trend_mag` is what was subtracted from each point, clipped or not.
    """

    plain: PlainTable
    trend_mag: np.ndarray

    @cached_property
    def table(self) -> pd.DataFrame:
        """The rows as a frame."""
        return self.plain.as_frame()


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
        parts, trend_mag = _measure_group(curves, no_trends, np.empty(0), options, photometry, [])
        return Measured(gathered(parts, 0), trend_mag)
    parts = []
    trend_mag = np.zeros(len(curves.mag))
    for stars, group in trends.split(curves):
        members = curves if len(stars) == len(curves) else curves.take(stars)
        zero_points = trends.zero_points_in(group, members)
        others = [band.take(stars) for band in other_bands]
        of_group, subtracted_mag = _measure_group(
            members, group, zero_points, options, photometry.take(stars), others
        )
        parts += [Part(stars[part.stars], part.columns) for part in of_group]
        trend_mag[curves.points_of(stars)] = subtracted_mag
    return Measured(gathered(parts, len(curves)), trend_mag)


def _measure_group(
    curves: Curves,
    group: GroupTrends,
    zero_points: np.ndarray,
    options: FeatureOptions,
    photometry: Photometry,
    other_bands: Sequence[Curves],
) -> tuple[list[Part], np.ndarray]:
    """Measure the stars of one cadence group, given the zero point of each of their points.

    Returns their features, and the trend that was subtracted from each point.
    """
    kept = curves.unclipped() if options.clip else np.ones(len(curves.mag), bool)
    clipped = curves.where(kept)
    level = clipped.with_mag(clipped.mag - zero_points[kept])

    reason = why_no_period(clipped, options.periods)
    for star in np.flatnonzero(level.counts < options.min_points).tolist():
        reason[star] = f"{level.counts[star]} points; features need {options.min_points}"
    long_enough = np.flatnonzero(level.counts >= options.min_points)
    searched = np.flatnonzero(is_none(reason))

    # The search also finds how strongly each star follows the modes.
    found = search_periods(
        level.take(searched), group.cadence, group.modes, options.periods, options.aids.ranker
    )
    coefficients = np.zeros((len(curves), len(group.modes.strength)))
    coefficients[searched] = found.mode_coefficients
    trend_mag = zero_points + group.mode_offsets(curves, coefficients)
    detrended = curves.with_mag(curves.mag - trend_mag)
    clean = clipped.with_mag(detrended.mag[kept])

    joint = periods_of_all_bands(
        detrended, other_bands, options.periods, options.min_points, options.aids.shapes
    )
    ks_log_fap = np.full(len(curves), np.nan)
    ks_log_fap[searched] = found.log_fap
    joint = better_than_ks(joint, ks_log_fap)

    period = np.full(len(curves), np.nan)
    period[searched] = found.period
    known_frequency = np.full(len(curves), np.nan)
    for star, of_bands in joint.items():
        period[star] = of_bands.peak
        if of_bands.is_sure:
            known_frequency[star] = 1 / of_bands.peak
        if reason[star] is not None:
            reason[star] = REASON_IF_ONLY_PERIOD

    periodic = clean.take(searched)
    period = period[searched]
    of_period = {"ppmb": _phase_of_colours(periodic, period, photometry.hmjd[searched])}
    of_period |= folded_statistics(periodic, period)
    of_period |= _fourier(periodic, period, group.cadence, options)

    long_curves = clean.take(long_enough)
    colours = colour_features(photometry.take(long_enough), long_curves.mean(long_curves.mag))
    parts = [
        Part(np.arange(len(curves)), {"reason": reason, "cnt": level.counts}),
        Part(searched, _search_columns(found, periodic) | of_period),
        Part(long_enough, _plain_columns(long_curves) | colours),
    ]
    if joint:
        parts += _of_all_bands(joint, clean, searched, options)

    unclipped = curves.with_mag(curves.mag - zero_points).take(searched)
    means = visit_means(unclipped, options.periods.visit_days)
    prepared = prepare(means, group.cadence, group.modes)
    varies_in_ks = may_vary(prepared, found.log_fap)
    is_varying = varies_in_ks | np.isfinite(known_frequency[searched])
    if is_varying.any():
        varying = searched[is_varying]
        of_accounts = weigh_accounts(
            prepared.take(np.flatnonzero(is_varying)),
            options.periods,
            options.aids.shapes,
            known_frequency[varying],
        )
        parts.append(Part(varying, of_accounts))
        parts.append(_shape_at_leading_peak(parts[-1], detrended, kept, options.aids.shapes))
    return parts, trend_mag


def _shape_at_leading_peak(
    accounts: Part, detrended: Curves, kept: np.ndarray, shapes: Shapes
) -> Part:
    """The shapes of those stars whose leading account has evidence."""
    peak = leading_peak_of_arrays(accounts.columns)
    has_shape = peak["evidence"] > MIN_EVIDENCE_FOR_SHAPE
    stars = accounts.stars[has_shape]
    if len(stars) == 0:
        return Part(stars, {})
    period = peak["period"][has_shape]
    return Part(
        stars,
        shape_features(detrended.take(stars), kept[detrended.points_of(stars)], period, shapes),
    )


def _search_columns(found: Periods, curves: Curves) -> Columns:
    return {
        "PeriodLS": found.period,
        "Period_fit": 10**found.log_fap,
        "log_fap": found.log_fap,
        "power": found.power,
        "rival_period": found.rival_period,
        "rival_margin": found.rival_margin,
        "period_on_edge": found.on_edge,
        "period_method": np.where(found.shared, "shared visits", "own times"),
        "visits": found.means.counts,
        "span_days": curves.span_days,
    }


def _of_all_bands(
    joint: Mapping[int, BandsPeriod], clean: Curves, searched: np.ndarray, options: FeatureOptions
) -> list[Part]:
    """What replaces the columns of the search, for the stars that have a peak of all bands."""
    stars = np.array(list(joint))
    periods = joint.values()
    peak = np.array([found.peak for found in periods])
    log_fap = np.array([found.log_fap for found in periods], float)
    columns = {
        "PeriodLS": peak,
        "Period_fit": 10**log_fap,
        "log_fap": log_fap,
        "rival_period": np.array([found.rival_peak for found in periods]),
        "rival_margin": np.array([found.rival_margin for found in periods]),
        "period_on_edge": np.array([found.on_edge for found in periods]),
        "period_method": np.full(len(stars), "all bands"),
        "span_days": np.array([found.span_days for found in periods]),
        "period_of_bands": np.array([found.period for found in periods]),
    }
    in_ks = np.isin(stars, searched)
    means = visit_means(clean.take(stars[in_ks]), options.periods.visit_days)
    power = power_at(means, 1 / peak[in_ks])
    return [Part(stars, columns), Part(stars[in_ks], {"power": power})]


def _plain_columns(curves: Curves) -> Columns:
    """The features that need no period, and the magnitude of the mean flux."""
    mean_flux = curves.mean(np.exp(LOG_FLUX_PER_MAG * curves.mag))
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
        prior = curves.scatter()[:, None].repeat(HARMONICS, axis=1)
        # Errors that are too small would drown the prior, so they are scaled to the residuals.
        reduced_chi2 = fit_series(curves, frequency, prior).chi2[:, 0] / curves.counts
        scaled = curves.with_errors_scaled(np.sqrt(np.maximum(reduced_chi2, MIN_REDUCED_CHI2)))
        fit = fit_series(scaled, frequency, prior)
        harmonics = np.arange(1, HARMONICS + 1)
        amplitude, phase = fit.amplitude(harmonics)[:, 0], fit.relative_phase(harmonics)[:, 0]
        for j in range(HARMONICS):
            columns[f"{name}_harmonics_amplitude_{j}"] = amplitude[:, j]
            columns[f"{name}_harmonics_rel_phase_{j}"] = phase[:, j]
        curves = curves.with_mag(fit.residual)
    return columns


def _phase_of_colours(curves: Curves, period: np.ndarray, colour_hmjd: np.ndarray) -> np.ndarray:
    """The phase at which the colours were measured, counted from the faintest point."""
    faintest = np.zeros(len(curves), int)
    for stars, points in curves.by_length:
        faintest[stars] = points[:, 0] + curves.mag[points].argmax(axis=1)
    return (colour_hmjd - curves.hmjd[faintest]) / period % 1
