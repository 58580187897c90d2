"""The store's file of a pawprint's matches: which of its rows belongs to which source.

The first block is the digest of the pawprint whose rows are meant. One block follows for each
batch. It starts with the least of its sources' numbers. Then come, compressed together, each
source's excess over that, and the increments of their rows, which rise.
"""

import struct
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

_LEAST_NUMBER = struct.Struct("<q")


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
        blocks.append(_pack_batch(numbers[first:stop], rows[first:stop]))
    write_blocks(blocks, path)


def read_matches(path: Path, batch: int, pawprint_digest: str) -> Matches:
    """Read one batch's matches. A pawprint that was replaced has none until it is matched again."""
    with Blocks(path) as blocks:
        if 1 + batch >= len(blocks) or blocks[0] != pawprint_digest.encode():
            return Matches(np.empty(0, np.int64), np.empty(0, np.int64))
        block = blocks[1 + batch]
    (least,) = _LEAST_NUMBER.unpack_from(block)
    excess, increments = decompress_integers(block[_LEAST_NUMBER.size :]).reshape(2, -1)
    return Matches(least + excess, increments.cumsum())


def _pack_batch(numbers: np.ndarray, rows: np.ndarray) -> bytes:
    least = numbers.min() if len(numbers) else 0
    increments = rows.copy()
    increments[1:] -= rows[:-1]
    compressed = compress_integers(np.concatenate([numbers - least, increments]))
    return _LEAST_NUMBER.pack(least) + compressed
