"""Tells a binary, whose orbit takes two cycles of its peak, from a pulsator, in any bands.

A binary's minima are sharp and symmetric, they may alternate in depth, and its colour hardly
changes. A pulsator rises and fades at different rates, repeats itself, and varies more in the blue.
"""

import numpy as np

from carpyncho_like.science.periods.band_model import (
    ALIKE,
    SAWTOOTH,
    UNLIKE,
    Bands,
    Priors,
    fit_bands,
)
from carpyncho_like.science.periods.families import BINARIES, PULSATORS, log_density

# Slower stars are red giants, whose cycles differ from each other by chance.
LONGEST_PEAK_DAYS = 80

# Priors on the harmonics of an orbit. The even ones are those of the peak.
ODD_HARMONICS = np.array([0.2, 0.15, 0.1, 0.05, 0.03, 0.02])
UNEVEN_ORBIT = np.column_stack([ODD_HARMONICS, SAWTOOTH]).ravel()
# Holds a harmonic at zero.
ABSENT = 1e-6
EVEN_ORBIT = np.column_stack([np.full(len(SAWTOOTH), ABSENT), SAWTOOTH]).ravel()
SHARE_WITH_EQUAL_MINIMA = 0.4
# A binary's amplitude changes between bands by less than this factor.
MAX_AMPLITUDE_RATIO_OF_BINARY = 1.5
# A band clearly varies if its errors are under this share of its scale.
MAX_ERROR_OF_CLEAR_BAND = 0.5
# Stars that repeat badly have uneven minima too, and an Algol's eclipse has a colour. So neither
# clue may count for more than this.
MAX_LOG_ODDS_OF_CLUE = 4.0


def log_odds_of_binary(bands: Bands, peak_days: float) -> float:
    """ln of the odds that the star is a binary, with an orbit of twice this peak's period."""
    if peak_days > LONGEST_PEAK_DAYS:
        return -np.inf
    of_curve = _of_shape(bands, peak_days) + _of_minima(bands, peak_days)
    return of_curve + _of_colour(bands) + _of_lags(bands, peak_days)


def _of_shape(bands: Bands, peak_days: float) -> float:
    fit = fit_bands(bands, np.array([1 / peak_days]), Priors(SAWTOOTH, ALIKE))
    return float(log_density(BINARIES, fit)[0] - log_density(PULSATORS, fit)[0])


def _of_minima(bands: Bands, peak_days: float) -> float:
    """What odd harmonics of the orbit gain, which make every other minimum deeper."""
    own = np.append(ABSENT, ALIKE)
    frequency = np.array([0.5 / peak_days])
    uneven_fit = fit_bands(bands, frequency, Priors(UNEVEN_ORBIT, own))
    even_fit = fit_bands(bands, frequency, Priors(EVEN_ORBIT, own))
    gain = min(uneven_fit.evidence[0] - even_fit.evidence[0], MAX_LOG_ODDS_OF_CLUE)
    return float(np.log(SHARE_WITH_EQUAL_MINIMA + (1 - SHARE_WITH_EQUAL_MINIMA) * np.exp(gain)))


def _of_colour(bands: Bands) -> float:
    """Against a binary, if the bands that clearly vary do so by very different amounts."""
    varies = bands.apart.median(bands.apart.err) < MAX_ERROR_OF_CLEAR_BAND
    scale_mag = bands.scale_mag[varies]
    if len(scale_mag) > 1 and scale_mag.max() > MAX_AMPLITUDE_RATIO_OF_BINARY * scale_mag.min():
        return -MAX_LOG_ODDS_OF_CLUE
    return 0.0


def _of_lags(bands: Bands, peak_days: float) -> float:
    """Against a binary, by as much as the bands fit better with phases of their own."""
    frequency = np.array([1 / peak_days])
    alike = fit_bands(bands, frequency, Priors(SAWTOOTH, ALIKE))
    unlike = fit_bands(bands, frequency, Priors(SAWTOOTH, UNLIKE))
    return float(min(0, alike.evidence[0] - unlike.evidence[0]))
