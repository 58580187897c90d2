"""Turns Arrow tables into Astropy's, and writes those as FITS, VOTable or ECSV."""

import warnings
from pathlib import Path

import numpy as np
import pyarrow as pa
from astropy.io import fits
from astropy.table import Column, MaskedColumn, Table

from carpyncho_like.formats.tables.text_output import plain_value


def to_astropy(table: pa.Table, for_fits: bool = False) -> Table:
    """An Astropy table with masks, and with the units, descriptions and UCDs of the fields."""
    fields_and_values = zip(table.schema, table.columns, strict=True)
    return Table([_column(field, values, for_fits) for field, values in fields_and_values])


def write(table: pa.Table, path: Path, astropy_format: str) -> None:
    """Write a table in a format that `astropy.table.Table.write` knows."""
    is_fits = astropy_format == "fits"
    converted = to_astropy(table, is_fits)
    with warnings.catch_warnings(action="ignore"):
        converted.write(str(path), format=astropy_format)
        if is_fits:
            _describe_fits_columns(converted, path)


def _column(field: pa.Field, values: pa.ChunkedArray, for_fits: bool) -> Column:
    is_missing = values.is_null().to_numpy()
    data = _filled_array(values)
    if for_fits and data.dtype.kind == "U":  # FITS holds only ASCII.
        data = np.char.encode(data, "ascii", "backslashreplace")
    if for_fits and data.dtype.kind == "b" and is_missing.any():
        data = data.astype(np.int16)  # Astropy would write a missing logical as true.
    metadata = {key.decode(): text.decode() for key, text in (field.metadata or {}).items()}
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


def _filled_array(values: pa.ChunkedArray) -> np.ndarray:
    """The values, with NaN, zero or empty text where one is missing. Integers stay exact."""
    if pa.types.is_decimal(values.type) or pa.types.is_null(values.type):
        values = values.cast(pa.float64())
    if pa.types.is_floating(values.type):
        return values.to_numpy()
    if pa.types.is_integer(values.type) or pa.types.is_boolean(values.type):
        zero = pa.scalar(0).cast(values.type)
        return values.fill_null(zero).to_numpy()
    return np.array([str(plain_value(value) or "") for value in values.to_pylist()], str)


def _describe_fits_columns(table: Table, path: Path) -> None:
    """Add each column's description and UCD, in the cards that TOPCAT reads."""
    with fits.open(path, "update") as hdus:
        header = hdus[1].header
        for number, column in enumerate(table.itercols(), 1):
            if column.description:
                header[f"TCOMM{number}"] = column.description
            if column.meta.get("ucd"):
                header[f"TUCD{number}"] = column.meta["ucd"]
