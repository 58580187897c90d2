"""Reads many small text files as one table, which spares each the fixed cost of pandas and Arrow.

Each file's rows are also a table by themselves, with the values that reading it alone would give.
"""

import io
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain, pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.tables.opening import FileError, naming_file, read_if_small
from carpyncho_like.formats.tables.read import Column, Table, is_text, text_roles
from carpyncho_like.formats.tables.text import Margin, TextRows, read_rows, split_rows, stays_text

# Beyond this, a file's fixed cost is a small part of the whole.
SMALL_FILE_BYTES = 1 << 17
# The cells that pandas reads as numbers.
_NUMBER = r"(?i)^\s*[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity)\s*$"
# Larger whole numbers are rounded as floats.
_MAX_EXACT_FLOAT = 2**53


class _Whole:
    """The rows of several files. What is worked out for a column is kept, and serves them all."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.columns = table.columns
        self.dtype = cache(table.dtype)
        self.find = cache(table.find)
        self.numbers = cache(table.numbers)
        self.measurements = cache(table.measurements)
        self.cells = cache(table.cells)
        self.codes = cache(table.codes)
        self.without = cache(lambda columns: _Whole(table.without(columns)))


class _Part(Table):
    """Some rows of the whole. They get a frame of their own only if somebody asks for it."""

    def __init__(self, whole: _Whole, rows: slice, margin: Margin) -> None:
        self._whole = whole
        self._rows = rows
        self.margin = margin
        self.has_header = whole.table.has_header

    @cached_property
    def frame(self) -> pd.DataFrame:
        return self._whole.table.frame.iloc[self._rows].reset_index(drop=True)

    @property
    def columns(self) -> list[Column]:
        return self._whole.columns

    def __len__(self) -> int:
        return self._rows.stop - self._rows.start

    def without(self, columns: Sequence[Column]) -> Table:
        return _Part(self._whole.without(tuple(columns)), self._rows, self.margin)

    def find(self, names: Sequence[str]) -> Column | None:
        return self._whole.find(tuple(names))

    def dtype(self, column: Column) -> np.dtype:
        return self._whole.dtype(column)

    def numbers(self, column: Column | None) -> np.ndarray:
        return self._whole.numbers(column)[self._rows]

    def measurements(self, column: Column) -> tuple[np.ndarray, np.ndarray]:
        values, is_limit = self._whole.measurements(column)
        return values[self._rows], is_limit[self._rows]

    def cells(self, column: Column) -> pa.Array:
        return self._whole.cells(column)[self._rows]

    def codes(self, column: Column) -> np.ndarray:
        return self._whole.codes(column)[self._rows]


@dataclass(frozen=True)
class JoinedFiles:
    """A table, and the part of it that each file has, by the file's place among the paths."""

    table: Table
    parts: dict[int, Table]


def read_joined(
    paths: Sequence[Path], expected: Collection[str], stated: Mapping[str, str]
) -> Iterator[JoinedFiles]:
    """The small text files among these, joined by layout. The arguments are as in `read_chunks`.

    A file that is left out must be read alone, which also tells what is wrong with it.
    """
    header_names, text_columns = text_roles(expected, stated)
    by_layout: dict[object, dict[int, TextRows]] = defaultdict(dict)
    last = None
    for place, path in enumerate(paths):
        with suppress(FileError), naming_file(path):
            content = read_if_small(path, SMALL_FILE_BYTES)
            if content is None or not is_text(content):
                continue
            pieces = list(read_rows(io.BytesIO(content), header_names, text_columns, like=last))
            if len(pieces) == 1 and pieces[0].rows:
                last = pieces[0]
                by_layout[last.layout.separator, *last.layout.names][place] = last
    for files in by_layout.values():
        yield from _join(files, text_columns)


def _join(files: dict[int, TextRows], text_columns: Collection[str]) -> Iterator[JoinedFiles]:
    """Files of one layout. Text in one file's column must not turn another's numbers into text."""
    if len(files) < 2:
        return
    texts = list(files.values())
    layout = texts[0].layout
    rows = list(chain.from_iterable(text.rows for text in texts))
    starts = np.cumsum([0, *(len(text.rows) for text in texts)])
    try:
        table = Table(split_rows(rows, layout, text_columns))
    except (CarpynchoError, ValueError):
        return
    has_cell_of_several_lines = len(table) != len(rows)
    if has_cell_of_several_lines or _may_have_rounded(table):
        return

    has_text = _has_text(table, starts, stays_text(layout, text_columns))
    if has_text.all():
        whole = _Whole(table)
        parts: dict[int, Table] = {}
        for place, (first, stop) in zip(files, pairwise(starts.tolist()), strict=True):
            parts[place] = _Part(whole, slice(first, stop), files[place].margin)
        yield JoinedFiles(_Part(whole, slice(0, len(table)), Margin()), parts)
        return
    alike: dict[bytes, dict[int, TextRows]] = defaultdict(dict)
    for place, own in zip(files, has_text, strict=True):
        alike[own.tobytes()][place] = files[place]
    if len(alike) > 1:
        for some in alike.values():
            yield from _join(some, text_columns)


def _has_text(table: Table, starts: np.ndarray, never_numbers: Collection[Column]) -> np.ndarray:
    """For each file, and each column that pandas found text in: whether that file has any."""
    columns = [c for c in table.columns if not table.is_numeric(c) and c not in never_numbers]
    has_text = np.zeros((len(starts) - 1, len(columns)), bool)
    for number, column in enumerate(columns):
        cells = pa.array(table.frame[column].astype("str"), pa.large_string())
        is_number = np.array(pc.match_substring_regex(cells, _NUMBER).fill_null(True))
        has_text[:, number] = np.logical_or.reduceat(~is_number, starts[:-1])
    return has_text


def _may_have_rounded(table: Table) -> bool:
    """A gap in one file makes floats of the whole numbers of all."""
    floats = (table.numbers(c) for c in table.columns if table.dtype(c).kind == "f")
    return any((np.abs(values[np.isfinite(values)]) >= _MAX_EXACT_FLOAT).any() for values in floats)
