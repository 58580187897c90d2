"""The bounded, seven-parameter Huber fit of RRab shapes (Hajdu et al. 2018, section 3).

    m(t) = mean + U1 [c1 + (U2/U1) c2 + (U3/U1) c3 + (U4/U1) c4](phase)
    phase = (t - middle) / P + shift + drift (t - middle) / span

c1 to c4 are the components of `Shapes`, P is the starting period, and `middle` and `span` are those
of the curve's times. The fit minimises the sum of `huber_cost` over the points, without weights.
"""

from dataclasses import dataclass

import numpy as np

from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.rrlyrae.huber_kernel import (
    DRIFT,
    HUBER_MAG,
    LOWER,
    MEAN,
    PARAMETERS,
    RATIO2,
    RATIO4,
    SHIFT,
    U1,
    UPPER,
    fit_stars,
)
from carpyncho_like.science.rrlyrae.shapes import Shapes

# How far the period may move from its start, as in the paper.
PERIOD_FREEDOM_DAYS = 0.001
START_PHASES = 12
# The parameters that `Shapes` bounds, and those of them that are ratios to U1.
SHAPE_PARAMETERS = slice(U1, RATIO4 + 1)
RATIOS = slice(RATIO2, RATIO4 + 1)
# Every fit starts from the mean shape, at a typical amplitude.
START_SHAPE = (0.7, 0, 0, 0)
_IS_IN_TRIANGLE = np.tri(PARAMETERS, dtype=bool)


@dataclass(frozen=True)
class Clock:
    """For each star, the constants that turn a time into a phase; and how free its period is."""

    start_period: np.ndarray
    middle_hmjd: np.ndarray
    span_days: np.ndarray
    freedom_days: float


@dataclass(frozen=True)
class HuberFit:
    """A row for each star, and a residual for each point.

    `information` is the Gauss-Newton matrix of the parameters, J'WJ.
    """

    parameters: np.ndarray
    cost: np.ndarray
    information: np.ndarray
    residual: np.ndarray
    clock: Clock

    @property
    def u(self) -> np.ndarray:
        """The amplitudes U1 to U4."""
        ratios = np.column_stack([np.ones(len(self.cost)), self.parameters[:, RATIOS]])
        return self.parameters[:, U1, None] * ratios

    @property
    def period(self) -> np.ndarray:
        """The fitted period, in days."""
        added_frequency = self.parameters[:, DRIFT] / self.clock.span_days
        return 1 / (1 / self.clock.start_period + added_frequency)

    @property
    def epoch(self) -> np.ndarray:
        """The time of minimum light that is nearest to the middle of the curve."""
        cycles_since_minimum = (self.parameters[:, SHIFT] + 0.5) % 1 - 0.5
        return self.clock.middle_hmjd - cycles_since_minimum * self.period


def fit_from_phases(
    curves: Curves,
    period: np.ndarray,
    shapes: Shapes,
    *,
    phases: int = START_PHASES,
    freedom_days: float = PERIOD_FREEDOM_DAYS,
) -> HuberFit:
    """The best fit from this many evenly spaced starting phases."""
    starts = np.zeros((len(curves), phases, PARAMETERS))
    starts[..., MEAN] = curves.mean(curves.mag)[:, None]
    starts[..., SHAPE_PARAMETERS] = np.clip(START_SHAPE, shapes.lower, shapes.upper)
    starts[..., SHIFT] = np.arange(phases) / phases
    span_days = np.maximum(curves.span_days, period)
    clock = Clock(period, curves.mean(curves.hmjd), span_days, freedom_days)
    return _fit(curves, starts, clock, shapes)


def fit_again(curves: Curves, last: HuberFit, shapes: Shapes) -> HuberFit:
    """Go on from a fit of the same stars, with other points."""
    starts = last.parameters[:, None].copy()
    return _fit(curves, starts, last.clock, shapes)


def huber_cost(residual: np.ndarray) -> np.ndarray:
    """r^2 / 2 within delta = 0.05 mag, and delta (|r| - delta / 2) beyond (Huber 1964).

    >>> huber_cost(np.array([0.02, 1.0])).round(5).tolist()
    [0.0002, 0.04875]
    """
    size = np.abs(residual)
    return np.where(size < HUBER_MAG, size**2 / 2, HUBER_MAG * (size - HUBER_MAG / 2))


def _fit(curves: Curves, starts: np.ndarray, clock: Clock, shapes: Shapes) -> HuberFit:
    days = curves.hmjd - curves.spread(clock.middle_hmjd)
    cycles = days / curves.spread(clock.start_period)
    lever = days / curves.spread(clock.span_days)
    # A copy, so that the kernel is compiled for one kind of array only.
    mag = np.array(curves.mag, np.float64)
    parameters, cost, triangle, residual = fit_stars(
        curves.starts, cycles, lever, mag, shapes.ks_at_nodes, _bounds(clock, shapes), starts
    )
    information = np.where(_IS_IN_TRIANGLE, triangle, triangle.swapaxes(1, 2))
    return HuberFit(parameters, cost, information, residual, clock)


def _bounds(clock: Clock, shapes: Shapes) -> np.ndarray:
    """The lower and the upper bound of each star's parameters. The mean and shift are free."""
    period = clock.start_period
    bounds = np.empty((len(period), 2, PARAMETERS))
    bounds[:, LOWER] = -np.inf
    bounds[:, UPPER] = np.inf
    bounds[:, LOWER, SHAPE_PARAMETERS] = shapes.lower
    bounds[:, UPPER, SHAPE_PARAMETERS] = shapes.upper
    bounds[:, LOWER, DRIFT] = (1 / (period + clock.freedom_days) - 1 / period) * clock.span_days
    bounds[:, UPPER, DRIFT] = (1 / (period - clock.freedom_days) - 1 / period) * clock.span_days
    return bounds
