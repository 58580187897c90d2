"""The periodogram peaks at which the accounts try their templates."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from carpyncho_like.science.core.curves import TINY, Curves
from carpyncho_like.science.core.fourier import fit_series
from carpyncho_like.science.core.visits import Cadence
from carpyncho_like.science.periods.grid import PeriodRange
from carpyncho_like.science.periods.screen import peaks_in_parts
from carpyncho_like.science.periods.search import MIN_SCATTER_MAG

# Most trial frequencies are at short periods, whose noise would crowd out the peaks at long ones.
# So the range is cut at these periods, and each part keeps its own number of peaks.
BORDER_DAYS = (0.0, 0.2, 0.36, 1.2, 10.0, np.inf)
PEAKS_IN_PARTS = (16, 20, 32, 14, 6)
# A peak of all bands together may be the star's frequency, its half or its double.
MULTIPLES_OF_KNOWN = (1, 2, 0.5)
# Only what lies so many errors below a star's median counts as a dip.
DIP_FLOOR_SIGMAS = 0.7
# A sine's prior is weighed against noise of this share of the star's scatter.
NOISE_SHARE = 0.7


class Peaks(NamedTuple):
    """Sines fitted at each star's peaks, with a row for each star.

    `faint_phase` is the part of a cycle from the star's mean time until the sine is faintest.
    `evidence` only orders a star's peaks; it is -inf for a place that holds none.
    """

    frequency: np.ndarray
    faint_phase: np.ndarray
    evidence: np.ndarray


def only_dips(means: Curves) -> Curves:
    """How far each visit is below the star's usual level. Narrow eclipses make high peaks in it."""
    below = means.mag - means.spread(means.median(means.mag))
    typical_err = means.spread(means.median(means.err))
    depth = np.maximum(below - DIP_FLOOR_SIGMAS * means.err, 0)
    return means.with_mag(depth).with_err(np.maximum(means.err, typical_err))


def find_peaks(
    means: Curves, cadence: Cadence, periods: PeriodRange, known_frequency: np.ndarray
) -> Peaks:
    """The highest peaks in each part of the range, or else those of a `known_frequency`."""
    counts = {}
    for (shortest, longest), count in zip(pairwise(BORDER_DAYS), PEAKS_IN_PARTS, strict=True):
        part = PeriodRange(max(shortest, periods.min_days), min(longest, periods.max_days))
        if part.min_days < part.max_days:
            counts[part] = count
    frequency = peaks_in_parts(means, cadence, counts)

    # Where the screen found too few peaks, it repeats one frequency.
    is_spare = np.zeros(frequency.shape, bool)
    is_spare[:, 1:] = frequency[:, 1:] == frequency[:, :-1]
    known_places = len(MULTIPLES_OF_KNOWN)
    for star in np.flatnonzero(np.isfinite(known_frequency)):
        frequency[star, :known_places] = np.multiply(known_frequency[star], MULTIPLES_OF_KNOWN)
        is_spare[star] = np.arange(frequency.shape[1]) >= known_places

    scatter = means.scatter(weights=means.weight) + MIN_SCATTER_MAG
    noisy = means.with_errors_scaled(NOISE_SHARE * scatter * np.sqrt(means.mean(means.weight)))
    sines = fit_series(noisy, frequency, harmonic_prior=scatter[:, None])
    evidence = -0.5 * means.counts[:, None] * np.log(sines.chi2 + TINY)
    sin, cos = sines.coefficients[..., 1], sines.coefficients[..., 2]
    # The sines count their time from its weighted mean, and the templates from the plain one.
    lag_days = means.mean(means.centred(means.hmjd), weights=means.weight)
    faint_phase = np.arctan2(sin, cos) / (2 * np.pi) + frequency * lag_days[:, None]
    return Peaks(frequency, faint_phase, np.where(is_spare, -np.inf, evidence))
