"""Turns data frames and rows into Arrow tables, and writes those as Parquet."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.parquet as pq

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.tables.text_output import Block, require_distinct

if TYPE_CHECKING:
    import pandas as pd

ROWS_PER_BLOCK = 10_000
COMPRESSION = "zstd"


def from_frame(frame: pd.DataFrame | pa.Table) -> pa.Table:
    """An Arrow table without pandas' index and metadata. One that is given is passed on."""
    if isinstance(frame, pa.Table):
        return frame
    return pa.Table.from_pandas(frame, preserve_index=False, nthreads=1).replace_schema_metadata()


def from_block(block: Block) -> pa.Table:
    """An Arrow table whose columns have the types of the rows' values."""
    names, rows = block
    require_distinct(names)
    columns = list(zip(*rows, strict=True)) if rows else [() for _ in names]
    try:
        return pa.table([pa.array(column) for column in columns], list(names))
    except (pa.ArrowInvalid, pa.ArrowTypeError) as error:
        raise CarpynchoError(f"a column mixes types; cast it in the query ({error})") from None


def to_blocks(tables: Iterable[pa.Table]) -> Iterator[Block]:
    """The tables' rows as Python values. An empty table still gives its columns' names."""
    for table in tables:
        for part in table.to_batches(ROWS_PER_BLOCK) or [table]:
            columns = [column.to_pylist() for column in part.columns]
            yield part.column_names, list(zip(*columns, strict=True))


def text_metadata(described: pa.Field | pa.Schema) -> dict[str, str]:
    """A field's unit, description and UCD, or a table's credits, which Arrow holds as bytes."""
    return {key.decode(): text.decode() for key, text in (described.metadata or {}).items()}


def joined(tables: Iterable[pa.Table]) -> pa.Table:
    """One table, in which each column has a type that holds the values of all parts."""
    return pa.concat_tables(tables, promote_options="permissive")


def write_parquet(tables: Iterator[pa.Table], path: Path) -> int:
    """Write the tables one by one, with the first one's types. Returns the number of rows."""
    first = next(tables)
    rows = 0
    with pq.ParquetWriter(path, first.schema, compression=COMPRESSION) as writer:
        for table in chain([first], tables):
            writer.write_table(table.cast(first.schema))
            rows += len(table)
    return rows
