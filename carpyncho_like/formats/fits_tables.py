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
_END = re.compile(rb"(?s)(?:.{80})*?END {77}")
_STRING = re.compile(r"\s*'((?:[^']|'')*)'")
_FORM = re.compile(r"(\d*)([EDBIJKAL])")
_TYPES = dict(zip("EDBIJKAL", (">f4", ">f8", "u1", ">i2", ">i4", ">i8", "S1", "S1"), strict=True))
Header = dict[str, str]


@dataclass(frozen=True)
class Extension:
    header: Header
    content: mmap.mmap
    data_start: int

    def rows(self) -> np.ndarray:
        """The table, with its columns' names in lower case."""
        columns = range(1, int(self.header["TFIELDS"]) + 1)
        if any(f"TSCAL{n}" in self.header for n in columns):
            raise CarpynchoError("it has scaled columns, which CASU does not write")
        fields = tuple(
            (self.header.get(f"TTYPE{n}", ""), self.header[f"TFORM{n}"]) for n in columns
        )
        return np.frombuffer(
            self.content, _layout(fields), int(self.header["NAXIS2"]), self.data_start
        )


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
        axes = [int(header[f"NAXIS{n}"]) for n in range(1, int(header["NAXIS"]) + 1)] or [0]
        size = math.prod(axes) * abs(int(header["BITPIX"])) // 8 + int(header.get("PCOUNT", 0))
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


@lru_cache
def _layout(fields: tuple[tuple[str, str], ...]) -> np.dtype:
    layout: dict[str, tuple[str, tuple[int, ...]]] = {}
    for number, (name, code) in enumerate(fields, 1):
        if (form := _FORM.match(code)) is None:
            raise CarpynchoError(f"its column {number} is of a kind that CASU does not write")
        count, name = int(form[1] or 1), name.lower()
        layout[name if name and name not in layout else str(number)] = (
            _TYPES[form[2]],
            (count,) * (count != 1),
        )
    return np.dtype([(name, *kind) for name, kind in layout.items()])


def _whole_blocks(size: int) -> int:
    return size + -size % BLOCK_BYTES
