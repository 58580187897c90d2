"""Text tables as people save them. pandas splits the rows; what is no row is set aside here."""

import io
import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import IO

import numpy as np
import pandas as pd

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.tables.column_names import plain_name
from carpyncho_like.formats.tables.text_layout import (
    BLANKS,
    COMMENT,
    NO_ROW,
    SEPARATORS,
    Layout,
    find_layout,
    is_row,
    split_line,
    uncommented,
)

BYTES_PER_CHUNK = 1 << 25
START_BYTES = 1 << 16
MAX_LINE_BYTES = 1 << 20
LINES_FOR_LAYOUT = 3000
COMMENTED_OUT = "commented out (an id that starts with # needs quotes)"
TOTALS = "a row of totals"

_REMARK = re.compile(r'(?<=\d)[ \t]+#[^"\n]{0,200}$', re.MULTILINE)
_SPACED_POSITION = re.compile(
    r"(?<![\d.])(\d\d) {1,2}(\d\d?) {1,2}(\d\d?\.?\d* +[-+]\d\d) {1,2}(\d\d?) {1,2}(?=\d)"
)


@dataclass(frozen=True)
class Margin:
    """What a file holds beside its rows.

    `comments` are the lines above the table, or the descriptions of its columns. `skipped` counts,
    by reason, the lines that look like rows and are none. `breaks` holds the rows that follow an
    interruption: a comment, an empty line or a repeated header.
    """

    comments: list[str] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)
    breaks: list[int] = field(default_factory=list)


@dataclass(frozen=True)
class TextRows:
    """Rows that are still lines of text. `head` is all that stands above the file's first row."""

    layout: Layout
    head: list[str]
    rows: list[str]
    margin: Margin


def read_rows(
    file: IO[bytes],
    expected: Collection[str],
    text_columns: Collection[str],
    like: TextRows | None = None,
) -> Iterator[TextRows]:
    """`expected` holds plain names that mark the header.

    `text_columns`, plain names or positions from 1, are never made numbers. A file that looks
    `like` another takes over its layout, which saves the search.
    """
    with io.TextIOWrapper(file, "utf-8-sig", errors="replace") as stream:
        lines = _read_lines(stream)
        if like and _has_layout_of(lines, like):
            layout = like.layout
        else:
            layout = find_layout(_without_remarks(lines[:LINES_FOR_LAYOUT]), expected)
        head = lines[: layout.first_row]
        comments = [line.strip() for line in head if line != layout.header]
        lines = [line for line in head if COMMENT.match(line)] + lines[layout.first_row :]
        while lines:
            following = _read_lines(stream)
            margin = Margin(comments)
            rows = _rows_among(lines, layout, margin)
            if not following and _ends_in_totals(rows, layout, text_columns):
                rows.pop()
                margin.skipped[TOTALS] += 1
            yield TextRows(layout, head, rows, margin)
            lines = following


def _has_layout_of(lines: list[str], other: TextRows) -> bool:
    """Whether the same lines stand above the rows, and each row is cut up as the other's are."""
    layout = other.layout
    rows = lines[layout.first_row :]
    if not rows or lines[: layout.first_row] != other.head or not layout.is_regular:
        return False
    body = "".join(rows)
    other_marks = [mark for mark in SEPARATORS if mark not in other.rows[0]]
    if any(mark in body for mark in [*other_marks, '"', "#"]):
        return False
    separator = None if layout.separator == BLANKS else layout.separator
    widths = {len(row.split(separator)) for row in rows}
    return widths == {layout.width} and is_row(rows[0]) and layout.looks_like_row(rows[0])


def with_colons(text: str) -> str:
    """Makes two cells of `18 03 00.7 -30 51 49`, where blanks would make six."""
    return _SPACED_POSITION.sub(r"\1:\2:\3:\4:", text)


def _read_lines(stream: IO[str]) -> list[str]:
    # A read sets aside all the memory that it may need, so a short one comes first.
    start_bytes = min(START_BYTES, BYTES_PER_CHUNK)
    text = stream.read(start_bytes)
    if len(text) == start_bytes:
        text += stream.read(BYTES_PER_CHUNK - start_bytes) + stream.readline(MAX_LINE_BYTES)
    if "\0" in text:
        raise CarpynchoError("not a text, Parquet, FITS or VOTable table; save it as CSV in UTF-8")
    has_sign_after_blank = " -" in text or " +" in text
    if has_sign_after_blank and _SPACED_POSITION.search(text, 0, START_BYTES):
        text = with_colons(text)
    lines = text.removesuffix("\n").split("\n") if text else []
    if max(map(len, lines), default=0) > MAX_LINE_BYTES:
        raise CarpynchoError(f"a line is over {MAX_LINE_BYTES:,} characters long")
    return lines


def _without_remarks(lines: list[str]) -> list[str]:
    """Where blanks separate the cells, `# cloudy` at a row's end would make more of them."""
    return [
        _REMARK.sub("", line) if "#" in line and not re.search("[,;|]", line) else line
        for line in lines
    ]


def _rows_among(lines: list[str], layout: Layout, margin: Margin) -> list[str]:
    """Notes the other lines in `margin`."""
    header = layout.header and uncommented(layout.header)
    rows: list[str] = []
    for line in lines:
        if line != header and not NO_ROW.match(line):
            rows.append(line)
        elif layout.looks_like_row(uncommented(line)) and line != layout.header:
            margin.skipped[COMMENTED_OUT] += 1
        else:
            margin.breaks.append(len(rows))
    return _without_remarks(rows)


def _ends_in_totals(rows: list[str], layout: Layout, text_columns: Collection[str]) -> bool:
    """Whether the last row is a spreadsheet's sums, and not a star that is named Total."""
    last_two = [split_line(row, layout.separator) for row in rows[-2:]]
    if [cells[0].lower() == "total" for cells in last_two] != [False, True]:
        return False
    is_full = len(last_two[1]) >= layout.width and all(last_two[1][: layout.width])
    if not is_full or (layout.header and plain_name(layout.names[0]) not in text_columns):
        return True
    numbers = split_rows(rows, layout, ()).select_dtypes("number")
    return bool(np.isclose(numbers.iloc[-1], numbers.iloc[:-1].sum(), rtol=1e-3, atol=0).any())


def stays_text(layout: Layout, text_columns: Collection[str]) -> list[str | int]:
    """The columns that are never made numbers. With no header, the first may hold ids."""
    names: list[str | int] = list(layout.names)
    return [
        name
        for place, name in enumerate(names, 1)
        if name == 0 or (name and plain_name(name) in text_columns) or f"{place}" in text_columns
    ]


def split_rows(rows: list[str], layout: Layout, text_columns: Collection[str]) -> pd.DataFrame:
    """The rows' cells, as numbers wherever a column holds nothing else."""
    as_text = dict.fromkeys(stays_text(layout, text_columns), str)
    # A row of full width comes first, or pandas would take a longer one's cells for an index.
    padding = layout.separator.join("0" * len(layout.names))
    frame = pd.read_csv(
        io.StringIO("\n".join([padding, *rows])),
        sep=r"\s+" if layout.separator == BLANKS else layout.separator,
        names=layout.names,
        dtype=as_text or None,
        skipinitialspace=layout.separator != "\t",
        keep_default_na=False,
        na_values=["", "nan", "NaN"],
        low_memory=False,
    ).iloc[1:]
    # A quoted note may run over several lines, but it must not swallow rows.
    if len(frame) < len(rows) and len(frame) < sum(map(layout.looks_like_row, rows)):
        stray = next((row for row in rows if row.count('"') % 2), "")
        raise CarpynchoError(f"a quote is not closed in the row {stray[:60]!r}")
    return frame
