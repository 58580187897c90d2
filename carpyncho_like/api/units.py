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

    def column(self, data: np.ndarray, parent: weakref.ref[Table]) -> Column:
        column = np.ndarray.__new__(self._class, data.shape, data.dtype, data)
        state = column.__dict__
        state.update(self._state)
        state["_parent_table"] = parent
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
    names = tuple(plain.columns)
    # A copy of all the numbers at once. Of a text, it only tells whether it is missing.
    numbers = np.array([_as_numbers(values) for values in plain.columns.values()], float)
    is_missing = np.isnan(numbers)
    has_gaps = is_missing.any(axis=1).tolist()
    for place, (name, (whole, masked)) in enumerate(zip(names, _patterns(names), strict=True)):
        data = _typed(plain, name, numbers[place])
        if has_gaps[place]:
            column = masked.column(data, parent)
            vars(column)["_mask"] = is_missing[place]
            if name in plain.counts:
                column.fill_value = MISSING_INTEGER
        else:
            column = whole.column(data, parent)
        # Given to `Table` or `add_column`, each column would be built a second time.
        table.columns[name] = column
    return table


def _as_numbers(values: np.ndarray) -> np.ndarray:
    return np.where(is_none(values), np.nan, 0) if values.dtype.hasobject else values


def _typed(plain: PlainTable, name: str, numbers: np.ndarray) -> np.ndarray:
    """A column in its own type, with NaN, zero or empty text where it is missing."""
    values = plain.columns[name]
    if values.dtype.hasobject:
        return np.array([text or "" for text in values], str)
    if name in plain.counts:
        return np.where(np.isnan(numbers), 0, numbers).astype(np.int64)
    if name in plain.flags:
        return numbers == 1
    return numbers if values.dtype == numbers.dtype else values.copy()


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
