"""Turns a result into an Astropy table with units and descriptions."""

import weakref
from functools import lru_cache

import numpy as np
import pandas as pd
import pyarrow as pa
from astropy.table import Column, MaskedColumn, Table
from astropy.table.column import BaseColumn

from carpyncho_like.formats.tables.write import to_astropy
from carpyncho_like.repository.meanings import with_meanings
from carpyncho_like.science.core.records import PlainTable, is_none

# What fills the gaps of a column of integers, here as in the files that we write.
MISSING_INTEGER = np.iinfo(np.int64).min


class _Pattern:
    """Makes columns like a given one by copying its state, ten times faster than Astropy does."""

    def __init__(self, column: Column) -> None:
        self._class = type(column)
        self._state = vars(column)
        self._mutable = [
            name for name, value in vars(column).items() if isinstance(value, dict | list)
        ]

    def column(self, data: np.ndarray, **changes: object) -> Column:
        column = np.ndarray.__new__(self._class, data.shape, data.dtype, data)
        state = column.__dict__
        state.update(self._state, **changes)
        for name in self._mutable:
            state[name] = state[name].copy()
        return column


def with_units(table: pd.DataFrame | pa.Table) -> Table:
    """Return an Astropy table in which each column that has a known name has its unit."""
    return to_astropy(with_meanings(table))


def plain_with_units(plain: PlainTable) -> Table:
    """As `with_units`, at a small part of its cost for each column."""
    table = Table()
    parent = weakref.ref(table)
    patterns = _patterns(tuple(plain.columns))
    gaps = _gaps(plain)
    for name, (whole, masked) in zip(plain.columns, patterns, strict=True):
        data = _own_data(plain, name)
        if name in gaps:
            column = masked.column(data, _parent_table=parent, _mask=gaps[name])
            if name in plain.counts:
                column.fill_value = MISSING_INTEGER
        else:
            column = whole.column(data, _parent_table=parent)
        # Given to `Table` or `add_column`, each column would be built a second time.
        table.columns[name] = column
    return table


def _gaps(plain: PlainTable) -> dict[str, np.ndarray]:
    """Where values are missing, for each column that has such places."""
    names = list(plain.columns)
    is_missing = np.array(
        [
            is_none(each) if each.dtype.kind == "O" else np.isnan(each)
            for each in plain.columns.values()
        ]
    )
    return {names[at]: is_missing[at] for at in np.flatnonzero(is_missing.any(axis=1)).tolist()}


def _own_data(plain: PlainTable, name: str) -> np.ndarray:
    """A copy of a column, with NaN, zero or empty text where it is missing."""
    values = plain.columns[name]
    if values.dtype.kind == "O":
        return np.array([text or "" for text in values], str)
    if name in plain.counts:
        return np.where(np.isnan(values), 0, values).astype(np.int64)
    if name in plain.flags:
        return values == 1
    return values.copy()


@lru_cache
def _patterns(names: tuple[str, ...]) -> list[tuple[_Pattern, _Pattern]]:
    """For each name, a column as `with_units` would describe it, and a masked one."""
    patterns = []
    for each in with_units(pa.table(dict.fromkeys(names, pa.nulls(0)))).itercols():
        whole = Column([], each.name, unit=each.unit, description=each.description, meta=each.meta)
        # Unlike the constructor, a view fixes no fill value, so it suits data of any type.
        masked = whole.view(BaseColumn).view(MaskedColumn)
        patterns.append((_Pattern(whole), _Pattern(masked)))
    return patterns
