"""Reads the reddening at a star off the nodes of a map."""

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from carpyncho_like.science.core.sky import unit_vectors

# The coarsest cells of the public maps are 6' wide.
REACH_DEG = 0.1
# How many nodes fill a gap in the map.
NEIGHBOURS = 100
# Keeps the weight of a node finite when a star lies exactly on it.
MIN_DISTANCE_RAD = 1e-12


def look_up(nodes: pd.DataFrame, longitude: np.ndarray, latitude: np.ndarray) -> pd.DataFrame:
    """The nearest node's values, indexed by the stars that have one within reach.

    Where that node has no value, the 100 nearest that do are averaged by inverse distance.
    """
    stars = unit_vectors(longitude, latitude)
    places = unit_vectors(nodes.l, nodes.b)
    distance, nearest = KDTree(places).query(stars, distance_upper_bound=np.radians(REACH_DEG))
    covered = np.flatnonzero(np.isfinite(distance))
    values = nodes.iloc[nearest[covered]].set_axis(covered).drop(columns=["l", "b"])
    gaps = covered[values.e_jk.isna()]
    good = nodes.e_jk.notna().to_numpy()
    if len(gaps) and good.any():
        ranks = list(range(1, min(NEIGHBOURS, good.sum()) + 1))
        distance, near = KDTree(places[good]).query(stars[gaps], ranks)
        weights = 1 / (distance + MIN_DISTANCE_RAD)
        for name in ("e_jk", "e_jk_err"):
            around = nodes[name].to_numpy()[good][near]
            values.loc[gaps, name] = np.average(around, axis=1, weights=weights)
    return values.dropna(subset="e_jk")
