"""A simulated field: its stars, its visits, and what the camera measures of them.

The order of the random draws is part of the result: a seed must keep giving the same field.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from carpyncho_like.science.simulate.variables import (
    CONSTANT,
    RR_LYRAE_SHARE,
    Variables,
    draw_kinds,
    draw_variables,
)

# The first night of the first bulge season, in April 2010.
FIRST_MJD = 55_309
SEASON_NIGHTS = 180
# A middle year gets this many visits for each one of an early or late year.
MIDDLE_YEAR_WEIGHT = 7
# Times of night, as fractions of an MJD. The transit comes earlier each night.
FIRST_TRANSIT = 0.34
TRANSIT_SCATTER = 0.08
DUSK, DAWN = -0.02, 0.41
SIDEREAL_DAYS_PER_YEAR = 366
MIN_VISIT_GAP_DAYS = 0.01
PAWPRINT_DAYS = 38 / 86_400
# The seeing follows a gamma distribution of this shape: mostly good, with a tail of bad nights.
SEEING_SHAPE = 3
LOG_NOISE_PER_SEEING = 0.12
LOG_NOISE_SCATTER = 0.1
VISIT_DRIFT_MAG = 0.008

# The share of a tile's sources that are brighter than each mean Ks.
SHARE_BRIGHTER = (0, 0.01, 0.1, 0.25, 0.5, 0.9, 1)
KS_QUANTILES_MAG = (11.5, 12.3, 13.3, 14.6, 15.6, 16.5, 17)
RR_LYRAE_KS_MAG = 14.45
RR_LYRAE_KS_SCATTER_MAG = 0.45
RR_LYRAE_KS_RANGE_MAG = (12, 16.5)
RRC_FAINTER_MAG = 0.25
GIANT_KS_RANGE_MAG = (11.5, 13)
# A typical neighbour's effect, in units of the star's own error.
BLEND_PER_ERROR = 0.35

# The mean and scatter of J-Ks, for the field and for the kinds of star that differ from it.
FIELD_COLOUR = (0.48, 0.14)
COLOURS = {
    "RRLyr-RRab": (0.26, 0.06),
    "RRLyr-RRc": (0.14, 0.06),
    "ECL": (0.32, 0.13),
    "DSCT": (0.17, 0.06),
    "LPV": (1.0, 0.15),
}
H_KS_PER_J_KS = 0.16
H_KS_SCATTER_MAG = 0.02

ERROR_FLOOR_MAG = 0.004
ERROR_AT_KS_15_MAG = 0.06
# Where the sky's noise alone counts, this is 0.4.
ERROR_DEX_PER_MAG = 0.36
# Scatter that the quoted errors leave out.
UNQUOTED_ERROR_MAG = 0.01
OUTLIER_SHARE = 0.005
OUTLIER_FACTOR = 6


@dataclass(frozen=True)
class Visits:
    """A row for each visit. `seeing` is in units of its own scatter; `noise` scales the errors."""

    mjd: np.ndarray
    seeing: np.ndarray
    noise: np.ndarray
    drift_mag: np.ndarray


@dataclass(frozen=True)
class Stars:
    """A row for each star. `variable` is its row in `variables`, or -1 for a constant star.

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
        """Each star's kind. Row -1 is the value appended for constant stars."""
        return np.append(self.variables.kind, CONSTANT)[self.variable]

    @property
    def period(self) -> np.ndarray:
        """Each star's period in days; NaN for a constant star."""
        return np.append(self.variables.period, np.nan)[self.variable]

    def variation(self, star: np.ndarray, hmjd: np.ndarray) -> np.ndarray:
        """For each pair of a star and a time, the true Ks magnitude about that star's mean."""
        signal = np.zeros(len(star))
        varies = self.variable[star] >= 0
        signal[varies] = self.variables.signal(self.variable[star[varies]], hmjd[varies])
        return signal


def draw_visits(rng: Generator, count: int, years: int = 6) -> Visits:
    """Nights of the bulge season, most of them in the middle years, near the field's transit."""
    mjd = _draw_times(rng, count, years)
    seeing = (rng.gamma(SEEING_SHAPE, size=count) - SEEING_SHAPE) / np.sqrt(SEEING_SHAPE)
    noise = np.exp(LOG_NOISE_PER_SEEING * seeing + rng.normal(0, LOG_NOISE_SCATTER, count))
    return Visits(mjd, seeing, noise, rng.normal(0, VISIT_DRIFT_MAG, count))


def draw_stars(rng: Generator, count: int, rr_lyrae_share: float = RR_LYRAE_SHARE) -> Stars:
    """A tile's stars, with their mean magnitudes, their blending and their variability."""
    kinds = draw_kinds(rng, count, rr_lyrae_share)
    ks = np.interp(rng.random(count), SHARE_BRIGHTER, KS_QUANTILES_MAG)
    is_rr_lyrae = np.char.startswith(kinds, "RRLyr")
    in_bulge = rng.normal(RR_LYRAE_KS_MAG, RR_LYRAE_KS_SCATTER_MAG, is_rr_lyrae.sum())
    ks[is_rr_lyrae] = np.clip(in_bulge, *RR_LYRAE_KS_RANGE_MAG)
    ks[kinds == "RRLyr-RRc"] += RRC_FAINTER_MAG
    is_giant = np.char.startswith(kinds, "LPV")
    ks[is_giant] = rng.uniform(*GIANT_KS_RANGE_MAG, is_giant.sum())

    # Student's t has long tails: a few stars are badly blended.
    blend_mag = BLEND_PER_ERROR * photon_error(ks) * rng.standard_t(df=4, size=count)
    varies = kinds != CONSTANT
    variable = np.where(varies, np.cumsum(varies) - 1, -1)
    return Stars(ks, blend_mag, variable, draw_variables(rng, kinds[varies]))


def draw_colours(rng: Generator, kinds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Unreddened J-Ks and H-Ks, for stars of these kinds."""
    colours = np.tile(FIELD_COLOUR, (len(kinds), 1))
    for prefix, colour in COLOURS.items():
        colours[np.char.startswith(kinds, prefix)] = colour
    typical, scatter = colours.T
    j_ks = rng.normal(typical, scatter, len(kinds))
    h_ks = H_KS_PER_J_KS * j_ks + rng.normal(0, H_KS_SCATTER_MAG, len(kinds))
    return j_ks, h_ks


def photon_error(ks: np.ndarray) -> np.ndarray:
    """The quoted error of one pawprint's magnitude in a crowded tile.

    >>> photon_error(np.array([12, 15, 17])).round(3).tolist()
    [0.006, 0.06, 0.315]
    """
    return np.hypot(ERROR_FLOOR_MAG, ERROR_AT_KS_15_MAG * 10 ** (ERROR_DEX_PER_MAG * (ks - 15)))


def observe(
    rng: Generator,
    stars: Stars,
    star: np.ndarray,
    visits: Visits,
    visit: np.ndarray,
    mag: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Measured magnitudes and their quoted errors, from each point's star, visit and true `mag`."""
    err = photon_error(stars.ks[star]) * visits.noise[visit]
    miss = np.hypot(err, UNQUOTED_ERROR_MAG) * rng.standard_normal(len(star))
    miss[rng.random(len(star)) < OUTLIER_SHARE] *= OUTLIER_FACTOR
    miss += visits.drift_mag[visit] + stars.blend_mag[star] * visits.seeing[visit]
    # An error is worked out from the flux as measured.
    return mag + miss, err * 10 ** (ERROR_DEX_PER_MAG * np.clip(miss, -1, 1))


def _draw_times(rng: Generator, count: int, years: int) -> np.ndarray:
    is_middle = np.abs(np.arange(years) - (years - 1) / 2) < years / 4
    weight = np.where(is_middle, MIDDLE_YEAR_WEIGHT, 1)
    year = rng.choice(years, count, p=weight / weight.sum())
    # The first and the last year always have a visit, so that every tile has the full span.
    year[0:1] = 0
    year[1:2] = years - 1
    night = rng.integers(0, SEASON_NIGHTS, count)
    transit = FIRST_TRANSIT - night / SIDEREAL_DAYS_PER_YEAR
    time_of_night = np.clip(transit + rng.normal(0, TRANSIT_SCATTER, count), DUSK, DAWN)
    mjd = np.sort(FIRST_MJD + np.round(365.25 * year) + night + time_of_night)
    # Each visit waits for the earlier ones of its night.
    first_of_night = np.searchsorted(mjd, mjd - 0.5)
    return mjd + (MIN_VISIT_GAP_DAYS * np.arange(count) - MIN_VISIT_GAP_DAYS * first_of_night)
