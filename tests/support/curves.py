"""Simulated and real light curves."""

import numpy as np
import pandas as pd

from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.simulate import field as simulation


def simulated(stars=60, visits=40, seed=0, rr_lyrae_share=0.05):
    """Stars, and a table of their points."""
    rng = np.random.default_rng(seed)
    truth = simulation.draw_stars(rng, stars, rr_lyrae_share)
    nights = simulation.draw_visits(rng, visits)
    # Two points a visit, with a twentieth missing.
    star, visit, repeat = np.nonzero(rng.random((stars, visits, 2)) > 0.05)
    hmjd = nights.mjd[visit] + (repeat + star % 4) * simulation.PAWPRINT_DAYS
    mag, err = simulation.observe(
        rng, truth, star, nights, visit, truth.ks[star] + truth.variation(star, hmjd)
    )
    return truth, as_table(Curves.from_points(star, hmjd, mag.round(3), err.round(3), stars=stars))


def as_table(curves):
    return pd.DataFrame(
        {"id": curves.star, "hmjd": curves.hmjd, "mag": curves.mag, "err": curves.err}
    )


def wave(period=0.55, points=80, amplitude=0.12, noise=0.02, seed=0, days=1500):
    """Times, magnitudes and errors of a sinusoid seen at night."""
    rng = np.random.default_rng(seed)
    t = np.sort(55_300 + rng.integers(0, days, points) + rng.uniform(0, 0.35, points))
    mag = 14.5 + amplitude * np.sin(2 * np.pi * t / period) + rng.normal(0, noise, points)
    return t, mag, np.full(points, max(noise, 0.001))


def read_b278(data):
    """The stars' table, and their curves in the same order."""
    points = pd.read_parquet(data / "b278/light_curves.parquet")
    stars = pd.read_parquet(data / "b278/stars.parquet").sort_values("id", ignore_index=True)
    star = np.searchsorted(stars.id, points.bm_src_id)
    return stars, Curves.from_points(star, *points.iloc[:, 1:].to_numpy().T)
