"""Tells which columns of a table of points hold the star, the band and the photometry."""

import re
from typing import Any

import numpy as np
import pandas as pd

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.names import BAND, ERR, ERR_IN, ID, MAG, MAG_IN, TILE, plain_name
from carpyncho_like.formats.positions import POSITION_COLUMNS
from carpyncho_like.formats.tables import Table
from carpyncho_like.formats.times import TIME
from carpyncho_like.science.curves import BANDS

FLAGS = ("photflag", "ambiguousmatch", "astreschisq", "flag")
POINT_COLUMNS = {*ID, *TILE, *POSITION_COLUMNS, *TIME, *MAG, *ERR, *BAND, *FLAGS}.union(
    *(names[band] for names in (MAG_IN, ERR_IN) for band in BANDS)
)
_LIKE_AN_ID = re.compile(
    r"(vvv|ogle|virac|gaia|dr\d|star|src|source|obj|object|target|seq|ident|id|name|no|nr|number)+"
)
_FILTERS = {"u", "b", "v", "r", "i", "z", "y", "j", "h", "k", "ks"}
# Chips, flags, classes and confidences are numbers below this.
_SMALL_CODE = 1000


def with_header(table: Table) -> Table:
    """Without one, the columns are time, magnitude and error, after an optional id."""
    if table.has_header:
        return table
    columns, names = list(table.frame.columns), {}
    whole = table.text(0).dropna().str.fullmatch(r"\d+(\.0+)?|.*[A-Za-z_].*[A-Za-z_].*|[A-Za-z].*")
    if len(columns) > 3 and whole.all():
        names[columns.pop(0)] = "id"
    values = [pd.Series(table.numbers(column)).abs().median() for column in columns[:3]]
    err, mag, time = [*sorted(values), np.nan, np.nan][:3]
    is_catalogue = names and len(table) > 1 and table.frame[0].is_unique
    if time > 40 > mag > 3 > err:
        columns = [columns[i] for i in np.argsort(values)[::-1]]
    elif len(values) < 3 or is_catalogue or not (values[1] < 40 and values[2] < 1):
        raise CarpynchoError("it has no header, and its columns are not time, magnitude and error")
    return Table(table.frame.rename(columns=names | dict(zip(columns, ("time", "mag", "err")))))  # noqa: B905


def id_column(table: Table) -> Any:
    """None for a file of one star. A row counter gives way to a column whose values repeat."""
    if (first := table.find(ID)) is None:
        if unclear := [column for column in table.frame if _may_be_id(table, column)]:
            raise CarpynchoError(
                f"column {unclear[0] + 1 if isinstance(unclear[0], int) else unclear[0]} may tell "
                "stars apart; if it does, name it id in a header, and if not, delete it"
            )
        return None
    others = [column for column in table.frame if plain_name(column) in ID and column != first]
    if others and table.frame[first].is_unique:
        return next((column for column in others if _repeats(table.frame[column])), first)
    return first


def band_column(table: Table) -> Any:
    """Known by its name, or else by holding only the names of filters."""
    if (named := table.find(BAND)) is not None:
        return named
    for column, values in table.frame.items():
        if values.dtype.kind == "O" and plain_name(column) not in POINT_COLUMNS:
            found = {plain_name(value) for value in values.dropna().unique()[: len(_FILTERS) + 1]}
            if found <= _FILTERS and found & {"j", "h", "k", "ks"}:
                return column
    return None


def photometry_columns(table: Table, stars: int) -> dict[str | None, tuple[Any, Any]]:
    """Magnitudes and errors, by the band that their columns name; None where they name none."""
    named = [band for band in BANDS if table.find(MAG_IN[band]) is not None]
    if table.find(MAG) is not None or not named:
        return {None: (table.require(MAG), table.require(ERR + ERR_IN["Ks"]))}
    # Beside another band, one without errors or with one value for each star is a colour.
    found: dict[str | None, tuple[Any, Any]] = {
        band: (table.find(MAG_IN[band]), table.find(ERR_IN[band]))
        for band in named[1:]
        if table.find(ERR_IN[band]) is not None
        and not _is_constant(table.numbers(table.find(MAG_IN[band])), stars)
    }
    return {named[0]: (table.find(MAG_IN[named[0]]), table.require(ERR + ERR_IN[named[0]]))} | found


def _is_constant(mag: np.ndarray, stars: int) -> bool:
    measured = mag[(mag > 0) & (mag < 40)]
    return len(measured) > 2 * stars and len(np.unique(measured)) <= stars


def _may_be_id(table: Table, column: Any) -> bool:
    values, name = table.frame[column], plain_name(column)
    if isinstance(column, int):
        is_code = values.dtype.kind != "O" and (
            (values % 1 > 0).any() or values.max() < _SMALL_CODE
        )
        is_word = values.dtype.kind == "O" and not values.astype("str").str.contains(r"\d").any()
        return not (is_code or is_word) and _repeats(values)
    return bool(_LIKE_AN_ID.fullmatch(name)) and _repeats(values)


def _repeats(values: pd.Series) -> bool:
    """Whether it holds several values, each about as often as a curve has points."""
    return 1 < values.nunique() <= len(values) / 5
