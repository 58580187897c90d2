"""Turns a result into an Astropy table with units and descriptions."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from astropy.table import Column, MaskedColumn, Table
from astropy.table.column import BaseColumn
from astropy.units import UnitBase

from carpyncho_like.formats.tables.write import to_astropy
from carpyncho_like.repository.meanings import with_meanings
from carpyncho_like.science.core.records import PlainTable, is_none

# What fills the gaps of a column of integers, here as in the files that we write.
MISSING_INTEGER = np.iinfo(np.int64).min


class _Meaning(NamedTuple):
    unit: UnitBase | None
    description: str | None
    meta: dict[str, str]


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
    is_text = values.dtype.kind == "O"
    is_missing = is_none(values) if is_text else np.isnan(values)
    if is_text:
        data = np.array([text or "" for text in values], str)
    elif name in plain.counts:
        data = np.where(is_missing, 0, values).astype(np.int64)
    elif name in plain.flags:
        data = values == 1
    else:
        data = values.copy()

    # These views do what the columns' constructors do, at half the cost.
    if np.count_nonzero(is_missing) == 0:
        return _described(data.view(Column), name, meaning)
    # Only what is described before it is masked hands its unit on in arithmetic.
    column = _described(data.view(BaseColumn), name, meaning).view(MaskedColumn)
    column.mask = is_missing
    if name in plain.counts:
        column.fill_value = MISSING_INTEGER
    return column


def _described(column: BaseColumn, name: str, meaning: _Meaning) -> BaseColumn:
    column.name = name
    if meaning.unit is not None:
        column.unit = meaning.unit
    column.description = meaning.description
    if meaning.meta:
        column.meta.update(meaning.meta)
    return column


@lru_cache
def _meanings(names: tuple[str, ...]) -> list[_Meaning]:
    """What `with_units` would give these columns. Parsing their units is slow."""
    empty = with_units(pa.table(dict.fromkeys(names, pa.nulls(0))))
    return [_Meaning(each.unit, each.description, each.meta) for each in empty.itercols()]
