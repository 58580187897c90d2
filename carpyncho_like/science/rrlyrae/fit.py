"""Robust fits of the Ks curves of RRab stars (Hajdu et al. 2018, section 3).

Wild points are cut, the model of `huber` is fitted, points beyond 3.5 sigma are clipped, and the
fit goes on without them. A fit that does not beat a constant gets a `reason`.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.core.fourier import best_period_nearby
from carpyncho_like.science.core.visits import VISIT_DAYS, visit_means
from carpyncho_like.science.rrlyrae import huber
from carpyncho_like.science.rrlyrae.huber_kernel import DRIFT, MEAN, PARAMETERS, U1
from carpyncho_like.science.rrlyrae.shapes import COMPONENTS, Shapes

MIN_POINTS = 10
MIN_PERIOD_DAYS = 0.01
# The paper's cuts before the fit, and its clip after the first pass.
KS_RANGE_MAG = (9, 20)
MAX_FROM_MEDIAN_MAG = 0.5
CLIP_SIGMA = 3.5
# A normal distribution's sigma over its median absolute deviation.
SIGMA_PER_MAD = 1.4826
# Keeps the clip from cutting into a curve that has no noise.
MIN_SIGMA_MAG = 1e-4
# Twice the log likelihood ratio against a constant, over the visits. Noise gives about 6.
MIN_SIGNIFICANCE = 20
# A fit that explains less than this is tried again from a nearby period. The new fit is taken if
# its cost is under this share of the old one's.
RETRY_BELOW_EXPLAINED = 0.5
RETRY_COST_SHARE = 0.6
# An aperture whose fit keeps less than this share of the fullest one's points is a last choice.
MIN_SHARE_OF_POINTS = 0.8
ON_BOUND_WITHIN = 1e-6
# These keep a perfect or a degenerate fit from dividing by zero.
TINY_COST = 1e-12
TINY_VARIANCE = 1e-14
TINY_INFORMATION = 1e-7

NO_SIGNAL = "no RRab signal at this period"
U = ["u1", "u2", "u3", "u4"]
# Four independent steps of one sigma in U1 to U4, for the error of [Fe/H]. Not published.
U_NOISE = [f"noise_{step}{u}" for step in range(COMPONENTS) for u in range(COMPONENTS)]
# The phases at which a fitted curve is averaged.
MEAN_PHASES = np.arange(200) / 200


def fit_rrab(curves: Curves, period: np.ndarray, shapes: Shapes) -> tuple[pd.DataFrame, np.ndarray]:
    """Fit each star from its period. Returns a row for each star, and which points were kept.

    >>> from carpyncho_like.formats.store.model_files import BUNDLED
    >>> from carpyncho_like.science.rrlyrae.metallicity import RRabModel
    >>> shapes = BUNDLED["rrab"].load(RRabModel).shapes
    >>> days = np.random.default_rng(0).uniform(0, 300, 80)
    >>> mag = 14.5 + shapes.curves(np.array([0.8, 0.1, 0, 0]), "Ks", days / 0.55)
    >>> curves = Curves.from_points(0, days, mag, np.full(80, 0.02))
    >>> fits, kept = fit_rrab(curves, np.array([0.5501]), shapes)
    >>> print(f"{fits.period[0]:.5f} d, U1 {fits.u1[0]:.2f}, mean {fits.ks_mag_mean[0]:.2f}")
    0.55000 d, U1 0.80, mean 14.50
    """
    passes_cut = first_cut(curves)
    counts = curves.sum(passes_cut).astype(int)
    has_period = (period > MIN_PERIOD_DAYS) & np.isfinite(period)
    fitted = np.flatnonzero((counts >= MIN_POINTS) & has_period)
    cut = curves.where(passes_cut).take(fitted)
    table, unclipped = _fit_with_retry(cut, period[fitted], shapes)

    points = curves.points_of(fitted)
    points_after_cut = points[passes_cut[points]]
    kept = np.zeros(len(passes_cut), bool)
    kept[points_after_cut[unclipped]] = True

    too_few = [f"{count} usable points; a fit needs {MIN_POINTS}" for count in counts]
    reason = pd.Series(np.where(has_period, too_few, "no period"), dtype="str")
    reason[fitted] = NO_SIGNAL
    reason[fitted[_is_significant(table)]] = None

    table = table.astype({"on_bound": "boolean", "n_final": "Int64"})
    table = table.set_axis(fitted).reindex(reason.index)
    return table.assign(n_initial=curves.counts, reason=reason), kept


def first_cut(curves: Curves) -> np.ndarray:
    """Which points lie between 9 and 20 mag, and within 0.5 mag of their star's median."""
    brightest, faintest = KS_RANGE_MAG
    from_median = np.abs(curves.mag - curves.spread(curves.median(curves.mag)))
    return (from_median < MAX_FROM_MEDIAN_MAG) & (curves.mag > brightest) & (curves.mag < faintest)


def best_aperture(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """From each aperture's fits, each star's fit with the lowest cost for each point.

    `aperture` counts from 1. A fit that has lost many points or the signal, which lowers the cost
    too, is the last choice.
    """
    numbered = [table.assign(aperture=number) for number, table in enumerate(tables, 1)]
    if len(numbered) == 1:
        return numbered[0]
    fits = pd.concat(numbered).reset_index(names="star")
    most_points = fits.groupby("star").n_final.transform("max")
    is_depleted = (fits.n_final < MIN_SHARE_OF_POINTS * most_points).fillna(True)
    ranked = fits.assign(
        is_poor=is_depleted | fits.reason.notna(), cost_per_point=fits.cost / fits.n_final
    )
    best = ranked.sort_values(["star", "is_poor", "cost_per_point"]).drop_duplicates("star")
    return fits.loc[best.index].set_index("star").rename_axis(None)


def intensity_mean(shape: np.ndarray) -> np.ndarray:
    """The magnitude of each row's mean flux: -2.5 log10 of the mean of 10^(-0.4 m)."""
    return -2.5 * np.log10(np.mean(10 ** (-0.4 * shape), axis=1))


def _fit_with_retry(
    curves: Curves, period: np.ndarray, shapes: Shapes
) -> tuple[pd.DataFrame, np.ndarray]:
    """A period given to four decimals can miss the peak, so weak fits search for it nearby."""
    table, unclipped = _fit_and_clip(curves, period, shapes)
    weak = np.flatnonzero(~_is_significant(table) | (table.explained < RETRY_BELOW_EXPLAINED))
    if len(weak) == 0:
        return table, unclipped

    weak_curves = curves.take(weak)
    nearby = best_period_nearby(weak_curves, period[weak], huber.PERIOD_FREEDOM_DAYS)
    retried, retried_unclipped = _fit_and_clip(weak_curves, nearby, shapes)
    old_cost = table.first_pass_cost.to_numpy()[weak]
    is_better = retried.first_pass_cost.to_numpy() < RETRY_COST_SHARE * old_cost
    improved = weak[is_better]
    table.iloc[improved] = retried[is_better]
    unclipped[curves.points_of(improved)] = retried_unclipped[weak_curves.spread(is_better)]
    return table, unclipped


def _fit_and_clip(
    curves: Curves, period: np.ndarray, shapes: Shapes
) -> tuple[pd.DataFrame, np.ndarray]:
    first = huber.fit_from_phases(curves, period, shapes)
    sigma = np.maximum(SIGMA_PER_MAD * curves.median(np.abs(first.residual)), MIN_SIGMA_MAG)
    unclipped = np.abs(first.residual) <= CLIP_SIGMA * curves.spread(sigma)
    curves = curves.where(unclipped)
    final = huber.fit_again(curves, first, shapes)
    return _as_table(curves, final, first.cost, shapes), unclipped


def _as_table(
    curves: Curves, fit: huber.HuberFit, first_pass_cost: np.ndarray, shapes: Shapes
) -> pd.DataFrame:
    covariance = _covariance(curves, fit)
    frequency_err = np.sqrt(np.abs(covariance[:, DRIFT, DRIFT])) / fit.clock.span_days
    about_mean = curves.mag - curves.spread(curves.mean(curves.mag))
    cost_of_constant = curves.sum(huber.huber_cost(about_mean))
    bounded = fit.parameters[:, huber.SHAPE_PARAMETERS]
    to_bound = np.minimum(bounded - shapes.lower, shapes.upper - bounded)
    u = fit.u
    shape = shapes.curves(u, "Ks", MEAN_PHASES)
    noise = _noise_of_u(fit, covariance).reshape(-1, len(U_NOISE))
    columns = {
        "period": fit.period,
        "period_err": frequency_err * fit.period**2,
        "epoch": fit.epoch,
        **dict(zip(U, u.T, strict=True)),
        **shapes.fourier_parameters(u),
        "amplitude": np.ptp(shape, axis=1),
        "ks_mag_mean": fit.parameters[:, MEAN],
        "ks_mean": fit.parameters[:, MEAN] + intensity_mean(shape),
        "ks_mean_err": np.sqrt(np.abs(covariance[:, MEAN, MEAN])),
        "rmse": np.sqrt(curves.mean(fit.residual**2)),
        "cost": fit.cost,
        "first_pass_cost": first_pass_cost,
        "explained": 1 - (fit.cost + TINY_COST) / (cost_of_constant + TINY_COST),
        "n_final": curves.counts,
        "visits": visit_means(curves, VISIT_DAYS).counts.astype(float),
        "on_bound": (to_bound < ON_BOUND_WITHIN).any(axis=1),
        **dict(zip(U_NOISE, noise.T, strict=True)),
    }
    return pd.DataFrame(columns)


def _covariance(curves: Curves, fit: huber.HuberFit) -> np.ndarray:
    """The parameters' covariance: the inverse of J'WJ, times the variance of the residuals."""
    freedom = np.maximum(curves.counts - PARAMETERS, 1)
    variance = curves.sum(fit.residual**2) / freedom + TINY_VARIANCE
    inverse = np.linalg.inv(fit.information + TINY_INFORMATION * np.eye(PARAMETERS))
    return inverse * variance[:, None, None]


def _noise_of_u(fit: huber.HuberFit, covariance: np.ndarray) -> np.ndarray:
    """Four rows for each star: steps of one sigma in U that are independent of each other."""
    of_shape = covariance[:, huber.SHAPE_PARAMETERS, huber.SHAPE_PARAMETERS]
    variances, directions = np.linalg.eigh(of_shape)
    steps = directions.swapaxes(1, 2) * np.sqrt(np.maximum(variances, 0))[:, :, None]
    # These are steps in U1 and the ratios r. As U = U1 r, dU = dU1 U / U1 + U1 dr.
    u1 = fit.parameters[:, U1, None, None]
    from_u1 = steps[..., :1] * fit.u[:, None] / u1
    is_ratio = np.array([0, 1, 1, 1])
    return from_u1 + u1 * steps * is_ratio


def _is_significant(table: pd.DataFrame) -> pd.Series:
    unexplained = np.maximum(1 - table.explained, TINY_COST)
    return -table.visits * np.log(unexplained) > MIN_SIGNIFICANCE
