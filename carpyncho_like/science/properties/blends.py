"""Tells the fitted stars whose light is not all their own.

A neighbour that shares the aperture adds constant light, so the star seems nearer and pulsates
less. One that is merged only in bad seeing makes it jump between two levels.
"""

import numpy as np

from carpyncho_like.science.classify.var_types import RRAB, RRC
from carpyncho_like.science.core.curves import TINY, Curves
from carpyncho_like.science.core.records import is_none, stacked
from carpyncho_like.science.core.visits import ERROR_FLOOR_MAG, VISIT_DAYS, visit_means
from carpyncho_like.science.evidence.aperiodic import blended_evidence
from carpyncho_like.science.evidence.template_fit import Visits
from carpyncho_like.science.properties.fit_types import RR_LYRAE
from carpyncho_like.science.properties.fitted_curve import at_points
from carpyncho_like.science.rrlyrae.results import WAVES

# Periods, and the least Ks amplitude of an unblended star at each: about 60% of the usual one.
LEAST_AMPLITUDE_MAG = {
    RRAB: ((0.50, 0.56, 0.62, 0.70), (0.19, 0.15, 0.09, 0.06)),
    RRC: ((0.22, 0.26, 0.40, 0.50), (0.02, 0.045, 0.045, 0.03)),
}
# An RRab below both of these is blended, however uncertain its amplitude.
SHORT_PERIOD_DAYS = 0.56
LOW_AMPLITUDE_MAG = 0.15
# The ln of the evidence for two levels, in what the fit leaves, from which a star is blended.
SURE_JUMP_EVIDENCE = 5


def judge_blends(fits: np.recarray, curves: Curves, kept: np.ndarray) -> np.ndarray:
    """1 for each blended star and 0 for each other; NaN if its fit is too poor to tell."""
    verdicts = np.full(len(fits), np.nan)
    good = np.flatnonzero(is_none(fits.reason))
    if len(good) == 0:
        return verdicts
    kept = kept[curves.points_of(good)]
    fits, curves = fits.take(good).view(type(fits)), curves.take(good)
    model = at_points(stacked(fits, WAVES), fits, curves)
    is_diluted = _is_diluted(fits, curves.where(kept), model[kept])
    # Other types leave eclipses and uneven cycles, which would pass for a second level.
    jumps = np.isin(fits.fit_type, RR_LYRAE) & _jumps(curves.with_mag(curves.mag - model))
    verdicts[good] = is_diluted | jumps
    return verdicts


def _is_diluted(fits: np.recarray, curves: Curves, model: np.ndarray) -> np.ndarray:
    """Whether the amplitude lies over one sigma below the least for the type and period."""
    # A fit's own amplitude is held near the usual ones, so its shape is scaled to the points anew.
    weights = 1 / (curves.err**2 + ERROR_FLOOR_MAG**2)
    model = curves.centred(model, weights)
    mag = curves.centred(curves.mag, weights)
    information = curves.sum(weights * model**2) + TINY
    scale = curves.sum(weights * model * mag) / information
    chi2_per_point = curves.mean(weights * (mag - curves.spread(scale) * model) ** 2)
    scale_err = np.sqrt(np.maximum(chi2_per_point, 1) / information)

    least_mag = np.zeros(len(fits))
    for fit_type, (periods, amplitudes) in LEAST_AMPLITUDE_MAG.items():
        of_type = fits.fit_type == fit_type
        least_mag[of_type] = np.interp(fits.period[of_type], periods, amplitudes)
    is_short_rrab = (fits.fit_type == RRAB) & (fits.period < SHORT_PERIOD_DAYS)
    is_surely_low = (scale + scale_err) * fits.amplitude < least_mag
    return is_surely_low | (is_short_rrab & (fits.amplitude < LOW_AMPLITUDE_MAG))


def _jumps(residuals: Curves) -> np.ndarray:
    means = visit_means(residuals, VISIT_DAYS)
    visits = Visits(
        starts=means.starts,
        days=means.hmjd,
        mag=means.mag - means.spread(means.median(means.mag)),
        weight=means.weight,
        modes=np.empty((0, len(means.mag))),
    )
    return blended_evidence(visits) > SURE_JUMP_EVIDENCE
