"""From light curves to a row of features for each."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.core.fourier import fit_series
from carpyncho_like.science.core.trees import Trees
from carpyncho_like.science.core.visits import Cadence
from carpyncho_like.science.features.colours import Photometry, colour_features
from carpyncho_like.science.features.shape import is_possible_rr_lyrae, shape_features
from carpyncho_like.science.features.statistics import Columns, folded_statistics, statistics
from carpyncho_like.science.periods.grid import PeriodRange
from carpyncho_like.science.periods.group_trends import GroupTrends
from carpyncho_like.science.periods.search import search_periods, strongest_frequency, why_no_period
from carpyncho_like.science.periods.trends import Trends
from carpyncho_like.science.rrlyrae.shapes import Shapes

HARMONICS = 4


@dataclass(frozen=True)
class FeatureModels:
    """What the features have learned: a ranker of peaks, and the RRab shapes to compare with."""

    ranker: Trees
    shapes: Shapes


@dataclass(frozen=True)
class FeatureOptions:
    """`residual_searches` off leaves out Freq2 and Freq3, which are half of the work."""

    aids: FeatureModels
    periods: PeriodRange = field(default_factory=PeriodRange)
    min_points: int = 30
    clip: bool = True
    residual_searches: bool = True


@dataclass(frozen=True)
class Measured:
    """`table` has a row for each star, with a `reason` where it lacks features or a period.

    `trend_mag` is what was subtracted from each point, clipped or not.
    """

    table: pd.DataFrame
    trend_mag: np.ndarray


def measure(
    curves: Curves, trends: Trends, options: FeatureOptions, photometry: Photometry | None = None
) -> Measured:
    """Clip, search for periods while removing the trends, and compute every feature."""
    photometry = photometry or Photometry.unknown(len(curves))
    if len(curves) == 0:
        no_trends = GroupTrends.none(Cadence.none(trends.width_days))
        return _measure_group(curves, no_trends, trends, options, photometry)
    tables = []
    trend_mag = np.zeros(len(curves.mag))
    for stars, group in trends.split(curves):
        own = curves if len(stars) == len(curves) else curves.take(stars)
        measured = _measure_group(own, group, trends, options, _rows(photometry, stars))
        tables.append(measured.table.set_axis(stars[measured.table.index]))
        trend_mag[curves.points_of(stars)] = measured.trend_mag
    return Measured(pd.concat(tables).sort_index(), trend_mag)


def _rows(photometry: Photometry, stars: np.ndarray) -> Photometry:
    return Photometry(**{name: values[stars] for name, values in vars(photometry).items()})


def _measure_group(
    curves: Curves,
    trends: GroupTrends,
    tile_trends: Trends,
    options: FeatureOptions,
    photometry: Photometry,
) -> Measured:
    kept = curves.unclipped() if options.clip else np.ones(len(curves.mag), bool)
    trend = tile_trends.zero_points_in(trends, curves)
    level = curves.with_mag(curves.mag - trend).where(kept)

    reason = why_no_period(curves.where(kept), options.periods)
    for star in np.flatnonzero(level.counts < options.min_points):
        reason[star] = f"{level.counts[star]} points; features need {options.min_points}"
    enough = np.flatnonzero(level.counts >= options.min_points)
    periodic = np.flatnonzero(pd.isna(reason))

    found = search_periods(
        level.take(periodic), trends.cadence, trends.modes, options.periods, options.aids.ranker
    )
    coefficients = np.zeros((len(curves), len(trends.modes.strength)))
    coefficients[periodic] = found.mode_coefficients
    trend += trends.mode_offsets(curves, coefficients)
    clean = curves.with_mag(curves.mag - trend).where(kept)

    plain, folded = clean.take(enough), clean.take(periodic)
    of_period = {
        "PeriodLS": found.period,
        "Period_fit": 10**found.log_fap,
        "log_fap": found.log_fap,
        "power": found.power,
        "rival_period": found.rival_period,
        "rival_margin": found.rival_margin,
        "period_on_edge": pd.array(found.on_edge, "boolean"),
        "period_method": np.where(found.shared, "shared visits", "own times"),
        "visits": pd.array(found.means.counts, "Int64"),
        "span_days": folded.span_days,
        "ppmb": _phase_of_colours(folded, found.period, photometry.hmjd[periodic]),
    }
    of_period |= folded_statistics(folded, found.period)
    of_period |= _fourier(folded, found.period, trends.cadence, options)
    of_points = statistics(plain)
    of_points["intensity_mean"] = -2.5 * np.log10(plain.mean(10 ** (-0.4 * plain.mag)))
    possible = is_possible_rr_lyrae(found.period, found.log_fap)
    whole = curves.with_mag(curves.mag - trend).take(periodic[possible])
    kept_of_whole = kept[curves.points_of(periodic[possible])]
    of_shape = shape_features(whole, kept_of_whole, found.period[possible], options.aids.shapes)
    parts = [
        pd.DataFrame({"reason": pd.array(reason, "str"), "cnt": level.counts}),
        pd.DataFrame(of_period, periodic),
        pd.DataFrame(of_points, enough),
        pd.DataFrame(of_shape, periodic[possible]),
        pd.DataFrame(colour_features(photometry, clean.mean(clean.mag))).iloc[enough],
    ]
    return Measured(pd.concat(parts, axis=1).replace([np.inf, -np.inf], np.nan), trend)


def _fourier(
    curves: Curves, period: np.ndarray, cadence: Cadence, options: FeatureOptions
) -> Columns:
    """Three rounds, each a joint fit of four harmonics to what the last one left."""
    columns, frequency = {}, 1 / period
    for name in ("Freq1", "Freq2", "Freq3") if options.residual_searches else ("Freq1",):
        if name != "Freq1":
            frequency = strongest_frequency(curves, cadence, options.periods)
        deviation = curves.mag - curves.spread(curves.mean(curves.mag))
        prior = np.sqrt(curves.mean(deviation**2))[:, None] * np.ones(HARMONICS)
        # Errors that are too small would drown the prior, so they are scaled to the residuals.
        excess = fit_series(curves, frequency, prior).chi2[:, 0] / curves.counts
        scaled = replace(curves, err=curves.err * curves.spread(np.sqrt(np.maximum(excess, 1e-6))))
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
        faintest[stars] = points[:, 0] + curves.mag[points].argmax(1)
    return (colour_hmjd - curves.hmjd[faintest]) / period % 1
