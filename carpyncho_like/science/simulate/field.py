"""A simulated field: its stars, its visits, and what the camera measures of them."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from carpyncho_like.science.simulate.variables import (
    RR_LYRAE_SHARE,
    Variables,
    draw_kinds,
    draw_variables,
)

FIRST_MJD = 55_309
PAWPRINT_DAYS = 38 / 86_400
# Quantiles of the mean Ks of a tile's sources.
_KS_QUANTILES = (0, 0.01, 0.1, 0.25, 0.5, 0.9, 1), (11.5, 12.3, 13.3, 14.6, 15.6, 16.5, 17)
# The mean and scatter of J-Ks, for the kinds of star that differ from the field.
_COLOURS = {
    "RRLyr-RRab": (0.26, 0.06),
    "RRLyr-RRc": (0.14, 0.06),
    "ECL": (0.32, 0.13),
    "DSCT": (0.17, 0.06),
    "LPV": (1.0, 0.15),
}
OUTLIER_SHARE = 0.005


@dataclass(frozen=True)
class Visits:
    """`seeing` is in units of its own scatter; `noise` scales the errors."""

    mjd: np.ndarray
    seeing: np.ndarray
    noise: np.ndarray
    drift_mag: np.ndarray


@dataclass(frozen=True)
class Stars:
    """`variable` is a star's row in `variables`, or -1.

    `blend_mag` is how far a neighbour's light moves it for one unit of seeing.
    """

    ks: np.ndarray
    blend_mag: np.ndarray
    variable: np.ndarray
    variables: Variables

    def __len__(self) -> int:
        return len(self.ks)

    @property
    def kind(self) -> np.ndarray:
        return np.append(self.variables.kind, "")[self.variable]

    @property
    def period(self) -> np.ndarray:
        return np.append(self.variables.period, np.nan)[self.variable]

    def variation(self, star: np.ndarray, hmjd: np.ndarray) -> np.ndarray:
        signal = np.zeros(len(star))
        varies = self.variable[star] >= 0
        signal[varies] = self.variables.signal(self.variable[star[varies]], hmjd[varies])
        return signal


def draw_visits(rng: Generator, count: int, years: int = 6) -> Visits:
    """Nights of the bulge season, most of them in the middle years, near the field's transit."""
    share = 1 + 6 * (np.abs(np.arange(years) - (years - 1) / 2) < years / 4)
    year = rng.choice(years, count, p=share / share.sum())
    year[:2] = (0, years - 1)[:count]
    day = rng.integers(0, 180, count)
    transit = 0.34 - day / 366
    hour = np.clip(transit + rng.normal(0, 0.08, count), -0.02, 0.41)
    mjd = np.sort(FIRST_MJD + np.round(365.25 * year) + day + hour)
    mjd += 0.01 * np.arange(count) - 0.01 * np.searchsorted(mjd, mjd - 0.5)  # Keeps visits apart.
    seeing = (rng.gamma(3, size=count) - 3) / np.sqrt(3)
    noise = np.exp(0.12 * seeing + rng.normal(0, 0.1, count))
    return Visits(mjd, seeing, noise, rng.normal(0, 0.008, count))


def draw_stars(rng: Generator, count: int, rr_lyrae_share: float = RR_LYRAE_SHARE) -> Stars:
    kinds = draw_kinds(rng, count, rr_lyrae_share)
    ks = np.interp(rng.random(count), *_KS_QUANTILES)
    rr_lyrae, giants = (np.char.startswith(kinds, start) for start in ("RRLyr", "LPV"))
    ks[rr_lyrae] = np.clip(rng.normal(14.45, 0.45, rr_lyrae.sum()), 12, 16.5)
    ks[kinds == "RRLyr-RRc"] += 0.25
    ks[giants] = rng.uniform(11.5, 13, giants.sum())
    blend = 0.35 * photon_error(ks) * rng.standard_t(4, count)
    variable = np.where(kinds == "", -1, np.cumsum(kinds != "") - 1)
    return Stars(ks, blend, variable, draw_variables(rng, kinds[kinds != ""]))


def draw_colours(rng: Generator, kinds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Unreddened J-Ks and H-Ks."""
    typical, spread = np.full(len(kinds), 0.48), np.full(len(kinds), 0.14)
    for start, colour in _COLOURS.items():
        chosen = np.char.startswith(kinds, start)
        typical[chosen], spread[chosen] = colour
    j_k = rng.normal(typical, spread)
    return j_k, 0.16 * j_k + rng.normal(0, 0.02, len(kinds))


def photon_error(ks: np.ndarray) -> np.ndarray:
    """The quoted error of one pawprint's magnitude in a crowded tile."""
    return np.hypot(0.004, 0.06 * 10 ** (0.36 * (ks - 15)))


def observe(
    rng: Generator,
    stars: Stars,
    star: np.ndarray,
    visits: Visits,
    visit: np.ndarray,
    mag: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Measured magnitudes and their quoted errors, from true ones."""
    err = photon_error(stars.ks[star]) * visits.noise[visit]
    scatter = np.hypot(err, 0.01) * rng.standard_normal(len(star))
    scatter[rng.random(len(star)) < OUTLIER_SHARE] *= 6
    scatter += visits.drift_mag[visit] + stars.blend_mag[star] * visits.seeing[visit]
    # An error is worked out from the flux as measured.
    return mag + scatter, err * 10 ** (0.36 * np.clip(scatter, -1, 1))
