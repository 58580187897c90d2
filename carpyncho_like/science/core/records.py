"""Tables of NumPy arrays. One star's row costs microseconds, where pandas takes milliseconds."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike


@dataclass(frozen=True)
class PlainTable:
    """Columns of floats, in which NaN is missing, and of texts, in which None is.

    `counts` and `flags` name those that stand for integers and booleans. They are held as floats,
    so that they can be missing too.
    """

    columns: Mapping[str, np.ndarray]
    counts: Collection[str] = ()
    flags: Collection[str] = ()

    def as_frame(self) -> pd.DataFrame:
        """The table with pandas' own types."""
        return pd.DataFrame({name: self._with_pandas_type(name) for name in self.columns})

    def _with_pandas_type(self, name: str) -> np.ndarray | pd.api.extensions.ExtensionArray:
        values = self.columns[name]
        if name in self.counts:
            return pd.array(values, pd.Int64Dtype())
        if name in self.flags:
            return pd.array(values, pd.BooleanDtype())
        return pd.array(values, "str") if values.dtype == object else values


class _Rows(np.recarray):
    """A record array whose attributes skip NumPy's check of all fields, which is slow."""

    __getattribute__ = np.ndarray.__getattribute__

    def __getattr__(self, name: str) -> np.ndarray:
        try:
            return self.view(np.ndarray)[name]
        except ValueError:
            raise AttributeError(name) from None


class Layout:
    """The fields of a record array, whose values are as in a `PlainTable`.

    >>> layout = Layout(numbers=["period"], counts=["points"], flags=[], texts=["reason"])
    >>> rows = layout.blank(2)
    >>> rows.points[0] = 12
    >>> layout.as_frame(rows).points.tolist()
    [12, <NA>]
    """

    def __init__(
        self,
        numbers: Sequence[str],
        counts: Sequence[str],
        flags: Sequence[str],
        texts: Sequence[str],
    ) -> None:
        self.names = [*numbers, *counts, *flags, *texts]
        self._counts = set(counts)
        self._flags = set(flags)
        self._texts = set(texts)
        fields = [(name, object if name in texts else float) for name in self.names]
        missing = tuple(None if name in texts else np.nan for name in self.names)
        self._missing_row = np.array([missing], (np.record, fields))

    def blank(self, count: int) -> np.recarray:
        """Rows in which every value is missing."""
        return self._missing_row.repeat(count).view(_Rows)

    def as_plain(self, columns: Mapping[str, np.ndarray]) -> PlainTable:
        """Columns as a table, in which those of this layout have their types."""
        return PlainTable(columns, self._counts, self._flags)

    def as_frame(self, rows: np.recarray) -> pd.DataFrame:
        """The rows with pandas' own types."""
        return self.as_plain(columns_of(rows, self.names)).as_frame()

    def from_frame(self, frame: pd.DataFrame) -> np.recarray:
        """The frame's values in those of the columns that it has."""
        rows = self.blank(len(frame))
        for name in frame.columns.intersection(self.names):
            if name in self._texts:
                rows[name] = frame[name].to_numpy(object, na_value=None)
            else:
                rows[name] = frame[name].to_numpy(float, na_value=np.nan)
        return rows


def columns_of(rows: np.recarray, names: Iterable[str]) -> dict[str, np.ndarray]:
    """Views of some of the rows' fields."""
    fields = rows.view(np.ndarray)
    return {name: fields[name] for name in names}


def fill(rows: np.recarray, columns: Mapping[str, ArrayLike], where: np.ndarray | slice) -> None:
    """Put values into the chosen rows."""
    for name, field in columns_of(rows, columns).items():
        field[where] = columns[name]


def stacked(rows: np.recarray, names: Sequence[str]) -> np.ndarray:
    """Some columns side by side, as one array."""
    return np.stack(list(columns_of(rows, names).values()), axis=-1)


def is_none(texts: np.ndarray) -> np.ndarray:
    """Which texts are missing."""
    return np.equal(texts, np.array(None))
