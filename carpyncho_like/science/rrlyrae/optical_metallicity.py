"""Rectified [Fe/H] of RRab stars from the I band (Smolec 2005; Hajdu et al. 2018)."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.core.fourier import best_period_nearby, fit_series
from carpyncho_like.science.core.records import PlainTable
from carpyncho_like.science.rrlyrae.fit import CLIP_SIGMA, NO_SIGNAL, SIGMA_PER_MAD
from carpyncho_like.science.rrlyrae.huber import PERIOD_FREEDOM_DAYS
from carpyncho_like.science.rrlyrae.metallicity import JURCSIK_SCALE, has_rrab_period, to_carretta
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


class SineSeries(NamedTuple):
    """Each star's period, and the parameters of its I-band curve."""

    period: np.ndarray
    a1: np.ndarray
    a2: np.ndarray
    phi31: np.ndarray

    @classmethod
    def of_frame(cls, stars: pd.DataFrame) -> Self:
        """From the columns of the same names."""
        return cls(*stars[list(cls._fields)].to_numpy(float, na_value=np.nan).T)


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


def raw_metallicity(stars: SineSeries) -> np.ndarray:
    """Smolec's relation, or NaN for a star whose parameters no RRab has."""
    period = np.where(has_rrab_period(stars.period), stars.period, np.nan)
    raw = -6.125 - 4.795 * period + 1.181 * _wrapped(stars.phi31) + 7.876 * stars.a2
    has_possible_amplitudes = (stars.a2 >= 0) & (stars.a2 < stars.a1) & (stars.a1 < MAX_A1_MAG)
    lowest, highest = POSSIBLE_DEX
    return np.where(has_possible_amplitudes & (raw >= lowest) & (raw <= highest), raw, np.nan)


def optical_metallicity(stars: pd.DataFrame, ridge: Ridge = PUBLISHED_RIDGE) -> pd.DataFrame:
    """Add [Fe/H] and the Oosterhoff group to `period`, `a1`, `a2` and the sine series' `phi31`.

    >>> star = pd.DataFrame({"period": [0.604163], "a1": 0.2556, "a2": 0.1301, "phi31": 5.5733})
    >>> found = optical_metallicity(star)
    >>> print(f"{found.feh[0]:.2f}, group {found.oosterhoff[0]}")
    -1.42, group II
    """
    series = SineSeries.of_frame(stars)
    found = optical_metallicity_of_arrays(series, ridge).as_frame().set_axis(stars.index)
    if "reason" in stars:
        found["reason"] = stars.reason.fillna(found.reason)
    return stars.assign(phi31=_wrapped(series.phi31), **found)


def optical_metallicity_of_arrays(stars: SineSeries, ridge: Ridge) -> PlainTable:
    """Each star's [Fe/H] and Oosterhoff group, or the reason that it has none.

    Smolec's relation is [Fe/H] = -6.125 - 4.795 P + 1.181 phi31 + 7.876 A2. Along the Oosterhoff I
    ridge it drifts with the amplitude, so for stars of that group the drift is taken out.
    """
    raw = raw_metallicity(stars)
    is_group_one = ridge.is_group_one(stars.period, stars.a1, raw)
    feh = np.where(is_group_one, ridge.rectified(stars.a1, raw), raw)
    group = np.where(is_group_one, "I", "II").astype(object)
    group[np.isnan(raw)] = None
    reason = np.full(len(raw), None, object)
    reason[np.isnan(raw)] = "no RRab has this period and shape"
    columns = {
        "feh": feh,
        "feh_scale": np.full(len(raw), JURCSIK_SCALE, object),
        "feh_c09": to_carretta(feh),
        "feh_unrectified": raw,
        "oosterhoff": group,
        "reason": reason,
    }
    return PlainTable(columns)


def _wrapped(phi31: np.ndarray) -> np.ndarray:
    return from_pi_to_3_pi(np.where(np.abs(phi31) < MAX_PHI31_RAD, phi31, np.nan))
