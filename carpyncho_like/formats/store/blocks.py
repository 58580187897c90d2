"""A file of numbered blocks of bytes, any of which is read without touching the others.

It starts with 64-bit little-endian integers: the number of blocks, and then the offset at which
each block starts and the last one ends.

>>> write_blocks([b"first", compress_integers(np.array([3, -1, 70_000]))], Path("two.bin"))
>>> blocks = Blocks(Path("two.bin"))
>>> bytes(blocks[0]), decompress_integers(blocks[1]).tolist()
(b'first', [3, -1, 70000])
"""

import math
import mmap
import struct
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

_INTEGER = np.dtype("<i8")
_BITS_PER_BYTE = 8
# Before compressed integers: their number, the least of them, and the bytes that each takes.
_HEADER = struct.Struct("<IqB")
# Higher levels are slower, and gain next to nothing on measurements.
_ZSTANDARD = pa.Codec("zstd", compression_level=1)


def write_blocks(blocks: Sequence[bytes], path: Path) -> None:
    """Write the blocks, after the table that finds them."""
    table_bytes = (len(blocks) + 2) * _INTEGER.itemsize
    offsets = np.cumsum([table_bytes, *map(len, blocks)])
    with path.open("wb") as file:
        file.write(np.array([len(blocks), *offsets], _INTEGER).tobytes())
        file.writelines(blocks)


class Blocks:
    """The blocks of a file. It stays mapped into memory for as long as any of them is in use."""

    def __init__(self, path: Path) -> None:
        with path.open("rb", buffering=0) as file:
            self._content = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
        count = np.frombuffer(self._content, _INTEGER, count=1)[0]
        self._offsets = np.frombuffer(self._content, _INTEGER, count + 1, offset=_INTEGER.itemsize)

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def __getitem__(self, number: int) -> memoryview:
        return self._content[self._offsets[number] : self._offsets[number + 1]]


def compress_integers(values: np.ndarray) -> bytes:
    """Return the integers under Zstandard, after a header.

    Each is stored as its excess over the least, in as few bytes as the largest needs. All lowest
    bytes come first, then all second bytes, and so on, since the high ones are alike.
    """
    least = int(values.min()) if len(values) else 0
    excess = np.subtract(values, least, dtype=_INTEGER)
    width = math.ceil(int(excess.max(initial=0)).bit_length() / _BITS_PER_BYTE)
    by_place = _bytes_of_each(excess)[:, :width].T
    header = _HEADER.pack(len(values), least, width)
    return header + _ZSTANDARD.compress(by_place.tobytes(), asbytes=True)


def decompress_integers(block: memoryview) -> np.ndarray:
    """Undo `compress_integers`."""
    count, least, width = _HEADER.unpack_from(block)
    content = _ZSTANDARD.decompress(block[_HEADER.size :], count * width, asbytes=True)
    by_place = np.frombuffer(content, np.uint8).reshape(width, count)
    excess = np.zeros(count, _INTEGER)
    by_value = _bytes_of_each(excess)
    for place in range(width):
        by_value[:, place] = by_place[place]
    return excess + least


def _bytes_of_each(values: np.ndarray) -> np.ndarray:
    """View the integers with a row for each, and a column for each of its bytes."""
    return values.view(np.uint8).reshape(-1, _INTEGER.itemsize)
