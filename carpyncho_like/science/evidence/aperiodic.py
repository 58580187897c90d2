"""The evidence for two accounts that have no template: a blend, and irregular wandering.

Each is a likelihood ratio against a constant star of the same family, averaged over a small grid
of parameters. The noise is Student's t, as for the templates.
"""

import math

import numpy as np

from carpyncho_like.science.core.kernels import ascending_order, inner, kernel
from carpyncho_like.science.evidence.template_fit import (
    NU,
    SCALE_PRIOR_VISITS,
    TYPICAL_SCALE,
    Visits,
    log_scale_terms,
)

# The shares of a blend's visits that may be at its brighter level.
BRIGHT_SHARES = (0.12, 0.25, 0.5, 0.75, 0.88)
# The time scales of wandering, and the shares of the scatter that may be left to the noise.
WANDERING_DAYS = (5.0, 50.0, 500.0)
NOISE_SHARES = (0.07, 0.2, 0.5)


@kernel
def blended_evidence(visits: Visits) -> np.ndarray:
    """ln of the evidence that a star jumps between two levels, as the seeing merges a neighbour."""
    evidence = np.empty(len(visits.starts) - 1)
    for star in range(len(evidence)):
        own = slice(visits.starts[star], visits.starts[star + 1])
        mag, weight = visits.mag[own], visits.weight[own]
        order = ascending_order(mag)
        total = -np.inf
        for share in BRIGHT_SHARES:
            split = max(int(share * len(mag)), 1)
            bright = mag[order[split // 2]]
            faint = mag[order[(split + len(mag)) // 2]]
            total = np.logaddexp(total, _two_levels(mag, weight, bright, faint, share))
        # The second level costs what one more parameter does (Schwarz 1978).
        cost = np.log(len(BRIGHT_SHARES)) + 0.5 * np.log(len(mag))
        evidence[star] = total - cost - _two_levels(mag, weight, 0.0, 0.0, 0.5)
    return evidence


@kernel
def irregular_evidence(visits: Visits) -> np.ndarray:
    """ln of the evidence that a star wanders as a damped random walk."""
    evidence = np.empty(len(visits.starts) - 1)
    for star in range(len(evidence)):
        own = slice(visits.starts[star], visits.starts[star + 1])
        days, mag, weight = visits.days[own], visits.mag[own], visits.weight[own]
        scale = _scale(mag, weight, 0.0, 0.0)
        total = -np.inf
        for memory_days in WANDERING_DAYS:
            for share in NOISE_SHARES:
                total = np.logaddexp(total, _walk(days, mag, weight, memory_days, share * scale))
        cost = np.log(len(WANDERING_DAYS) * len(NOISE_SHARES))
        evidence[star] = total - cost - _two_levels(mag, weight, 0.0, 0.0, 0.5)
    return evidence


@inner
def _scale(mag: np.ndarray, weight: np.ndarray, bright: float, faint: float) -> float:
    """The scale s about the nearer of two levels, with its prior.

    For nu = 4, it is the mean absolute residual over the error.
    """
    deviations = 0.0
    for i in range(len(mag)):
        deviations += min(abs(mag[i] - bright), abs(mag[i] - faint)) * math.sqrt(weight[i])
    return (deviations + SCALE_PRIOR_VISITS * TYPICAL_SCALE) / (len(mag) + SCALE_PRIOR_VISITS)


@inner
def _density(chi2: float) -> float:
    """Student's t, without its constant."""
    return 1 / math.sqrt(1 + chi2 / NU) ** int(NU + 1)


@inner
def _two_levels(
    mag: np.ndarray, weight: np.ndarray, bright: float, faint: float, bright_share: float
) -> float:
    """ln of the likelihood that each visit is at one level or the other."""
    scale = _scale(mag, weight, bright, faint)
    total = log_scale_terms(scale, len(mag))
    for i in range(len(mag)):
        if_bright = _density(weight[i] * ((mag[i] - bright) / scale) ** 2)
        if_faint = _density(weight[i] * ((mag[i] - faint) / scale) ** 2)
        total += np.log(bright_share * if_bright + (1 - bright_share) * if_faint)
    return total


@inner
def _walk(
    days: np.ndarray, mag: np.ndarray, weight: np.ndarray, memory_days: float, scale: float
) -> float:
    """ln of a damped random walk's likelihood, from the surprises of a Kalman filter."""
    walk_variance = 0.0
    for i in range(len(mag)):
        walk_variance += mag[i] ** 2 / len(mag)
    expected, variance = 0.0, walk_variance
    total = log_scale_terms(scale, len(mag))
    for i in range(len(mag)):
        if i > 0:
            memory = np.exp((days[i - 1] - days[i]) / memory_days)
            expected *= memory
            variance = memory**2 * variance + (1 - memory**2) * walk_variance
        noise_variance = scale**2 / weight[i]
        surprise = mag[i] - expected
        spread = variance + noise_variance
        total += np.log(_density(surprise**2 / spread) * np.sqrt(noise_variance / spread))
        gain = variance / spread
        expected += gain * surprise
        variance *= 1 - gain
    return total
