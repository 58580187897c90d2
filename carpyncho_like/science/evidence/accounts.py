"""What each type of periodic star is expected to look like in Ks: shape, period and amplitude."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from carpyncho_like.science.core.kernels import inner
from carpyncho_like.science.evidence import templates
from carpyncho_like.science.evidence.templates import Template
from carpyncho_like.science.rrlyrae.shapes import Shapes

# This share of a type's stars may have any period within its limits.
ODD_PERIOD_SHARE = 0.03
# Widths of eclipses, in orbits: from nearly touching stars to those that few visits still catch.
ECLIPSE_WIDTHS = (0.05, 0.028, 0.014)


class LogNormal(NamedTuple):
    """A quantity whose natural logarithm is Gaussian."""

    median: float
    sigma: float


class PeriodPrior(NamedTuple):
    """A log-normal period, within limits."""

    median_days: float
    sigma: float
    shortest_days: float
    longest_days: float


# The amplitude of an RRab whose light is mixed with a neighbour's.
BLENDED_RRAB_MAG = LogNormal(0.11, 0.6)


@dataclass(frozen=True)
class Account:
    """One explanation of a curve, with its priors. Its templates are equally likely.

    `amplitudes_mag` gives each prior of the amplitude, from peak to peak, its share of the stars.
    `harmonics` says which multiples of the star's frequency a periodogram's peak may be. The best
    `wave_trials` peaks of the curve are tried, and the best `dip_trials` of its dips alone.
    """

    templates: tuple[Template, ...]
    period_days: LogNormal
    period_limits: tuple[float, float]
    amplitudes_mag: dict[LogNormal, float]
    wave_trials: int
    dip_trials: int = 0
    harmonics: tuple[int, ...] = (1,)

    @cached_property
    def faint_phases(self) -> list[float]:
        """For each template, the phase at which the wave that a periodogram shows is faintest."""
        return [template.faint_phase(max(self.harmonics)) for template in self.templates]

    @cached_property
    def period_prior(self) -> PeriodPrior:
        """The prior of the period, in a form that Numba takes."""
        return PeriodPrior(*map(float, self.period_days + self.period_limits))


@inner
def log_density(prior: PeriodPrior, frequency: float) -> float:
    """ln of the prior's density at a frequency, for each cycle a day."""
    if not (frequency * prior.longest_days >= 1 and frequency * prior.shortest_days <= 1):
        return -np.inf
    odd = ODD_PERIOD_SHARE / math.log(prior.longest_days / prior.shortest_days)
    peak = (1 - ODD_PERIOD_SHARE) / (math.sqrt(2 * math.pi) * prior.sigma)
    usual = peak * math.exp(-0.5 * (math.log(frequency * prior.median_days) / prior.sigma) ** 2)
    return math.log((usual + odd) / frequency)


@lru_cache(maxsize=1)
def periodic_accounts(shapes: Shapes) -> dict[str, Account]:
    """The accounts by name."""
    return {
        "rrab": Account(
            templates=(templates.rrab(shapes),),
            period_days=LogNormal(0.557, 0.16),
            period_limits=(0.33, 1.2),
            amplitudes_mag={LogNormal(0.27, 0.27): 0.9, BLENDED_RRAB_MAG: 0.1},
            wave_trials=16,
        ),
        "rrc": Account(
            templates=(templates.wave(second=0.05 + 0.04j, spread=0.07),),
            period_days=LogNormal(0.311, 0.145),
            period_limits=(0.2, 0.55),
            amplitudes_mag={LogNormal(0.09, 0.28): 1},
            wave_trials=8,
        ),
        "contact": Account(
            templates=(templates.tidal(sharpness=0.2, spread=0.11, unevenness=0.14),),
            period_days=LogNormal(0.48, 0.55),
            period_limits=(0.18, 300),
            amplitudes_mag={LogNormal(0.3, 0.55): 1},
            wave_trials=12,
            harmonics=(2,),
        ),
        "ellipsoidal": Account(
            templates=(templates.tidal(sharpness=0.02, spread=0.04, unevenness=0.18),),
            period_days=LogNormal(8, 1.6),
            period_limits=(0.25, 1000),
            amplitudes_mag={LogNormal(0.08, 0.6): 1},
            wave_trials=4,
            harmonics=(2,),
        ),
        "detached": Account(
            templates=tuple(templates.eclipses(width) for width in ECLIPSE_WIDTHS),
            period_days=LogNormal(1.8, 0.95),
            period_limits=(0.25, 1000),
            amplitudes_mag={LogNormal(0.3, 0.55): 1},
            wave_trials=3,
            dip_trials=7,
            harmonics=(2, 1),
        ),
        "cepheid": Account(
            templates=(templates.wave(second=0.0 + 0.14j, spread=0.13),),
            period_days=LogNormal(7, 0.9),
            period_limits=(0.9, 100),
            amplitudes_mag={LogNormal(0.24, 0.5): 1},
            wave_trials=5,
        ),
        "dsct": Account(
            templates=(templates.wave(second=0.0 + 0.12j, spread=0.12),),
            period_days=LogNormal(0.11, 0.45),
            period_limits=(0.02, 0.3),
            amplitudes_mag={LogNormal(0.08, 0.6): 1},
            wave_trials=4,
        ),
        "slow": Account(
            templates=(templates.wave(second=0j, spread=0.1),),
            period_days=LogNormal(200, 1),
            period_limits=(10, 10_000),
            amplitudes_mag={LogNormal(0.35, 1): 1},
            wave_trials=4,
        ),
    }
