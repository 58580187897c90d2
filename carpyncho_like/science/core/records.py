"""Small tables as NumPy record arrays. One star's row costs microseconds, where pandas takes ms."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike


class Layout:
    """The columns of a table. A missing text is None; any other missing value is NaN.

    Counts and flags are held as floats, so that they can be missing too.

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
        self._pandas_types = (
            dict.fromkeys(numbers, "float64")
            | dict.fromkeys(counts, "Int64")
            | dict.fromkeys(flags, "boolean")
            | dict.fromkeys(texts, "str")
        )
        fields = [(name, object if name in texts else float) for name in self._pandas_types]
        missing = tuple(None if name in texts else np.nan for name in self._pandas_types)
        self._missing_row = np.array([missing], fields)

    def blank(self, count: int) -> np.recarray:
        """Rows in which every value is missing."""
        return self._missing_row.repeat(count).view(np.recarray)

    def as_frame(self, rows: np.recarray) -> pd.DataFrame:
        """The rows with pandas' own types."""
        columns = {name: pd.array(rows[name], kind) for name, kind in self._pandas_types.items()}
        return pd.DataFrame(columns)

    def from_frame(self, frame: pd.DataFrame) -> np.recarray:
        """The frame's values in those of the columns that it has."""
        rows = self.blank(len(frame))
        for name in frame.columns.intersection(list(self._pandas_types)):
            if self._pandas_types[name] == "str":
                rows[name] = frame[name].to_numpy(object, na_value=None)
            else:
                rows[name] = frame[name].to_numpy(float, na_value=np.nan)
        return rows


def fill(rows: np.recarray, columns: Mapping[str, ArrayLike], where: np.ndarray | slice) -> None:
    """Put values into the chosen rows."""
    for name, values in columns.items():
        rows[name][where] = values


def stacked(rows: np.recarray, names: Sequence[str]) -> np.ndarray:
    """Some columns side by side, as one array."""
    return np.stack([rows[name] for name in names], axis=-1)


def is_none(texts: np.ndarray) -> np.ndarray:
    """Which texts are missing."""
    return np.equal(texts, np.array(None))
