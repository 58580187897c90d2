"""The one way in for every table that a user gives: text, Parquet, FITS, VOTable or ECSV."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.tables import astropy_input, parquet_input
from carpyncho_like.formats.tables.column_names import DEC, ID, RA, TILE, plain_name
from carpyncho_like.formats.tables.opening import naming_file, unpacked
from carpyncho_like.formats.tables.text import Margin, read_text

ROWS_PER_CHUNK = 1_000_000
# How much of a file's start is searched for the sign of its format.
SNIFFED_BYTES = 2**14
COLUMNS_IN_AN_ERROR = 20
# Times, magnitudes and errors.
MIN_ARRAYS_IN_A_CURVE = 3
# What the start of a file shows, for each of Astropy's formats.
_ASTROPY_SIGNS = {
    "fits": rb"\ASIMPLE  =",
    "votable": rb"<(\w+:)?VOTABLE",
    "ascii.ecsv": rb"\A\W*# %ECSV",
    "ascii.mrt": rb"(?s)\A\W*Title:.*Byte-by-byte Description",
    "ascii.ipac": rb"\A(\\.*\n)*\|.*\|\s*\| *(long|int|char|double|float|real)\b",
}
_MISSING = {"", "-", "--", "---", "...", "?", "na", "n/a", "#n/a", "nan", "null", "none", "indef"}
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
        self.has_header = not all(isinstance(name, int) for name in frame.columns)
        self._by_plain_name: dict[str, list[Column]] = {}
        self._indexed_columns: pd.Index | None = None

    @property
    def comments(self) -> list[str]:
        """The file's comments, and its descriptions of its columns."""
        return self.margin.comments

    def __len__(self) -> int:
        return len(self.frame)

    def find(self, names: Sequence[str]) -> Column | None:
        """The column with the first of these plain names, or None."""
        if self._indexed_columns is not self.frame.columns:
            self._indexed_columns = self.frame.columns
            self._by_plain_name = {}
            for column in self.frame:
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
        values = self.frame[column]
        if values.dtype.kind in "mM":
            raise CarpynchoError(f"column {column} holds calendar dates; give JD or MJD")
        if values.dtype.kind not in "fiub":
            text = self.text(column).str.replace("\N{MINUS SIGN}", "-")
            # A colon marks an uncertain value, and a hash a remark.
            text = text.str.replace(r":$|\s+#.*", "", regex=True)
            text = text.str.lower().replace({"true": "1", "false": "0"})
            text = text.str.replace(_THOUSANDS_BLANK, "", regex=True)
            text = text.str.replace(_THOUSANDS_MARK, "", regex=True).str.replace(",", ".")
            bad = text.notna() & pd.to_numeric(text, errors="coerce").isna()
            if bad.any():
                row = int(bad.argmax())
                raise NotANumber(f"column {column} has {values.iloc[row]!r}, not a number", row)
            values = text.astype(object).astype(float)
        return values.to_numpy(np.float64, na_value=np.nan)

    def measurements(self, column: Column) -> tuple[np.ndarray, np.ndarray]:
        """A column as numbers, and which of its rows hold only a limit. Those are NaN."""
        values = self.frame[column]
        if values.dtype.kind in "fiub":
            return self.numbers(column), np.zeros(len(self), bool)
        text = self.text(column)
        is_limit = text.str.match(_LIMIT, na=False).to_numpy(bool)
        return Table(text.mask(is_limit).to_frame()).numbers(column), is_limit

    def text(self, column: Column | None) -> pd.Series:
        """A column as stripped text, missing where it is empty or there is no such column."""
        if column is None:
            return pd.Series(None, self.frame.index, "str")
        values = self.frame[column]
        if pd.api.types.infer_dtype(values) == "bytes":
            values = values.str.decode("utf-8", "replace")
        text = values.astype("str").str.replace("\N{NO-BREAK SPACE}", " ").str.strip()
        return text.mask(text.str.lower().isin(_MISSING))

    def labels(self, column: Column) -> tuple[np.ndarray, pd.Series]:
        """Ids or names: each row's index into the distinct texts, or -1 where it is missing."""
        codes, distinct = pd.factorize(self.frame[column])
        if distinct.dtype.kind == "f" and np.abs(distinct).max() > 2 / np.finfo(distinct.dtype).eps:
            raise CarpynchoError(f"column {column} holds ids as floats, which has rounded them")
        if distinct.dtype.kind in "iu":
            return codes, pd.Series(distinct).astype("str")
        text = Table(pd.DataFrame({0: distinct})).text(0)
        text = text.str.replace(r"^(\d+)\.0$", r"\1", regex=True)  # 12.0 is the id 12.
        rounded = text.str.fullmatch(r"\d[.,]\d+[eE]\+\d+")
        if rounded.any():
            raise CarpynchoError(
                f"column {column} has the id {text[rounded].iloc[0]}, rounded by a spreadsheet; "
                "save ids as text"
            )
        # Tidying may have made two texts one. A missing code, -1, picks the -1 at the end.
        merged, text = pd.factorize(text)
        return np.append(merged, -1)[codes], pd.Series(text, dtype="str")

    def names(self, column: Column | None) -> pd.Series:
        """Ids or names, a text for each row."""
        if column is None:
            return self.text(None)
        codes, text = self.labels(column)
        return text.reindex(codes).reset_index(drop=True)


def read_chunks(
    path: Path, expected: Collection[str], stated: Mapping[str, str] | None = None
) -> Iterator[Table]:
    """A file's rows, a bounded number at a time.

    `expected` holds the plain names looked for, and `stated` the user's own column for some roles.
    """
    stated = {role: plain_name(name) for role, name in (stated or {}).items() if name}
    with naming_file(path), unpacked(path) as file:
        start = file.read(SNIFFED_BYTES)
        file.seek(0)
        astropy_format = _astropy_format(start)
        if start.startswith(b"PAR1"):
            wanted = () if stated else expected
            for frame in parquet_input.read_frames(file, wanted, ROWS_PER_CHUNK):
                yield Table(_one_value_a_cell(frame))
        elif astropy_format:
            for frame, margin in astropy_input.read_frames(file, astropy_format, ROWS_PER_CHUNK):
                yield Table(_one_value_a_cell(frame), margin)
        else:
            names = {name for name in stated.values() if not name.isdecimal()}
            as_text = {*ID, *TILE, stated.get("id", "id")}
            for frame, margin in read_text(file, {*expected, *names}, as_text):
                yield Table(frame, margin)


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
