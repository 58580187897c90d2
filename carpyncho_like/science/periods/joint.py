"""The period search in all the bands of one star: screen for peaks, then weigh each."""

from dataclasses import dataclass, replace

import numpy as np

from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.core.fourier import fit_series
from carpyncho_like.science.core.visits import Cadence
from carpyncho_like.science.periods.band_model import (
    ALIKE,
    FIRST_NOISE_VARIANCE,
    NEARLY_A_SINE,
    NO_HARMONICS,
    SAWTOOTH,
    UNLIKE,
    Bands,
    Priors,
    fit_bands,
)
from carpyncho_like.science.periods.families import (
    BINARIES,
    PULSATORS,
    log_density,
    log_density_of_shape,
)
from carpyncho_like.science.periods.grid import PeriodRange
from carpyncho_like.science.periods.periodogram import periodogram
from carpyncho_like.science.periods.screen import highest_peaks, keep_peaks
from carpyncho_like.science.periods.search import MIN_VISITS, softened

# Of so many peaks of the merged curve, the best few by a plain Fourier fit are weighed in full.
PEAKS_SCREENED = 100
PEAKS_WEIGHED = 8
HARMONICS_SCREENED = 4
# So many peaks of the summed periodograms are weighed too, for bands that are out of phase.
PEAKS_OF_SUM = 4
# Keeps the logarithm finite where a sine explains a whole band.
MAX_POWER = 0.99
# This share of the stars belong to no known family. They may have any shape, and a period in any
# octave of the range.
ODD_SHARE = 0.2
# The centre and width of either part of a second harmonic that is drawn from the fits' own priors.
ANY_SHAPE = (0.0, 0.3)
# A wave that the bands share, or one that each has at a phase of its own.
MODELS = (Priors(SAWTOOTH, ALIKE), Priors(NEARLY_A_SINE, ALIKE), Priors(NEARLY_A_SINE, UNLIKE))
CONSTANT = Priors(NO_HARMONICS, NO_HARMONICS)


@dataclass(frozen=True)
class JointPeak:
    """The best peak, in days, and the next best.

    `log_odds` is the natural log of its evidence against a constant star, and `rival_margin` that
    against the rival.
    """

    period: float
    log_odds: float
    rival_period: float
    rival_margin: float


def search_bands(bands: Bands, periods: PeriodRange) -> JointPeak:
    """Find the peak that has most evidence in all the bands together.

    >>> days = np.random.default_rng(0).uniform(0, 300, 30)
    >>> band = np.arange(30) % 3
    >>> mag = 14 + band + (0.3 - 0.1 * band) * np.sin(2 * np.pi * days / 0.55)
    >>> bands = Bands.of(Curves.from_points(band, days, mag, [0.02] * 30), visit_days=0.005)
    >>> print(search_bands(bands, PeriodRange(0.2, 10)).period.round(3))
    0.55
    """
    peaks = _peaks_of_merged(bands.merged, periods)
    if len(bands.apart) > 1:
        peaks = np.append(peaks, _peaks_of_sum(bands, periods))
    frequency, evidence = _weigh(bands, peaks)
    frequency = np.clip(frequency, periods.min_frequency, periods.max_frequency)
    peak_width = 1 / bands.merged.span_days[0]
    log_prior = np.minimum(np.log(peak_width) + _log_prior_density(bands, frequency, periods), 0)
    score = evidence + log_prior
    best = score.argmax()
    of_constant = fit_bands(bands, np.zeros(1), CONSTANT).evidence[0]

    is_distinct = np.abs(frequency - frequency[best]) > peak_width
    rival = np.where(is_distinct, score, -np.inf).argmax()
    has_rival = is_distinct.any()
    return JointPeak(
        period=1 / frequency[best],
        log_odds=score[best] - of_constant,
        rival_period=1 / frequency[rival] if has_rival else np.nan,
        rival_margin=score[best] - score[rival] if has_rival else np.nan,
    )


def _weigh(bands: Bands, frequency: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each frequency as its best model refines it, and the mean evidence of all models."""
    models = [priors for priors in MODELS if len(bands.apart) > 1 or priors.own is ALIKE]
    fits = [fit_bands(bands, frequency, priors) for priors in models]
    evidence = np.array([fit.evidence for fit in fits])
    refined = np.choose(evidence.argmax(axis=0), [fit.frequency for fit in fits])
    return refined, np.logaddexp.reduce(evidence) - np.log(len(models))


def _log_prior_density(bands: Bands, frequency: np.ndarray, periods: PeriodRange) -> np.ndarray:
    """ln of the prior for each cycle a day. It is high where period and shape suit each other."""
    fits = fit_bands(bands, frequency, Priors(SAWTOOTH, ALIKE))
    # The evidence has paid for the shape already, so only the families' advantage counts.
    in_families = log_density(BINARIES + PULSATORS, fits)
    in_families -= log_density_of_shape(fits, ANY_SHAPE, ANY_SHAPE)
    in_any_octave = -np.log(np.log(periods.max_days / periods.min_days))
    mixed = np.logaddexp(np.log(1 - ODD_SHARE) + in_families, np.log(ODD_SHARE) + in_any_octave)
    return mixed - np.log(frequency)


def _peaks_of_merged(merged: Curves, periods: PeriodRange) -> np.ndarray:
    """The peaks of all bands as one curve at which a few harmonics fit best."""
    curve = _for_screening(merged)
    peaks = highest_peaks(curve, Cadence.none(periods.visit_days), periods, PEAKS_SCREENED)
    fits = fit_series(curve, peaks, SAWTOOTH[None, :HARMONICS_SCREENED], refinements=2)
    # A series whose first harmonic is not its strongest only repeats another peak.
    overtones = [fits.amplitude(harmonic)[0] for harmonic in range(2, HARMONICS_SCREENED + 1)]
    is_repeat = np.max(overtones, axis=0) > fits.amplitude(1)[0]
    best_first = np.lexsort((fits.chi2[0], is_repeat))
    return fits.frequency[0, best_first[:PEAKS_WEIGHED]]


def _peaks_of_sum(bands: Bands, periods: PeriodRange) -> np.ndarray:
    """The frequencies at which a sine for each band has the highest likelihood."""
    grid = periods.grid(bands.merged.span_days[0])
    apart = _for_screening(bands.apart)
    total = np.zeros(grid.size, np.float32)
    for band in np.flatnonzero(apart.counts >= MIN_VISITS):
        power = periodogram(apart.take(np.array([band])), *grid)
        total -= int(apart.counts[band]) * np.log1p(-np.clip(power, 0, MAX_POWER))
    frequency = np.zeros(PEAKS_OF_SUM)
    height = np.zeros(PEAKS_OF_SUM, np.float32)
    keep_peaks(np.pad(total, 1), grid.low - grid.step, grid.step, frequency, height)
    return frequency[height > 0]


def _for_screening(curves: Curves) -> Curves:
    """With errors that allow for what a sine misses, and for outliers."""
    return softened(replace(curves, err=np.sqrt(curves.err**2 + FIRST_NOISE_VARIANCE)))
