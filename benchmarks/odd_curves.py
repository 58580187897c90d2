"""`features` on curves of unusual shape, against feets and against one search of nifty-ls."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

import carpyncho_like
from benchmarks.peers import feets_features, nifty_period
from benchmarks.tools import seconds, show
from tests.support.curves import wave


@dataclass(frozen=True)
class Shape:
    stars: int
    points: int = 100
    days: int = 1500
    share_visits: bool = True


SHAPES = {
    "30 points": Shape(stars=500, points=30),
    "3,000 points": Shape(stars=10, points=3000),
    "ten years": Shape(stars=500, days=3650),
    "a cadence for each star": Shape(stars=60, share_visits=False),
    "one star": Shape(stars=1),
}


def main(folder: Path) -> None:
    extract = feets_features()
    for name, shape in SHAPES.items():
        seeds = [0 if shape.share_visits else star for star in range(shape.stars)]
        curves = [wave(points=shape.points, days=shape.days, seed=seed) for seed in seeds]
        hmjd, mag, err = np.concatenate(curves, axis=1)
        mag += np.random.default_rng(0).normal(0, 0.05, len(mag))
        ids = np.repeat(np.arange(shape.stars), shape.points)
        ours = seconds(partial(carpyncho_like.features, hmjd, mag, err, ids), 1) / shape.stars
        theirs = seconds(partial(extract, *curves[0]), 1)
        search = seconds(partial(nifty_period, *curves[0]), 1)
        show(
            f"{name}: ours; feets; nifty-ls (ms a curve)",
            f"{ours * 1e3:.2f}; {theirs * 1e3:.0f}; {search * 1e3:.1f}",
        )
