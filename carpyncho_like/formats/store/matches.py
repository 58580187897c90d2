"""The store's file of a pawprint's matches: which of its rows belongs to which source.

The first block is the digest of the pawprint whose rows are meant. Two blocks follow for each
batch: its sources' numbers, and the increments of their rows, which rise.
"""

from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from carpyncho_like.formats.store.blocks import (
    Blocks,
    compress_integers,
    decompress_integers,
    write_blocks,
)

_BLOCKS_PER_BATCH = 2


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
    for first, stop in pairwise(np.cumsum(np.bincount(batches + 1))):
        blocks.append(compress_integers(numbers[first:stop]))
        blocks.append(compress_integers(np.diff(rows[first:stop], prepend=[0])))
    write_blocks(blocks, path)


def read_matches(path: Path, batch: int, pawprint_digest: str) -> Matches:
    """Read one batch's matches. A pawprint that was replaced has none until it is matched again."""
    blocks = Blocks(path)
    first_block = 1 + _BLOCKS_PER_BATCH * batch
    if first_block >= len(blocks) or bytes(blocks[0]) != pawprint_digest.encode():
        return Matches(np.empty(0, np.int64), np.empty(0, np.int64))
    numbers = decompress_integers(blocks[first_block])
    return Matches(numbers, decompress_integers(blocks[first_block + 1]).cumsum())
