"""Fields of stars of every kind, all on one tile's real noise, and thinned to few visits.

Tiles and real shapes are dealt into FOLDS. A field takes both from one fold, so a model that was
trained on the other folds has seen neither its noise nor its shapes.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.core.visits import VISIT_DAYS, find_cadence
from carpyncho_like.science.simulate.light_curves import log_uniform
from carpyncho_like.science.simulate.variables import Variables
from training.examples import add_signals, cusped_eclipses, draw_stars
from training.real_shapes import real_shapes

FOLDS = (
    ("b278", "b206", "b214", "b396"),
    ("b360", "b248", "b216", "b228"),
    ("b263", "b261", "b220"),
)


class Transplant(NamedTuple):
    """Real shapes for a kind of star, and the range of the factor that takes them to Ks."""

    kind: str
    scale: tuple[float, float]
    share: float


# Binaries look much the same in Ks as in V, unless a neighbour dilutes them. Pulsators shrink.
# The shares that are left over keep the simulator's shapes.
TRANSPLANTS = {
    "contact": Transplant("ECL-C", (0.4, 1.1), share=0.65),
    "semi-detached": Transplant("ECL-NC", (0.35, 1.1), share=0.3),
    "detached": Transplant("ECL-NC", (0.4, 1.1), share=0.4),
    "Cepheid": Transplant("Cep", (0.75, 1.2), share=0.85),
    "Mira": Transplant("LPV-Mira", (0.1, 0.3), share=0.6),
    "delta Scuti": Transplant("DSCT", (0.2, 0.5), share=0.5),
}
TRANSPLANT_PERIOD_SCATTER = 0.08
# The rest of the simulated binaries keep the simulator's discs.
CUSPED_SHARE = 0.5

# Some stars are noisier or quieter than any host, or jump between two levels, whatever their kind.
NOISY_SHARE = 0.07
NOISE_FACTOR = 1, 3
QUIET_SHARE = 0.05
QUIET_FACTOR = 0.03, 0.7
JUMPING_SHARE = 0.03
JUMP_MAG = 0.03, 0.5
JUMPING_VISITS = 0.05, 0.95


def fold_of(tile: str) -> int:
    """The number of the fold that holds a tile."""
    return next(number for number, tiles in enumerate(FOLDS) if tile in tiles)


def transplant(rng: Generator, stars: Variables, chosen: np.ndarray, name: str, fold: int) -> None:
    """Give the `chosen` stars periods and shapes from one fold of the real stars of this name."""
    real = real_shapes(name)
    original = rng.choice(np.arange(fold, len(real.period), len(FOLDS)), chosen.sum())
    stretch = np.exp(rng.normal(0, TRANSPLANT_PERIOD_SCATTER, len(original)))
    stars.period[chosen] = real.period[original] * stretch
    stars.second_period[chosen] = stars.period[chosen] * rng.uniform(0.7, 1.05, len(original))
    scale = rng.uniform(*TRANSPLANTS[name].scale, (len(original), 1))
    stars.shape[chosen] = real.shape[original] * scale


def with_variables(
    rng: Generator, noise: Curves, kinds: np.ndarray, tile: str
) -> tuple[Curves, Variables]:
    """The noise with a signal of each star's kind, from real shapes wherever we have them."""
    stars = draw_stars(rng, kinds, cusped_eclipses, CUSPED_SHARE, tile)
    luck = rng.random(len(kinds))
    for name, source in TRANSPLANTS.items():
        is_of_kind = kinds == source.kind
        transplant(
            rng, stars, is_of_kind & (luck >= 0) & (luck < source.share), name, fold_of(tile)
        )
        luck[is_of_kind] -= source.share
    return add_signals(rng, noise, stars), stars


def roughened(rng: Generator, noise: Curves) -> Curves:
    """The noise, with the excess scatter and the jumps of stars that have close neighbours."""
    stars = len(noise)
    factor = np.where(rng.random(stars) < NOISY_SHARE, rng.uniform(*NOISE_FACTOR, stars), 1)
    is_quiet = rng.random(stars) < QUIET_SHARE
    factor[is_quiet] = rng.uniform(*QUIET_FACTOR, is_quiet.sum())
    excess = noise.centred(noise.mag) * noise.spread(factor - 1)

    jump_mag = log_uniform(rng, JUMP_MAG, stars) * (rng.random(stars) < JUMPING_SHARE)
    visit = _visit_numbers(noise)
    luck = rng.random((stars, visit.max() + 1))[noise.star, visit]
    is_merged = luck < noise.spread(rng.uniform(*JUMPING_VISITS, stars))
    return replace(noise, mag=noise.mag + excess - noise.spread(jump_mag) * is_merged)


def thinned(
    rng: Generator, curves: Curves, visits: int | np.ndarray, alike: bool = False
) -> Curves:
    """Each star with so many of its visits, drawn at random; for all stars `alike`, if asked."""
    visit = _visit_numbers(curves)
    is_seen = np.zeros((len(curves), visit.max() + 1), bool)
    is_seen[curves.star, visit] = True
    luck = rng.random((1 if alike else len(curves), is_seen.shape[1]))
    place = np.where(is_seen, luck, np.inf).argsort(axis=1).argsort(axis=1)
    is_kept = place < np.reshape(visits, (-1, 1))
    return curves.where(is_kept[curves.star, visit])


def _visit_numbers(curves: Curves) -> np.ndarray:
    """The visit of each point, counted from 0, among those of all the stars."""
    visit_hmjd = find_cadence(curves, VISIT_DAYS).hmjd
    return np.searchsorted((visit_hmjd[1:] + visit_hmjd[:-1]) / 2, curves.hmjd)
