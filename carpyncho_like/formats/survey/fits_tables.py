"""Finds the binary tables of a FITS file, and maps their rows where they lie.

A pawprint has 17 long headers, and a few of its 80 columns are needed. This reads them much faster
than astropy or fitsio: `benchmarks/fits_reading.py` times all three.
"""

import math
import mmap
import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from carpyncho_like.errors import CarpynchoError

# From the FITS standard. A header is a run of cards, and each part of a file fills whole blocks.
CARD_BYTES = 80
BLOCK_BYTES = 2880
KEY_BYTES = 8
MAX_COLUMNS = 999
FITS_START = b"SIMPLE  ="
# Far beyond any real header. It bounds the search for the end of a damaged one.
MAX_HEADER_BYTES = 1000 * BLOCK_BYTES

_CARDS_UP_TO_END = re.compile(rb"(?s)(?:.{80})*?END {77}")
# A quote inside a string is doubled.
_QUOTED = re.compile(r"\s*'((?:[^']|'')*)'")
# A column's format, such as `1E`: how many values a row has, and their type.
_FORM = re.compile(r"(?P<count>\d{0,9})(?P<letter>[LXBIJKAEDCMPQ])")
# The formats of the FITS standard's binary tables: the real numbers, and the bits of the others.
_NUMBER_TYPES = {"B": "u1", "I": ">i2", "J": ">i4", "K": ">i8", "E": ">f4", "D": ">f8"}
_OTHER_BITS = {"L": 8, "X": 1, "A": 8, "C": 64, "M": 128, "P": 64, "Q": 128}
Header = dict[str, str]


@dataclass(frozen=True)
class Column:
    """A column with one number a row. `number` is the n of its keys, as in `TZEROn`."""

    number: int
    offset_bytes: int
    dtype: np.dtype


@dataclass(frozen=True)
class Extension:
    """A header and its data, which lie in the file from `start` to `end`."""

    header: Header
    content: mmap.mmap
    start: int
    data_start: int
    end: int

    def whole(self) -> memoryview:
        """The bytes of the header and the data."""
        return memoryview(self.content)[self.start : self.end]

    def rows(self) -> "BinaryTable":
        """Map the data as a binary table, without copying them."""
        column_count = _count(self.header, "TFIELDS")
        if column_count > MAX_COLUMNS:
            raise CarpynchoError("a header is damaged: it has no valid TFIELDS")
        fields = tuple(
            (self.header.get(f"TTYPE{number}", ""), self.header.get(f"TFORM{number}", ""))
            for number in range(1, column_count + 1)
        )
        columns, row_bytes = _layout(fields)
        if row_bytes != _count(self.header, "NAXIS1"):
            raise CarpynchoError(f"a table's NAXIS1 is not the {row_bytes} bytes of its columns")
        row_count = _count(self.header, "NAXIS2")
        data = np.frombuffer(self.content, np.uint8, row_count * row_bytes, self.data_start)
        return BinaryTable(self.header, columns, data.reshape(row_count, row_bytes))


@dataclass(frozen=True)
class BinaryTable:
    """A table's `columns`, by name in lower case, and the bytes of each row in `data`."""

    header: Header
    columns: dict[str, Column]
    data: np.ndarray

    def __len__(self) -> int:
        return len(self.data)

    def values(self, name: str, dtype: type[np.floating]) -> np.ndarray:
        """Return a column as TZERO + TSCAL times what is stored. An integer TNULL becomes NaN."""
        column = self.columns[name]
        cells = self.data[:, column.offset_bytes : column.offset_bytes + column.dtype.itemsize]
        stored = cells.view(column.dtype)[:, 0]
        scale = parse_number(self.header.get(f"TSCAL{column.number}") or "1")
        zero = parse_number(self.header.get(f"TZERO{column.number}") or "0")
        if scale == 1 and zero == 0:
            values = stored.astype(dtype)
        else:
            values = (zero + scale * stored.astype(np.float64)).astype(dtype)
        null = self.header.get(f"TNULL{column.number}")
        if null and column.dtype.kind != "f":
            values[stored == int(null)] = np.nan
        return values


def parse_number(value: str) -> float:
    """Read a header's value as a number. FITS allows Fortran's D for the exponent."""
    number = float(value.upper().replace("D", "E"))
    if not math.isfinite(number):
        raise CarpynchoError(f"a header has {value} in place of a number")
    return number


def parse_header(text: str) -> Header:
    """Return each key's first value, as text. A HIERARCH key is named without that word.

    >>> parse_header("HIERARCH ESO DET CHIP NO = 3 / the detector".ljust(CARD_BYTES))
    {'ESO DET CHIP NO': '3'}
    """
    header: Header = {}
    for start in range(0, len(text), CARD_BYTES):
        card = _parse_card(text[start : start + CARD_BYTES])
        if card is not None:
            key, value = card
            header.setdefault(key, value)
    return header


def read_extensions(content: mmap.mmap) -> list[Extension]:
    """List a file's parts, the primary header first. Raises EOFError if it is cut short."""
    extensions: list[Extension] = []
    start = 0
    first_key = b"SIMPLE  "
    while content[start : start + KEY_BYTES] == first_key:
        cards = _CARDS_UP_TO_END.match(content, start, start + MAX_HEADER_BYTES)
        if cards is None:
            raise EOFError(f"in header {len(extensions) + 1}")
        header = parse_header(cards[0].decode("ascii", "replace"))
        data_start = whole_blocks(cards.end())
        end = whole_blocks(data_start + _data_bytes(header))
        if end > len(content):
            raise EOFError(f"in table {len(extensions)}")
        extensions.append(Extension(header, content, start, data_start, end))
        start = end
        first_key = b"XTENSION"
    return extensions


def whole_blocks(size_bytes: int) -> int:
    """Round a size up to the end of a block."""
    return size_bytes + -size_bytes % BLOCK_BYTES


def _data_bytes(header: Header) -> int:
    axes = range(1, _count(header, "NAXIS") + 1)
    lengths = [_count(header, f"NAXIS{axis}") for axis in axes]
    value_count = math.prod(lengths) if lengths else 0
    value_bytes = abs(int(header.get("BITPIX", 8))) // 8
    heap_bytes = _count(header, "PCOUNT") if "PCOUNT" in header else 0
    return value_count * value_bytes + heap_bytes


@lru_cache(20_000)  # Most cards recur from chip to chip.
def _parse_card(card: str) -> tuple[str, str] | None:
    """Return a card's key and value, or None for a comment."""
    key, equals, rest = card.partition("=")
    is_key = len(key) == KEY_BYTES or key.startswith("HIERARCH ")
    if not (equals and is_key):
        return None
    quoted = _QUOTED.match(rest)
    if quoted:
        value = quoted[1].replace("''", "'")
    else:
        value, _, _comment = rest.partition("/")
    return key.removeprefix("HIERARCH ").strip().upper(), value.strip()


def _count(header: Header, key: str) -> int:
    if not header.get(key, "").removeprefix("+").isdecimal():
        raise CarpynchoError(f"a header is damaged: it has no valid {key}")
    return int(header[key])


@lru_cache
def _layout(fields: tuple[tuple[str, str], ...]) -> tuple[dict[str, Column], int]:
    """Return the columns that hold one real number a row, and the width of a row in bytes."""
    columns: dict[str, Column] = {}
    offset_bytes = 0
    for number, (name, code) in enumerate(fields, 1):
        form = _FORM.match(code)
        if form is None:
            raise CarpynchoError(f"a header is damaged: it has no valid TFORM{number}")
        count = int(form["count"] or 1)
        letter = form["letter"]
        if letter in _NUMBER_TYPES:
            dtype = np.dtype(_NUMBER_TYPES[letter])
            if count == 1:
                columns.setdefault(name.lower(), Column(number, offset_bytes, dtype))
            offset_bytes += count * dtype.itemsize
        else:
            offset_bytes += math.ceil(count * _OTHER_BITS[letter] / 8)
    return columns, offset_bytes
