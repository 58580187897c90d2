"""A tile's positions as the store keeps them, ready for matching."""

from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from carpyncho_like.formats.store.arrays import load_arrays, save_arrays
from carpyncho_like.science.detections.matching import SkyIndex


@dataclass(frozen=True)
class Positions:
    """The sources that have a position, in order of batch and id. `index.rows` points to them."""

    ids: np.ndarray
    batches: np.ndarray
    index: SkyIndex


@dataclass(frozen=True)
class _SortedPositions:
    """A `SkyIndex` without its table of zones, which is slower to pack than to make again."""

    rows: np.ndarray
    ra: np.ndarray
    dec: np.ndarray


@dataclass(frozen=True)
class _StoredPositions:
    ids: np.ndarray
    batches: np.ndarray
    index: _SortedPositions


def save_positions(
    ids: np.ndarray, batches: np.ndarray, ra_deg: np.ndarray, dec_deg: np.ndarray, path: Path
) -> None:
    """Index and write sources, which are in order of batch and id."""
    index = SkyIndex.of(ra_deg, dec_deg)
    in_order = _SortedPositions(index.rows, index.ra, index.dec)
    save_arrays(_StoredPositions(ids, batches, in_order), path)


@lru_cache(2)  # A file's name holds its digest, so a cached one is never stale.
def load_positions(path: Path) -> Positions:
    """Read what `save_positions` wrote."""
    stored = load_arrays(_StoredPositions, path)
    index = SkyIndex.of(stored.index.ra, stored.index.dec)
    return Positions(stored.ids, stored.batches, replace(index, rows=stored.index.rows[index.rows]))
