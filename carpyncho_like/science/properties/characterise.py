"""From the light curves of typed stars to their Ks fits, J and H means, and [Fe/H].

The pipeline, the `fit` command and the Python functions all go through `characterise`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce

import numpy as np
import pandas as pd

from carpyncho_like.science.classify.var_types import RRAB
from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.core.records import fill, is_none, stacked
from carpyncho_like.science.core.visits import VISIT_DAYS, visit_times
from carpyncho_like.science.properties.blends import judge_blends
from carpyncho_like.science.properties.forms import form_of
from carpyncho_like.science.properties.means import band_means
from carpyncho_like.science.properties.series import SPARSE_BELOW_VISITS, fit_form, likelihood_gain
from carpyncho_like.science.rrlyrae.fit import MIN_SIGNIFICANCE, fit_shapes
from carpyncho_like.science.rrlyrae.metallicity import (
    RRabModel,
    has_rrab_period,
    metallicity_of_arrays,
)
from carpyncho_like.science.rrlyrae.oosterhoff import group_of_arrays
from carpyncho_like.science.rrlyrae.results import RESULTS, U_NOISE, U
from carpyncho_like.science.rrlyrae.shapes import Shapes

OTHER_BANDS = ("J", "H")
# Two fits whose periods agree within this many errors have ended on one peak.
SAME_PEAK_SIGMA = 3
# An aperture whose fit keeps less than this share of the fullest one's points is a last choice.
MIN_SHARE_OF_POINTS = 0.8
# A fit has a fixed cost, which up to this many curves share. More would only take memory.
CURVES_AT_ONCE = 500


@dataclass(frozen=True)
class Observed:
    """What is known of some stars before their fit. Every array has a row for each star."""

    # For each of Ks, J and H, the curves in each aperture. Imported curves have only one.
    apertures: Mapping[str, Sequence[Curves]]
    period: np.ndarray
    fit_type: np.ndarray
    fix_period: bool = False
    # 1 where the search doubts `period`, and 0 where it is sure.
    period_is_doubtful: np.ndarray | float = np.nan
    # A catalogue's period, to try as well; NaN for a star that has none.
    listed_period: np.ndarray | None = None
    # For J and H, a magnitude of unknown date and its error.
    undated: Mapping[str, np.ndarray] = field(default_factory=dict)


@dataclass(frozen=True)
class Characterised:
    """A row for each star and, for each aperture, the Ks points kept in the fit from `period`."""

    fits: np.recarray
    kept: list[np.ndarray]


def undated_magnitudes(stars: pd.DataFrame) -> dict[str, np.ndarray]:
    """`Observed.undated`, from a table with the columns j_mag, j_err, h_mag and h_err."""
    return {
        "J": stars[["j_mag", "j_err"]].to_numpy(float),
        "H": stars[["h_mag", "h_err"]].to_numpy(float),
    }


def characterise(stars: Observed, model: RRabModel) -> Characterised:
    """Fit each star in its best aperture, and find its mean J and H and any [Fe/H].

    `aperture` is missing if there was no choice. `period_origin` is "search" for a fit from
    `period`, and "catalogue" for one from `listed_period`.
    """
    fits, kept = _fit_best_aperture(stars, stars.period, model.shapes)
    fits.period_origin = "search"
    fits.period_is_doubtful = stars.period_is_doubtful
    if stars.listed_period is not None:
        listed, _ = _fit_best_aperture(stars, stars.listed_period, model.shapes)
        listed.period_origin = "catalogue"
        _take_listed_periods(fits, listed)

    for band in OTHER_BANDS:
        for aperture, curves in enumerate(stars.apertures[band], 1):
            means = band_means(fits, band, curves, model.shapes, stars.undated.get(band))
            is_measured_there = (fits.aperture == aperture) | (len(stars.apertures[band]) == 1)
            chosen = {name: values[is_measured_there] for name, values in means.items()}
            fill(fits, chosen, is_measured_there)
    if len(stars.apertures["Ks"]) == 1:
        fits.aperture = np.nan

    _add_abundances(fits, model)
    return Characterised(fits, kept)


def _add_abundances(fits: np.recarray, model: RRabModel) -> None:
    """[Fe/H] and the Oosterhoff group of the stars that were fitted with the principal shapes."""
    good = np.isfinite(fits.u1) & is_none(fits.reason)
    if not good.any():
        return
    period = fits.period[good]
    u, u_noise = stacked(fits, U)[good], stacked(fits, U_NOISE)[good]
    fill(fits, metallicity_of_arrays(period, u, u_noise, model).columns, good)
    fits.oosterhoff[good] = group_of_arrays(period, fits.a2[good])


def fit_each_type(
    curves: Curves, period: np.ndarray, fit_type: np.ndarray, shapes: Shapes, fix_period: bool
) -> tuple[np.recarray, np.ndarray]:
    """Fit a well-observed RRab with the principal shapes, and any other star with a series.

    Returns a row for each star, and which points were kept.
    """
    is_dense = visit_times(curves, VISIT_DAYS).counts >= SPARSE_BELOW_VISITS
    takes_shapes = (fit_type == RRAB) & is_dense
    fits = RESULTS.blank(len(curves))
    kept = np.zeros(len(curves.mag), bool)
    stars = np.flatnonzero(takes_shapes)
    if len(stars):
        found = fit_shapes(curves.take(stars), period[stars], shapes, fix_period)
        fits[stars], kept[curves.points_of(stars)] = found
    for name in set(fit_type[~takes_shapes]):
        stars = np.flatnonzero((fit_type == name) & ~takes_shapes)
        found = fit_form(curves.take(stars), period[stars], form_of(name), fix_period)
        fits[stars], kept[curves.points_of(stars)] = found
    fits.fit_type = fit_type
    fits.is_blended = judge_blends(fits, curves, kept)
    return fits, kept


def _fit_best_aperture(
    stars: Observed, period: np.ndarray, shapes: Shapes
) -> tuple[np.recarray, list[np.ndarray]]:
    """Each star's fit with the lowest cost for each point, and the points that each aperture kept.

    A fit that has lost many points or the signal, which lowers the cost too, is the last choice.
    """
    apertures = stars.apertures["Ks"]
    curves = reduce(Curves.followed_by, apertures)
    periods = np.tile(period, len(apertures))
    fit_types = np.tile(stars.fit_type, len(apertures))
    fits, is_kept = _fit_in_parts(curves, periods, fit_types, shapes, stars.fix_period)
    fits.aperture = np.repeat(np.arange(1, len(apertures) + 1), len(period))
    if len(apertures) == 1:
        return fits, [is_kept]

    kept = np.split(is_kept, np.cumsum([len(each.mag) for each in apertures])[:-1])
    fits = fits.reshape(len(apertures), len(period)).view(type(fits))
    points = np.nan_to_num(fits.n_final)
    is_poor = (points < MIN_SHARE_OF_POINTS * points.max(axis=0)) | ~is_none(fits.reason)
    best = np.lexsort((fits.cost / fits.n_final, is_poor), axis=0)[0]
    return fits[best, np.arange(len(period))], kept


def _fit_in_parts(
    curves: Curves, period: np.ndarray, fit_type: np.ndarray, shapes: Shapes, fix_period: bool
) -> tuple[np.recarray, np.ndarray]:
    """As `fit_each_type`, for any number of curves."""
    if len(curves) <= CURVES_AT_ONCE:
        return fit_each_type(curves, period, fit_type, shapes, fix_period)
    fits = RESULTS.blank(len(curves))
    kept = np.zeros(len(curves.mag), bool)
    for first in range(0, len(curves), CURVES_AT_ONCE):
        some = np.arange(first, min(first + CURVES_AT_ONCE, len(curves)))
        found = fit_each_type(curves.take(some), period[some], fit_type[some], shapes, fix_period)
        fits[some], kept[curves.points_of(some)] = found
    return fits, kept


def _take_listed_periods(searched: np.recarray, listed: np.recarray) -> None:
    """The listed period wins unless the searched one fits better, and is possible.

    A period that a catalogue gives or confirms is no longer in doubt.
    """
    is_same_peak = np.abs(listed.period - searched.period) < SAME_PEAK_SIGMA * searched.period_err
    is_possible = has_rrab_period(searched.period)
    stands_as_rrab = is_possible & (searched.first_pass_cost <= listed.first_pass_cost)
    # A series fits an alias, or half of an orbit, as well as the truth. So it must do far better.
    is_far_better = likelihood_gain(searched, listed) > MIN_SIGNIFICANCE
    stands_as_series = is_far_better & (searched.period_is_doubtful != 1)
    searched_stands = np.where(np.isnan(listed.u1), stands_as_series, stands_as_rrab)

    listed_wins = np.isfinite(listed.period) & ~is_same_peak & ~searched_stands
    searched[listed_wins] = listed[listed_wins]
    searched.period_is_doubtful[listed_wins | is_same_peak] = 0
