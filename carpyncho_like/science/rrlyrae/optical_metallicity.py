"""Rectified [Fe/H] of RRab stars from the I band (Smolec 2005; Hajdu et al. 2018)."""

import numpy as np
import pandas as pd

from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.core.fourier import best_period_nearby, fit_series
from carpyncho_like.science.rrlyrae.metallicity import JURCSIK_SCALE, RRAB_PERIOD_DAYS, to_carretta

HARMONICS = 6
MIN_POINTS = 30
# The period of the Oosterhoff I ridge as a cubic in A1, and the ridge's raw [Fe/H] at some A1.
_RIDGE = (11.456487, -8.273922, 0.835603, 0.611062)
# fmt: off
_NODES = np.array([
    (0.07888, -0.9245), (0.10089, -0.9315), (0.11504, -0.9505), (0.12543, -0.9575),
    (0.13507, -0.9505), (0.14529, -0.9515), (0.15513, -0.9595), (0.16487, -0.9555),
    (0.17489, -0.9565), (0.18498, -0.9555), (0.19525, -0.9915), (0.20455, -0.9985),
    (0.21488, -0.9985), (0.22500, -1.0365), (0.23482, -1.0515), (0.24525, -1.0475),
    (0.25511, -1.0565), (0.26497, -1.0285), (0.27783, -1.0145),
])
# fmt: on
_BULGE_DEX = -1.05
_POSSIBLE_DEX = -4, 1.5


def optical_parameters(curves: Curves, period: np.ndarray) -> pd.DataFrame:
    """A1, A2 and the sine series' phi31 of six harmonics, after one clip at 3.5 sigma."""
    period = best_period_nearby(curves, period, 0.001)
    prior = np.ones((len(curves), HARMONICS))
    fit = fit_series(curves, 1 / period, prior, refinements=5)
    size = np.abs(fit.residual)
    curves = curves.where(size <= 3.5 * 1.4826 * curves.spread(curves.median(size)))
    fit = fit_series(curves, fit.frequency, prior, refinements=3)
    explained = 1 - fit.chi2[:, 0] / fit_series(curves, period, prior[:, :0]).chi2[:, 0]
    reason = pd.Series(None, range(len(curves)), "str")
    reason[~(explained > 0.6)] = "no RRab signal at this period"
    reason[curves.counts < MIN_POINTS] = f"fewer than {MIN_POINTS} points"
    values = {
        "a1": fit.amplitude(1)[:, 0],
        "a2": fit.amplitude(2)[:, 0],
        "phi31": fit.relative_phase(3)[:, 0],
    }
    table = pd.DataFrame(values).where(reason.isna())
    return table.assign(period=1 / fit.frequency[:, 0], reason=reason)


def optical_metallicity(stars: pd.DataFrame) -> pd.DataFrame:
    """From `period`, `a1`, `a2` and the sine series' `phi31`."""
    period = stars.period.where(stars.period.between(*RRAB_PERIOD_DAYS))
    a1 = stars.a1.to_numpy()
    phi31 = (stars.phi31.where(stars.phi31.abs() < 4 * np.pi) - np.pi) % (2 * np.pi) + np.pi
    raw = -6.125 - 4.795 * period + 1.181 * phi31 + 7.876 * stars.a2
    raw = raw.where((stars.a2 >= 0) & (stars.a2 < a1) & (a1 < 1) & raw.between(*_POSSIBLE_DEX))
    reason = pd.Series("no RRab has this period and shape", stars.index, "str").where(raw.isna())
    first_group = period - np.polyval(_RIDGE, a1) < -0.018759 - 0.05905 * raw
    nearest = np.argsort(np.abs(a1[:, None] - _NODES[:, 0]), axis=1)[:, :2]
    feh = raw.mask(first_group, raw - _NODES[nearest, 1].mean(axis=1) + _BULGE_DEX)
    return stars.assign(
        phi31=phi31,
        feh=feh,
        feh_scale=JURCSIK_SCALE,
        feh_c09=to_carretta(feh),
        feh_unrectified=raw,
        oosterhoff=first_group.map({True: "I", False: "II"}).where(raw.notna()),
        reason=stars.get("reason", reason).fillna(reason),
    )
