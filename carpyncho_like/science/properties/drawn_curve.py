"""The model that is drawn through a star's folded curve in each band.

A star that has a stored fit gets that fit. Any other gets the series of its type, at its period.
"""

from dataclasses import dataclass, replace

import numpy as np

from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.core.records import stacked
from carpyncho_like.science.detections.calibration import MAIN_APERTURE
from carpyncho_like.science.properties.fitted_curve import at_points, band_waves
from carpyncho_like.science.properties.forms import Form, form_of
from carpyncho_like.science.properties.series import fit_form
from carpyncho_like.science.rrlyrae.fit import first_cut, unclipped_points
from carpyncho_like.science.rrlyrae.results import WAVES, U
from carpyncho_like.science.rrlyrae.shapes import Shapes
from carpyncho_like.science.rrlyrae.waves import HARMONICS, shifted

# What a model is.
RRAB_SHAPES = "shapes"
SERIES = "series"
PREDICTED_FROM_KS = "predicted"
# The forms are those of Ks. In blue light a pulsation is about this many times as large.
OTHER_BAND_AMPLITUDE = 4


@dataclass(frozen=True)
class DrawnCurves:
    """Some stars' models in one band, and which of the points each has kept.

    `waves` are about `level`, and count phase from `epoch`. A star with no model has a NaN level.
    """

    kind: np.ndarray
    epoch: np.ndarray
    level: np.ndarray
    waves: np.ndarray
    kept: np.ndarray


def drawn_curves(
    fits: np.recarray, band: str, curves: Curves, shapes: Shapes, ks: DrawnCurves | None = None
) -> DrawnCurves:
    """Return the model of each star, whose row of `fits` has at least a type and a period.

    With `ks`, the same stars' models in Ks, J and H get the curve that their fit predicts.
    """
    drawn = DrawnCurves(
        kind=np.full(len(curves), SERIES, object),
        epoch=np.full(len(curves), np.nan),
        level=np.full(len(curves), np.nan),
        waves=np.zeros((len(curves), 2 * HARMONICS)),
        kept=np.ones(len(curves.mag), bool),
    )
    has_points = curves.counts > 0
    if band == "Ks":
        _add_shapes(drawn, np.flatnonzero(has_points & np.isfinite(fits.u1)), fits, curves, shapes)
    elif band in ("J", "H") and ks is not None:
        has_mean = np.isfinite(fits[f"{band.lower()}_mag_mean"]) & np.isfinite(ks.level)
        _add_predicted(drawn, np.flatnonzero(has_points & has_mean), fits, curves, shapes, band, ks)

    takes_series = has_points & np.isnan(drawn.level) & (fits.period > 0)
    for fit_type in set(fits.fit_type[takes_series]):
        stars = np.flatnonzero(takes_series & np.equal(fits.fit_type, np.array(fit_type, object)))
        _add_series(drawn, stars, fits.period[stars], curves, band, fit_type)
    return drawn


def from_epoch(drawn: DrawnCurves, epoch: np.ndarray, period: np.ndarray) -> DrawnCurves:
    """Return the same models, with phases that count from other epochs."""
    cycles = np.nan_to_num((epoch - drawn.epoch) / period) % 1
    return replace(drawn, epoch=epoch, waves=shifted(drawn.waves, cycles))


def _add_shapes(
    drawn: DrawnCurves, stars: np.ndarray, fits: np.recarray, curves: Curves, shapes: Shapes
) -> None:
    fits, theirs = fits[stars], curves.take(stars)
    waves = stacked(fits, U) @ shapes.ks
    level = _level(fits, fits.ks_mag_mean, waves, theirs)
    residual = theirs.mag - theirs.spread(level) - at_points(waves, fits, theirs)
    drawn.kind[stars] = RRAB_SHAPES
    drawn.epoch[stars] = fits.epoch
    drawn.level[stars] = level
    drawn.waves[stars] = waves
    drawn.kept[curves.points_of(stars)] = first_cut(theirs) & unclipped_points(theirs, residual)


def _add_predicted(
    drawn: DrawnCurves,
    stars: np.ndarray,
    fits: np.recarray,
    curves: Curves,
    shapes: Shapes,
    band: str,
    ks: DrawnCurves,
) -> None:
    fits = fits[stars]
    fits.epoch = ks.epoch[stars]
    for name, values in zip(WAVES, ks.waves[stars].T, strict=True):
        fits[name] = values
    waves = band_waves(fits, band, shapes)
    drawn.kind[stars] = PREDICTED_FROM_KS
    drawn.epoch[stars] = fits.epoch
    drawn.level[stars] = _level(fits, fits[f"{band.lower()}_mag_mean"], waves, curves.take(stars))
    drawn.waves[stars] = waves


def _level(
    fits: np.recarray, fitted_mean: np.ndarray, waves: np.ndarray, curves: Curves
) -> np.ndarray:
    """The fitted mean, unless the fit is of another aperture than the stored curve."""
    is_of_stored_curve = np.isnan(fits.aperture) | (fits.aperture == MAIN_APERTURE + 1)
    stored_mean = curves.median(curves.mag - at_points(waves, fits, curves))
    return np.where(is_of_stored_curve & np.isfinite(fitted_mean), fitted_mean, stored_mean)


def _add_series(
    drawn: DrawnCurves,
    stars: np.ndarray,
    period: np.ndarray,
    curves: Curves,
    band: str,
    fit_type: str | None,
) -> None:
    """A series' coefficients are not stored, but a fit at the stored period finds them again."""
    theirs = curves.take(stars)
    # The form for no type keeps every point, but the search that found the period had clipped.
    kept = theirs.unclipped() if fit_type is None else np.ones(len(theirs.mag), bool)
    found, kept_by_fit = fit_form(theirs.where(kept), period, _form(band, fit_type), True)
    kept[kept] = kept_by_fit
    drawn.epoch[stars] = found.epoch
    drawn.level[stars] = found.ks_mag_mean
    drawn.waves[stars] = np.nan_to_num(stacked(found, WAVES))
    drawn.kept[curves.points_of(stars)] = kept | theirs.spread(np.isnan(found.ks_mag_mean))


def _form(band: str, fit_type: str | None) -> Form:
    form = form_of(fit_type)
    if band == "Ks":
        return form
    harmonics_mag = tuple(OTHER_BAND_AMPLITUDE * size for size in form.harmonics_mag)
    return Form(harmonics_mag, max_from_median_mag=np.inf)
