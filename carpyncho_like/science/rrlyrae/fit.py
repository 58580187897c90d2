"""Robust fits of the Ks curves of RRab stars (Hajdu et al. 2018, section 3).

Wild points are cut, the model of `huber` is fitted, points beyond 3.5 sigma are clipped, and the
fit goes on without them. A fit that does not beat a constant gets a `reason`.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.core.fourier import best_period_nearby
from carpyncho_like.science.core.records import fill
from carpyncho_like.science.core.visits import VISIT_DAYS, visit_times
from carpyncho_like.science.rrlyrae import huber
from carpyncho_like.science.rrlyrae.huber_kernel import DRIFT, HOLDING_FACTOR, MEAN, PARAMETERS, U1
from carpyncho_like.science.rrlyrae.results import (
    RESULTS,
    U_NOISE,
    WAVES,
    U,
    at_mean_phases,
    intensity_mean,
)
from carpyncho_like.science.rrlyrae.shapes import Shapes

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
ON_BOUND_WITHIN = 1e-6
# These keep a perfect or a degenerate fit from dividing by zero.
TINY_COST = 1e-12
TINY_VARIANCE = 1e-14
TINY_INFORMATION = 1e-7

NO_SIGNAL = "no RRab signal at this period"
# Fits some stars, given their usable points and their places. Returns rows and the kept points.
FitUsable = Callable[[Curves, np.ndarray], tuple[np.recarray, np.ndarray]]


def fit_rrab(curves: Curves, period: np.ndarray, shapes: Shapes) -> tuple[pd.DataFrame, np.ndarray]:
    """As `fit_shapes`, with the rows as a frame.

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
    fits, kept = fit_shapes(curves, period, shapes)
    return RESULTS.as_frame(fits), kept


def fit_shapes(
    curves: Curves, period: np.ndarray, shapes: Shapes, fix_period: bool = False
) -> tuple[np.recarray, np.ndarray]:
    """Fit each star from its period. Returns a row for each star, and which points were kept."""

    def fit_usable(usable: Curves, stars: np.ndarray) -> tuple[np.recarray, np.ndarray]:
        if fix_period:
            fits, unclipped = _fit_and_clip(usable, period[stars], shapes, freedom_days=0)
            fits.period = period[stars]
            fits.period_err = np.nan
        else:
            fits, unclipped = _fit_with_retry(usable, period[stars], shapes)
        fits.reason[fits.significance <= MIN_SIGNIFICANCE] = NO_SIGNAL
        return fits, unclipped

    return fit_where_possible(curves, first_cut(curves), period, fit_usable)


def fit_where_possible(
    curves: Curves, passes_cut: np.ndarray, period: np.ndarray, fit_usable: FitUsable
) -> tuple[np.recarray, np.ndarray]:
    """Fit the stars that have a period and enough points after a cut. The rest get a reason."""
    counts = curves.sum(passes_cut).astype(int)
    has_period = (period > MIN_PERIOD_DAYS) & np.isfinite(period)
    fits = RESULTS.blank(len(curves))
    for star in np.flatnonzero(counts < MIN_POINTS):
        fits.reason[star] = f"{counts[star]} usable points; a fit needs {MIN_POINTS}"
    fits.reason[~has_period] = "no period"

    kept = np.zeros(len(passes_cut), bool)
    fitted = np.flatnonzero((counts >= MIN_POINTS) & has_period)
    if len(fitted):
        fits[fitted], unclipped = fit_usable(curves.where(passes_cut).take(fitted), fitted)
        points = curves.points_of(fitted)
        points_after_cut = points[passes_cut[points]]
        kept[points_after_cut[unclipped]] = True
    fits.n_initial = curves.counts
    return fits, kept


def unclipped_points(curves: Curves, residual: np.ndarray) -> np.ndarray:
    """Which points lie within 3.5 sigma of a fit, with sigma from their median distance."""
    sigma = np.maximum(SIGMA_PER_MAD * curves.median(np.abs(residual)), MIN_SIGMA_MAG)
    return np.abs(residual) <= CLIP_SIGMA * curves.spread(sigma)


def explained_share(curves: Curves, cost: np.ndarray) -> np.ndarray:
    """The share of a constant's Huber cost that a fit with this cost removes."""
    cost_of_constant = curves.sum(huber.huber_cost(curves.centred(curves.mag)))
    return 1 - (cost + TINY_COST) / (cost_of_constant + TINY_COST)


def first_cut(curves: Curves) -> np.ndarray:
    """Which points lie between 9 and 20 mag, and within 0.5 mag of their star's median."""
    brightest, faintest = KS_RANGE_MAG
    from_median = np.abs(curves.mag - curves.spread(curves.median(curves.mag)))
    return (from_median < MAX_FROM_MEDIAN_MAG) & (curves.mag > brightest) & (curves.mag < faintest)


def _fit_with_retry(
    curves: Curves, period: np.ndarray, shapes: Shapes
) -> tuple[np.recarray, np.ndarray]:
    """A period given to four decimals can miss the peak, so weak fits search for it nearby."""
    fits, unclipped = _fit_and_clip(curves, period, shapes)
    has_no_signal = fits.significance <= MIN_SIGNIFICANCE
    weak = np.flatnonzero(has_no_signal | (fits.explained < RETRY_BELOW_EXPLAINED))
    if len(weak) == 0:
        return fits, unclipped

    weak_curves = curves.take(weak)
    nearby = best_period_nearby(weak_curves, period[weak], huber.PERIOD_FREEDOM_DAYS)
    new_cost = huber.fit_from_phases(weak_curves, nearby, shapes).cost
    is_better = new_cost < RETRY_COST_SHARE * fits.first_pass_cost[weak]
    improved = weak[is_better]
    if len(improved):
        retried = _fit_and_clip(curves.take(improved), nearby[is_better], shapes)
        fits[improved], unclipped[curves.points_of(improved)] = retried
    return fits, unclipped


def _fit_and_clip(
    curves: Curves,
    period: np.ndarray,
    shapes: Shapes,
    freedom_days: float = huber.PERIOD_FREEDOM_DAYS,
) -> tuple[np.recarray, np.ndarray]:
    first = huber.fit_from_phases(curves, period, shapes, freedom_days=freedom_days)
    unclipped = unclipped_points(curves, first.residual)
    curves = curves.where(unclipped)
    final = huber.fit_again(curves, first, shapes)
    return _as_rows(curves, final, first.cost, shapes), unclipped


def _as_rows(
    curves: Curves, fit: huber.HuberFit, first_pass_cost: np.ndarray, shapes: Shapes
) -> np.recarray:
    covariance = _covariance(curves, fit)
    frequency_err = np.sqrt(np.abs(covariance[:, DRIFT, DRIFT])) / fit.clock.span_days
    bounded = fit.parameters[:, huber.SHAPE_PARAMETERS]
    to_bound = np.minimum(bounded - shapes.lower, shapes.upper - bounded)
    u = fit.u
    waves = np.einsum("sc,ck->sk", u, shapes.ks)
    shape = at_mean_phases(waves)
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
        "explained": explained_share(curves, fit.cost),
        "n_final": curves.counts,
        "n_visits": visit_times(curves, VISIT_DAYS).counts,
        "on_bound": (to_bound < ON_BOUND_WITHIN).any(axis=1),
        **dict(zip(U_NOISE, noise.T, strict=True)),
        **dict(zip(WAVES, waves.T, strict=True)),
    }
    fits = RESULTS.blank(len(curves))
    fill(fits, columns, slice(None))
    fits.significance = -fits.n_visits * np.log(np.maximum(1 - fits.explained, TINY_COST))
    return fits


def _covariance(curves: Curves, fit: huber.HuberFit) -> np.ndarray:
    """The parameters' covariance: the inverse of J'WJ, times the variance of the residuals."""
    freedom = np.maximum(curves.counts - PARAMETERS, 1)
    variance = curves.sum(fit.residual**2) / freedom + TINY_VARIANCE
    information = fit.information + TINY_INFORMATION * np.eye(PARAMETERS)
    if fit.clock.freedom_days == 0:
        information[:, DRIFT, DRIFT] *= HOLDING_FACTOR
    inverse = np.linalg.inv(information)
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
