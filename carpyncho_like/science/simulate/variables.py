"""Simulated variable stars: their kinds, their shares of a bulge tile, and their signals.

Shares follow the OGLE stars that Carpyncho matched in 11 tiles; those of delta Scuti and spotted
stars, which that list lacks, are guesses.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from carpyncho_like.science.simulate.light_curves import (
    PHASES,
    PeriodsAndShapes,
    SkewedWave,
    contact_binary,
    detached_binary,
    ellipsoidal,
    rrab,
    rrc,
)

RR_LYRAE_SHARE = 1 / 2000
# The kind of a star that does not vary.
CONSTANT = ""
# Epochs are spread over many periods, so that phases are random.
FIRST_EPOCH_MJD = 55_000
EPOCH_SPREAD_DAYS = 1000
SECOND_PERIOD_RATIOS = (0.7, 1.05)


class Kind(NamedTuple):
    """A kind of variable star."""

    var_type: str
    # How many a tile has for each RR Lyrae.
    per_rr_lyrae: float
    draw: Callable[[Generator, int], PeriodsAndShapes]
    # The largest amplitude of its second wave, over the main one's from peak to peak.
    second_wave: float = 0


KINDS = {
    "RRLyr-RRab": Kind("RRLyr-RRab", 0.695, rrab),
    "RRLyr-RRc": Kind("RRLyr-RRc", 0.305, rrc),
    "ECL-NC": Kind("ECL-NC", 5.4, detached_binary),
    "ECL-C": Kind("ECL-C", 1.32, contact_binary),
    "ECL-ELL": Kind("ECL-ELL", 0.62, ellipsoidal),
    "LPV-OSARG": Kind("LPV", 1.55, SkewedWave((10, 100), (0.003, 0.02), 0.1), second_wave=0.5),
    "LPV-SRV": Kind("LPV", 0.035, SkewedWave((40, 500), (0.03, 0.4), 0.2), second_wave=0.3),
    "T2Cep": Kind("T2Cep", 0.022, SkewedWave((1, 40), (0.06, 0.3), 0.35)),
    "Cep": Kind("Cep", 0.003, SkewedWave((1, 20), (0.04, 0.15), 0.35)),
    "DSCT": Kind("DSCT", 0.15, SkewedWave((0.04, 0.2), (0.01, 0.07), 0.35), second_wave=0.15),
    "ROT": Kind("other", 0.3, SkewedWave((1, 60), (0.01, 0.07), 0.3), second_wave=0.4),
    "LPV-Mira": Kind("LPV", 0.0005, SkewedWave((100, 700), (0.15, 0.6), 0.15), second_wave=0.1),
}


@dataclass(frozen=True)
class Variables:
    """A row for each star. A second wave stands for further modes, and for spots that change."""

    kind: np.ndarray
    period: np.ndarray
    epoch: np.ndarray
    shape: np.ndarray
    second_period: np.ndarray
    second_mag: np.ndarray

    def signal(self, star: np.ndarray, hmjd: np.ndarray) -> np.ndarray:
        """For each pair of a star and a time, the magnitude about that star's mean."""
        days = hmjd - self.epoch[star]
        phase = days / self.period[star] % 1
        place, part = np.divmod(phase * len(PHASES), 1)
        node = place.astype(int)
        before = self.shape[star, node % len(PHASES)]
        after = self.shape[star, (node + 1) % len(PHASES)]
        second = self.second_mag[star] * np.sin(2 * np.pi * days / self.second_period[star])
        return before + part * (after - before) + second

    @property
    def amplitude(self) -> np.ndarray:
        """The main wave's amplitude from peak to peak, in magnitudes."""
        return np.ptp(self.shape, axis=1)


def draw_kinds(rng: Generator, stars: int, rr_lyrae_share: float = RR_LYRAE_SHARE) -> np.ndarray:
    """The kinds of a tile's stars, in random order.

    >>> kinds = draw_kinds(np.random.default_rng(0), 20_000)
    >>> print((kinds == "RRLyr-RRab").sum(), (kinds == "ECL-NC").sum())
    7 54
    """
    counts = [round(stars * rr_lyrae_share * kind.per_rr_lyrae) for kind in KINDS.values()]
    variables = np.repeat(list(KINDS), counts)
    constants = np.full(max(stars - len(variables), 0), CONSTANT)
    return rng.permutation(np.concatenate([variables, constants]))[:stars]


def draw_variables(rng: Generator, kinds: np.ndarray) -> Variables:
    """A variable star of each of these kinds."""
    count = len(kinds)
    period = np.ones(count)
    shape = np.zeros((count, len(PHASES)), np.float32)
    second_wave = np.zeros(count)
    for name, kind in KINDS.items():
        chosen = kinds == name
        period[chosen], shape[chosen] = kind.draw(rng, chosen.sum())
        second_wave[chosen] = kind.second_wave
    shape -= shape.mean(axis=1, keepdims=True)
    epoch = FIRST_EPOCH_MJD + rng.uniform(0, EPOCH_SPREAD_DAYS, count)
    second_mag = second_wave * rng.random(count) * np.ptp(shape, axis=1)
    second_period = period * rng.uniform(*SECOND_PERIOD_RATIOS, count)
    return Variables(kinds, period, epoch, shape, second_period, second_mag)
