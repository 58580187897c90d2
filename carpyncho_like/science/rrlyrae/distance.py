"""Reddening and distances of RRab stars, from their period-luminosity-metallicity relations."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from carpyncho_like.science.core.extinction_laws import EXTINCTION_LAWS

# log Z is [Fe/H] plus this, for [alpha/Fe] = 0.3.
LOG_Z_OFFSET = np.log10(0.638 * 10**0.3 + 0.362) - 1.765
RELATION_SCATTER_MAG = 0.03
MAP_ERROR_MAG = 0.1
_VISTA_PER_2MASS = EXTINCTION_LAWS["n09"][0] - EXTINCTION_LAWS["n09"][2]


@dataclass(frozen=True)
class Relations:
    """For each band, a, b and c of M = a + b log P + c log Z; and A_Ks over each colour excess."""

    luminosity: Mapping[str, tuple[float, float, float]]
    ks_per_jk_excess: float
    ks_per_hk_excess: float

    def absolute(self, band: str, period: pd.Series, feh: pd.Series) -> pd.Series:
        a, b, c = self.luminosity[band]
        return a + b * np.log10(period) + c * (feh + LOG_Z_OFFSET)


def distances(stars: pd.DataFrame, relations: Relations, to_relation_scale: float) -> pd.DataFrame:
    """From the fits' periods, means and [Fe/H]. The reddening comes from J, else H, else the map.

    The map's columns, if there is one, are `e_jk`, `e_jk_err` and `on_vista_system`.
    """
    feh = stars.feh + to_relation_scale
    modulus = stars.ks_mean - relations.absolute("Ks", stars.period, feh)
    ratio = relations.ks_per_jk_excess
    mapped = stars.reindex(columns=["e_jk", "e_jk_err", "on_vista_system"])
    scale = ratio * np.where(mapped.on_vista_system.isin([True]), 1, _VISTA_PER_2MASS)
    extinction = scale * mapped.e_jk
    error = scale * mapped.e_jk_err.fillna(MAP_ERROR_MAG)
    origin = pd.Series("map", stars.index, "str")
    for band, per_excess in (("H", relations.ks_per_hk_excess), ("J", ratio)):
        mean, mean_err = stars[f"{band.lower()}_mean"], stars[f"{band.lower()}_mean_err"]
        excess = mean - relations.absolute(band, stars.period, feh) - modulus
        extinction = (per_excess * excess).fillna(extinction)
        error = (per_excess * np.hypot(mean_err, stars.ks_mean_err)).fillna(error)
        origin = origin.mask(excess.notna(), band)
    extinction = extinction.where(modulus.notna())
    from_feh = relations.luminosity["Ks"][2] * stars.feh_err
    modulus_err = np.sqrt(stars.ks_mean_err**2 + from_feh**2 + error**2 + RELATION_SCATTER_MAG**2)
    kpc = 10 ** ((modulus - extinction) / 5 - 2)
    columns = {
        "e_jk": extinction / ratio,
        "e_jk_err": error / ratio,
        "a_ks": extinction,
        "a_ks_err": error,
        "reddening_origin": origin,
        "distance_kpc": kpc,
        "distance_err_kpc": kpc * np.log(10) / 5 * modulus_err,
    }
    return pd.DataFrame(columns).where(kpc.notna())
