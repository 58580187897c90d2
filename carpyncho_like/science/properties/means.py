"""Mean J and H magnitudes from as little as one point (Hajdu et al. 2018, section 4.1).

The Ks fit predicts the star's shape in the other band. Each point, less that shape at the point's
phase, is then an estimate of the mean.
"""

import numpy as np

from carpyncho_like.science.core.curves import MAX_SPAN_DAYS, Curves
from carpyncho_like.science.core.records import is_none
from carpyncho_like.science.properties.fitted_curve import at_points, band_waves, days_since_epoch
from carpyncho_like.science.rrlyrae.results import at_mean_phases, intensity_mean
from carpyncho_like.science.rrlyrae.shapes import Shapes

# What the predicted J shape, and the Ks shape taken for H, miss of the real ones.
SHAPE_ERROR_MAG = 0.02
# A series predicts less well than the shapes of RRab: each point may be off by this share of the
# curve's own scatter too.
SERIES_SHAPE_ERROR = 0.4


def band_means(
    fits: np.recarray, band: str, curves: Curves, shapes: Shapes, undated: np.ndarray | None = None
) -> dict[str, np.ndarray]:
    """Each star's magnitude mean and intensity mean in J or H, their error, and its points' count.

    `undated` holds a magnitude and its error for each star, used where it has no dated point.
    Such a magnitude cannot be corrected, so the shape's whole scatter joins its error.
    """
    name = band.lower()
    if len(curves.mag) == 0 and undated is None:
        return {f"n_{name}": curves.counts}
    waves = band_waves(fits, band, shapes)
    shape = at_mean_phases(waves)
    shape_variance = shape.var(axis=1)
    # Points that count their days from another zero have no phase.
    is_good = is_none(fits.reason) & (days_from_fit(fits, curves) <= MAX_SPAN_DAYS)
    estimates = curves.mag - at_points(waves, fits, curves)

    missed_variance = np.where(np.isnan(fits.u1), SERIES_SHAPE_ERROR**2 * shape_variance, 0)
    point_variance = curves.err**2 + curves.spread(missed_variance)
    weights = 1 / (point_variance + SHAPE_ERROR_MAG**2)
    count = np.where(is_good & (curves.counts > 0), curves.counts, np.nan)
    mean = np.where(count > 0, curves.mean(estimates, weights), np.nan)
    scatter_variance = curves.mean((estimates - curves.spread(mean)) ** 2, weights)
    variance = np.maximum(
        scatter_variance * count / np.maximum(count - 1, 1), curves.mean(point_variance, weights)
    )
    error = np.hypot(np.sqrt(variance / count), SHAPE_ERROR_MAG)

    if undated is not None:
        undated_mag, undated_err = undated[:, 0], np.nan_to_num(undated[:, 1])
        has_no_points = is_good & (curves.counts == 0)
        mean = np.where(has_no_points, undated_mag, mean)
        uncorrected_err = np.sqrt(undated_err**2 + shape_variance + SHAPE_ERROR_MAG**2)
        error = np.where(has_no_points & np.isfinite(mean), uncorrected_err, error)

    return {
        f"{name}_mag_mean": mean,
        f"{name}_mean": mean + intensity_mean(shape),
        f"{name}_mean_err": error,
        f"n_{name}": curves.counts,
    }


def days_from_fit(fits: np.recarray, curves: Curves) -> np.ndarray:
    """How far each star's points lie from its fit's epoch, on average; 0 where it lacks either."""
    return np.nan_to_num(curves.mean(np.abs(days_since_epoch(fits, curves))))
