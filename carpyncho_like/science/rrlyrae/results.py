"""The row that each fitted star gets. The tables `fit` and `distance` say what its columns mean."""

import numpy as np

from carpyncho_like.science.core.records import Layout
from carpyncho_like.science.rrlyrae.shapes import COMPONENTS
from carpyncho_like.science.rrlyrae.waves import HARMONICS, fourier_basis

U = ["u1", "u2", "u3", "u4"]
# Four independent steps of one sigma in U1 to U4, for the error of [Fe/H].
U_NOISE = [f"noise_{step}{u}" for step in range(COMPONENTS) for u in range(COMPONENTS)]
# The fitted Ks curve about its mean, as the coefficients of `fourier_basis` from the epoch.
WAVES = [f"wave_{term}" for term in range(2 * HARMONICS)]
# The phases at which a fitted curve is averaged.
MEAN_PHASES = np.arange(200) / 200
MEAN_BASIS = fourier_basis(MEAN_PHASES)

# fmt: off
RESULTS = Layout(
    numbers=[
        "period", "period_err", "epoch", *U, "a1", "a2", "a3", "phi21", "phi31", "amplitude",
        "ks_mag_mean", "ks_mean", "ks_mean_err",
        "j_mag_mean", "j_mean", "j_mean_err", "h_mag_mean", "h_mean", "h_mean_err",
        "rmse", "cost", "first_pass_cost", "explained",
        "feh", "feh_err", "feh_c09", "feh_spread", "feh_noise",
        "e_jk", "e_jk_err", "a_ks", "a_ks_err",
        "distance_kpc", "distance_err_kpc", "distance_systematic_kpc",
        "rival_period", "rival_margin", "significance", *U_NOISE, *WAVES,
    ],
    counts=["n_initial", "n_final", "n_visits", "n_j", "n_h", "aperture"],
    flags=["on_bound", "is_blended", "feh_in_range", "period_is_doubtful"],
    texts=[
        "fit_type", "reason", "period_origin", "feh_scale", "oosterhoff",
        "reddening_origin", "distance_reason",
    ],
)
# fmt: on
# What only the fits themselves need.
WORKING_COLUMNS = ["significance", *U_NOISE, *WAVES]


def at_mean_phases(waves: np.ndarray) -> np.ndarray:
    """Each curve (rows) at each of MEAN_PHASES (columns)."""
    return np.einsum("sk,kp->sp", waves, MEAN_BASIS)


def intensity_mean(shape: np.ndarray) -> np.ndarray:
    """The magnitude of each row's mean flux: -2.5 log10 of the mean of 10^(-0.4 m)."""
    return -2.5 * np.log10(np.mean(10 ** (-0.4 * shape), axis=1))
