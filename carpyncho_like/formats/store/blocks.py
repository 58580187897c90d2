"""A file of numbered blocks of bytes, any of which is read without touching the others.

It starts with 64-bit little-endian integers: the number of blocks, and then the offset at which
each block starts and the last one ends.

>>> write_blocks([b"first", compress_integers(np.array([3, -1, 70_000]))], Path("two.bin"))
>>> with Blocks(Path("two.bin")) as blocks:
...     blocks[0], decompress_integers(blocks[1]).tolist()
(b'first', [3, -1, 70000])
"""

import math
import mmap
import struct
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa

_INTEGER = np.dtype("<i8")
_BITS_PER_BYTE = 8
_COUNT = struct.Struct("<q")
_START_AND_END = struct.Struct("<qq")
# Mapping a file into memory takes as long as about this many reads.
_READS_PER_MAPPING = 16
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
    """The blocks of a file, which is open within a `with` statement."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("rb", buffering=0)
        (self._count,) = _COUNT.unpack(self._file.read(_COUNT.size))
        self._offsets = self._file.read((self._count + 1) * _INTEGER.itemsize)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, number: int) -> bytes:
        start, end = self._bounds(number)
        return self._read(start, end - start)

    def pick(self, number: int, record: np.dtype, rows: np.ndarray) -> bytes:
        """Return these rows of a block of records, without reading the rest."""
        start, end = self._bounds(number)
        size = record.itemsize
        if len(rows) <= _READS_PER_MAPPING:
            return b"".join(self._read(start + size * row, size) for row in rows.tolist())
        content = memoryview(mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ))
        return np.frombuffer(content[start:end], record).take(rows).tobytes()

    def _bounds(self, number: int) -> tuple[int, int]:
        return _START_AND_END.unpack_from(self._offsets, number * _INTEGER.itemsize)

    def _read(self, start: int, size: int) -> bytes:
        self._file.seek(start)
        return self._file.read(size)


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


def decompress_integers(block: bytes) -> np.ndarray:
    """Undo `compress_integers`."""
    count, least, width = _HEADER.unpack_from(block)
    content = _ZSTANDARD.decompress(block[_HEADER.size :], count * width, asbytes=True)
    by_place = np.frombuffer(content, np.uint8).reshape(width, count)
    excess = np.zeros(count, _INTEGER)
    by_value = _bytes_of_each(excess)
    for place in range(width):
        by_value[:, place] = by_place[place]
    excess += least
    return excess


def _bytes_of_each(values: np.ndarray) -> np.ndarray:
    """View the integers with a row for each, and a column for each of its bytes."""
    return values.view(np.uint8).reshape(-1, _INTEGER.itemsize)
