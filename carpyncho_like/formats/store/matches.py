"""The store's file of a pawprint's matches: which of its rows belongs to which source.

The first block is the digest of the pawprint whose rows are meant. One block follows for each
batch: its sources' numbers, and then the increments of their rows, which rise. The numbers count
from where the batch starts in a tile's first master, which keeps them as small as the increments.
"""

from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from carpyncho_like.catalog.queries import SOURCES_PER_BATCH
from carpyncho_like.formats.store.blocks import (
    Blocks,
    compress_integers,
    decompress_integers,
    write_blocks,
)


@dataclass(frozen=True)
class Matches:
    """Sources, by their running numbers in the tile, and the pawprint's row for each."""

    numbers: np.ndarray
    rows: np.ndarray


def write_matches(matches: Matches, batches: np.ndarray, pawprint_digest: str, path: Path) -> None:
    """Write matches that are in order of row. `batches` holds the batch of each."""
    # NumPy sorts 16-bit integers by radix, several times faster.
    by_batch = np.argsort(batches.astype(np.uint16), kind="stable")
    numbers = matches.numbers[by_batch]
    rows = matches.rows[by_batch]
    blocks = [pawprint_digest.encode()]
    for batch, (first, stop) in enumerate(pairwise(np.cumsum(np.bincount(batches + 1)))):
        in_batch = numbers[first:stop] - batch * SOURCES_PER_BATCH
        increments = rows[first:stop].copy()
        increments[1:] -= rows[first:stop][:-1]
        blocks.append(compress_integers(np.concatenate([in_batch, increments])))
    write_blocks(blocks, path)


def read_matches(path: Path, batch: int, pawprint_digest: str) -> Matches:
    """Read one batch's matches. A pawprint that was replaced has none until it is matched again."""
    with Blocks(path) as blocks:
        if 1 + batch >= len(blocks) or blocks[0] != pawprint_digest.encode():
            return Matches(np.empty(0, np.int64), np.empty(0, np.int64))
        in_batch, increments = decompress_integers(blocks[1 + batch]).reshape(2, -1)
    return Matches(in_batch + batch * SOURCES_PER_BATCH, increments.cumsum())
