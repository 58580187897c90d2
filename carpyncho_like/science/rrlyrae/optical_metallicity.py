"""Rectified [Fe/H] of RRab stars from the I band (Smolec 2005; Hajdu et al. 2018)."""

import numpy as np
import pandas as pd

from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.core.fourier import best_period_nearby, fit_series
from carpyncho_like.science.rrlyrae.fit import CLIP_SIGMA, NO_SIGNAL, SIGMA_PER_MAD
from carpyncho_like.science.rrlyrae.huber import PERIOD_FREEDOM_DAYS
from carpyncho_like.science.rrlyrae.metallicity import JURCSIK_SCALE, RRAB_PERIOD_DAYS, to_carretta
from carpyncho_like.science.rrlyrae.optical_ridge import PUBLISHED_RIDGE, Ridge
from carpyncho_like.science.rrlyrae.waves import from_pi_to_3_pi

HARMONICS = 6
MIN_POINTS = 30
# The share of a constant's chi-square that the series must remove.
MIN_EXPLAINED = 0.6
# Values beyond these are sentinels or mistakes.
MAX_PHI31_RAD = 4 * np.pi
MAX_A1_MAG = 1
POSSIBLE_DEX = -4, 1.5
# Where phi31 of RRab stars lies for a cosine series. For a sine series it is larger by pi.
COSINE_PHI31_RAD = 1.5, 4.2
# The I amplitude, peak to peak, over A1, as a line in R31. Fitted to the 37 RRab of Monson et al.
# (2017), about which it scatters by 2%.
AMPLITUDE_PER_A1 = 1.91
AMPLITUDE_PER_A1_PER_R31 = 3.12


def a1_from_amplitude(amplitude: np.ndarray, r31: np.ndarray) -> np.ndarray:
    """Estimate A1 from what OGLE's catalogues give: the whole I amplitude, and A3 over A1."""
    return amplitude / (AMPLITUDE_PER_A1 + AMPLITUDE_PER_A1_PER_R31 * r31)


def looks_like_cosine(phi31: pd.Series) -> bool:
    """Whether a sample's phi31 seems to be of a cosine series."""
    low, high = COSINE_PHI31_RAD
    return bool(low < phi31.median() < high)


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


def raw_metallicity(stars: pd.DataFrame) -> pd.Series:
    """Smolec's relation, or NaN for a star whose parameters no RRab has."""
    period = stars.period.where(stars.period.between(*RRAB_PERIOD_DAYS))
    raw = -6.125 - 4.795 * period + 1.181 * _wrapped_phi31(stars) + 7.876 * stars.a2
    has_possible_amplitudes = (stars.a2 >= 0) & (stars.a2 < stars.a1) & (stars.a1 < MAX_A1_MAG)
    return raw.where(has_possible_amplitudes & raw.between(*POSSIBLE_DEX))


def optical_metallicity(stars: pd.DataFrame, ridge: Ridge = PUBLISHED_RIDGE) -> pd.DataFrame:
    """Add [Fe/H] and the Oosterhoff group to `period`, `a1`, `a2` and the sine series' `phi31`.

    Smolec's relation is [Fe/H] = -6.125 - 4.795 P + 1.181 phi31 + 7.876 A2. Along the Oosterhoff I
    ridge it drifts with the amplitude, so for stars of that group the drift is taken out.

    >>> star = pd.DataFrame({"period": [0.604163], "a1": 0.2556, "a2": 0.1301, "phi31": 5.5733})
    >>> found = optical_metallicity(star)
    >>> print(f"{found.feh[0]:.2f}, group {found.oosterhoff[0]}")
    -1.42, group II
    """
    raw = raw_metallicity(stars)
    a1 = stars.a1.to_numpy()
    is_group_one = ridge.is_group_one(stars.period, a1, raw)
    feh = raw.mask(is_group_one, ridge.rectified(a1, raw))
    group = pd.Series(np.where(is_group_one, "I", "II"), stars.index, "str")

    reason = pd.Series("no RRab has this period and shape", stars.index, "str").where(raw.isna())
    if "reason" in stars:
        reason = stars.reason.fillna(reason)
    return stars.assign(
        phi31=_wrapped_phi31(stars),
        feh=feh,
        feh_scale=JURCSIK_SCALE,
        feh_c09=to_carretta(feh),
        feh_unrectified=raw,
        oosterhoff=group.where(raw.notna()),
        reason=reason,
    )


def _wrapped_phi31(stars: pd.DataFrame) -> np.ndarray:
    return from_pi_to_3_pi(stars.phi31.where(stars.phi31.abs() < MAX_PHI31_RAD))
