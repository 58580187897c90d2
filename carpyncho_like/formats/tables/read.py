"""The one way in for every table that a user gives: text, Parquet, FITS, VOTable or ECSV."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.tables import astropy_input, parquet_input
from carpyncho_like.formats.tables.column_names import DEC, ID, RA, TILE, plain_name
from carpyncho_like.formats.tables.opening import naming_file, unpacked
from carpyncho_like.formats.tables.text import Margin, read_rows, split_rows

ROWS_PER_CHUNK = 1_000_000
# How much of a file's start is searched for the sign of its format.
SNIFFED_BYTES = 2**14
COLUMNS_IN_AN_ERROR = 20
# Times, magnitudes and errors.
MIN_ARRAYS_IN_A_CURVE = 3
_PARQUET_SIGN = b"PAR1"
# What the start of a file shows, for each of Astropy's formats.
_ASTROPY_SIGNS = {
    "fits": rb"\ASIMPLE  =",
    "votable": rb"<(\w+:)?VOTABLE",
    "ascii.ecsv": rb"\A\W*# %ECSV",
    "ascii.mrt": rb"(?s)\A\W*Title:.*Byte-by-byte Description",
    "ascii.ipac": rb"\A(\\.*\n)*\|.*\|\s*\| *(long|int|char|double|float|real)\b",
}
_MISSING = pa.array(
    ["", "-", "--", "---", "...", "?", "na", "n/a", "#n/a", "nan", "null", "none", "indef"]
)
# `>17.1` or `<16.1`: the star was fainter, or brighter, than could be measured.
_LIMIT = "[<>\N{LESS-THAN OR EQUAL TO}\N{GREATER-THAN OR EQUAL TO}]"
_THOUSANDS_BLANK = re.compile(r"(?<=\d)[ '\xa0\u202f](?=\d{3}\b)")
# Where a number has both a comma and a point, the last is the decimal mark.
_THOUSANDS_MARK = re.compile(r",(?=.*\.)|\.(?=.*,)")
# A column's name, or its place from 0 in a file with no header.
Column = str | int


class NotANumber(CarpynchoError):
    """A cell holds text where a number belongs. `row` counts from 0."""

    def __init__(self, message: str, row: int = 0) -> None:
        super().__init__(message)
        self.row = row


class Table:
    """Rows of a file, with columns found by any of their usual names."""

    def __init__(self, frame: pd.DataFrame, margin: Margin | None = None) -> None:
        self.frame = frame.reset_index(drop=True)
        self.margin = margin or Margin()
        self.has_header = not all(isinstance(name, int) for name in frame.columns.tolist())
        self._by_plain_name: dict[str, list[Column]] = {}
        self._indexed_columns: pd.Index | None = None

    @property
    def comments(self) -> list[str]:
        """The file's comments, and its descriptions of its columns."""
        return self.margin.comments

    def __len__(self) -> int:
        return len(self.frame)

    @property
    def columns(self) -> list[Column]:
        return self.frame.columns.tolist()

    def without(self, columns: Sequence[Column]) -> "Table":
        """The same rows, less these columns."""
        return Table(self.frame.drop(columns=list(columns)), self.margin)

    def dtype(self, column: Column) -> np.dtype:
        return self.frame[column].dtype

    def is_numeric(self, column: Column) -> bool:
        return self.dtype(column).kind in "fiub"

    def codes(self, column: Column) -> np.ndarray:
        """For each row a number that only equal values share, or -1 where it is missing."""
        codes, _ = self.frame[column].array.factorize()
        return codes

    def count_distinct(self, column: Column) -> int:
        """The number of different values in a column, apart from missing ones."""
        codes = self.codes(column)
        return _count_distinct(codes[codes >= 0])

    def is_unique(self, column: Column) -> bool:
        """Whether no two rows have the same value, and no two lack one."""
        return _count_distinct(self.codes(column)) == len(self)

    def find(self, names: Sequence[str]) -> Column | None:
        """The column with the first of these plain names, or None."""
        if self._indexed_columns is not self.frame.columns:
            self._indexed_columns = self.frame.columns
            self._by_plain_name = {}
            for column in self.frame.columns.tolist():
                self._by_plain_name.setdefault(plain_name(column), []).append(column)
        for name in names:
            found = self._by_plain_name.get(name, [])
            # VizieR gives a position twice: as published, and in degrees.
            if len(found) > 1 and name not in (*RA, *DEC):
                raise CarpynchoError(f"columns {found[0]} and {found[1]} could both be {names[0]}")
            if found:
                return found[0]
        return None

    def require(self, names: Sequence[str]) -> Column:
        """The column with the first of these plain names. Refuses a table without one."""
        column = self.find(names)
        if column is None:
            shown = self.frame.columns[:COLUMNS_IN_AN_ERROR]
            has = ", ".join(map(str, shown)) if self.has_header else "no header"
            raise CarpynchoError(f"no column {names[0]}; it has {has}")
        return column

    def numbers(self, column: Column | None) -> np.ndarray:
        """A column as float64, with NaN where a value is missing or there is no such column."""
        if column is None:
            return np.full(len(self), np.nan)
        return _as_numbers(self.frame[column])

    def measurements(self, column: Column) -> tuple[np.ndarray, np.ndarray]:
        """A column as numbers, and which of its rows hold only a limit. Those are NaN."""
        values = self.frame[column]
        if values.dtype.kind in "fiub":
            return _as_numbers(values), np.zeros(len(self), bool)
        text = _tidy_text(values.array)
        is_limit = pc.match_substring_regex(text, f"^{_LIMIT}").fill_null(False)
        measured = pd.Series(pc.if_else(is_limit, None, text), dtype="str", name=column)
        return _as_numbers(measured), np.array(is_limit)

    def cells(self, column: Column) -> pa.Array:
        """A column as stripped text, null where it is empty."""
        return _tidy_text(self.frame[column].array)

    def text(self, column: Column | None) -> pd.Series:
        """A column as stripped text, missing where it is empty or there is no such column."""
        if column is None:
            return pd.Series(None, self.frame.index, "str")
        return pd.Series(self.cells(column), self.frame.index, "str", column)

    def labels(self, column: Column) -> tuple[np.ndarray, pa.Array]:
        """Ids or names: each row's index into the distinct texts, or -1 where it is missing."""
        codes, distinct = self.frame[column].array.factorize()
        if distinct.dtype.kind == "f":
            numbers = distinct.to_numpy()
            if np.abs(numbers).max(initial=0) > 2 / np.finfo(numbers.dtype).eps:
                raise CarpynchoError(f"column {column} holds ids as floats, which has rounded them")
        if distinct.dtype.kind in "iu":
            return codes, pa.array(distinct).cast(pa.large_string())
        text = _tidy_text(distinct)
        text = pc.replace_substring_regex(text, r"^(\d+)\.0$", r"\1")  # 12.0 is the id 12.
        rounded = text.filter(pc.match_substring_regex(text, r"^\d[.,]\d+[eE]\+\d+$"))
        if len(rounded):
            raise CarpynchoError(
                f"column {column} has the id {rounded[0]}, rounded by a spreadsheet; "
                "save ids as text"
            )
        # Tidying may have made two texts one. A missing code, -1, picks the -1 at the end.
        merged = text.dictionary_encode()
        return np.append(merged.indices.fill_null(-1), -1)[codes], merged.dictionary

    def names(self, column: Column | None) -> pd.Series:
        """Ids or names, a text for each row."""
        if column is None:
            return self.text(None)
        codes, text = self.labels(column)
        return pd.Series(text, dtype="str").reindex(codes).reset_index(drop=True)


def _count_distinct(codes: np.ndarray) -> int:
    in_order = np.sort(codes)
    return len(codes) - int(np.count_nonzero(in_order[1:] == in_order[:-1]))


def _as_numbers(values: pd.Series) -> np.ndarray:
    if values.dtype.kind in "mM":
        raise CarpynchoError(f"column {values.name} holds calendar dates; give JD or MJD")
    if values.dtype.kind in "fiub":
        return values.to_numpy(np.float64, na_value=np.nan)
    tidy = _tidy_text(values.array)
    with suppress(pa.ArrowInvalid):  # Most texts are numbers, at worst with a decimal comma.
        numbers = pc.replace_substring(tidy, ",", ".").cast(pa.float64())
        if pc.all(pc.is_finite(numbers), min_count=0).as_py():
            return np.array(numbers)
    text = pd.Series(tidy, dtype="str").str.replace("\N{MINUS SIGN}", "-")
    # A colon marks an uncertain value, and a hash a remark.
    text = text.str.replace(r":$|\s+#.*", "", regex=True)
    text = text.str.lower().replace({"true": "1", "false": "0"})
    text = text.str.replace(_THOUSANDS_BLANK, "", regex=True)
    text = text.str.replace(_THOUSANDS_MARK, "", regex=True).str.replace(",", ".")
    bad = text.notna() & pd.to_numeric(text, errors="coerce").isna()
    if bad.any():
        row = int(bad.argmax())
        raise NotANumber(f"column {values.name} has {values.iloc[row]!r}, not a number", row)
    return text.astype(object).astype(float).to_numpy(np.float64, na_value=np.nan)


def _tidy_text(values: pd.api.extensions.ExtensionArray) -> pa.Array:
    """Stripped, and null where it says nothing. On few values, pandas takes ten times as long."""
    if values.dtype != "str":
        cells = pd.Series(values)
        if pd.api.types.infer_dtype(cells) == "bytes":
            cells = cells.str.decode("utf-8", "replace")
        values = cells.astype("str").array
    text = pa.array(values, pa.large_string())
    if isinstance(text, pa.ChunkedArray):
        text = text.combine_chunks()
    text = pc.utf8_trim_whitespace(pc.replace_substring(text, "\N{NO-BREAK SPACE}", " "))
    return pc.if_else(pc.is_in(pc.utf8_lower(text), _MISSING), None, text)


def read_chunks(
    path: Path, expected: Collection[str], stated: Mapping[str, str] | None = None
) -> Iterator[Table]:
    """A file's rows, a bounded number at a time.

    `expected` holds the plain names looked for, and `stated` the user's own column for some roles.
    """
    stated = stated or {}
    with naming_file(path), unpacked(path) as file:
        start = file.read(SNIFFED_BYTES)
        file.seek(0)
        astropy_format = _astropy_format(start)
        if start.startswith(_PARQUET_SIGN):
            wanted = () if any(stated.values()) else expected
            for frame in parquet_input.read_frames(file, wanted, ROWS_PER_CHUNK):
                yield Table(_one_value_a_cell(frame))
        elif astropy_format:
            for frame, margin in astropy_input.read_frames(file, astropy_format, ROWS_PER_CHUNK):
                yield Table(_one_value_a_cell(frame), margin)
        else:
            header_names, text_columns = text_roles(expected, stated)
            for text in read_rows(file, header_names, text_columns):
                yield Table(split_rows(text.rows, text.layout, text_columns), text.margin)


def text_roles(expected: Collection[str], stated: Mapping[str, str]) -> tuple[set[str], set[str]]:
    """For a text file: the plain names that mark its header, and the columns that stay text."""
    plain = {role: plain_name(name) for role, name in stated.items() if name}
    names = {name for name in plain.values() if not name.isdecimal()}
    return {*expected, *names}, {*ID, *TILE, plain.get("id", "id")}


def is_text(content: bytes) -> bool:
    """Whether a file is in none of the formats that have a reader of their own."""
    start = content[:SNIFFED_BYTES]
    return not start.startswith(_PARQUET_SIGN) and _astropy_format(start) is None


def read_table(path: Path, expected: Collection[str]) -> Table:
    """All of a file's rows. `expected` holds the plain names looked for.

    >>> _ = Path("star.csv").write_text("MJD,Mag\\n55000.1,14.2\\n55001.1,--\\n")
    >>> table = read_table(Path("star.csv"), {"mjd", "mag"})
    >>> table.numbers(table.require(["mag"])).tolist()
    [14.2, nan]
    """
    chunks = list(read_chunks(path, expected))
    with naming_file(path):
        if not sum(map(len, chunks)):
            raise CarpynchoError("it holds no rows")
    skipped = sum((chunk.margin.skipped for chunk in chunks), Counter[str]())
    return Table(pd.concat(chunk.frame for chunk in chunks), Margin(chunks[0].comments, skipped))


def _astropy_format(start: bytes) -> str | None:
    for kind, sign in _ASTROPY_SIGNS.items():
        if re.search(sign, start):
            return kind
    return None


def _one_value_a_cell(frame: pd.DataFrame) -> pd.DataFrame:
    """Some archives give a row for each star, with a whole curve in its cells."""
    firsts = {name: frame[name].dropna()[:1] for name in frame if frame[name].dtype == object}
    arrays = [name for name, first in firsts.items() if any(map(pd.api.types.is_list_like, first))]
    if len(arrays) < MIN_ARRAYS_IN_A_CURVE:
        return frame.drop(columns=arrays)
    return frame.explode(arrays).infer_objects()
