"""The one way in for every table that a user gives: text, Parquet, FITS, VOTable or ECSV."""

import re
import warnings
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.tables.column_names import DEC, ID, RA, TILE, plain_name, with_unit
from carpyncho_like.formats.tables.opening import naming_file, unpacked
from carpyncho_like.formats.tables.text import Margin, read_text

ROWS_PER_CHUNK = 1_000_000
_MISSING = {"", "-", "--", "---", "...", "?", "na", "n/a", "#n/a", "nan", "null", "none", "indef"}
# `>17.1` or `<16.1`: the star was fainter, or brighter, than could be measured.
_LIMIT = "[<>\N{LESS-THAN OR EQUAL TO}\N{GREATER-THAN OR EQUAL TO}]"
_THOUSANDS_BLANK = re.compile(r"(?<=\d)[ '\xa0\u202f](?=\d{3}\b)")
# Where a number has both a comma and a point, the last is the decimal mark.
_THOUSANDS_MARK = re.compile(r",(?=.*\.)|\.(?=.*,)")
# A column's name, or its place from 0 in a file with no header.
Column = str | int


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
        return self.margin.comments

    def __len__(self) -> int:
        return len(self.frame)

    def find(self, names: Sequence[str]) -> Any:
        """The column with the first of these plain names, or None."""
        if self._indexed_columns is not self.frame.columns:
            self._indexed_columns, self._by_plain_name = self.frame.columns, {}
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

    def require(self, names: Sequence[str]) -> Any:
        if (column := self.find(names)) is None:
            has = ", ".join(map(str, self.frame.columns[:20])) if self.has_header else "no header"
            raise CarpynchoError(f"no column {names[0]}; it has {has}")
        return column

    def numbers(self, column: Any) -> np.ndarray:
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
                raise CarpynchoError(f"column {column} has {values[bad].iloc[0]!r}, not a number")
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

    def text(self, column: Any) -> pd.Series:
        """A column as stripped text, missing where it is empty or there is no such column."""
        if column is None:
            return pd.Series(None, self.frame.index, "str")
        values = self.frame[column]
        if pd.api.types.infer_dtype(values) == "bytes":
            values = values.str.decode("utf-8", "replace")
        text = values.astype("str").str.replace("\N{NO-BREAK SPACE}", " ").str.strip()
        return text.mask(text.str.lower().isin(_MISSING))

    def labels(self, column: Any) -> tuple[np.ndarray, pd.Series]:
        """Ids or names: each row's index into the distinct texts, or -1 where it is missing."""
        codes, distinct = pd.factorize(self.frame[column])
        if distinct.dtype.kind == "f" and np.abs(distinct).max() > 2 / np.finfo(distinct.dtype).eps:
            raise CarpynchoError(f"column {column} holds ids as floats, which has rounded them")
        if distinct.dtype.kind in "iu":
            return codes, pd.Series(distinct).astype("str")
        text = (
            Table(pd.DataFrame({0: distinct})).text(0).str.replace(r"^(\d+)\.0$", r"\1", regex=True)
        )
        if (rounded := text.str.fullmatch(r"\d[.,]\d+[eE]\+\d+")).any():
            raise CarpynchoError(
                f"column {column} has the id {text[rounded].iloc[0]}, rounded by a spreadsheet; "
                "save ids as text"
            )
        merged, text = pd.factorize(text)
        return np.append(merged, -1)[codes], pd.Series(text, dtype="str")

    def names(self, column: Any) -> pd.Series:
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
        start = file.read(1 << 14)
        file.seek(0)
        if start.startswith(b"PAR1"):
            yield from _parquet(file, () if stated else expected)
        elif kind := _astropy_format(start):
            yield from _astropy(file, kind)
        else:
            names = {name for name in stated.values() if not name.isdecimal()}
            as_text = {*ID, *TILE, stated.get("id", "id")}
            for frame, margin in read_text(file, {*expected, *names}, as_text):
                yield Table(frame, margin)


def read_table(path: Path, expected: Collection[str]) -> Table:
    chunks = list(read_chunks(path, expected))
    with naming_file(path):
        if not sum(map(len, chunks)):
            raise CarpynchoError("it holds no rows")
    skipped = sum((chunk.margin.skipped for chunk in chunks), Counter[str]())
    return Table(pd.concat(chunk.frame for chunk in chunks), Margin(chunks[0].comments, skipped))


def _parquet(file: IO[bytes], expected: Collection[str]) -> Iterator[Table]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    source = pq.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
    names = source.schema_arrow.names
    wanted = [name for name in names if plain_name(name) in expected]
    # A small file is read whole, so that an error can list its columns.
    columns = wanted if source.metadata.num_rows > ROWS_PER_CHUNK and wanted else names
    exact = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}.get
    for batch in source.iter_batches(ROWS_PER_CHUNK, columns=columns, use_threads=False):
        yield Table(_one_value_a_cell(batch.to_pandas(types_mapper=exact, ignore_metadata=True)))


def _astropy_format(start: bytes) -> str | None:
    signs = {
        rb"\ASIMPLE  =": "fits",
        rb"<(\w+:)?VOTABLE": "votable",
        rb"\A\W*# %ECSV": "ascii.ecsv",
        rb"(?s)\A\W*Title:.*Byte-by-byte Description": "ascii.mrt",
        rb"\A(\\.*\n)*\|.*\|\s*\| *(long|int|char|double|float|real)\b": "ascii.ipac",
    }
    return next((kind for sign, kind in signs.items() if re.search(sign, start)), None)


def _astropy(file: IO[bytes], kind: str) -> Iterator[Table]:
    from astropy.table import Table as AstropyTable

    options: dict[str, dict[str, Any]] = {
        "fits": {"character_as_bytes": False},
        "votable": {"table_id": 0, "use_names_over_ids": True},
    }
    is_text = kind.startswith("ascii")
    source = file.read().decode("utf-8-sig", "replace").splitlines() if is_text else file
    try:
        with warnings.catch_warnings(action="ignore"):
            warnings.filterwarnings("error", ".*truncated")
            table = AstropyTable.read(source, format=kind, **options.get(kind, {}))
    except Exception as error:
        raise CarpynchoError(f"damaged or cut short; astropy says: {error}") from error
    units = [getattr(column, "unit", None) for column in table.itercols()]
    table.rename_columns(table.colnames, list(map(with_unit, table.colnames, units)))
    comments = _descriptions(table)
    arrays = [name for name in table.colnames if table[name].ndim > 1]
    for first in range(0, len(table), ROWS_PER_CHUNK):
        part = table[first : first + ROWS_PER_CHUNK]
        frame = part[[name for name in table.colnames if name not in arrays]].to_pandas()
        frame = frame.assign(**{name: part[name].tolist() for name in arrays})
        yield Table(_one_value_a_cell(frame), Margin(comments))


def _descriptions(table: Any) -> list[str]:
    """What an Astropy table says of itself and of its columns."""
    of_columns = [f"{c.info.name}: {c.info.description or ''}" for c in table.itercols()]
    of_table = [f"{key} = {value}" for key, value in table.meta.items()]
    return of_columns + of_table


def _one_value_a_cell(frame: pd.DataFrame) -> pd.DataFrame:
    """Some archives give a row for each star, with a whole curve in its cells."""
    firsts = {name: frame[name].dropna()[:1] for name in frame if frame[name].dtype == object}
    arrays = [name for name, first in firsts.items() if any(map(pd.api.types.is_list_like, first))]
    if len(arrays) < 3:  # Too few for times, magnitudes and errors.
        return frame.drop(columns=arrays)
    return frame.explode(arrays).infer_objects()
