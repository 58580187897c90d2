"""Finds the binary tables of a FITS file, and maps their rows where they lie.

astropy takes longer over a pawprint's 17 headers than all the rest of its loading takes.
"""

import math
import mmap
import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from carpyncho_like.errors import CarpynchoError

CARD_BYTES, BLOCK_BYTES = 80, 2880
MAX_COLUMNS = 999
_END = re.compile(rb"(?s)(?:.{80})*?END {77}")
_STRING = re.compile(r"\s*'((?:[^']|'')*)'")
_FORM = re.compile(r"(\d{0,9})([LXBIJKAEDCMPQ])")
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
    header: Header
    content: mmap.mmap
    data_start: int

    def rows(self) -> "BinaryTable":
        if _count(self.header, "TFIELDS") > MAX_COLUMNS:
            raise CarpynchoError("a header is damaged: it has no valid TFIELDS")
        numbers = range(1, _count(self.header, "TFIELDS") + 1)
        fields = tuple(
            (self.header.get(f"TTYPE{n}", ""), self.header.get(f"TFORM{n}", "")) for n in numbers
        )
        columns, row_bytes = _layout(fields)
        if row_bytes != _count(self.header, "NAXIS1"):
            raise CarpynchoError(f"a table's NAXIS1 is not the {row_bytes} bytes of its columns")
        shape = _count(self.header, "NAXIS2"), row_bytes
        data = np.frombuffer(self.content, np.uint8, math.prod(shape), self.data_start)
        return BinaryTable(self.header, columns, data.reshape(shape))


@dataclass(frozen=True)
class BinaryTable:
    """`columns` are by name in lower case, and `data` holds the bytes of each row."""

    header: Header
    columns: dict[str, Column]
    data: np.ndarray

    def __len__(self) -> int:
        return len(self.data)

    def values(self, name: str, dtype: type[np.floating]) -> np.ndarray:
        """TZERO + TSCAL times the stored number, and NaN where an integer equals TNULL."""
        column = self.columns[name]
        cells = self.data[:, column.offset_bytes : column.offset_bytes + column.dtype.itemsize]
        stored = cells.view(column.dtype)[:, 0]
        scale = parse_number(self.header.get(f"TSCAL{column.number}") or "1")
        zero = parse_number(self.header.get(f"TZERO{column.number}") or "0")
        is_plain = scale == 1 and zero == 0
        values = (stored if is_plain else zero + scale * stored.astype(np.float64)).astype(dtype)
        null = self.header.get(f"TNULL{column.number}")
        if null and column.dtype.kind != "f":
            values[stored == int(null)] = np.nan
        return values


def parse_number(value: str) -> float:
    """FITS allows Fortran's D for the exponent."""
    number = float(value.upper().replace("D", "E"))
    if not math.isfinite(number):
        raise CarpynchoError(f"a header has {value} in place of a number")
    return number


def parse_header(text: str) -> Header:
    """Each key's value as text. A HIERARCH key is named without that word."""
    cards = [_parse_card(text[i : i + CARD_BYTES]) for i in range(0, len(text), CARD_BYTES)]
    return dict(filter(None, reversed(cards)))


def read_extensions(content: mmap.mmap) -> list[Extension]:
    """The primary header comes first. Raises EOFError if the file is cut short."""
    found: list[Extension] = []
    start = 0
    while content[start : start + 8] == (b"XTENSION" if found else b"SIMPLE  "):
        if (end := _END.match(content, start, start + 1000 * BLOCK_BYTES)) is None:
            raise EOFError(f"in header {len(found) + 1}")
        header = parse_header(content[start : end.end()].decode("ascii", "replace"))
        found.append(Extension(header, content, _whole_blocks(end.end())))
        numbers = range(1, _count(header, "NAXIS") + 1)
        axes = [_count(header, f"NAXIS{n}") for n in numbers] or [0]
        value_bytes = abs(int(header.get("BITPIX", 8))) // 8
        heap_bytes = _count(header, "PCOUNT") if "PCOUNT" in header else 0
        size = math.prod(axes) * value_bytes + heap_bytes
        if (start := _whole_blocks(found[-1].data_start + size)) > len(content):
            raise EOFError(f"in table {len(found) - 1}")
    return found


@lru_cache(20_000)  # Most cards recur from chip to chip.
def _parse_card(card: str) -> tuple[str, str] | None:
    key, equals, value = card.partition("=")
    if not equals or not (len(key) == 8 or key.startswith("HIERARCH ")):
        return None
    string = _STRING.match(value)
    value = string[1].replace("''", "'") if string else value.partition("/")[0]
    return key.removeprefix("HIERARCH ").strip().upper(), value.strip()


def _count(header: Header, key: str) -> int:
    if not header.get(key, "").removeprefix("+").isdecimal():
        raise CarpynchoError(f"a header is damaged: it has no valid {key}")
    return int(header[key])


@lru_cache
def _layout(fields: tuple[tuple[str, str], ...]) -> tuple[dict[str, Column], int]:
    """The columns that hold one real number a row, and the width of a row in bytes."""
    columns: dict[str, Column] = {}
    offset_bytes = 0
    for number, (name, code) in enumerate(fields, 1):
        form = _FORM.match(code)
        if form is None:
            raise CarpynchoError(f"a header is damaged: it has no valid TFORM{number}")
        count, letter = int(form[1] or 1), form[2]
        if letter in _NUMBER_TYPES:
            dtype = np.dtype(_NUMBER_TYPES[letter])
            if count == 1:
                columns.setdefault(name.lower(), Column(number, offset_bytes, dtype))
            offset_bytes += count * dtype.itemsize
        else:
            offset_bytes += math.ceil(count * _OTHER_BITS[letter] / 8)
    return columns, offset_bytes


def _whole_blocks(size: int) -> int:
    return size + -size % BLOCK_BYTES
