"""Robust fits of RRab stars, and their mean magnitudes (Hajdu et al. 2018, sections 3 and 4.1)."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from carpyncho_like.science.core.curves import MAX_SPAN_DAYS, Curves
from carpyncho_like.science.core.fourier import best_period_nearby
from carpyncho_like.science.core.visits import visit_means
from carpyncho_like.science.periods.grid import PeriodRange
from carpyncho_like.science.rrlyrae import huber as huber_fit
from carpyncho_like.science.rrlyrae.shapes import Shapes

MIN_POINTS = 10
START_PHASES = 12
CLIP_SIGMA = 3.5
# Twice the log likelihood ratio against a constant, over the visits. Noise gives about 6.
MIN_SIGNIFICANCE = 20
# What the predicted J shape, and the Ks shape taken for H, miss of the real ones.
SHAPE_ERROR_MAG = 0.02
U = ["u1", "u2", "u3", "u4"]
# Four independent steps of one sigma in U1 to U4, for the error of [Fe/H]. Not published.
U_NOISE = [f"noise_{i}{j}" for i in range(4) for j in range(4)]
_MEAN_PHASES = np.arange(200) / 200


def first_cut(curves: Curves) -> np.ndarray:
    """Which points lie between 9 and 20 mag, and within 0.5 mag of their star's median."""
    near = np.abs(curves.mag - curves.spread(curves.median(curves.mag))) < 0.5
    return near & (curves.mag > 9) & (curves.mag < 20)


def fit_rrab(curves: Curves, period: np.ndarray, shapes: Shapes) -> tuple[pd.DataFrame, np.ndarray]:
    """A row for each star, with a `reason` where there is no good fit; and the points kept."""
    kept = first_cut(curves)
    counts = curves.sum(kept).astype(int)
    has_period = (period > 0.01) & np.isfinite(period)
    fitted = np.flatnonzero((counts >= MIN_POINTS) & has_period)
    points = curves.points_of(fitted)
    cut = curves.where(kept).take(fitted)
    table, unclipped = _fit(cut, period[fitted], shapes)

    # A period given to four decimals can miss the peak altogether.
    if len(weak := np.flatnonzero(~_is_significant(table) | (table.explained < 0.5))):
        again = cut.take(weak)
        nearby = best_period_nearby(again, period[fitted][weak], huber_fit.PERIOD_FREEDOM_DAYS)
        other, other_unclipped = _fit(again, nearby, shapes)
        better = (other.first_pass_cost < 0.6 * table.first_pass_cost.to_numpy()[weak]).to_numpy()
        table.iloc[weak[better]] = other[better]
        unclipped[cut.points_of(weak[better])] = other_unclipped[again.spread(better)]

    used = np.zeros(len(kept), bool)
    used[points[kept[points]][unclipped]] = True
    reason = np.where(
        has_period, [f"{n} usable points; a fit needs {MIN_POINTS}" for n in counts], "no period"
    )
    reason = pd.Series(reason, dtype="str")
    reason[fitted] = "no RRab signal at this period"
    reason[fitted[_is_significant(table)]] = None
    table = table.astype({"on_bound": "boolean", "n_final": "Int64"}).set_axis(fitted)
    return table.reindex(reason.index).assign(n_initial=curves.counts, reason=reason), used


def best_aperture(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """For each star, the fit with the lowest cost for each point. `aperture` counts from 1.

    One that has lost many points or the signal, which lowers the cost too, is the last choice.
    """
    both = pd.concat([t.assign(aperture=n) for n, t in enumerate(tables, 1)]).reset_index(
        names="star"
    )
    depleted = both.n_final < 0.8 * both.groupby("star").n_final.transform("max")
    ranked = both.assign(
        poor=depleted.fillna(True) | both.reason.notna(), rank=both.cost / both.n_final
    )
    best = ranked.sort_values(["star", "poor", "rank"]).drop_duplicates("star").index
    return both.loc[best].set_index("star").rename_axis(None)


def days_from_fit(fits: pd.DataFrame, curves: Curves) -> np.ndarray:
    """How far each star's points lie from its fit's epoch; 0 where it lacks either."""
    return np.nan_to_num(curves.mean(np.abs(curves.hmjd - curves.spread(fits.epoch.to_numpy()))))


def band_means(
    fits: pd.DataFrame, band: str, curves: Curves, shapes: Shapes, undated: np.ndarray | None = None
) -> pd.DataFrame:
    """J or H means from as little as one point, moved by the predicted shape at its phase.

    `undated` holds a magnitude and its error for each star, used where it has no dated point.
    """
    u = fits[U].to_numpy()
    good = fits.reason.isna().to_numpy()
    # Points that count their days from another zero have no phase.
    good = good & (days_from_fit(fits, curves) <= MAX_SPAN_DAYS)
    phase = (curves.hmjd - curves.spread(fits.epoch.to_numpy())) / curves.spread(
        fits.period.to_numpy()
    )
    level = curves.mag - np.sum(u[curves.star] * shapes.components(band, phase).T, axis=1)
    count = np.where(good & (curves.counts > 0), curves.counts, np.nan)
    mean = curves.sum(level) / count
    shape = shapes.curves(u, band, _MEAN_PHASES)
    scatter = curves.sum((level - curves.spread(mean)) ** 2) / np.maximum(count - 1, 1)
    error = np.hypot(
        np.sqrt(np.maximum(scatter, curves.mean(curves.err**2)) / count), SHAPE_ERROR_MAG
    )
    if undated is not None:
        alone = good & (curves.counts == 0)
        mean = np.where(alone, undated[:, 0], mean)
        blind = np.sqrt(np.nan_to_num(undated[:, 1]) ** 2 + shape.var(axis=1) + SHAPE_ERROR_MAG**2)
        error = np.where(alone & np.isfinite(mean), blind, error)
    name = band.lower()
    columns = {
        f"{name}_mag_mean": mean,
        f"{name}_mean": mean + _to_intensity_mean(shape),
        f"{name}_mean_err": error,
        f"n_{name}": curves.counts,
    }
    return pd.DataFrame(columns, fits.index)


def _fit(curves: Curves, period: np.ndarray, shapes: Shapes) -> tuple[pd.DataFrame, np.ndarray]:
    first = huber_fit.fit_from_phases(curves, period, shapes, START_PHASES)
    sigma = 1.4826 * curves.median(np.abs(first.residual))
    unclipped = np.abs(first.residual) <= CLIP_SIGMA * curves.spread(np.maximum(sigma, 1e-4))
    curves = curves.where(unclipped)
    fit = huber_fit.fit_again(curves, first, shapes)

    flat = curves.sum(huber_fit.huber_cost(curves.mag - curves.spread(curves.mean(curves.mag))))
    variance = curves.sum(fit.residual**2) / np.maximum(curves.counts - huber_fit.PARAMETERS, 1)
    covariance = np.linalg.inv(fit.information + 1e-7 * np.eye(7)) * (
        variance[:, None, None] + 1e-14
    )
    u, limited = fit.u, fit.parameters[:, 1:5]
    margin = np.minimum(limited - shapes.lower, shapes.upper - limited)
    shape = shapes.curves(u, "Ks", _MEAN_PHASES)
    columns = {
        "period": fit.period,
        "period_err": np.sqrt(np.abs(covariance[:, 6, 6])) / fit.span_days * fit.period**2,
        "epoch": fit.epoch,
        **dict(zip(U, u.T, strict=True)),
        **shapes.fourier_parameters(u),
        "amplitude": np.ptp(shape, axis=1),
        "ks_mag_mean": fit.parameters[:, 0],
        "ks_mean": fit.parameters[:, 0] + _to_intensity_mean(shape),
        "ks_mean_err": np.sqrt(np.abs(covariance[:, 0, 0])),
        "rmse": np.sqrt(curves.mean(fit.residual**2)),
        "cost": fit.cost,
        "first_pass_cost": first.cost,
        "explained": 1 - (fit.cost + 1e-12) / (flat + 1e-12),
        "n_final": curves.counts,
        "visits": visit_means(curves, PeriodRange().visit_days).counts.astype(float),
        "on_bound": (margin < 1e-6).any(axis=1),
        **dict(zip(U_NOISE, _noise_of_u(fit, covariance).reshape(-1, 16).T, strict=True)),
    }
    return pd.DataFrame(columns), unclipped


def _noise_of_u(fit: huber_fit.HuberFit, covariance: np.ndarray) -> np.ndarray:
    """Four rows for each star: steps of one sigma in U that are independent of each other."""
    values, vectors = np.linalg.eigh(covariance[:, 1:5, 1:5])
    steps = vectors.swapaxes(1, 2) * np.sqrt(np.maximum(values, 0))[:, :, None]
    size = fit.parameters[:, None, 1:2]
    return steps[..., :1] * fit.u[:, None] / size + size * steps * [0, 1, 1, 1]


def _is_significant(table: pd.DataFrame) -> pd.Series:
    gain = -table.visits * np.log(np.maximum(1 - table.explained, 1e-12))
    return gain > MIN_SIGNIFICANCE


def _to_intensity_mean(shape: np.ndarray) -> np.ndarray:
    return -2.5 * np.log10(np.mean(10 ** (-0.4 * shape), axis=1))
