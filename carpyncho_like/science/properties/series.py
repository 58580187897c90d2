"""Fits a Fourier series to the Ks curve of a star that the principal shapes of RRab do not suit.

The fit is weighted by the errors, and held near the type's usual form where points are few.
Outliers are clipped once, as in the RRab fit.
"""

import numpy as np

from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.core.fourier import Series, best_period_nearby, fit_series
from carpyncho_like.science.core.records import fill
from carpyncho_like.science.core.visits import ERROR_FLOOR_MAG, VISIT_DAYS, visit_means
from carpyncho_like.science.properties.forms import Form
from carpyncho_like.science.rrlyrae.fit import (
    CLIP_SIGMA,
    MIN_SIGMA_MAG,
    MIN_SIGNIFICANCE,
    TINY_COST,
    explained_share,
    fit_where_possible,
    unclipped_points,
)
from carpyncho_like.science.rrlyrae.huber import huber_cost
from carpyncho_like.science.rrlyrae.results import (
    MEAN_PHASES,
    RESULTS,
    WAVES,
    at_mean_phases,
    intensity_mean,
)
from carpyncho_like.science.rrlyrae.waves import (
    fourier_basis,
    fourier_parameters,
    shifted,
)

NO_SIGNAL = "no signal at this period"
# With fewer visits than this, a real pulsation often cannot be told from noise. Such a star's type
# and period are taken on trust.
SPARSE_BELOW_VISITS = 18
# Twice the log likelihood ratio against a constant that noise reaches in about 1 star in 50.
MIN_SERIES_SIGNIFICANCE = 11
# A period given to four digits can miss the peak, so it is searched within this share of itself.
PERIOD_FREEDOM = 0.001
REFINEMENTS = 3
# Imagined points that scatter by their errors, which steady a scatter measured from few.
STEADYING_POINTS = 3


def fit_form(
    curves: Curves, period: np.ndarray, form: Form, fix_period: bool = False
) -> tuple[np.recarray, np.ndarray]:
    """Fit each star from its period. Returns a row for each star, and which points were kept.

    >>> from carpyncho_like.science.properties.forms import form_of
    >>> days = np.random.default_rng(0).uniform(0, 300, 80)
    >>> mag = 14.5 + 0.05 * np.sin(2 * np.pi * days / 0.3)
    >>> curves = Curves.from_points(0, days, mag, np.full(80, 0.01))
    >>> fits, kept = fit_form(curves, np.array([0.3002]), form_of("RRLyr-RRc"))
    >>> print(f"{fits.period[0]:.5f} d, {fits.amplitude[0]:.2f} mag")
    0.30000 d, 0.10 mag
    """

    def fit_usable(usable: Curves, stars: np.ndarray) -> tuple[np.recarray, np.ndarray]:
        if fix_period:
            return _fit_and_clip(usable, period[stars], form, np.zeros(len(stars), bool))
        return _fit_with_retry(usable, period[stars], form)

    from_median = np.abs(curves.mag - curves.spread(curves.median(curves.mag)))
    return fit_where_possible(curves, from_median < form.max_from_median_mag, period, fit_usable)


def likelihood_gain(better: np.recarray, worse: np.recarray) -> np.ndarray:
    """Twice the log likelihood ratio of two fits to the same points, counted over the visits."""
    cost_ratio = (worse.first_pass_cost + TINY_COST) / (better.first_pass_cost + TINY_COST)
    return better.n_visits * np.log(cost_ratio)


def _fit_with_retry(
    curves: Curves, period: np.ndarray, form: Form
) -> tuple[np.recarray, np.ndarray]:
    """A nearby period replaces the given one only if it is surely better."""
    # A sparse curve would move its period to suit the noise.
    is_free = visit_means(curves, VISIT_DAYS).counts >= SPARSE_BELOW_VISITS
    fits, unclipped = _fit_and_clip(curves, period, form, is_free)
    nearby = best_period_nearby(curves, period, PERIOD_FREEDOM * period)
    retried, retried_unclipped = _fit_and_clip(curves, nearby, form, is_free)

    is_found_only_now = (fits.reason == NO_SIGNAL) & (retried.significance > MIN_SIGNIFICANCE)
    is_better = is_found_only_now | (likelihood_gain(retried, fits) > MIN_SIGNIFICANCE)
    fits[is_better] = retried[is_better]
    return fits, np.where(curves.spread(is_better), retried_unclipped, unclipped)


def _fit_and_clip(
    curves: Curves, period: np.ndarray, form: Form, is_free: np.ndarray
) -> tuple[np.recarray, np.ndarray]:
    floored_err = np.hypot(curves.err, ERROR_FLOOR_MAG)
    curves = Curves(curves.starts, curves.hmjd, curves.mag, floored_err, curves.origin)
    prior = np.tile(form.harmonics_mag, (len(curves), 1))
    first = _fit(curves, 1 / period, prior, is_free)
    first_pass_cost = curves.sum(huber_cost(first.residual))

    unclipped = np.ones(len(curves.mag), bool)
    if np.isfinite(form.max_from_median_mag):
        sigmas = first.residual / curves.err
        # A fit to few points passes close to most of them, and would clip sound ones.
        unclipped = unclipped_points(curves, sigmas) | (np.abs(sigmas) < CLIP_SIGMA)
    curves = curves.where(unclipped)
    final = _fit(curves, first.frequency[:, 0], prior, is_free)

    fits = _as_rows(curves, final, prior)
    fits.period[~is_free] = period[~is_free]
    fits.period_err[~is_free] = np.nan
    fits.first_pass_cost = first_pass_cost
    fits.significance = _significance(curves, final.residual)
    is_dense = fits.n_visits >= SPARSE_BELOW_VISITS
    fits.reason[is_dense & (fits.significance < MIN_SERIES_SIGNIFICANCE)] = NO_SIGNAL
    return fits, unclipped


def _significance(curves: Curves, residual: np.ndarray) -> np.ndarray:
    """Twice the log likelihood ratio of the fit against a constant, from the visits' means."""
    observed = visit_means(curves, VISIT_DAYS)
    left = visit_means(curves.with_mag(residual), VISIT_DAYS)
    weights = left.err**-2
    scatter_before = observed.scatter(weights) + MIN_SIGMA_MAG
    scatter_after = left.scatter(weights) + MIN_SIGMA_MAG
    return 2 * observed.counts * np.log(scatter_before / scatter_after)


def _fit(curves: Curves, frequency: np.ndarray, prior: np.ndarray, is_free: np.ndarray) -> Series:
    if is_free.any():
        refined = fit_series(curves, frequency, prior, refinements=REFINEMENTS).frequency[:, 0]
        frequency = np.where(is_free, refined, frequency)
    return fit_series(curves, frequency, prior)


def _as_rows(curves: Curves, fit: Series, prior: np.ndarray) -> np.recarray:
    period = 1 / fit.frequency[:, 0]
    level = fit.coefficients[:, 0, 0]
    waves = np.zeros((len(curves), len(WAVES)))
    waves[:, : 2 * prior.shape[1]] = fit.coefficients[:, 0, 1:]
    shape = at_mean_phases(waves)

    # The series counts time from the weighted mean time, and we from minimum light.
    middle_hmjd = curves.mean(curves.hmjd, weights=curves.err**-2)
    faintest_phase = MEAN_PHASES[shape.argmax(axis=1)]
    level_err, frequency_err = _errors(curves, fit, prior, curves.hmjd - curves.spread(middle_hmjd))
    cost = curves.sum(huber_cost(fit.residual))
    columns = {
        "period": period,
        "period_err": frequency_err * period**2,
        "epoch": middle_hmjd + faintest_phase * period,
        **fourier_parameters(waves),
        "amplitude": np.ptp(shape, axis=1),
        "ks_mag_mean": level,
        "ks_mean": level + intensity_mean(shape),
        "ks_mean_err": level_err,
        "rmse": np.sqrt(curves.mean(fit.residual**2)),
        "cost": cost,
        "explained": explained_share(curves, cost),
        "n_final": curves.counts,
        "n_visits": visit_means(curves, VISIT_DAYS).counts,
        **dict(zip(WAVES, shifted(waves, faintest_phase).T, strict=True)),
    }
    fits = RESULTS.blank(len(curves))
    fill(fits, columns, slice(None))
    return fits


def _errors(
    curves: Curves, fit: Series, prior: np.ndarray, days: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The errors of each star's level and frequency, scaled to the scatter about its fit."""
    terms = 2 * prior.shape[1]
    basis = fourier_basis(days * curves.spread(fit.frequency[:, 0]))[:terms]
    design = np.vstack([np.ones(len(days)), basis]) / curves.err
    # A row at a time, as all the products of all points would fill the memory.
    rows = [np.add.reduceat(row * design, curves.starts[:-1], axis=1) for row in design]
    information = np.stack(rows).T
    waves = np.arange(1, terms + 1)
    information[:, waves, waves] += np.repeat(prior, 2, axis=1) ** -2.0
    level_variance = np.linalg.inv(information)[:, 0, 0]

    # A harmonic of order k and amplitude A changes by 2 pi k A t / sqrt(2) for each cycle a day.
    orders = np.arange(terms) // 2 + 1
    steepness = np.sum((2 * np.pi * orders * fit.coefficients[:, 0, 1:]) ** 2, axis=1) / 2
    frequency_information = steepness * curves.sum((days / curves.err) ** 2)

    excess = (fit.chi2[:, 0] + STEADYING_POINTS) / (curves.counts - 1 + STEADYING_POINTS)
    return np.sqrt(excess * level_variance), np.sqrt(excess / (frequency_information + TINY_COST))
