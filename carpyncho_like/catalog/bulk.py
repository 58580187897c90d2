"""Many rows at a time, between data frames and either database."""

import io
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import sqlalchemy as sa

from carpyncho_like.catalog.database import driver, is_sqlite
from carpyncho_like.catalog.models.base import TableLike, as_table
from carpyncho_like.errors import CarpynchoError

DESCRIPTIONS = ("unit", "description", "ucd")
_ARROW_TYPES = {
    bool: pa.bool_(),
    int: pa.int64(),
    float: pa.float64(),
    str: pa.string(),
    bytes: pa.large_binary(),
}


def python_type(kind: sa.types.TypeEngine[Any]) -> type:
    """An expression such as `max(x)` may have no type, and SQLAlchemy 2.0 then raises."""
    return object if isinstance(kind, sa.types.NullType) else kind.python_type


def arrow_type(column: sa.ColumnElement[Any]) -> pa.DataType | None:
    return _ARROW_TYPES.get(python_type(column.type))


def to_arrow(table: TableLike, rows: Any) -> pa.Table:
    """Anything that makes a data frame, in the table's own types. NaN and infinity become NULL."""
    if isinstance(rows, TypedRows):
        return rows.arrow
    return _in_types_of(table, pd.DataFrame(rows))


def parts_to_arrow(
    table: TableLike, frame: pd.DataFrame, parts: Iterable[np.ndarray]
) -> list[pa.Table]:
    """As `to_arrow`, for the rows at each of these lists of places."""
    columns = {name: values.values for name, values in frame.items()}
    return [
        _in_types_of(table, {name: values.take(places) for name, values in columns.items()})
        for places in parts
    ]


@dataclass(frozen=True)
class TypedRows:
    """Rows that have their table's types already. A frame of many columns costs milliseconds."""

    arrow: pa.Table

    @classmethod
    def of(cls, table: TableLike, arrays: Mapping[str, np.ndarray]) -> "TypedRows":
        """From an array for each column. Floats may stand for integers and booleans."""
        return cls(_in_types_of(table, arrays))


def _in_types_of(table: TableLike, given: pd.DataFrame | Mapping[str, np.ndarray]) -> pa.Table:
    columns = as_table(table).c
    arrays = {}
    for name, values in given.items():
        if name not in columns:
            raise CarpynchoError(f"the table {as_table(table).name} has no column {name}")
        arrays[name] = _as_column(values, arrow_type(columns[name]))
    return pa.table(arrays)


def _as_column(values: pd.Series | np.ndarray, kind: pa.DataType | None) -> pa.Array:
    if values.dtype == np.float64 and kind == pa.float64():  # Most columns, so kept short.
        numbers = np.asarray(values)
        return pa.array(numbers, kind, mask=~np.isfinite(numbers))
    array = pa.array(values, from_pandas=True)
    if kind and kind != array.type:
        array = array.cast(kind)
    if pa.types.is_floating(array.type):
        array = pc.if_else(pc.is_finite(array), array, None)
    return array


def no_rows() -> TypedRows:
    """No rows, for any table."""
    return TypedRows(pa.table({}))


def with_constants(rows: Any, **values: str) -> pd.DataFrame:
    """Anything that makes a data frame, with further columns of one value each."""
    return pd.DataFrame(rows).assign(**values)


def described(frame: pd.DataFrame, columns: Iterable[Any]) -> pa.Table:
    """These columns of a frame, each with its type, unit, description and UCD."""
    fields = [
        pa.field(
            c.name, arrow_type(c) or pa.string(), metadata={k: c.info[k] for k in DESCRIPTIONS}
        )
        for c in columns
    ]
    arrays = [pa.array(frame[field.name], from_pandas=True).cast(field.type) for field in fields]
    return pa.table(arrays, schema=pa.schema(fields))


def insert(db: sa.Connection, table: TableLike, rows: Any) -> None:
    """Insert by `executemany` on SQLite, and by COPY on PostgreSQL."""
    data = rows if isinstance(rows, pa.Table) else to_arrow(table, rows)
    if len(data) == 0:
        return
    quote = db.dialect.identifier_preparer.quote
    target = f"{quote(as_table(table).name)} ({', '.join(map(quote, data.column_names))})"
    if is_sqlite(db):
        marks = ", ".join("?" * data.num_columns)
        values = zip(*map(_sqlite_values, data.columns), strict=True)
        driver(db).executemany(f"INSERT INTO {target} VALUES ({marks})", values)
        return
    text = io.BytesIO()
    pyarrow.csv.write_csv(pa.table(list(map(_copy_values, data.columns)), data.column_names), text)
    text.seek(0)
    with driver(db).cursor() as cursor:
        cursor.copy_expert(f"COPY {target} FROM STDIN (FORMAT csv, HEADER)", text, 1 << 20)


def read(db: sa.Connection, query: Any) -> pd.DataFrame:
    """A query's rows. Missing numbers are NaN, but ids beside a missing one stay exact."""
    return to_frame(db.execute(query).all(), list(query.selected_columns))


def to_frame(
    rows: Sequence[Sequence[Any]], columns: Sequence[sa.ColumnElement[Any]]
) -> pd.DataFrame:
    return pd.DataFrame(to_arrays(rows, columns))


def to_arrays(
    rows: Sequence[Sequence[Any]], columns: Sequence[sa.ColumnElement[Any]]
) -> dict[str, Any]:
    """An array for each column: NumPy's, or for text and where values are missing, pandas'."""
    frame: dict[str, Any] = {}
    for column, values in zip(
        columns, list(zip(*rows, strict=True)) or [()] * len(columns), strict=True
    ):
        kind, name = python_type(column.type), str(column.key)
        if kind is float:
            frame[name] = np.array(values, float)
        elif kind in (int, bool) and None not in values:
            frame[name] = np.array(values, kind)
        else:
            frame[name] = pd.array(
                values, {int: "Int64", bool: "boolean", str: "str"}.get(kind, object)
            )
    return frame


def _sqlite_values(column: pa.ChunkedArray) -> list[Any]:
    if pa.types.is_floating(column.type):
        return column.to_numpy().tolist()  # Quicker, and SQLite stores NaN as NULL.
    if pa.types.is_timestamp(column.type):
        return column.cast(pa.string()).to_pylist()
    return column.to_pylist()


def _copy_values(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if column.type == pa.large_binary():
        return pa.array(
            [value and "\\x" + value.hex() for value in column.to_pylist()], pa.string()
        )
    return column
