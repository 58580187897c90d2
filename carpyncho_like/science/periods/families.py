"""Which periods go with which shapes among variable stars, whatever the band."""

from typing import NamedTuple

import numpy as np
from scipy.special import gamma

from carpyncho_like.science.periods.band_model import JointFits


class Family(NamedTuple):
    """Stars with like curves: their share of all, their peaks' periods, and their second harmonic.

    That harmonic is in units of the first, with phase 0 at its minimum light. Its cosine part is
    the `sharpness` of the minimum, and its sine part the curve's `skew`. Each pair is a centre and
    a width; the width of the periods is in natural logarithms.
    """

    share: float
    peak_days: tuple[float, float]
    sharpness: tuple[float, float]
    skew: tuple[float, float]


# The shapes are rounded from binaries in ASAS, and from pulsators in the SDSS and the infrared.
CONTACT = Family(0.25, peak_days=(0.21, 0.4), sharpness=(0.22, 0.08), skew=(0, 0.035))
DETACHED = Family(0.15, peak_days=(0.8, 1), sharpness=(0.6, 0.2), skew=(0, 0.07))
RRC = Family(0.15, peak_days=(0.32, 0.2), sharpness=(0, 0.06), skew=(-0.11, 0.08))
OPTICAL_RRAB = Family(0.15, peak_days=(0.56, 0.2), sharpness=(-0.25, 0.13), skew=(-0.33, 0.1))
INFRARED_RRAB = Family(0.1, peak_days=(0.56, 0.2), sharpness=(0.27, 0.12), skew=(-0.2, 0.12))
CEPHEIDS = Family(0.1, peak_days=(7, 0.8), sharpness=(0.1, 0.18), skew=(-0.14, 0.14))
DELTA_SCUTI = Family(0.05, peak_days=(0.12, 0.3), sharpness=(-0.12, 0.1), skew=(-0.13, 0.12))
SINES = Family(0.05, peak_days=(1, 2), sharpness=(0, 0.04), skew=(0, 0.04))
BINARIES = (CONTACT, DETACHED)
PULSATORS = (RRC, OPTICAL_RRAB, INFRARED_RRAB, CEPHEIDS, DELTA_SCUTI, SINES)
# A family's periods follow Student's t with these degrees of freedom, as some lie far out.
NU = 3
STUDENT_HEIGHT = gamma((NU + 1) / 2) / gamma(NU / 2) / np.sqrt(NU * np.pi)
# Keeps the shape of a fit with no first harmonic finite.
TINY_AMPLITUDE = 1e-9


def log_density(families: tuple[Family, ...], fits: JointFits) -> np.ndarray:
    """ln of how common each fit is in these families, per unit of ln period and of shape."""
    terms = []
    for family in families:
        usual_days, width = family.peak_days
        sigmas = np.log(np.abs(fits.frequency) * usual_days) / width
        of_period = np.log(STUDENT_HEIGHT / width) - (NU + 1) / 2 * np.log1p(sigmas**2 / NU)
        of_shape = log_density_of_shape(fits, family.sharpness, family.skew)
        terms.append(np.log(family.share) + of_period + of_shape)
    return np.logaddexp.reduce(terms)


def log_density_of_shape(
    fits: JointFits, sharpness: tuple[float, float], skew: tuple[float, float]
) -> np.ndarray:
    """ln of a Gaussian at each fit's second harmonic, widened by the fit's error."""
    amplitude = np.abs(fits.wave(1)) + TINY_AMPLITUDE
    phase_of_minimum = np.angle(fits.wave(1))
    second = fits.wave(2) * np.exp(-2j * phase_of_minimum) / amplitude
    error = fits.coefficient_error / amplitude
    return _log_gaussian(second.real, sharpness, error) + _log_gaussian(second.imag, skew, error)


def _log_gaussian(
    value: np.ndarray, gaussian: tuple[float, float], error: np.ndarray
) -> np.ndarray:
    centre, width = gaussian
    variance = width**2 + error**2
    return -((value - centre) ** 2 / variance + np.log(2 * np.pi * variance)) / 2
