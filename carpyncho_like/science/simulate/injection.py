"""Adds simulated RR Lyrae to real curves, to see how many come back."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.random import Generator

from carpyncho_like.science.classify.classifier import Classifier
from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.core.fourier import fit_series
from carpyncho_like.science.features.measure import FeatureOptions, measure
from carpyncho_like.science.periods.trends import Trends
from carpyncho_like.science.simulate.variables import KINDS, draw_variables

PERIOD_BINS = (0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 1.0)
AMPLITUDE_BINS = (0, 0.06, 0.09, 0.15, 0.22, 0.28, 1)
# The expected size of each harmonic of a host's own signal.
HOST_HARMONICS_MAG = [0.3, 0.1, 0.05, 0.03]
# How fast the errors grow as a star fades; they would grow by 0.4 if the sky were the only noise.
ERROR_DEX_PER_MAG = 0.36
# A period is right if it is within this share of the true one.
PERIOD_TOLERANCE = 1e-3


@dataclass(frozen=True)
class Search:
    """How a tile is searched for RR Lyrae. A `threshold` of None stands for the classifier's."""

    trends: Trends
    options: FeatureOptions
    classifier: Classifier
    threshold: float | None


def inject(rng: Generator, hosts: Curves, host_period: np.ndarray, search: Search) -> pd.DataFrame:
    """Add an RR Lyrae to each host curve, and search for it. The result has a row for each host.

    `host_period` is NaN for a constant host; any other first loses its own signal. A star is
    `recovered` if it becomes a candidate with the right period.
    """
    rrab_share = KINDS["RRLyr-RRab"][0]
    kinds = np.where(rng.random(len(hosts)) < rrab_share, "RRLyr-RRab", "RRLyr-RRc")
    stars = draw_variables(rng, kinds)
    signal = stars.signal(hosts.star, hosts.hmjd)
    ks_mag = hosts.mean(hosts.mag)
    curves = replace(
        hosts,
        mag=hosts.spread(ks_mag) + _noise(hosts, host_period) + signal,
        err=hosts.err * 10 ** (ERROR_DEX_PER_MAG * signal),
    )

    measured = measure(curves, search.trends, search.options)
    features = measured.table.reindex(columns=search.classifier.needs)
    is_candidate = search.classifier.score(features, search.threshold).is_candidate
    has_right_period = np.abs(features.PeriodLS / stars.period - 1) < PERIOD_TOLERANCE
    truth = {"type": kinds, "ks": ks_mag, "period": stars.period, "amplitude": stars.amplitude}
    return pd.DataFrame(truth).assign(recovered=is_candidate & has_right_period)


def _noise(hosts: Curves, period: np.ndarray) -> np.ndarray:
    """What is left of each point after its host's mean and any periodic signal."""
    varies = np.isfinite(period)
    # A constant host's harmonics are expected to be zero, so any frequency serves.
    frequency = 1 / np.where(varies, period, 1)
    return fit_series(hosts, frequency, np.outer(varies, HOST_HARMONICS_MAG)).residual
