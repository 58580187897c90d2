"""Each star's extinction, from the best of a given colour excess, its own J or H, and a map."""

from dataclasses import dataclass

import numpy as np

from carpyncho_like.science.core.extinction_laws import EXTINCTION_LAWS
from carpyncho_like.science.properties.relations import Law, Relation

# Published ratios of A_Ks to the excess agree on J, within the error that Nagatomo et al. (2019)
# give. For H they run from 1.10 to 1.44.
KS_PER_EXCESS_ERR = {"J": 0.024, "H": 0.27}
# The error of E(J-Ks) for a map that states none.
MAP_ERROR_MAG = 0.1
# The share by which the systems and methods of maps differ.
MAP_SCALE_ERROR = 0.08
# E(J-Ks) in the VISTA system, for 1 mag of it in that of 2MASS.
_A_J, _, _A_KS = EXTINCTION_LAWS["n09"]
VISTA_PER_2MASS = _A_J - _A_KS
# Dust cannot make a star bluer. An excess this far below zero means a wrong magnitude or type.
BLUEST_EXCESS_MAG = -0.1
BLUEST_SIGMAS = 3


@dataclass(frozen=True)
class Extinction:
    """A_Ks of some stars with its own and its shared error, and whence each has it.

    `per_dex` is how A_Ks changes with the [Fe/H] that was assumed for the star's colour.
    """

    a_ks: np.ndarray
    err: np.ndarray
    systematic: np.ndarray
    per_dex: np.ndarray
    origin: np.ndarray


def take_map(stars: np.recarray, on_vista_system: np.ndarray) -> None:
    """Mark the stars' `e_jk` and `e_jk_err` as a map's, and put them in the VISTA system."""
    scale = np.where(on_vista_system, 1, VISTA_PER_2MASS)
    stars.e_jk = scale * stars.e_jk
    stars.e_jk_err = scale * np.nan_to_num(stars.e_jk_err, nan=MAP_ERROR_MAG)
    stars.reddening_origin = "map"


def find_extinction(
    stars: np.recarray, feh: np.ndarray, relation: Relation, law: Law
) -> Extinction:
    """A given excess goes first, then J, then H, and last the map.

    On entry, `e_jk`, `e_jk_err` and `reddening_origin` hold what is given or mapped.
    """
    a_ks = law.ks_per_excess["J"] * stars.e_jk
    err = law.ks_per_excess["J"] * stars.e_jk_err
    origin = stars.reddening_origin.copy()
    of_map = np.where(origin == "map", MAP_SCALE_ERROR * a_ks, 0)
    systematic = np.hypot(KS_PER_EXCESS_ERR["J"] * stars.e_jk, of_map)
    per_dex = np.zeros(len(stars))

    absolute_ks = relation.absolute("Ks", stars.period, feh)
    for band in ("H", "J"):
        if band not in relation.luminosity:
            continue
        own_colour = relation.absolute(band, stars.period, feh) - absolute_ks
        excess = stars[f"{band.lower()}_mean"] - stars.ks_mean - own_colour
        colour_err = np.hypot(stars[f"{band.lower()}_mean_err"], stars.ks_mean_err)
        excess_err = np.hypot(colour_err, relation.colour_scatter_mag)
        is_possible = excess > BLUEST_EXCESS_MAG - BLUEST_SIGMAS * excess_err
        takes_band = is_possible & (origin != "given")

        ratio = law.ks_per_excess[band]
        of_law = KS_PER_EXCESS_ERR[band] * excess
        shared = np.hypot(of_law, ratio * relation.colour_zero_point_err_mag)
        colour_per_dex = relation.luminosity[band][2] - relation.luminosity["Ks"][2]
        a_ks[takes_band] = ratio * excess[takes_band]
        err[takes_band] = ratio * excess_err[takes_band]
        systematic[takes_band] = shared[takes_band]
        per_dex[takes_band] = -ratio * colour_per_dex
        origin[takes_band] = band
    return Extinction(a_ks, err, systematic, per_dex, origin)
