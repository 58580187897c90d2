"""Reads a user's table in one of the formats that Astropy knows."""

import warnings
from collections.abc import Iterator
from typing import IO

import pandas as pd
from astropy.table import Table

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.tables.column_names import with_unit
from carpyncho_like.formats.tables.text import Margin

_OPTIONS: dict[str, dict[str, object]] = {
    "fits": {"character_as_bytes": False},
    "votable": {"table_id": 0, "use_names_over_ids": True},
}


def read_frames(file: IO[bytes], kind: str, rows: int) -> Iterator[tuple[pd.DataFrame, Margin]]:
    """Frames of at most so many rows, with units in the columns' names. `kind` is the format."""
    table = _read(file, kind)
    put_units_in_names(table)
    comments = _descriptions(table)
    for first in range(0, len(table), rows):
        yield to_frame(table[first : first + rows]), Margin(comments)


def put_units_in_names(table: Table) -> None:
    """Rename the table's columns, so that the readers know their units."""
    units = [getattr(column, "unit", None) for column in table.itercols()]
    table.rename_columns(table.colnames, list(map(with_unit, table.colnames, units)))


def to_frame(table: Table) -> pd.DataFrame:
    """Unlike `to_pandas`, it takes columns with an array in each cell."""
    arrays = [name for name in table.colnames if table[name].ndim > 1]
    scalars = [name for name in table.colnames if name not in arrays]
    frame = table[scalars].to_pandas()
    return frame.assign(**{name: table[name].tolist() for name in arrays})


def _read(file: IO[bytes], kind: str) -> Table:
    is_text = kind.startswith("ascii")
    source = file.read().decode("utf-8-sig", "replace").splitlines() if is_text else file
    try:
        with warnings.catch_warnings(action="ignore"):
            warnings.filterwarnings("error", ".*truncated")
            return Table.read(source, format=kind, **_OPTIONS.get(kind, {}))
    except Exception as error:
        raise CarpynchoError(f"damaged or cut short; astropy says: {error}") from error


def _descriptions(table: Table) -> list[str]:
    """What the table says of its columns and of itself."""
    of_columns = [
        f"{column.info.name}: {column.info.description or ''}" for column in table.itercols()
    ]
    of_table = [f"{key} = {value}" for key, value in table.meta.items()]
    return of_columns + of_table
