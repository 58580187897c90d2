"""Matching a pawprint to a tile's sources, against SciPy's k-d tree.

A tile's index is built once and used for hundreds of pawprints, so the two are timed apart.
"""

import time
import timeit
from collections.abc import Callable
from pathlib import Path

import numpy as np
from scipy.spatial import cKDTree

from benchmarks.tools import show
from carpyncho_like.science.core.sky import unit_vectors
from carpyncho_like.science.detections.matching import RADIUS_DEG, SkyIndex

SOURCES = 500_000
DETECTIONS = 170_000  # A pawprint covers a third of its tile.
TILE_SIDE_DEG = 1.3
POSITION_ERROR_DEG = 0.1 / 3600
REPEATS = 3


def main(folder: Path) -> None:
    rng = np.random.default_rng(0)
    ra = 270 + rng.uniform(0, TILE_SIDE_DEG, SOURCES)
    dec = -30 + rng.uniform(0, TILE_SIDE_DEG, SOURCES)
    # A catalogue lists its detections in the order of the chip's rows.
    seen = rng.choice(SOURCES, DETECTIONS, replace=False)
    seen = seen[np.argsort(dec[seen])]
    seen_ra = rng.normal(ra[seen], POSITION_ERROR_DEG)
    seen_dec = rng.normal(dec[seen], POSITION_ERROR_DEG)

    index = SkyIndex.of(ra, dec)
    tree = build_tree(ra, dec)
    np.testing.assert_equal(index.match(seen_ra, seen_dec), match_by_tree(tree, seen_ra, seen_dec))
    compare(f"indexing {SOURCES:,}", lambda: SkyIndex.of(ra, dec), lambda: build_tree(ra, dec))
    compare(
        f"matching {DETECTIONS:,}",
        lambda: index.match(seen_ra, seen_dec),
        lambda: match_by_tree(tree, seen_ra, seen_dec),
    )


def compare(what: str, ours: Callable[[], object], theirs: Callable[[], object]) -> None:
    our_ms = processor_ms(ours)
    their_ms = processor_ms(theirs)
    show(f"{what}: cKDTree; ours", f"{their_ms:.0f} ms; {our_ms:.0f} ms, {their_ms / our_ms:.1f}x")


def processor_ms(work: Callable[[], object]) -> float:
    return 1000 * min(timeit.repeat(work, timer=time.process_time, repeat=REPEATS, number=1))


def build_tree(ra_deg: np.ndarray, dec_deg: np.ndarray) -> cKDTree:
    """With the settings that build fastest."""
    return cKDTree(unit_vectors(ra_deg, dec_deg), balanced_tree=False, compact_nodes=False)


def match_by_tree(
    sources: cKDTree, ra_deg: np.ndarray, dec_deg: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The mutual nearest neighbours: each detection's source must find that detection again."""
    radius = np.radians(RADIUS_DEG)
    detections = build_tree(ra_deg, dec_deg)
    distance, source = sources.query(detections.data, distance_upper_bound=radius)
    detection = np.flatnonzero(np.isfinite(distance))
    source = source[detection]
    _, found_again = detections.query(sources.data[source], distance_upper_bound=radius)
    is_mutual = found_again == detection
    return source[is_mutual], detection[is_mutual]
