"""Reddening and distances of RRab stars, from their period-luminosity-metallicity relations."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from carpyncho_like.science.core.extinction_laws import EXTINCTION_LAWS

# log Z = [Fe/H] + log(0.638 * 10^[alpha/Fe] + 0.362) + log Z of the Sun (Salaris et al. 1993).
ALPHA_OVER_FE_DEX = 0.3
SOLAR_LOG_Z = -1.765
LOG_Z_OFFSET = np.log10(0.638 * 10**ALPHA_OVER_FE_DEX + 0.362) + SOLAR_LOG_Z
RELATION_SCATTER_MAG = 0.03
# The error of E(J-Ks) for a map that states none.
MAP_ERROR_MAG = 0.1
# E(J-Ks) in the VISTA system, for 1 mag of it in that of 2MASS.
_A_J, _, _A_KS = EXTINCTION_LAWS["n09"]
VISTA_PER_2MASS = _A_J - _A_KS


@dataclass(frozen=True)
class Relations:
    """For each band, a, b and c of M = a + b log P + c log Z; and A_Ks over each colour excess."""

    luminosity: Mapping[str, tuple[float, float, float]]
    ks_per_jk_excess: float
    ks_per_hk_excess: float

    def absolute(self, band: str, period: pd.Series, feh: pd.Series) -> pd.Series:
        """The absolute magnitude in a band, for [Fe/H] on the relations' scale."""
        a, b, c = self.luminosity[band]
        return a + b * np.log10(period) + c * (feh + LOG_Z_OFFSET)


def distances(stars: pd.DataFrame, relations: Relations, to_relation_scale: float) -> pd.DataFrame:
    """Each star's reddening and distance, from its fit's period, means and [Fe/H].

    5 log10(d / 10 pc) = Ks - M_Ks - A_Ks. The extinction A_Ks comes from the colour excess in J,
    else in H, else from a map, whose columns are `e_jk`, `e_jk_err` and `on_vista_system`.
    `to_relation_scale` is added to [Fe/H] to put it on the relations' scale.
    """
    feh = stars.feh + to_relation_scale
    apparent_modulus = stars.ks_mean - relations.absolute("Ks", stars.period, feh)

    # Each source of extinction replaces the one before, for the stars that have it.
    extinction, extinction_err = _mapped_extinction(stars, relations)
    origin = pd.Series("map", stars.index, "str")
    ks_per_excess = {"H": relations.ks_per_hk_excess, "J": relations.ks_per_jk_excess}
    for band, ratio in ks_per_excess.items():
        mean = stars[f"{band.lower()}_mean"]
        excess = mean - relations.absolute(band, stars.period, feh) - apparent_modulus
        excess_err = np.hypot(stars[f"{band.lower()}_mean_err"], stars.ks_mean_err)
        extinction = (ratio * excess).fillna(extinction)
        extinction_err = (ratio * excess_err).fillna(extinction_err)
        origin = origin.mask(excess.notna(), band)

    _, _, mag_per_dex = relations.luminosity["Ks"]
    absolute_err = mag_per_dex * stars.feh_err
    modulus_err = np.sqrt(
        stars.ks_mean_err**2 + absolute_err**2 + extinction_err**2 + RELATION_SCATTER_MAG**2
    )
    kpc = 10 ** ((apparent_modulus - extinction) / 5 - 2)
    columns = {
        "e_jk": extinction / relations.ks_per_jk_excess,
        "e_jk_err": extinction_err / relations.ks_per_jk_excess,
        "a_ks": extinction,
        "a_ks_err": extinction_err,
        "reddening_origin": origin,
        "distance_kpc": kpc,
        "distance_err_kpc": kpc * np.log(10) / 5 * modulus_err,
    }
    return pd.DataFrame(columns).where(kpc.notna())


def _mapped_extinction(stars: pd.DataFrame, relations: Relations) -> tuple[pd.Series, pd.Series]:
    """A_Ks and its error by the reddening map; missing if there is no map."""
    mapped = stars.reindex(columns=["e_jk", "e_jk_err", "on_vista_system"])
    is_vista = mapped.on_vista_system.astype("boolean").fillna(False)
    ratio = relations.ks_per_jk_excess * np.where(is_vista, 1, VISTA_PER_2MASS)
    return ratio * mapped.e_jk, ratio * mapped.e_jk_err.fillna(MAP_ERROR_MAG)
