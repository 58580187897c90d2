"""Carpyncho's dereddened colours and reddening-free indices."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from carpyncho_like.science.core.extinction_laws import EXTINCTION_LAWS


@dataclass(frozen=True)
class Photometry:
    """Single-epoch magnitudes of each star, their mean time and the reddening. NaN is unknown.

    `on_vista_system` marks a reddening that is E(J-Ks) in VISTA's bands and not in those of 2MASS.
    """

    j: np.ndarray
    h: np.ndarray
    ks: np.ndarray
    hmjd: np.ndarray
    reddening: np.ndarray
    on_vista_system: np.ndarray

    @classmethod
    def unknown(cls, stars: int) -> Self:
        """Photometry for so many stars, of which nothing is known."""
        nan = np.full(stars, np.nan)
        return cls(nan, nan, nan, nan, nan, np.zeros(stars, bool))

    def take(self, stars: np.ndarray) -> Self:
        """The stars at these indices."""
        return type(self)(**{name: values[stars] for name, values in vars(self).items()})


def colour_features(stars: Photometry, mean_ks: np.ndarray) -> dict[str, np.ndarray]:
    """Six features for each extinction law, as in Cabral et al. (2020).

    Three are colours less their excess. The pseudo-magnitudes m2 and m4 and the pseudo-colour c3
    combine bands so that the extinction cancels, and need no reddening.
    `mean_ks` stands in where there is no single-epoch Ks.
    """
    j = stars.j
    h = stars.h
    k = np.where(np.isnan(stars.ks), mean_ks, stars.ks)
    columns: dict[str, np.ndarray] = {}
    for law, (a_j, a_h, a_k) in EXTINCTION_LAWS.items():
        excess = stars.reddening / np.where(stars.on_vista_system, a_j - a_k, 1)
        columns |= {
            f"{law}_jk_color": j - k - (a_j - a_k) * excess,
            f"{law}_jh_color": j - h - (a_j - a_h) * excess,
            f"{law}_hk_color": h - k - (a_h - a_k) * excess,
            f"{law}_m2": h - a_h / (a_j - a_k) * (j - k),
            f"{law}_m4": k - a_k / (a_j - a_h) * (j - h),
            f"{law}_c3": j - h - (a_j - a_h) / (a_h - a_k) * (h - k),
        }
    return columns
