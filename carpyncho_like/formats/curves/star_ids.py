"""Tells which column of a table of points names the star, so that two never become one."""

import re

import numpy as np
import pandas as pd

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.tables.column_names import ID, plain_name
from carpyncho_like.formats.tables.read import Column, Table
from carpyncho_like.formats.tables.times import is_counter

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
    others = [column for column in table.frame if plain_name(column) in ID and column != first]
    if _counts_rows(table, first):
        for other in others:
            if _repeats(table.frame[other]) and _varies_within(table, first, other):
                return other
    if table.frame[first].is_unique and is_counter(_as_numbers(table.frame[first])):
        raise CarpynchoError(
            f"column {first} counts rows; for one star, add --column id=, "
            f"and for a star in each row, --column id={first}"
        )
    return first


def require_one_star(table: Table, unclaimed: list[Column], points: pd.DataFrame) -> None:
    """For a file with no id. `points` has the `hmjd`, `mag` and `band` of its usable rows."""
    for column in unclaimed:
        values = table.frame[column]
        if values.dtype.kind == "f" and (values % 1 > 0).any():
            continue
        if not _repeats(values) or values.nunique() == 1:
            continue
        groups = _simultaneous_groups(points, values)
        if groups is not None and (_looks_like_id(values) or _differ(groups)):
            shown = column + 1 if isinstance(column, int) else column
            raise CarpynchoError(
                f"column {shown} may tell stars apart; say so with --column id={shown}, or give "
                f"--column band={shown} if it holds bands, or --column id= for one star"
            )
    if table.margin.breaks:
        block = np.searchsorted(table.margin.breaks, table.frame.index, side="right")
        groups = _simultaneous_groups(points, pd.Series(block))
        if groups is not None and (groups.in_order.all() or _differ(groups)):
            raise CarpynchoError(
                "comments, empty lines or headers split it into curves that overlap in time; "
                "give each row its star in a column id, or add --column id= for one star"
            )


def _simultaneous_groups(points: pd.DataFrame, labels: pd.Series) -> pd.DataFrame | None:
    """The groups of the commonest band, if any two overlap in time: nights and runs do not."""
    points = points[points.band == points.band.mode().max()]
    grouped = points.groupby(labels[points.index])
    groups = pd.DataFrame(
        {
            "start": grouped.hmjd.min(),
            "end": grouped.hmjd.max(),
            "in_order": grouped.hmjd.is_monotonic_increasing,
            "mag": grouped.mag.median(),
            "scatter": grouped.mag.std(),
        }
    )
    groups = groups[grouped.size() >= MIN_POINTS].sort_values("start")
    overlap = groups.start < groups.end.cummax().shift()
    return groups if overlap.any() else None


def _differ(groups: pd.DataFrame) -> bool:
    return np.ptp(groups.mag) > max(DIFFERENT_STAR_MAG, 3 * groups.scatter.median())


def _looks_like_id(values: pd.Series) -> bool:
    if isinstance(values.name, str):
        return _LIKE_AN_ID.fullmatch(plain_name(values.name)) is not None
    if values.dtype.kind in "fiu":
        return values.max() >= MAX_CODE
    return values.astype("str").str.contains(r"\d").any()


def _counts_rows(table: Table, column: Column) -> bool:
    """Through the file, or afresh for each star."""
    if not any(plain_name(other) in ID for other in table.frame if other != column):
        return False
    values = table.frame[column]
    return values.is_unique or np.mean(np.diff(_as_numbers(values)) == 1) > 0.5


def _varies_within(table: Table, column: Column, groups: Column) -> bool:
    return table.frame.groupby(groups)[column].nunique().max() > 1


def _as_numbers(values: pd.Series) -> np.ndarray:
    return pd.to_numeric(values, errors="coerce").to_numpy(float, na_value=np.nan)


def _repeats(values: pd.Series) -> bool:
    """Whether each value stands about as often as a curve has points."""
    return 0 < values.nunique() <= len(values) / MIN_POINTS
