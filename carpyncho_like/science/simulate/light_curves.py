"""Periods and Ks light curves for each kind of simulated variable star.

RR Lyrae shapes follow Fourier fits of bulge stars; the other figures are rough, plausible ranges.
The order of the random draws is part of the result: a seed must keep giving the same stars.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

PHASES = np.arange(256) / 256
ANGLES = 2 * np.pi * PHASES
# Periods in days, and for each a row of magnitudes at PHASES.
PeriodsAndShapes = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Harmonic:
    """For each star, a harmonic's amplitude over the fundamental's, and its phase in radians."""

    ratio: np.ndarray
    phase: np.ndarray


@dataclass(frozen=True)
class RRabHarmonic:
    """A harmonic of the typical RRab, and how its phase changes with the period and with A1."""

    ratio: float
    phase: float
    rad_per_day: float
    rad_per_mag: float


TYPICAL_RRAB_DAYS = 0.55
TYPICAL_RRAB_A1_MAG = 0.11
# The second to the fifth.
RRAB_HARMONICS = (
    RRabHarmonic(ratio=0.36, phase=4.17, rad_per_day=1.2, rad_per_mag=-5),
    RRabHarmonic(ratio=0.22, phase=1.98, rad_per_day=2.4, rad_per_mag=-14),
    RRabHarmonic(ratio=0.13, phase=5.94, rad_per_day=3.4, rad_per_mag=-22),
    RRabHarmonic(ratio=0.07, phase=3.40, rad_per_day=4.4, rad_per_mag=-28),
)
RRAB_RATIO_PER_DAY = -0.33
RRAB_RATIO_PER_MAG = 1.4
MIN_RRAB_RATIO = 0.02
# The share of a binary's light that is left in the deepest eclipse.
MIN_ECLIPSED_FLUX = 0.05


def rrab(rng: Generator, count: int) -> PeriodsAndShapes:
    """Fundamental-mode RR Lyrae, whose saw-tooth grows rounder at longer periods."""
    period = np.clip(_log_normal(rng, median=0.555, sigma=0.145, count=count), 0.36, 0.98)
    extra_days = period - TYPICAL_RRAB_DAYS
    # A1 falls with the period, from a little beyond the typical one.
    expected_extra_mag = -0.003 - 0.1 * np.maximum(extra_days - 0.03, 0)
    extra_mag = np.clip(rng.normal(expected_extra_mag, scale=0.017), -0.065, 0.04)
    sharpness = rng.normal(1, scale=0.15, size=count)
    lag = rng.normal(0, scale=0.22, size=count)
    harmonics = []
    for lags, typical in enumerate(RRAB_HARMONICS, 1):
        ratio = typical.ratio + RRAB_RATIO_PER_DAY * extra_days + RRAB_RATIO_PER_MAG * extra_mag
        turn = typical.rad_per_day * extra_days + typical.rad_per_mag * extra_mag + lags * lag
        ratio = sharpness * np.maximum(ratio, MIN_RRAB_RATIO)
        harmonics.append(Harmonic(ratio, typical.phase + turn))
    return period, _sine_series(TYPICAL_RRAB_A1_MAG + extra_mag, harmonics)


def rrc(rng: Generator, count: int) -> PeriodsAndShapes:
    """First-overtone RR Lyrae, which are nearly sinusoidal."""
    period = np.clip(_log_normal(rng, median=0.31, sigma=0.14, count=count), 0.21, 0.5)
    second = Harmonic(ratio=rng.normal(0.14, 0.05, count), phase=rng.normal(1.66, 0.6, count))
    third = Harmonic(ratio=rng.normal(0.1, 0.04, count), phase=rng.normal(2.9, 0.6, count))
    a1_mag = np.clip(rng.normal(0.039, 0.009, count), 0.015, 0.065)
    return period, _sine_series(a1_mag, [second, third])


def contact_binary(rng: Generator, count: int) -> PeriodsAndShapes:
    """Two stars that touch, and so have nearly one temperature."""
    period = 0.2 + _log_normal(rng, median=0.22, sigma=0.75, count=count)
    radii = rng.uniform(0.7, 0.82, count)
    brightness_ratio = rng.uniform(0.82, 1, count)
    return period, _eclipses(rng, radii, brightness_ratio)


def detached_binary(rng: Generator, count: int) -> PeriodsAndShapes:
    """Two stars apart, whose eclipses are narrower at longer periods."""
    period = 0.25 + _log_normal(rng, median=0.9, sigma=1.1, count=count)
    radii = np.clip(rng.uniform(0.35, 0.75, count) * period**-0.25, 0.1, 0.72)
    brightness_ratio = rng.uniform(0.15, 1, count)
    return period, _eclipses(rng, radii, brightness_ratio)


def ellipsoidal(rng: Generator, count: int) -> PeriodsAndShapes:
    """Tidally stretched stars with no eclipse: two waves an orbit, with uneven minima."""
    is_dwarf = rng.random(count) < 0.25
    dwarf_period = rng.uniform(0.3, 1.5, count)
    giant_period = log_uniform(rng, (1.5, 100), count)
    uneven = rng.uniform(0, 0.35, (count, 1))
    waves = np.cos(2 * ANGLES) + uneven * np.cos(ANGLES) + 0.3 * uneven * np.cos(3 * ANGLES)
    amplitude_mag = log_uniform(rng, (0.008, 0.08), count)
    return np.where(is_dwarf, dwarf_period, giant_period), amplitude_mag[:, None] * waves


@dataclass(frozen=True)
class SkewedWave:
    """Any other kind: a wave whose harmonics each fall by one ratio, of at most `max_ratio`."""

    period_days: tuple[float, float]
    a1_mag: tuple[float, float]
    max_ratio: float

    def __call__(self, rng: Generator, count: int) -> PeriodsAndShapes:
        ratio = rng.uniform(0, self.max_ratio, count)
        phi21 = rng.normal(4.2, 1.0, count)
        harmonics = [Harmonic(ratio**order, order * phi21) for order in (1, 2, 3)]
        period = log_uniform(rng, self.period_days, count)
        return period, _sine_series(log_uniform(rng, self.a1_mag, count), harmonics)


def _eclipses(rng: Generator, radii: np.ndarray, brightness_ratio: np.ndarray) -> np.ndarray:
    """The magnitudes of two distorted discs on a circular orbit.

    `radii` is their sum over their separation. `brightness_ratio` is the second's surface
    brightness over the first's.
    """
    count = len(radii)
    brightness = brightness_ratio[:, None]
    radius_ratio = rng.uniform(0.3, 1.2, count)[:, None]
    first = radii[:, None] / (1 + radius_ratio)
    second = first * radius_ratio
    cos_inclination = (rng.uniform(0, 0.9, count) * radii)[:, None]
    # As projected on the sky, and never quite zero.
    apart = np.sqrt(np.sin(ANGLES) ** 2 + (cos_inclination * np.cos(ANGLES)) ** 2) + 1e-9
    hidden_area = _segment_area(first, second, apart) + _segment_area(second, first, apart)
    hidden_brightness = np.where(np.cos(ANGLES) > 0, 1, brightness)
    whole_light = np.pi * (first**2 + brightness * second**2)
    eclipsed = np.maximum(1 - hidden_area * hidden_brightness / whole_light, MIN_ECLIPSED_FLUX)

    stretch = (rng.uniform(0.15, 0.35, count) * radii**3)[:, None]
    tide = stretch * (1 - cos_inclination**2) * np.cos(2 * ANGLES)
    spot_size = rng.normal(0, 0.006, (count, 1))
    spots = spot_size * np.sin(ANGLES + rng.uniform(0, 2 * np.pi, (count, 1)))
    # The rest of the light is a third star's.
    own_light = rng.uniform(0.55, 1, (count, 1))
    flux = 1 + own_light * (eclipsed * (1 - tide + spots) - 1)
    return -2.5 * np.log10(flux)


def _segment_area(radius: np.ndarray, other: np.ndarray, apart: np.ndarray) -> np.ndarray:
    """The part of a disc beyond its common chord with another. Two such make their overlap."""
    cosine = (apart**2 + radius**2 - other**2) / (2 * apart * radius)
    half_angle = np.arccos(np.clip(cosine, -1, 1))
    return radius**2 * (half_angle - np.sin(2 * half_angle) / 2)


def _sine_series(a1_mag: np.ndarray, harmonics: list[Harmonic]) -> np.ndarray:
    """A1 [sin(2 pi phase) + the sum of R_k sin(2 pi k phase + phi_k)], with k from 2."""
    shape = np.tile(np.sin(ANGLES), (len(a1_mag), 1))
    for k, harmonic in enumerate(harmonics, 2):
        wave = np.sin(2 * np.pi * k * PHASES + harmonic.phase[:, None])
        shape += np.abs(harmonic.ratio)[:, None] * wave
    return a1_mag[:, None] * shape


def _log_normal(rng: Generator, median: float, sigma: float, count: int) -> np.ndarray:
    return median * np.exp(rng.normal(0, sigma, count))


def log_uniform(rng: Generator, limits: tuple[float, float], count: int) -> np.ndarray:
    """Values whose logarithms are spread evenly between those of the limits."""
    low, high = limits
    return np.exp(rng.uniform(np.log(low), np.log(high), count))
