"""The curve that a star's Ks fit predicts in each band."""

import numpy as np

from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.core.records import stacked
from carpyncho_like.science.properties.forms import form_of
from carpyncho_like.science.rrlyrae.results import WAVES, U
from carpyncho_like.science.rrlyrae.shapes import Shapes
from carpyncho_like.science.rrlyrae.waves import fourier_basis, shifted


def band_waves(fits: np.recarray, band: str, shapes: Shapes) -> np.ndarray:
    """Each star's curve about its mean, from its epoch. H has the shape of Ks."""
    waves = stacked(fits, WAVES)
    if band != "J":
        return waves
    for fit_type in set(fits.fit_type):
        form = form_of(fit_type)
        of_type = fits.fit_type == fit_type
        waves[of_type] = form.j_over_ks_amplitude * shifted(waves[of_type], form.j_lead_cycles)
    by_j_relation = np.einsum("sc,ck->sk", stacked(fits, U), shapes.j)
    return np.where(np.isnan(by_j_relation), waves, by_j_relation)


def at_points(waves: np.ndarray, fits: np.recarray, curves: Curves) -> np.ndarray:
    """The value of each star's curve at each of its points."""
    phase = days_since_epoch(fits, curves) / curves.spread(fits.period)
    return np.einsum("pk,kp->p", waves[curves.star], fourier_basis(phase))


def days_since_epoch(fits: np.recarray, curves: Curves) -> np.ndarray:
    """The time from its star's epoch to each point."""
    return curves.hmjd - curves.spread(fits.epoch)
