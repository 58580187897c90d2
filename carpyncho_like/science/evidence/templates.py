"""The shapes that the accounts fit: a typical curve, and how real ones depart from it.

The figures are rounded means and scatters of real curves (see `docs/methods.md`). They need only
be roughly right, since the classifier learns what an evidence is worth.
"""

import math
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Self

import numpy as np

from carpyncho_like.science.rrlyrae.shapes import Shapes
from carpyncho_like.science.rrlyrae.waves import fourier_basis

NODES = 512
# With the first node repeated at the end, for interpolation.
PHASES = np.arange(NODES + 1) / NODES
VARIATIONS = 3

# The scatter of U2/U1, U3/U1 and U4/U1 among the bulge's RRab stars.
RRAB_VARIATIONS = (0.29, 0.09, 0.08)
# An event's table spans this many of its half widths.
EVENT_WIDTHS = 100
_FOURIER_BASIS = fourier_basis(PHASES)


@dataclass(frozen=True)
class Template:
    """`table` has a row for each of PHASES: the typical curve, then its variations.

    The typical curve has a mean of 0, and spans 1 from peak to peak. Each variation has the size
    of one sigma. A template that is not periodic stays flat beyond its ends.
    """

    table: np.ndarray
    is_periodic: bool = True

    @classmethod
    def of(cls, typical: np.ndarray, *variations: np.ndarray, is_periodic: bool = True) -> Self:
        """From curves at PHASES, all in one unit."""
        table = np.zeros((len(PHASES), 1 + VARIATIONS))
        table[:, : 1 + len(variations)] = np.column_stack([typical, *variations])
        table -= table.mean(axis=0)
        return cls(table / (np.ptp(typical) or 1), is_periodic)

    @cached_property
    def scatter(self) -> float:
        """The standard deviation of the typical curve."""
        return float(self.table[:, 0].std())

    def faint_phase(self, harmonic: int) -> float:
        """The phase at which this harmonic of the typical curve is faintest."""
        typical = self.table[:, 0]
        angle = math.atan2(typical @ _sin(harmonic), typical @ _cos(harmonic))
        return angle / (2 * np.pi * harmonic)


@cache
def flat() -> Template:
    """A constant star."""
    return Template.of(np.zeros(len(PHASES)))


def rrab(shapes: Shapes) -> Template:
    """The first principal component of RRab curves, varied by the other three."""
    first, *others = shapes.ks @ _FOURIER_BASIS
    variations = [sigma * other for sigma, other in zip(RRAB_VARIATIONS, others, strict=True)]
    return Template.of(first, *variations)


def wave(second: complex, spread: float) -> Template:
    """A sine with a second harmonic, whose cosine and sine parts have this mean and this spread."""
    typical = _cos(1) + second.real * _cos(2) + second.imag * _sin(2)
    return Template.of(typical, spread * _cos(2), spread * _sin(2), spread / 2 * _sin(3))


def tidal(sharpness: float, spread: float, unevenness: float) -> Template:
    """Two smooth minima an orbit. Eclipses sharpen them, and spots make the maxima differ."""
    sharpening = _cos(4) + 0.4 * _cos(6) + 0.15 * _cos(8)
    uneven_minima = _cos(1) + 0.6 * _cos(3) + 0.25 * _cos(5)
    spots = 0.05 * _sin(1)
    typical = _cos(2) + sharpness * sharpening
    return Template.of(typical, spread * sharpening, unevenness * uneven_minima, spots)


def eclipses(width: float) -> Template:
    """Two Gaussian dips, `width` orbits wide, on a tide that grows with the stars' size."""
    primary = _dip(0, width)
    secondary = _dip(0.5, width)
    widened = _dip(0, 1.3 * width) + _dip(0.5, 1.3 * width) - primary - secondary
    tide = 2 * width * _cos(2)
    return Template.of(primary + secondary + tide, 0.4 * (primary - secondary), widened, 0.7 * tide)


@cache
def event() -> Template:
    """One symmetric brightening, with the broad wings or the sharp core of microlensing."""
    widths = EVENT_WIDTHS * (PHASES - 0.5)
    typical = -1 / (1 + widths**2)
    wings = 1 / np.sqrt(1 + widths**2) + typical
    core = np.exp(-np.abs(3 * widths))
    return Template.of(typical, 0.4 * wings, 0.2 * core, is_periodic=False)


def _dip(centre: float, width: float) -> np.ndarray:
    distance = (PHASES - centre + 0.5) % 1 - 0.5
    return np.exp(-0.5 * (distance / width) ** 2)


@cache
def _cos(harmonic: int) -> np.ndarray:
    return np.cos(2 * np.pi * harmonic * PHASES)


@cache
def _sin(harmonic: int) -> np.ndarray:
    return np.sin(2 * np.pi * harmonic * PHASES)
