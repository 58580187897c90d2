"""Distances of fitted stars, with their own and their shared errors, and what each assumed.

5 log10(d / 10 pc) = Ks - M_Ks - A_Ks
"""

import numpy as np

from carpyncho_like.science.core.records import fill, is_none
from carpyncho_like.science.properties.fit_types import RR_LYRAE
from carpyncho_like.science.properties.reddening import find_extinction
from carpyncho_like.science.properties.relations import Calibration, Relation
from carpyncho_like.science.properties.series import SPARSE_BELOW_VISITS
from carpyncho_like.science.rrlyrae.metallicity import CARRETTA_SCALE, from_c09

# The mean and spread of RR Lyrae in the bulge and the halo, on Carretta's scale.
ASSUMED_FEH_DEX = -1.4
ASSUMED_FEH_ERR_DEX = 0.4
# How far abundance scales differ.
FEH_SCALE_ERR_DEX = 0.1
# A rival that is beaten by this ln of evidence has no chance at all.
HOPELESS_MARGIN = 100
# The share of a distance that one magnitude of its modulus makes.
SHARE_PER_MAG = np.log(10) / 5

NO_RELATION = "its type has no period-luminosity relation"
BLENDED = "it is blended, or is not of this type"
NO_REDDENING = "it has no reddening: that needs J, H or a map"
TOO_BLUE = "it is too blue for its type, and no map gives its reddening"
UNSURE_PERIOD = "its period is in doubt, and it has too few visits to settle that"
ASSUMED_FEH = f"assumes [Fe/H] = {ASSUMED_FEH_DEX} +/- {ASSUMED_FEH_ERR_DEX}"
ON_TRUST = "assumes its type and period, which so few visits cannot confirm"
DOUBTFUL_PERIOD = "assumes its period, which is in doubt"
BEHIND_ALL_DUST = "assumes that all the map's dust is in front of it"


def add_distances(stars: np.recarray, calibration: Calibration) -> None:
    """Fill in each star's reddening and distance, or the reason that it has none.

    On entry, `e_jk`, `e_jk_err` and `reddening_origin` hold what is given or mapped.
    """
    stars.distance_reason = NO_RELATION
    for fit_type in set(stars.fit_type) & set(calibration.relations):
        of_type = stars.fit_type == fit_type
        rows = stars[of_type]
        _measure(rows, calibration.relations[fit_type], calibration)
        stars[of_type] = rows

    has_none = np.isnan(stars.distance_kpc)
    stars.reddening_origin[has_none] = None
    fill(stars, dict.fromkeys(["e_jk", "e_jk_err", "a_ks", "a_ks_err"], np.nan), has_none)


def _measure(stars: np.recarray, relation: Relation, calibration: Calibration) -> None:
    """For stars of one type."""
    feh, feh_err, is_assumed = _abundances(stars, calibration)
    dust = find_extinction(stars, feh, relation, calibration.law)
    modulus = stars.ks_mean - relation.absolute("Ks", stars.period, feh) - dust.a_ks

    mag_per_dex = relation.luminosity["Ks"][2] + dust.per_dex
    own_terms = [stars.ks_mean_err, relation.scatter_at(stars.period), mag_per_dex * feh_err]
    own_err = np.linalg.norm([*own_terms, dust.err, _period_doubt_mag(stars, relation)], axis=0)
    of_scale = mag_per_dex * FEH_SCALE_ERR_DEX
    shared_err = np.hypot(np.hypot(relation.zero_point_err_mag, of_scale), dust.systematic)

    why_none = _why_none(stars, relation, dust.a_ks)
    kpc = np.where(is_none(why_none), 10 ** (modulus / 5 - 2), np.nan)
    is_rr_lyrae = stars.fit_type[0] in RR_LYRAE
    assumptions = {
        ASSUMED_FEH: is_assumed & is_rr_lyrae,
        ON_TRUST: stars.n_visits < SPARSE_BELOW_VISITS,
        DOUBTFUL_PERIOD: stars.period_is_doubtful == 1,
        BEHIND_ALL_DUST: (dust.origin == "map") & (not is_rr_lyrae),
    }
    ratio = calibration.law.ks_per_excess["J"]
    columns = {
        "e_jk": np.where(dust.origin == "given", stars.e_jk, dust.a_ks / ratio),
        "e_jk_err": dust.err / ratio,
        "a_ks": dust.a_ks,
        "a_ks_err": dust.err,
        "reddening_origin": dust.origin,
        "distance_kpc": kpc,
        "distance_err_kpc": kpc * SHARE_PER_MAG * own_err,
        "distance_systematic_kpc": kpc * SHARE_PER_MAG * shared_err,
        "distance_reason": why_none,
    }
    fill(stars, columns, slice(None))
    for star in np.flatnonzero(np.isfinite(kpc)):
        made = [words for words, applies in assumptions.items() if applies[star]]
        stars.distance_reason[star] = "; ".join(filter(None, [*made, relation.caveat])) or None


def _period_doubt_mag(stars: np.recarray, relation: Relation) -> np.ndarray:
    """The rms error in M_Ks from the chance that a doubtful period's rival is the true one."""
    _, mag_per_log_period, _ = relation.luminosity["Ks"]
    if_rival_mag = mag_per_log_period * np.log10(stars.rival_period / stars.period)
    chance_of_rival = 1 / (1 + np.exp(np.minimum(stars.rival_margin, HOPELESS_MARGIN)))
    doubt_mag = np.nan_to_num(if_rival_mag * np.sqrt(chance_of_rival))
    return np.where(stars.period_is_doubtful == 1, doubt_mag, 0)


def _abundances(
    stars: np.recarray, calibration: Calibration
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each star's [Fe/H] on the relations' scale, its error, and whether it is the assumed one."""
    is_assumed = np.isnan(stars.feh)
    on_c09 = from_c09(np.where(is_assumed, ASSUMED_FEH_DEX, stars.feh), calibration.feh_scale)
    is_of_model = ~is_assumed & (stars.feh_scale != CARRETTA_SCALE)
    feh = np.where(is_of_model, stars.feh + calibration.model_to_scale_dex, on_c09)
    return feh, np.where(is_assumed, ASSUMED_FEH_ERR_DEX, stars.feh_err), is_assumed


def _why_none(stars: np.recarray, relation: Relation, a_ks: np.ndarray) -> np.ndarray:
    """Why each star can have no distance, or None. A later cause replaces an earlier one."""
    why = np.full(len(stars), None, object)
    has_usable_h = np.isfinite(stars.h_mean) & ("H" in relation.luminosity)
    has_colour = np.isfinite(stars.j_mean) | has_usable_h
    why[np.isnan(a_ks)] = NO_REDDENING
    why[np.isnan(a_ks) & has_colour] = TOO_BLUE
    why[stars.is_blended == 1] = BLENDED
    why[(stars.n_visits < SPARSE_BELOW_VISITS) & (stars.period_is_doubtful == 1)] = UNSURE_PERIOD
    shortest, longest = relation.periods_days
    is_out_of_range = (stars.period < shortest) | (stars.period > longest)
    why[is_out_of_range] = f"its type's relation holds from {shortest} to {longest} d"
    return np.where(is_none(stars.reason), why, stars.reason)
