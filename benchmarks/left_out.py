"""The stars on which the classifier is tested: real ones, and real shapes on a tile's real noise.

Their random seeds are not those of training. Each table has a `test`, a `kind` and a `tile`.
"""

import numpy as np
import pandas as pd
from numpy.random import Generator

from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.simulate.variables import KINDS, PHASES
from training import DATA
from training.examples import CONSTANT, add_signals, draw_stars, phase_distance, uniform_by_kind
from training.fields import TRANSPLANTS, fold_of, thinned, transplant
from training.labelled import features_of
from training.noise import constant_stars
from training.real_stars import real_points, real_tile

ALL_VISITS = "all visits"
THINNED_VISITS = (20, 25, 35)
TRANSPLANTED = "transplanted"
# Numbers of stars over all tiles.
CONSTANTS = {ALL_VISITS: 120_000} | dict.fromkeys(THINNED_VISITS, 30_000)
BINARIES = {ALL_VISITS: 10_000} | dict.fromkeys(THINNED_VISITS, 4000)
STARS_OF_EACH_SHAPE = 1000
BINARY_KINDS = ["ECL-NC", "ECL-C", "ECL-ELL"]
# Recall is of the stars that have so many points in their whole curve.
MIN_POINTS = 30
BATCH_STARS = 5000


def gaussian_eclipses(rng: Generator, is_contact: np.ndarray) -> np.ndarray:
    """Two Gaussians on a cosine: a family of shapes that training does not use."""
    column = (len(is_contact), 1)
    depth_mag = rng.uniform(0.08, 0.6, column)
    depth_ratio = uniform_by_kind(rng, is_contact, contact=(0.85, 1), detached=(0.15, 1))
    width = uniform_by_kind(rng, is_contact, contact=(0.06, 0.11), detached=(0.015, 0.06))
    primary = np.exp(-0.5 * (phase_distance(0) / width) ** 2)
    secondary = np.exp(-0.5 * (phase_distance(0.5) / width) ** 2)
    tide = rng.uniform(0, 0.15, column) * np.cos(4 * np.pi * PHASES)
    return depth_mag * (primary + depth_ratio * secondary + tide)


def real_rr_lyrae(tile: str, visits: int | str) -> tuple[pd.DataFrame, Curves]:
    """A tile's known RR Lyrae, with all their visits or with so many."""
    stars, curves = real_tile(tile)
    has_enough = curves.where(curves.unclipped()).counts >= MIN_POINTS
    truth = stars.rename(columns={"vs_type": "kind"}).assign(
        test=str(visits), tile=tile, has_enough_points=has_enough
    )
    return truth, _with_visits(np.random.default_rng(3), curves, visits)


def real_others(folder: str) -> tuple[pd.DataFrame, Curves]:
    """The Ks curves of one of the small sets of real stars, which no training uses."""
    stars = pd.read_parquet(DATA / folder / "stars.parquet")
    points = pd.read_parquet(DATA / folder / "light_curves.parquet").query("band == 'Ks'")
    star = pd.Index(stars.id).get_indexer(points.id)
    truth = stars[["id"]].assign(kind=stars.type, test=folder)
    return truth, Curves.from_points(star, points.hmjd, points.mag, points.err)


def simulated_features(tile: str) -> pd.DataFrame:
    """The features of constant stars, simulated binaries and transplants, on a tile's noise."""
    rng = np.random.default_rng([2, int(tile[1:]), 0])
    points = real_points()
    share = points.id[points.tile == tile].nunique() / points.id.nunique()
    tables = [_transplants(rng, tile, int(share * STARS_OF_EACH_SHAPE) + 1)]
    mix = np.array([KINDS[kind].per_rr_lyrae for kind in BINARY_KINDS])
    for visits, constants in CONSTANTS.items():
        binaries = rng.choice(BINARY_KINDS, int(share * BINARIES[visits]), p=mix / mix.sum())
        kinds = rng.permutation(np.append(binaries, np.full(int(share * constants), CONSTANT)))
        for batch in np.array_split(kinds, len(kinds) // BATCH_STARS + 1):
            noise = _with_visits(rng, constant_stars(rng, tile, len(batch)), visits)
            stars = draw_stars(rng, batch, gaussian_eclipses, share=1, tile=None)
            table = features_of(add_signals(rng, noise, stars))
            tables.append(table.assign(test=str(visits), kind=batch, true_period=stars.period))
    return pd.concat(tables, ignore_index=True).assign(tile=tile).dropna(subset="PeriodLS")


def _transplants(rng: Generator, tile: str, count: int) -> pd.DataFrame:
    """Real shapes of the tile's fold, on stars as bright as its RR Lyrae, among constant ones."""
    names = rng.permutation(np.repeat([*TRANSPLANTS, CONSTANT, CONSTANT], count))
    stars = draw_stars(rng, np.full(len(names), CONSTANT), gaussian_eclipses, share=1, tile=None)
    for name in TRANSPLANTS:
        transplant(rng, stars, names == name, name, fold_of(tile))
    noise = constant_stars(rng, tile, len(names), faint_share=0)
    table = features_of(add_signals(rng, noise, stars))
    table = table.assign(test=TRANSPLANTED, kind=names, true_period=stars.period)
    return table[names != CONSTANT]


def _with_visits(rng: Generator, curves: Curves, visits: int | str) -> Curves:
    return thinned(rng, curves, visits) if isinstance(visits, int) else curves
