"""Turns a result into an Astropy table with units and descriptions."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from astropy.table import Column, MaskedColumn, Table
from astropy.units import UnitBase

from carpyncho_like.formats.tables.write import to_astropy
from carpyncho_like.repository.meanings import with_meanings
from carpyncho_like.science.core.records import PlainTable, is_none

# What fills the gaps of a column of integers, here as in the files that we write.
MISSING_INTEGER = np.iinfo(np.int64).min


class _Meaning(NamedTuple):
    unit: UnitBase | None
    description: str | None
    meta: dict[str, str] | None


def with_units(table: pd.DataFrame | pa.Table) -> Table:
    """Return an Astropy table in which each column that has a known name has its unit."""
    return to_astropy(with_meanings(table))


def plain_with_units(plain: PlainTable) -> Table:
    """As `with_units`, at a tenth of its cost for each column."""
    table = Table()
    meanings = _meanings(tuple(plain.columns))
    for name, meaning in zip(plain.columns, meanings, strict=True):
        column = _column(plain, name, meaning)
        # Given to `Table` or `add_column`, each column would be built a second time.
        column.parent_table = table
        table.columns[name] = column
    return table


def _column(plain: PlainTable, name: str, meaning: _Meaning) -> Column:
    """A masked column if any value is missing. It has NaN, zero or empty text beneath the mask."""
    values = plain.columns[name]
    fill_value = None
    is_missing = is_none(values) if values.dtype == object else np.isnan(values)
    if values.dtype == object:
        data = np.array([text or "" for text in values], str)
    elif name in plain.counts:
        data = np.where(is_missing, 0, values).astype(np.int64)
        fill_value = MISSING_INTEGER
    elif name in plain.flags:
        data = values == 1
    else:
        data = values.copy()

    unit, description, meta = meaning
    if np.count_nonzero(is_missing) == 0:
        return Column(data, name, unit=unit, description=description, meta=meta)
    return MaskedColumn(
        data, name, is_missing, fill_value, unit=unit, description=description, meta=meta
    )


@lru_cache
def _meanings(names: tuple[str, ...]) -> list[_Meaning]:
    """Parsing the units is slow. Each column takes its own copy of `meta`."""
    empty = with_units(pa.table(dict.fromkeys(names, pa.nulls(0))))
    return [_Meaning(each.unit, each.description, each.meta or None) for each in empty.itercols()]
