"""The chance that noise alone makes a periodogram peak."""

import numpy as np
from scipy.special import gammaln

from carpyncho_like.science.core.curves import TINY, Curves

# Below this natural logarithm of the probability, it equals the sum of its two terms.
LOG_OF_RARE = -30


def log_false_alarm_probability(
    means: Curves, power: np.ndarray, max_frequency: float
) -> np.ndarray:
    """log10 of the chance that noise gives such a peak at any frequency (Baluev 2008).

    For n visits and the power z, the chance at one frequency is p = (1 - z)^((n - 3) / 2), and
    the expected number of times that noise rises through z is

        tau = Gamma((n - 1) / 2) / Gamma((n - 2) / 2) * W * sqrt(z) * (1 - z)^((n - 4) / 2),

    where W = max_frequency * sqrt(4 pi Var(t)). The probability is 1 - (1 - p) exp(-tau).
    """
    weight = means.weight
    n = means.counts
    time_variance = means.mean(means.centred(means.hmjd, weight) ** 2, weight)
    bandwidth = max_frequency * np.sqrt(4 * np.pi * time_variance)
    log_single = 0.5 * (n - 3) * np.log1p(-power)
    log_crossings = (
        gammaln((n - 1) / 2)
        - gammaln((n - 2) / 2)
        + 0.5 * (n - 4) * np.log1p(-power)
        + np.log(bandwidth * np.sqrt(np.maximum(power, TINY)))
    )
    crossings = np.exp(log_crossings)
    probability = -np.expm1(-crossings) + np.exp(log_single - crossings)
    log_exact = np.log(np.clip(probability, TINY, 1))
    # The probability of a certain period underflows, but this logarithm does not.
    log_sum = np.logaddexp(log_single, log_crossings)
    return np.where(log_sum < LOG_OF_RARE, log_sum, log_exact) / np.log(10)
