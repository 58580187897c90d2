"""Simulated and real light curves in several bands."""

import numpy as np
import pandas as pd

from carpyncho_like import features


def sawtooth(angle):
    """Like an RRab: it brightens quickly and fades slowly."""
    return -(np.sin(angle) + 0.45 * np.sin(2 * angle) + 0.3 * np.sin(3 * angle))


def contact(angle):
    """Like a contact binary: two sharp, equal minima in each orbit."""
    return np.cos(2 * angle) + np.cos(4 * angle) / 4


def observed(shape, period, amplitudes, points, noise=0.02, seed=0):
    """The star `seed`, with so many points in each band, each on a night of its own."""
    rng = np.random.default_rng(seed)
    bands = []
    for level, (band, amplitude) in enumerate(amplitudes.items(), start=14):
        hmjd = 55_300 + rng.integers(0, 1000, points) + rng.uniform(0, 0.35, points)
        mag = rng.normal(level + amplitude * shape(2 * np.pi * hmjd / period), noise)
        bands.append(pd.DataFrame({"hmjd": hmjd, "mag": mag, "err": noise, "band": band}))
    return pd.concat(bands, ignore_index=True).assign(id=seed)


def read_survey(folder, every=1, first=0):
    """Some of a folder's stars by id, and their points."""
    stars = pd.read_parquet(folder / "stars.parquet").set_index("id").sort_index()[first::every]
    points = pd.read_parquet(folder / "light_curves.parquet")
    return stars, points[points.id.isin(stars.index)]


def thinned(points, count):
    """At most so many random points of each star in each band."""
    return points.sample(frac=1, random_state=0).groupby(["id", "band"]).head(count)


def periods_of(points):
    """The features of each star, by id."""
    table = features(points.hmjd, points.mag, points.err, points.id, band=points.band)
    return table.to_pandas().set_index("id")


def is_right(period, truth):
    return abs(period / truth - 1) < 0.001
