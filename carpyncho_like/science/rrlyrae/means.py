"""Mean J and H magnitudes from as little as one point (Hajdu et al. 2018, section 4.1).

The Ks fit predicts the star's shape in the other band. Each point, less that shape at the point's
phase, is then an estimate of the mean.
"""

import numpy as np
import pandas as pd

from carpyncho_like.science.core.curves import MAX_SPAN_DAYS, Curves
from carpyncho_like.science.rrlyrae.fit import MEAN_PHASES, U, intensity_mean
from carpyncho_like.science.rrlyrae.shapes import Shapes

# What the predicted J shape, and the Ks shape taken for H, miss of the real ones.
SHAPE_ERROR_MAG = 0.02


def band_means(
    fits: pd.DataFrame, band: str, curves: Curves, shapes: Shapes, undated: np.ndarray | None = None
) -> pd.DataFrame:
    """Each star's magnitude mean and intensity mean in J or H, their error, and its points' count.

    `undated` holds a magnitude and its error for each star, used where it has no dated point.
    Such a magnitude cannot be corrected, so the shape's whole scatter joins its error.
    """
    u = fits[U].to_numpy()
    # Points that count their days from another zero have no phase.
    is_good = fits.reason.isna().to_numpy() & (days_from_fit(fits, curves) <= MAX_SPAN_DAYS)
    phase = _days_since_epoch(fits, curves) / curves.spread(fits.period.to_numpy())
    predicted = np.sum(u[curves.star] * shapes.components(band, phase).T, axis=1)
    estimates = curves.mag - predicted

    count = np.where(is_good & (curves.counts > 0), curves.counts, np.nan)
    mean = curves.sum(estimates) / count
    variance = curves.sum((estimates - curves.spread(mean)) ** 2) / np.maximum(count - 1, 1)
    variance = np.maximum(variance, curves.mean(curves.err**2))
    error = np.hypot(np.sqrt(variance / count), SHAPE_ERROR_MAG)

    shape = shapes.curves(u, band, MEAN_PHASES)
    if undated is not None:
        undated_mag, undated_err = undated[:, 0], np.nan_to_num(undated[:, 1])
        has_no_points = is_good & (curves.counts == 0)
        mean = np.where(has_no_points, undated_mag, mean)
        uncorrected_err = np.sqrt(undated_err**2 + shape.var(axis=1) + SHAPE_ERROR_MAG**2)
        error = np.where(has_no_points & np.isfinite(mean), uncorrected_err, error)

    name = band.lower()
    columns = {
        f"{name}_mag_mean": mean,
        f"{name}_mean": mean + intensity_mean(shape),
        f"{name}_mean_err": error,
        f"n_{name}": curves.counts,
    }
    return pd.DataFrame(columns, fits.index)


def days_from_fit(fits: pd.DataFrame, curves: Curves) -> np.ndarray:
    """How far each star's points lie from its fit's epoch, on average; 0 where it lacks either."""
    return np.nan_to_num(curves.mean(np.abs(_days_since_epoch(fits, curves))))


def _days_since_epoch(fits: pd.DataFrame, curves: Curves) -> np.ndarray:
    return curves.hmjd - curves.spread(fits.epoch.to_numpy())
