"""Simulated variable stars: their shares of a bulge tile, their periods and their Ks shapes.

Shares follow the OGLE stars that Carpyncho matched in 11 tiles; those of delta Scuti and spotted
stars, which that list lacks, are guesses. RR Lyrae shapes follow Fourier fits of bulge stars.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

PHASES = np.arange(256) / 256
Shapes = tuple[np.ndarray, np.ndarray]  # Periods, and a row of magnitudes at PHASES for each.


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
        """Magnitudes about each star's mean."""
        days = hmjd - self.epoch[star]
        place, part = np.divmod(days / self.period[star] % 1 * len(PHASES), 1)
        below, above = (self.shape[star, (place.astype(int) + i) % len(PHASES)] for i in (0, 1))
        second = self.second_mag[star] * np.sin(2 * np.pi * days / self.second_period[star])
        return below + part * (above - below) + second

    @property
    def amplitude(self) -> np.ndarray:
        return np.ptp(self.shape, axis=1)


def _log_uniform(rng: Generator, low: float, high: float, n: int) -> np.ndarray:
    return np.exp(rng.uniform(np.log(low), np.log(high), n))


def _series(amplitude: np.ndarray, *harmonics: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    """A sine series, from each further harmonic's relative amplitude and phase."""
    shape = np.tile(np.sin(2 * np.pi * PHASES), (len(amplitude), 1))
    for k, (ratio, phase) in enumerate(harmonics, 2):
        shape += np.abs(ratio)[:, None] * np.sin(2 * np.pi * k * PHASES + phase[:, None])
    return amplitude[:, None] * shape


def rrab(rng: Generator, n: int) -> Shapes:
    period = np.clip(0.555 * np.exp(rng.normal(0, 0.145, n)), 0.36, 0.98)
    p = period - 0.55
    a = np.clip(rng.normal(-0.003 - 0.1 * np.maximum(p - 0.03, 0), 0.017), -0.065, 0.04)
    sharpness, lag = rng.normal(1, 0.15, n), rng.normal(0, 0.22, n)
    harmonics = [
        (sharpness * np.maximum(ratio - 0.33 * p + 1.4 * a, 0.02), phase + turn)
        for ratio, phase, turn in (
            (0.36, 4.17, 1.2 * p - 5 * a + lag),
            (0.22, 1.98, 2.4 * p - 14 * a + 2 * lag),
            (0.13, 5.94, 3.4 * p - 22 * a + 3 * lag),
            (0.07, 3.40, 4.4 * p - 28 * a + 4 * lag),
        )
    ]
    return period, _series(0.11 + a, *harmonics)


def rrc(rng: Generator, n: int) -> Shapes:
    period = np.clip(0.31 * np.exp(rng.normal(0, 0.14, n)), 0.21, 0.5)
    second = rng.normal(0.14, 0.05, n), rng.normal(1.66, 0.6, n)
    third = rng.normal(0.1, 0.04, n), rng.normal(2.9, 0.6, n)
    return period, _series(np.clip(rng.normal(0.039, 0.009, n), 0.015, 0.065), second, third)


def _binary(rng: Generator, period: np.ndarray, radii: np.ndarray, heat: np.ndarray) -> Shapes:
    """Two distorted discs on a circular orbit. `radii` is their sum over their separation."""
    n = len(period)
    ratio = rng.uniform(0.3, 1.2, n)[:, None]
    first = radii[:, None] / (1 + ratio)
    second = first * ratio
    cos_i = (rng.uniform(0, 0.9, n) * radii)[:, None]
    angle = 2 * np.pi * PHASES
    apart = np.sqrt(np.sin(angle) ** 2 + (cos_i * np.cos(angle)) ** 2) + 1e-9
    sectors = [
        np.arccos(np.clip((apart**2 + a**2 - b**2) / (2 * apart * a), -1, 1))
        for a, b in ((first, second), (second, first))
    ]
    hidden = first**2 * (sectors[0] - np.sin(2 * sectors[0]) / 2)
    hidden += second**2 * (sectors[1] - np.sin(2 * sectors[1]) / 2)
    total = np.pi * (first**2 + heat[:, None] * second**2)
    flux = 1 - hidden * np.where(np.cos(angle) > 0, 1, heat[:, None]) / total
    tide = (rng.uniform(0.15, 0.35, n) * radii**3)[:, None] * (1 - cos_i**2) * np.cos(2 * angle)
    spots = rng.normal(0, 0.006, (n, 1)) * np.sin(angle + rng.uniform(0, 2 * np.pi, (n, 1)))
    own_light = rng.uniform(0.55, 1, (n, 1))
    flux = 1 + own_light * (np.maximum(flux, 0.05) * (1 - tide + spots) - 1)
    return period, -2.5 * np.log10(flux)


def contact_binary(rng: Generator, n: int) -> Shapes:
    period = 0.2 + 0.22 * np.exp(rng.normal(0, 0.75, n))
    return _binary(rng, period, rng.uniform(0.7, 0.82, n), rng.uniform(0.82, 1, n))


def detached_binary(rng: Generator, n: int) -> Shapes:
    period = 0.25 + 0.9 * np.exp(rng.normal(0, 1.1, n))
    radii = np.clip(rng.uniform(0.35, 0.75, n) * period**-0.25, 0.1, 0.72)
    return _binary(rng, period, radii, rng.uniform(0.15, 1, n))


def ellipsoidal(rng: Generator, n: int) -> Shapes:
    period = np.where(
        rng.random(n) < 0.25, rng.uniform(0.3, 1.5, n), _log_uniform(rng, 1.5, 100, n)
    )
    angle = 2 * np.pi * PHASES
    uneven = rng.uniform(0, 0.35, (n, 1))
    waves = np.cos(2 * angle) + uneven * np.cos(angle) + 0.3 * uneven * np.cos(3 * angle)
    return period, _log_uniform(rng, 0.008, 0.08, n)[:, None] * waves


def _pulsator(
    days: tuple[float, float], mag: tuple[float, float], skew: float
) -> Callable[..., Shapes]:
    def draw(rng: Generator, n: int) -> Shapes:
        ratio = rng.uniform(0, skew, n)
        phase = rng.normal(4.2, 1.0, n)
        harmonics = (ratio, phase), (ratio**2, 2 * phase), (ratio**3, 3 * phase)
        return _log_uniform(rng, *days, n), _series(_log_uniform(rng, *mag, n), *harmonics)

    return draw


# For each kind: its number for every RR Lyrae, its shapes, and its second wave's largest share.
KINDS: dict[str, tuple[float, Callable[[Generator, int], Shapes], float]] = {
    "RRLyr-RRab": (0.695, rrab, 0),
    "RRLyr-RRc": (0.305, rrc, 0),
    "ECL-NC": (5.4, detached_binary, 0),
    "ECL-C": (1.32, contact_binary, 0),
    "ECL-ELL": (0.62, ellipsoidal, 0),
    "LPV-OSARG": (1.55, _pulsator((10, 100), (0.003, 0.02), 0.1), 0.5),
    "LPV-SRV": (0.035, _pulsator((40, 500), (0.03, 0.4), 0.2), 0.3),
    "T2Cep": (0.022, _pulsator((1, 40), (0.06, 0.3), 0.35), 0),
    "Cep": (0.003, _pulsator((1, 20), (0.04, 0.15), 0.35), 0),
    "DSCT": (0.15, _pulsator((0.04, 0.2), (0.01, 0.07), 0.35), 0.15),
    "ROT": (0.3, _pulsator((1, 60), (0.01, 0.07), 0.3), 0.4),
}
RR_LYRAE_SHARE = 1 / 2000


def draw_kinds(rng: Generator, stars: int, rr_lyrae_share: float = RR_LYRAE_SHARE) -> np.ndarray:
    """The kinds of a tile's stars, in random order; '' is a constant star."""
    counts = [round(stars * rr_lyrae_share * share) for share, *_ in KINDS.values()]
    kinds = np.repeat(list(KINDS), counts)
    return rng.permutation(np.concatenate([kinds, np.full(max(stars - len(kinds), 0), "")]))[:stars]


def draw_variables(rng: Generator, kinds: np.ndarray) -> Variables:
    n = len(kinds)
    period = np.ones(n)
    shape = np.zeros((n, len(PHASES)), np.float32)
    second = np.zeros(n)
    for kind, (_, draw, second_share) in KINDS.items():
        chosen = kinds == kind
        period[chosen], shape[chosen] = draw(rng, chosen.sum())
        second[chosen] = second_share
    shape -= shape.mean(axis=1, keepdims=True)
    epoch = 55_000 + rng.uniform(0, 1000, n)
    second_mag = second * rng.random(n) * np.ptp(shape, axis=1)
    return Variables(kinds, period, epoch, shape, period * rng.uniform(0.7, 1.05, n), second_mag)
