"""Rectified [Fe/H] of RRab stars from the I band (Smolec 2005; Hajdu et al. 2018)."""

import numpy as np
import pandas as pd

from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.core.fourier import best_period_nearby, fit_series
from carpyncho_like.science.rrlyrae.fit import CLIP_SIGMA, NO_SIGNAL, SIGMA_PER_MAD
from carpyncho_like.science.rrlyrae.huber import PERIOD_FREEDOM_DAYS
from carpyncho_like.science.rrlyrae.metallicity import JURCSIK_SCALE, RRAB_PERIOD_DAYS, to_carretta
from carpyncho_like.science.rrlyrae.shapes import from_pi_to_3_pi

HARMONICS = 6
MIN_POINTS = 30
# The share of a constant's chi-square that the series must remove.
MIN_EXPLAINED = 0.6
# Values beyond these are sentinels or mistakes.
MAX_PHI31_RAD = 4 * np.pi
MAX_A1_MAG = 1
POSSIBLE_DEX = -4, 1.5

# The Oosterhoff I ridge of Hajdu et al.: its period as a cubic in A1; its raw [Fe/H] at some A1.
RIDGE_PERIOD_CUBIC = (11.456487, -8.273922, 0.835603, 0.611062)
# fmt: off
RIDGE_A1_MAG, RIDGE_RAW_DEX = np.array([
    (0.07888, -0.9245), (0.10089, -0.9315), (0.11504, -0.9505), (0.12543, -0.9575),
    (0.13507, -0.9505), (0.14529, -0.9515), (0.15513, -0.9595), (0.16487, -0.9555),
    (0.17489, -0.9565), (0.18498, -0.9555), (0.19525, -0.9915), (0.20455, -0.9985),
    (0.21488, -0.9985), (0.22500, -1.0365), (0.23482, -1.0515), (0.24525, -1.0475),
    (0.25511, -1.0565), (0.26497, -1.0285), (0.27783, -1.0145),
]).T
# fmt: on
# The [Fe/H] that they give to the whole ridge.
RIDGE_DEX = -1.05
# Their border between the groups: a star's period less the ridge's, as a line in its raw [Fe/H].
BORDER_DAYS = -0.018759
BORDER_DAYS_PER_DEX = -0.05905


def optical_parameters(curves: Curves, period: np.ndarray) -> pd.DataFrame:
    """A1, A2 and phi31 of a sine series of six harmonics, fitted with one clip at 3.5 sigma."""
    period = best_period_nearby(curves, period, PERIOD_FREEDOM_DAYS)
    prior = np.ones((len(curves), HARMONICS))
    first = fit_series(curves, 1 / period, prior, refinements=5)
    miss = np.abs(first.residual)
    curves = curves.where(miss <= CLIP_SIGMA * SIGMA_PER_MAD * curves.spread(curves.median(miss)))
    fit = fit_series(curves, first.frequency, prior, refinements=3)

    no_harmonics = prior[:, :0]
    constant = fit_series(curves, period, no_harmonics)
    has_signal = 1 - fit.chi2[:, 0] / constant.chi2[:, 0] > MIN_EXPLAINED
    reason = pd.Series(None, range(len(curves)), "str")
    reason[~has_signal] = NO_SIGNAL
    reason[curves.counts < MIN_POINTS] = f"fewer than {MIN_POINTS} points"
    columns = {
        "a1": fit.amplitude(1)[:, 0],
        "a2": fit.amplitude(2)[:, 0],
        "phi31": fit.relative_phase(3)[:, 0],
    }
    table = pd.DataFrame(columns).where(reason.isna())
    return table.assign(period=1 / fit.frequency[:, 0], reason=reason)


def optical_metallicity(stars: pd.DataFrame) -> pd.DataFrame:
    """Add [Fe/H] and the Oosterhoff group to `period`, `a1`, `a2` and the sine series' `phi31`.

    Smolec's relation is [Fe/H] = -6.125 - 4.795 P + 1.181 phi31 + 7.876 A2. Along the Oosterhoff I
    ridge it drifts with the amplitude, so for stars of that group the drift is taken out.

    >>> star = pd.DataFrame({"period": [0.604163], "a1": 0.2556, "a2": 0.1301, "phi31": 5.5733})
    >>> found = optical_metallicity(star)
    >>> print(f"{found.feh[0]:.2f}, group {found.oosterhoff[0]}")
    -1.42, group II
    """
    period = stars.period.where(stars.period.between(*RRAB_PERIOD_DAYS))
    a1 = stars.a1.to_numpy()
    phi31 = from_pi_to_3_pi(stars.phi31.where(stars.phi31.abs() < MAX_PHI31_RAD))
    raw = -6.125 - 4.795 * period + 1.181 * phi31 + 7.876 * stars.a2
    has_possible_amplitudes = (stars.a2 >= 0) & (stars.a2 < a1) & (a1 < MAX_A1_MAG)
    raw = raw.where(has_possible_amplitudes & raw.between(*POSSIBLE_DEX))

    days_above_ridge = period - np.polyval(RIDGE_PERIOD_CUBIC, a1)
    is_group_one = days_above_ridge < BORDER_DAYS + BORDER_DAYS_PER_DEX * raw
    two_nearest = np.argsort(np.abs(a1[:, None] - RIDGE_A1_MAG), axis=1)[:, :2]
    rectified = raw - RIDGE_RAW_DEX[two_nearest].mean(axis=1) + RIDGE_DEX
    feh = raw.mask(is_group_one, rectified)

    reason = pd.Series("no RRab has this period and shape", stars.index, "str").where(raw.isna())
    if "reason" in stars:
        reason = stars.reason.fillna(reason)
    return stars.assign(
        phi31=phi31,
        feh=feh,
        feh_scale=JURCSIK_SCALE,
        feh_c09=to_carretta(feh),
        feh_unrectified=raw,
        oosterhoff=is_group_one.map({True: "I", False: "II"}).where(raw.notna()),
        reason=reason,
    )
