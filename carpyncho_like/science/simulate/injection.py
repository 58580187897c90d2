"""Adds simulated variable stars to real curves, to see how many come back."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.random import Generator

from carpyncho_like.science.classify.classifier import Classifier
from carpyncho_like.science.classify.var_types import OTHER, RRAB, RRC
from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.core.fourier import fit_series
from carpyncho_like.science.features.measure import FeatureOptions, measure
from carpyncho_like.science.periods.trends import Trends
from carpyncho_like.science.simulate.variables import KINDS, draw_variables

# This share of the stars are RR Lyrae. The other kinds share the rest equally.
RR_LYRAE_SHARE = 0.5
# The bins of RR Lyrae.
PERIOD_BINS = (0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 1.0)
AMPLITUDE_BINS = (0, 0.06, 0.09, 0.15, 0.22, 0.28, 1)
# The expected size of each harmonic of a host's own signal.
HOST_HARMONICS_MAG = [0.3, 0.1, 0.05, 0.03]
# How fast the errors grow as a star fades; they would grow by 0.4 if the sky were the only noise.
ERROR_DEX_PER_MAG = 0.36
# A period is right if it is within this share of the true one.
PERIOD_TOLERANCE = 1e-3
# A survey sees few cycles of a slow star, so its period may be off by the share P / this.
SLOW_TOLERANCE_DAYS = 5000
# The outcome of a star that is given its type, but not its period.
WRONG_PERIOD = "wrong period"


@dataclass(frozen=True)
class Search:
    """How a tile is searched for variables. A `threshold` of None stands for the classifier's."""

    trends: Trends
    options: FeatureOptions
    classifier: Classifier
    threshold: float | None


def inject(rng: Generator, hosts: Curves, host_period: np.ndarray, search: Search) -> pd.DataFrame:
    """Add a variable to each host curve, and search for it. The result has a row for each host.

    `host_period` is NaN for a constant host; any other first loses its own signal. A star's
    `outcome` is the type it is given, or WRONG_PERIOD. It is `recovered` if that is its `type`.
    """
    kinds = _draw_kinds(rng, len(hosts))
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
    scores = search.classifier.score(features, search.threshold)
    true_type = np.array([KINDS[kind].var_type for kind in kinds])
    is_right = has_right_period(true_type, stars.period, scores.period.to_numpy())
    outcome = scores.var_type.mask((scores.var_type == true_type) & ~is_right, WRONG_PERIOD)
    columns = {
        "kind": kinds,
        "type": true_type,
        "ks": ks_mag,
        "period": stars.period,
        "amplitude": stars.amplitude,
        "outcome": outcome,
        "recovered": outcome == true_type,
    }
    return pd.DataFrame(columns)


def has_right_period(var_type: np.ndarray, true_days: np.ndarray, days: np.ndarray) -> np.ndarray:
    """Whether each star's period is near enough to its true one. The type OTHER claims none.

    >>> types = np.array(["LPV", "Cep"])
    >>> has_right_period(types, np.array([30, 30]), np.array([30.1, 30.1])).tolist()
    [True, False]
    """
    slow_tolerance = np.maximum(true_days / SLOW_TOLERANCE_DAYS, PERIOD_TOLERANCE)
    tolerance = np.where(var_type == "LPV", slow_tolerance, PERIOD_TOLERANCE)
    return (np.abs(days / true_days - 1) < tolerance) | (var_type == OTHER)


def _draw_kinds(rng: Generator, count: int) -> np.ndarray:
    """RRab and RRc in a tile's ratio, and enough of every other kind to measure it."""
    is_rr_lyrae = np.array([kind.var_type in (RRAB, RRC) for kind in KINDS.values()])
    in_a_tile = np.array([kind.per_rr_lyrae for kind in KINDS.values()])
    if_rr_lyrae = RR_LYRAE_SHARE * in_a_tile / in_a_tile[is_rr_lyrae].sum()
    otherwise = (1 - RR_LYRAE_SHARE) / np.sum(~is_rr_lyrae)
    return rng.choice(list(KINDS), count, p=np.where(is_rr_lyrae, if_rr_lyrae, otherwise))


def _noise(hosts: Curves, period: np.ndarray) -> np.ndarray:
    """What is left of each point after its host's mean and any periodic signal."""
    varies = np.isfinite(period)
    # A constant host's harmonics are expected to be zero, so any frequency serves.
    frequency = 1 / np.where(varies, period, 1)
    return fit_series(hosts, frequency, np.outer(varies, HOST_HARMONICS_MAG)).residual
