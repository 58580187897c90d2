"""Writes Parquet that `astropy.table.Table.read` opens with units and masks.

Astropy takes both from a YAML header in the schema's metadata. Its own writer fills each gap and
adds a column for each mask. Here the columns keep their nulls, and the masks stand in the header,
so other readers see an ordinary table. Missing numbers need no mask: they arrive as NaN.
"""

import base64
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from astropy.io.misc import yaml
from astropy.table.serialize import SerializedColumn

from carpyncho_like.formats.tables.arrow_output import COMPRESSION, text_metadata
from carpyncho_like.formats.tables.credit import credit_of

# A mask adds 2.4 bytes a row to the footer, which every reader loads. A longer table therefore
# masks only the columns that have no value at all.
MAX_MASKED_ROWS = 2_000_000
# NumPy takes this length of text to mean "as long as the longest".
ANY_LENGTH = "0"


def write(tables: Iterator[pa.Table], path: Path) -> int:
    """Write the tables one by one, with the first one's types. Returns the number of rows."""
    first = next(tables)
    gaps = _Gaps(first.schema)
    with pq.ParquetWriter(path, first.schema, compression=COMPRESSION) as writer:
        for table in chain([first], tables):
            table = table.cast(first.schema)
            writer.write_table(table)
            gaps.add(table)
        # The masks are known only now, so the schema that the writer has stored is replaced.
        schema = _schema_for_astropy(first.schema, gaps.masks())
        writer.add_key_value_metadata({"ARROW:schema": base64.b64encode(schema.serialize())})
    return gaps.rows


class _Gaps:
    """Notes where values are missing, in the columns whose type has no NaN."""

    def __init__(self, schema: pa.Schema) -> None:
        self.rows = 0
        self._counts = {field.name: 0 for field in schema if not _has_nan(field.type)}
        self._parts: list[dict[str, np.ndarray]] = []

    def add(self, table: pa.Table) -> None:
        self.rows += len(table)
        for name in self._counts:
            self._counts[name] += table[name].null_count
        if self.rows <= MAX_MASKED_ROWS:
            self._parts.append({name: table[name].is_null().to_numpy() for name in self._counts})

    def masks(self) -> dict[str, np.ndarray | bool]:
        """Return the mask of each column that has gaps: True if it has nothing else."""
        masks: dict[str, np.ndarray | bool] = {}
        distinct: dict[bytes, np.ndarray] = {}
        for name, count in self._counts.items():
            if count == 0:
                continue
            if count == self.rows:
                masks[name] = True
            elif self.rows <= MAX_MASKED_ROWS:
                mask = np.concatenate([part[name] for part in self._parts])
                # YAML writes an array once, however many columns share it.
                masks[name] = distinct.setdefault(mask.tobytes(), mask)
        return masks


def _has_nan(kind: pa.DataType) -> bool:
    return pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_timestamp(kind)


def _schema_for_astropy(schema: pa.Schema, masks: dict[str, np.ndarray | bool]) -> pa.Schema:
    fields = [field.with_type(_plain_type(field.type)) for field in schema]
    table_meta: dict[str, object] = dict(credit_of(schema))
    if masks:
        table_meta["__serialized_columns__"] = {
            field.name: _masked_column(field, masks[field.name])
            for field in fields
            if field.name in masks
        }
    header = {"datatype": [_column_header(field) for field in fields], "meta": table_meta}
    lengths = {f"table::len::{field.name}": ANY_LENGTH for field in fields}
    metadata = credit_of(schema) | lengths | {"table_meta_yaml": yaml.dump(header)}
    return pa.schema(fields, metadata)


def _plain_type(kind: pa.DataType) -> pa.DataType:
    """Return the type that Astropy knows, among those that Parquet stores in the same way."""
    if pa.types.is_dictionary(kind):
        kind = kind.value_type
    return pa.string() if pa.types.is_large_string(kind) else kind


def _column_header(field: pa.Field) -> dict[str, object]:
    meaning = text_metadata(field)
    header: dict[str, object] = {"name": field.name}
    for key in ("unit", "description"):
        if meaning.get(key):
            header[key] = meaning[key]
    if meaning.get("ucd"):
        header["meta"] = {"ucd": meaning["ucd"]}
    return header


def _masked_column(field: pa.Field, mask: np.ndarray | bool) -> dict[str, object]:
    """Return the arguments from which Astropy makes a `MaskedColumn`."""
    arguments = {
        "__class__": "astropy.table.column.MaskedColumn",
        "data": SerializedColumn(name=field.name),
        "mask": mask,
    }
    if pa.types.is_boolean(field.type):
        arguments["dtype"] = "bool"
    if pa.types.is_string(field.type):
        arguments["fill_value"] = ""
    return arguments
