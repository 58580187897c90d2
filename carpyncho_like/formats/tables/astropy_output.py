"""Turns Arrow tables into Astropy's, and writes those as FITS or ECSV."""

import warnings
from pathlib import Path

import numpy as np
import pyarrow as pa
from astropy.io import fits
from astropy.table import Column, MaskedColumn, Table

from carpyncho_like.formats.tables.arrow_output import text_metadata
from carpyncho_like.formats.tables.credit import as_ascii, credit_of
from carpyncho_like.formats.tables.text_output import plain_value

# The names of a table's credits in a FITS header.
FITS_KEYWORDS = {"authors": "AUTHOR", "licence": "LICENSE", "citation": "REFERENC"}


def to_astropy(table: pa.Table, for_fits: bool = False) -> Table:
    """An Astropy table with masks, and with the units, descriptions and UCDs of the fields."""
    fields_and_values = zip(table.schema, table.columns, strict=True)
    columns = [_column(field, values, for_fits) for field, values in fields_and_values]
    return Table(columns, copy=False)


def write(table: pa.Table, path: Path, astropy_format: str) -> None:
    """Write a table in a format that `astropy.table.Table.write` knows."""
    with warnings.catch_warnings(action="ignore"):
        if astropy_format == "fits":
            _write_fits(table, path)
        else:
            to_astropy(table).write(str(path), format=astropy_format)


def _write_fits(table: pa.Table, path: Path) -> None:
    """Each column's description and UCD go into the cards that TOPCAT reads."""
    converted = to_astropy(table, for_fits=True)
    for key, line in credit_of(table.schema).items():
        converted.meta[FITS_KEYWORDS[key]] = as_ascii(line)
    converted.write(str(path), format="fits")
    with fits.open(path, "update") as hdus:
        header = hdus[1].header
        for number, column in enumerate(converted.itercols(), 1):
            if column.description:
                header[f"TCOMM{number}"] = column.description
            if column.meta.get("ucd"):
                header[f"TUCD{number}"] = column.meta["ucd"]


def _column(field: pa.Field, values: pa.ChunkedArray, for_fits: bool) -> Column:
    is_missing = values.is_null().to_numpy()
    data = _filled_array(values, for_fits)
    if for_fits and data.dtype.kind == "b" and is_missing.any():
        data = data.astype(np.int16)  # Astropy would write a missing logical as true.
    metadata = text_metadata(field)
    column = MaskedColumn(
        data,
        field.name,
        mask=is_missing,
        unit=metadata.get("unit") or None,
        description=metadata.get("description"),
        meta={"ucd": metadata["ucd"]} if metadata.get("ucd") else None,
        fill_value=np.iinfo(data.dtype).min if data.dtype.kind == "i" else None,
    )
    return column if is_missing.any() else column.filled()


def _filled_array(values: pa.ChunkedArray, for_fits: bool) -> np.ndarray:
    """The values, with NaN, zero or empty text where one is missing. Integers stay exact."""
    values = in_basic_type(values)
    if pa.types.is_floating(values.type):
        return np.array(values)
    if not pa.types.is_string(values.type):
        zero = pa.scalar(0).cast(values.type)
        return np.array(values.fill_null(zero))
    encoded = values.fill_null("").combine_chunks().dictionary_encode()
    distinct = np.array(encoded.dictionary.to_pylist(), str)
    if for_fits:  # FITS holds only ASCII.
        distinct = np.char.encode(distinct, "ascii", "backslashreplace")
    return distinct[encoded.indices.to_numpy()]


def in_basic_type(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """The values as floats, integers, booleans or text."""
    kind = values.type
    if pa.types.is_decimal(kind) or pa.types.is_null(kind):
        return values.cast(pa.float64())
    if pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_boolean(kind):
        return values
    if pa.types.is_string(kind) or pa.types.is_large_string(kind):
        return values.cast(pa.string())
    texts = [str(plain_value(value) or "") for value in values.to_pylist()]
    return pa.chunked_array([texts], pa.string())
