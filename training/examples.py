"""Examples to train on: the signals of variable stars and artefacts, added to real noise."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.simulate.injection import ERROR_DEX_PER_MAG
from carpyncho_like.science.simulate.light_curves import log_uniform
from carpyncho_like.science.simulate.variables import PHASES, Variables, draw_variables
from training.real_stars import bulge_rrab_templates, tile_templates

# The kinds of example that are no variable star.
CONSTANT = ""
ARTEFACT = "artefact"
# The variables that have no period.
EVENT = "microlensing"
IRREGULAR = "irregular"
# Draws a shape for each binary, given whether it is a contact one.
BinaryShapes = Callable[[Generator, np.ndarray], np.ndarray]

# The share of the RRab that copy a real one of the bulge, and the scatter of their periods.
BULGE_TEMPLATE_SHARE = 0.75
BULGE_PERIOD_SCATTER = 0.01
# The share of the RR Lyrae that a neighbour dilutes, and how much of the amplitude is left.
BLENDED_SHARE = 0.25
BLENDED_AMPLITUDE = 0.15, 1
# Each real star of the tile is copied by 1% of the examples of its type, up to half in all.
SHARE_PER_TILE_TEMPLATE = 0.01
MAX_TILE_TEMPLATE_SHARE = 0.5
TILE_PERIOD_SCATTER = 0.03
TILE_AMPLITUDE = 0.8, 1.1
# The survey's files give magnitudes and errors to a thousandth.
DECIMALS = 3

# Artefacts: the chance of each of the three kinds, their size, and the periods of drifts.
ARTEFACT_CHANCE = 0.6
ARTEFACT_MAG = 0.008, 0.08
DRIFT_DAYS = 150, 3000
SURVEY_START_MJD = 55_200
SURVEY_YEARS = 20
DAYS_PER_YEAR = 365.25
SIDEREAL_DAYS_PER_DAY = 1.0027379
# Microlensing: the crossing time, the closest approach in Einstein radii, and the lensed light.
EINSTEIN_DAYS = 8, 300
CLOSEST_APPROACH = 0.02, 1.2
LENSED_SHARE = 0.15, 1
# The Earth's orbit moves the lens by up to so many Einstein radii.
MAX_PARALLAX = 0.25
# Irregular stars are sums of waves, from their longest time scale down to a hundredth of it.
WANDERING_WAVES = 30
WANDERING_DAYS = 30, 10_000
WANDERING_MAG = 0.06, 0.5


def with_signals(
    rng: Generator,
    curves: Curves,
    kinds: np.ndarray,
    binary_shapes: BinaryShapes,
    share: float = 1,
    tile: str | None = None,
) -> tuple[Curves, Variables]:
    """The curves with a signal of each one's kind added, and the truth about those signals."""
    stars = draw_stars(rng, kinds, binary_shapes, share, tile)
    return add_signals(rng, curves, stars), stars


def draw_stars(
    rng: Generator, kinds: np.ndarray, binary_shapes: BinaryShapes, share: float, tile: str | None
) -> Variables:
    """A period and a shape for each star.

    `binary_shapes` takes the place of the simulator's discs for this `share` of the binaries.
    Up to half of the RR Lyrae copy the real stars of `tile`, with their blends and oddities.
    """
    stars = draw_variables(rng, kinds)
    reshaped = _pick(rng, np.isin(kinds, ["ECL-C", "ECL-NC"]), share)
    stars.shape[reshaped] = binary_shapes(rng, kinds[reshaped] == "ECL-C")
    _copy_bulge_rrab(rng, stars)
    blended = _pick(rng, np.char.startswith(kinds, "RRLyr"), BLENDED_SHARE)
    stars.shape[blended] *= rng.uniform(*BLENDED_AMPLITUDE, (blended.sum(), 1))
    if tile:
        _copy_tile_stars(rng, stars, tile)
    return stars


def add_signals(rng: Generator, curves: Curves, stars: Variables) -> Curves:
    """The curves with the stars' signals, and with errors that follow their brightness."""
    signal = stars.signal(curves.star, curves.hmjd)
    for kind, draw in {ARTEFACT: _artefacts, EVENT: _events, IRREGULAR: _wandering}.items():
        chosen = np.flatnonzero(stars.kind == kind)
        signal[curves.points_of(chosen)] += draw(rng, curves.take(chosen))
    mag = (curves.mag + signal).round(DECIMALS)
    err = (curves.err * 10 ** (ERROR_DEX_PER_MAG * signal)).round(DECIMALS)
    return replace(curves, mag=mag, err=np.maximum(err, 10**-DECIMALS))


def phase_distance(centre: float) -> np.ndarray:
    """How far each of PHASES is from `centre`, the short way round."""
    return np.abs((PHASES - centre + 0.5) % 1 - 0.5)


def uniform_by_kind(
    rng: Generator,
    is_contact: np.ndarray,
    contact: tuple[float, float],
    detached: tuple[float, float],
) -> np.ndarray:
    """A column with a value for each binary, from the range for its kind."""
    if_contact = rng.uniform(*contact, len(is_contact))
    if_detached = rng.uniform(*detached, len(is_contact))
    return np.where(is_contact, if_contact, if_detached)[:, None]


def cusped_eclipses(rng: Generator, is_contact: np.ndarray) -> np.ndarray:
    """Shapes of binaries: two eclipses, from boxes to cusps, on a tidal wave and a spot's wave.

    At x half-widths from its centre, an eclipse is depth * (1 - sin(x pi/2)^(2 sharpness))^taper.
    The family and its ranges are our own.
    """
    column = (len(is_contact), 1)
    depth_mag = np.exp(rng.uniform(np.log(0.06), np.log(0.7), column))
    depth_ratio = uniform_by_kind(rng, is_contact, contact=(0.8, 1), detached=(0.1, 1))
    half_width = uniform_by_kind(rng, is_contact, contact=(0.12, 0.25), detached=(0.025, 0.13))
    sharpness = rng.uniform(0.6, 2.5, column)

    def eclipse(centre: float) -> np.ndarray:
        x = np.minimum(phase_distance(centre) / half_width, 1)
        taper = rng.uniform(1, 2, column)
        return (1 - np.sin(np.pi / 2 * x) ** (2 * sharpness)) ** taper

    eclipses = depth_mag * eclipse(0) + depth_mag * depth_ratio * eclipse(0.5)
    tide_mag = depth_mag * rng.uniform(0, np.where(is_contact, 0.5, 0.2))[:, None]
    spot_mag = depth_mag * rng.normal(0, 0.03, column)
    return eclipses + tide_mag * np.cos(4 * np.pi * PHASES) + spot_mag * np.sin(2 * np.pi * PHASES)


def _pick(rng: Generator, among: np.ndarray, share: float) -> np.ndarray:
    return among & (rng.random(len(among)) < share)


def _copy_bulge_rrab(rng: Generator, stars: Variables) -> None:
    templates = bulge_rrab_templates()
    copies = _pick(rng, stars.kind == "RRLyr-RRab", BULGE_TEMPLATE_SHARE)
    count = copies.sum()
    original = rng.integers(len(templates.period), size=count)
    stars.period[copies] = templates.period[original] * rng.normal(1, BULGE_PERIOD_SCATTER, count)
    stars.shape[copies] = templates.shape[original]


def _copy_tile_stars(rng: Generator, stars: Variables, tile: str) -> None:
    for kind, templates in tile_templates(tile).items():
        share = min(MAX_TILE_TEMPLATE_SHARE, len(templates.period) * SHARE_PER_TILE_TEMPLATE)
        copies = _pick(rng, stars.kind == kind, share)
        count = copies.sum()
        original = rng.integers(len(templates.period), size=count)
        stretch = rng.normal(1, TILE_PERIOD_SCATTER, count)
        stars.period[copies] = templates.period[original] * stretch
        stars.shape[copies] = templates.shape[original] * rng.uniform(*TILE_AMPLITUDE, (count, 1))


def _artefacts(rng: Generator, curves: Curves) -> np.ndarray:
    """Yearly offsets, slow drifts and a dependence on hour angle: all show at daily aliases."""
    stars = len(curves)
    days = curves.hmjd - SURVEY_START_MJD
    strength = rng.normal(0, 1, (3, stars))
    is_present = rng.random((3, stars)) < ARTEFACT_CHANCE
    size_mag = strength * is_present * log_uniform(rng, ARTEFACT_MAG, stars)

    year = (days // DAYS_PER_YEAR).astype(int)
    yearly = rng.normal(0, 1, (stars, SURVEY_YEARS))[curves.star, year]

    drift_days = curves.spread(rng.uniform(*DRIFT_DAYS, stars))
    drift_phase = curves.spread(rng.random(stars))
    drift = np.sin(2 * np.pi * (days / drift_days + drift_phase))

    cycles_per_turn = curves.spread(rng.integers(1, 3, stars))
    hour_phase = curves.spread(rng.random(stars))
    hour = 2 * np.cos(2 * np.pi * (days * SIDEREAL_DAYS_PER_DAY * cycles_per_turn + hour_phase))
    return np.sum(size_mag[:, curves.star] * [yearly, drift, hour], axis=0)


def _draw_for_each(rng: Generator, limits: tuple[float, float], curves: Curves) -> np.ndarray:
    """A value for each star, repeated for each of its points."""
    return curves.spread(log_uniform(rng, limits, len(curves)))


def _events(rng: Generator, curves: Curves) -> np.ndarray:
    """Microlensing by a point mass (Paczynski 1986), near the time of one of the star's points."""
    stars = len(curves)
    einstein_days = _draw_for_each(rng, EINSTEIN_DAYS, curves)
    near_hmjd = curves.spread(curves.hmjd[curves.starts[:-1] + rng.integers(curves.counts)])
    along = (curves.hmjd - near_hmjd) / einstein_days + curves.spread(rng.normal(0, 0.4, stars))
    season = 2 * np.pi * (curves.hmjd / DAYS_PER_YEAR + curves.spread(rng.random(stars)))
    along += curves.spread(rng.uniform(0, MAX_PARALLAX, stars)) * np.sin(season)
    apart = np.hypot(along, _draw_for_each(rng, CLOSEST_APPROACH, curves))
    magnification = (apart**2 + 2) / (apart * np.sqrt(apart**2 + 4))
    return -2.5 * np.log10(1 + _draw_for_each(rng, LENSED_SHARE, curves) * (magnification - 1))


def _wandering(rng: Generator, curves: Curves) -> np.ndarray:
    """Red noise: the longer a wave, the larger it is."""
    longest_days = _draw_for_each(rng, WANDERING_DAYS, curves)
    total = np.zeros(len(curves.hmjd))
    for _ in range(WANDERING_WAVES):
        share = _draw_for_each(rng, (0.01, 1), curves)
        cycles = curves.hmjd / (share * longest_days) + curves.spread(rng.random(len(curves)))
        total += np.sqrt(share) * np.sin(2 * np.pi * cycles)
    scatter = curves.spread(curves.with_mag(total).scatter())
    return curves.centred(total) / scatter * _draw_for_each(rng, WANDERING_MAG, curves)
