"""Tells which column of a table of points names the star, so that two never become one."""

import re
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.tables.column_names import ID, plain_name
from carpyncho_like.formats.tables.read import Column, Table
from carpyncho_like.formats.tables.times import is_counter, median

# Fewer points than this make no curve to compare.
MIN_POINTS = 5
# Chips, flags, classes and confidences are numbers below this.
MAX_CODE = 1000
# More than chips or cameras differ by.
DIFFERENT_STAR_MAG = 0.3
_LIKE_AN_ID = re.compile(
    r"(vvv|ogle|virac|gaia|dr\d|star|src|source|obj|object|target|seq|ident|id|name|no|nr|number)+"
)


def id_column(table: Table) -> Column | None:
    """None for a file that names no star. A column that counts rows gives way to another."""
    first = table.find(ID)
    if first is None:
        return None
    others = [column for column in table.columns if plain_name(column) in ID and column != first]
    if others and _counts_rows(table, first):
        for other in others:
            if _repeats(table, other) and _varies_within(table, first, other):
                return other
    if numbers_rows(table, first):
        raise CarpynchoError(
            f"column {first} counts rows; for one star, add --column id=, "
            f"and for a star in each row, --column id={first}"
        )
    return first


def numbers_rows(table: Table, column: Column) -> bool:
    """Whether a column gives each row of the file the next number."""
    return table.is_unique(column) and is_counter(_as_numbers(table.frame[column]))


def require_one_star(
    table: Table, unclaimed: list[Column], points: np.ndarray, is_usable: np.ndarray
) -> None:
    """For a file with no id. `points` has the `hmjd`, `mag` and `band` of its usable rows."""
    for column in unclaimed:
        if table.dtype(column).kind == "f" and _has_fractions(table.numbers(column)):
            continue
        if not _repeats(table, column) or table.count_distinct(column) == 1:
            continue
        groups = _simultaneous_groups(points, table.codes(column)[is_usable])
        if groups is not None and (_looks_like_id(table, column) or groups.differ):
            shown = column + 1 if isinstance(column, int) else column
            raise CarpynchoError(
                f"column {shown} may tell stars apart; say so with --column id={shown}, or give "
                f"--column band={shown} if it holds bands, or --column id= for one star"
            )
    breaks = [row for row in table.margin.breaks if 0 < row < len(table)]
    if breaks:
        block = np.searchsorted(breaks, np.flatnonzero(is_usable), side="right")
        groups = _simultaneous_groups(points, block)
        if groups is not None and (groups.are_in_order or groups.differ):
            raise CarpynchoError(
                "comments, empty lines or headers split it into curves that overlap in time; "
                "give each row its star in a column id, or add --column id= for one star"
            )


@dataclass(frozen=True)
class _Groups:
    """The times and magnitudes of each group of a file's points, in the order of its rows."""

    hmjd: list[np.ndarray]
    mag: list[np.ndarray]

    @property
    def are_in_order(self) -> bool:
        return all((np.diff(hmjd) >= 0).all() for hmjd in self.hmjd)

    @property
    def differ(self) -> bool:
        spread_mag = np.ptp([median(mag) for mag in self.mag])
        if spread_mag <= DIFFERENT_STAR_MAG:
            return False
        return spread_mag > 3 * median(np.array([mag.std(ddof=1) for mag in self.mag]))


def _simultaneous_groups(points: np.ndarray, labels: np.ndarray) -> _Groups | None:
    """The groups of the commonest band, if any two overlap in time: nights and runs do not.

    A label of -1 is none.
    """
    if len(points) == 0:
        return None
    in_each_band = np.bincount(points["band"])
    commonest = np.flatnonzero(in_each_band == in_each_band.max())[-1]
    chosen = np.flatnonzero((points["band"] == commonest) & (labels >= 0))
    by_label = chosen[np.argsort(labels[chosen], kind="stable")]
    groups = np.split(by_label, np.flatnonzero(np.diff(labels[by_label])) + 1)
    groups = [rows for rows in groups if len(rows) >= MIN_POINTS]
    hmjd = [points["hmjd"][rows] for rows in groups]
    spans = sorted((times.min(), times.max()) for times in hmjd)
    if not any(start < end for (_, end), (start, _) in pairwise(spans)):
        return None
    return _Groups(hmjd, [points["mag"][rows] for rows in groups])


def _looks_like_id(table: Table, column: Column) -> bool:
    if isinstance(column, str):
        return _LIKE_AN_ID.fullmatch(plain_name(column)) is not None
    if table.dtype(column).kind in "fiu":
        return np.nanmax(table.numbers(column)) >= MAX_CODE
    return table.frame[column].astype("str").str.contains(r"\d").any()


def _counts_rows(table: Table, column: Column) -> bool:
    """Through the file, or afresh for each star."""
    if table.is_unique(column):
        return True
    if table.count_distinct(column) == 1:
        return False
    return np.mean(np.diff(_as_numbers(table.frame[column])) == 1) > 0.5


def _varies_within(table: Table, column: Column, groups: Column) -> bool:
    return table.frame.groupby(groups)[column].nunique().max() > 1


def _has_fractions(values: np.ndarray) -> bool:
    return bool((values > np.floor(values)).any())


def _as_numbers(values: pd.Series) -> np.ndarray:
    return pd.to_numeric(values, errors="coerce").to_numpy(float, na_value=np.nan)


def _repeats(table: Table, column: Column) -> bool:
    """Whether each value stands about as often as a curve has points."""
    return 0 < table.count_distinct(column) <= len(table) / MIN_POINTS
