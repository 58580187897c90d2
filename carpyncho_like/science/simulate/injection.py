"""Adds simulated RR Lyrae to real curves, to see how many come back."""

from dataclasses import replace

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


def inject(
    rng: Generator,
    hosts: Curves,
    own_period: np.ndarray,
    trends: Trends,
    options: FeatureOptions,
    classifier: Classifier,
    threshold: float | None,
) -> pd.DataFrame:
    """A row for each host. One that varies, at `own_period`, first loses its own signal.

    A star is recovered if it is a candidate with the right period.
    """
    varies = np.isfinite(own_period)
    own = fit_series(
        hosts, 1 / np.where(varies, own_period, 1), np.outer(varies, [0.3, 0.1, 0.05, 0.03])
    )
    kinds = np.where(rng.random(len(hosts)) < KINDS["RRLyr-RRab"][0], "RRLyr-RRab", "RRLyr-RRc")
    stars = draw_variables(rng, kinds)
    ks = hosts.mean(hosts.mag)
    signal = stars.signal(hosts.star, hosts.hmjd)
    curves = replace(
        hosts, mag=hosts.spread(ks) + own.residual + signal, err=hosts.err * 10 ** (0.36 * signal)
    )
    table = measure(curves, trends, options).table.reindex(columns=classifier.needs)
    right = np.abs(table.PeriodLS / stars.period - 1) < 1e-3
    recovered = classifier.score(table, threshold).is_candidate & right
    truth = {"type": kinds, "ks": ks, "period": stars.period, "amplitude": stars.amplitude}
    return pd.DataFrame(truth).assign(recovered=recovered)
