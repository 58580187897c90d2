"""Writes rows as text, a block at a time: aligned for the eye, or as CSV, TSV or JSON."""

import csv
import json
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import IO

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.tables.text_layout import COMMENT

# The names of the columns, with some of the rows.
Block = tuple[Sequence[str], Sequence[Sequence[object]]]
# An aligned table shows this many digits, and more of a number as large as a date or an RA.
DIGITS = 7
DIGITS_OF_LARGE_NUMBERS = 11
LARGE_NUMBER = 100
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_SIGNED_NUMBER = re.compile(r"[+-][0-9]+(\.[0-9]+)?")


def write_text(blocks: Iterable[Block], file: IO[str], text_format: str) -> None:
    """Write the blocks as one table, in the format "table", "csv", "tsv" or "json".

    >>> import sys
    >>> write_text([(["name", "period"], [("V1", 0.5), ("V22", None)])], sys.stdout, "table")
    name  period
    ----  ------
    V1    0.5
    V22
    """
    if text_format == "json":
        file.writelines(_json(blocks))
    elif text_format == "table":
        file.writelines(_aligned(blocks))
    else:
        _write_separated(blocks, file, "," if text_format == "csv" else "\t")


def require_distinct(names: Sequence[str]) -> None:
    """Refuse two columns of one name, for a format that finds columns by name."""
    for name in names:
        if names.count(name) > 1:
            raise CarpynchoError(f"two columns are named {name}; rename one with AS")


def plain_value(value: object) -> object:
    """A value that JSON and text can hold."""
    if isinstance(value, bytes | memoryview):
        return value.hex()
    if isinstance(value, bool):
        return int(value)  # As SQLite gives it, so that both databases print alike.
    if value is None or isinstance(value, str | int | list | dict):
        return value
    if hasattr(value, "__float__"):
        return float(value) if math.isfinite(value) else None
    return str(value)


def _write_separated(blocks: Iterable[Block], file: IO[str], separator: str) -> None:
    plain = csv.writer(file, delimiter=separator, lineterminator="\n")
    quoting = csv.writer(file, delimiter=separator, lineterminator="\n", quoting=csv.QUOTE_ALL)
    for row in _header_and_rows(blocks):
        # Most cells are floats, which need no care.
        cells = [value if type(value) is float else _inert(plain_value(value)) for value in row]
        # Without quotes, the row of the star #12 would be read back as a comment.
        if cells and isinstance(cells[0], str) and COMMENT.match(cells[0]):
            quoting.writerow(cells)
        else:
            plain.writerow(cells)


def _header_and_rows(blocks: Iterable[Block]) -> Iterator[Sequence[object]]:
    for number, (names, rows) in enumerate(blocks):
        if number == 0:
            yield names
        yield from rows


def _inert(value: object) -> object:
    """A spreadsheet would run text that starts like a formula. A name such as -5 is none."""
    if not (isinstance(value, str) and value.startswith(_FORMULA_STARTS)):
        return value
    return value if _SIGNED_NUMBER.fullmatch(value) else f"'{value}"


def _json(blocks: Iterable[Block]) -> Iterator[str]:
    yield "["
    separator = "\n"
    for names, rows in blocks:
        require_distinct(names)
        for row in rows:
            yield separator + json.dumps(dict(zip(names, map(plain_value, row), strict=True)))
            separator = ",\n"
    yield "\n]\n"


def _aligned(blocks: Iterable[Block]) -> Iterator[str]:
    """The first block sets the columns' widths. A longer value in a later block is never cut.

    Rich is not used here: it holds all rows before it prints one, and is far slower on a large
    result (benchmarks/workarounds_process.py).
    """
    widths: list[int] = []
    for names, rows in blocks:
        lines = [[_cell(plain_value(value)) for value in row] for row in rows]
        if not widths:
            widths = [max(map(len, column)) for column in zip(names, *lines, strict=True)]
            rule = ["-" * width for width in widths]
            lines = [list(names), rule, *lines]
        for line in lines:
            yield "  ".join(map(str.ljust, line, widths)).rstrip() + "\n"


def _cell(value: object) -> str:
    if isinstance(value, float):
        digits = DIGITS_OF_LARGE_NUMBERS if abs(value) > LARGE_NUMBER else DIGITS
        return f"{value:.{digits}g}"
    text = "" if value is None else str(value)
    if text.isprintable():
        return text
    # Escaped as in Python, without the quotes, so that no value can steer the terminal.
    return repr(text)[1:-1]
