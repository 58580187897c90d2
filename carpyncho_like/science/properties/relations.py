"""The period-luminosity relations of each type, in the VISTA system, and the extinction law."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from carpyncho_like.science.classify.var_types import RRAB, RRC
from carpyncho_like.science.properties.fit_types import CONTACT_BINARY, RRD, TYPE_II_CEPHEID
from carpyncho_like.science.rrlyrae.metallicity import RRAB_PERIOD_DAYS

# For each band, a, b and c of M = a + b log P + c [Fe/H].
Coefficients = Mapping[str, tuple[float, float, float]]

# log Z = [Fe/H] + log(0.638 * 10^[alpha/Fe] + 0.362) + log Z of the Sun (Salaris et al. 1993).
ALPHA_OVER_FE_DEX = 0.3
SOLAR_LOG_Z = -1.765
LOG_Z_OFFSET = np.log10(0.638 * 10**ALPHA_OVER_FE_DEX + 0.362) + SOLAR_LOG_Z
# log P of an RR Lyrae's fundamental mode, less that of its first overtone.
FUNDAMENTAL_LOG_PERIOD = 0.127
# An RRd's overtone is shorter than this, and its fundamental mode longer.
RRD_MODES_PART_DAYS = 0.45
# CASU's colour terms: a VISTA magnitude less that of 2MASS, for each magnitude of J - Ks.
VISTA_COLOUR_TERMS = {"J": -0.031, "H": 0.015, "Ks": -0.006}


@dataclass(frozen=True)
class Relation:
    """A type's absolute magnitudes, and how far they can be trusted."""

    source: str
    luminosity: Coefficients
    periods_days: tuple[float, float]
    # Of one star about the relation: in Ks, and in its colours.
    scatter_mag: float
    colour_scatter_mag: float
    # What all stars of the type share: the errors of the zero point in Ks, and in the colours.
    zero_point_err_mag: float
    colour_zero_point_err_mag: float
    # Beyond this period the relation bends, by an amount that joins a star's error.
    straight_up_to_days: float = np.inf
    bend_mag_per_log_period: float = 0
    # A period below this is that of the first overtone, and is turned into the fundamental one.
    overtone_below_days: float = 0
    # What `distance_reason` says of every distance by this relation.
    caveat: str | None = None

    def absolute(self, band: str, period: np.ndarray, feh: np.ndarray) -> np.ndarray:
        """The absolute magnitude in a band; NaN if the relation lacks the band."""
        a, b, c = self.luminosity.get(band, (np.nan, np.nan, np.nan))
        log_period = np.log10(period) + FUNDAMENTAL_LOG_PERIOD * (period < self.overtone_below_days)
        return a + b * log_period + c * feh

    def scatter_at(self, period: np.ndarray) -> np.ndarray:
        """The error of one star's absolute Ks at this period."""
        beyond = np.log10(np.maximum(period / self.straight_up_to_days, 1))
        return np.hypot(self.scatter_mag, self.bend_mag_per_log_period * beyond)


@dataclass(frozen=True)
class Law:
    """For J and H, A_Ks over the excess of the band less Ks."""

    source: str
    ks_per_excess: Mapping[str, float]


@dataclass(frozen=True)
class Calibration:
    """The relation of each type that has one, and the law.

    The relations take [Fe/H] on `feh_scale`; adding `model_to_scale_dex` puts a model's there.
    """

    relations: Mapping[str, Relation]
    law: Law
    feh_scale: str
    model_to_scale_dex: float


def to_vista(in_2mass: Coefficients) -> Coefficients:
    """A relation for the bands of 2MASS, as one for those of VISTA."""
    colour = np.subtract(in_2mass["J"], in_2mass["Ks"])
    return {
        band: tuple(in_2mass[band] + term * colour) for band, term in VISTA_COLOUR_TERMS.items()
    }


def _pivoted(magnitude: float, slope: float, log_period: float) -> tuple[float, float, float]:
    """The coefficients of a relation that is published as a magnitude at one period."""
    return magnitude - slope * log_period, slope, 0


_CONTACT_BINARIES = Relation(
    source="the code of VIVACE (Molnar et al. 2022)",
    luminosity={
        "Ks": _pivoted(1.580, -6.394, np.log10(0.5)),
        "J": _pivoted(1.748, -7.638, np.log10(0.5)),
    },
    periods_days=(0.2, 1),
    scatter_mag=0.25,
    colour_scatter_mag=0.08,
    zero_point_err_mag=0.15,
    colour_zero_point_err_mag=0.05,
    straight_up_to_days=0.56,
    bend_mag_per_log_period=3,
    caveat="the relation of contact binaries is from public code, and we have not tested it",
)
_TYPE_II_CEPHEIDS = Relation(
    source="Matsunaga et al. 2006, as public code cites it",
    luminosity=to_vista(
        {
            "Ks": _pivoted(-4.00, -2.41, 1.2),
            "H": _pivoted(-3.94, -2.34, 1.2),
            "J": _pivoted(-3.54, -2.23, 1.2),
        }
    ),
    periods_days=(1, 80),
    scatter_mag=0.15,
    colour_scatter_mag=0.05,
    zero_point_err_mag=0.1,
    colour_zero_point_err_mag=0.03,
    # RV Tauri stars in the field are up to a magnitude brighter than those in clusters.
    straight_up_to_days=20,
    bend_mag_per_log_period=1.7,
    caveat="the relation of type II Cepheids is from public code, and we have not tested it",
)


def all_relations(source: str, of_log_z: Coefficients) -> dict[str, Relation]:
    """The relation of each type, given that of RR Lyrae as M = a + b log P + c log Z."""
    rrab = Relation(
        source=source,
        luminosity={band: (a + c * LOG_Z_OFFSET, b, c) for band, (a, b, c) in of_log_z.items()},
        periods_days=RRAB_PERIOD_DAYS,
        # Bhardwaj et al. (2023). The zero point is theirs to 0.02 mag, but empirical relations
        # differ by three times that.
        scatter_mag=0.05,
        colour_scatter_mag=0.02,
        zero_point_err_mag=0.06,
        colour_zero_point_err_mag=0.02,
    )
    return {
        RRAB: rrab,
        RRC: replace(rrab, periods_days=(0.19, 0.56), overtone_below_days=np.inf),
        RRD: replace(rrab, periods_days=(0.22, 0.62), overtone_below_days=RRD_MODES_PART_DAYS),
        CONTACT_BINARY: _CONTACT_BINARIES,
        TYPE_II_CEPHEID: _TYPE_II_CEPHEIDS,
    }
