"""Gives each column of a table of points its role: by the user's word, its name or its place."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.curves.bands import MagnitudeColumns, band_column, magnitude_columns
from carpyncho_like.formats.curves.quality import QUALITY_COLUMNS
from carpyncho_like.formats.curves.star_ids import id_column, numbers_rows
from carpyncho_like.formats.tables.column_names import (
    BAND,
    ERR,
    ERR_IN,
    ID,
    MAG,
    MAG_IN,
    TILE,
    plain_name,
)
from carpyncho_like.formats.tables.positions import POSITION_COLUMNS
from carpyncho_like.formats.tables.read import Column, Table
from carpyncho_like.formats.tables.times import TIME, median, time_columns
from carpyncho_like.science.core.curves import FAINTEST_MAG

ROLES = ("id", "time", "mag", "err", "band")
_OPTIONAL_ROLES = ("id", "band")
POINT_COLUMNS = {*ID, *TILE, *POSITION_COLUMNS, *TIME, *MAG, *ERR, *BAND, *QUALITY_COLUMNS}.union(
    *MAG_IN.values(), *ERR_IN.values()
)
# In a file with no header, a typical magnitude is above this and a typical error below it.
_BETWEEN_ERR_AND_MAG = 3
_MAX_TYPICAL_ERR = 1
# A whole number, or a word: one letter amid digits may be an exponent's.
_ID_CELL = re.compile(r"-?\d+(\.0+)?|.*[A-Za-z_].*[A-Za-z_].*|[A-Za-z#].*", re.ASCII)


@dataclass(frozen=True)
class PointColumns:
    """`unclaimed` holds the columns with no role, if they might still tell stars apart."""

    id: Column | None
    times: list[Column]
    band: Column | None
    magnitudes: list[MagnitudeColumns]
    unclaimed: list[Column] | None


def parse_columns(statements: Sequence[str]) -> dict[str, str]:
    """From `ROLE=NAME`. An empty name says that the file has no such column."""
    stated: dict[str, str] = {}
    for statement in statements:
        role, equals, name = statement.partition("=")
        role, name = role.strip().lower(), name.strip()
        if role not in ROLES or not equals or not (name or role in _OPTIONAL_ROLES):
            raise CarpynchoError(
                f"--column takes ROLE=NAME, with one of {', '.join(ROLES)}; not {statement!r}"
            )
        if stated.setdefault(role, name) != name:
            raise CarpynchoError(f"--column gives {role} twice")
    return stated


def find_columns(table: Table, stated: Mapping[str, str], time_system: str | None) -> PointColumns:
    """Give each role its column. Those that the user has `stated` are taken as they are."""
    roles = {role: _named(table, role, name) for role, name in stated.items()}
    if not table.has_header:
        roles = _by_place(table, roles) | roles
    taken = [column for column in roles.values() if column is not None]
    if len(set(taken)) < len(taken):
        raise CarpynchoError("--column gives one column two roles")

    # A column that the user has given one role is not found again under another.
    rest = table.without(taken) if taken else table
    star = roles["id"] if "id" in roles else id_column(rest)
    time = roles.get("time")
    times = time_columns(rest, time_system) if time is None else [time]
    unclaimed = [column for column in rest.columns if plain_name(column) not in POINT_COLUMNS]
    band = roles["band"] if "band" in roles else band_column(rest, unclaimed)
    stars = 1 if star is None else table.count_distinct(star)
    magnitudes = magnitude_columns(table, stars, roles.get("mag"), roles.get("err"))
    unclaimed = [column for column in unclaimed if column != band]
    is_settled = star is not None or "id" in stated
    return PointColumns(star, times, band, magnitudes, None if is_settled else unclaimed)


def _named(table: Table, role: str, name: str) -> Column | None:
    """By its name, or by its place from 1."""
    columns = table.columns
    if not name or name in columns:
        return name or None
    if name.isdecimal() and 1 <= int(name) <= len(columns):
        return columns[int(name) - 1]
    found = table.find([plain_name(name)]) if table.has_header else None
    if found is not None:
        return found
    has = ", ".join(map(str, columns[:20])) if table.has_header else f"1 to {len(columns)}"
    raise CarpynchoError(f"--column {role}={name}: no such column; it has {has}")


def _by_place(table: Table, stated: Mapping[str, Column | None]) -> dict[str, Column | None]:
    """With no header, the columns are time, magnitude and error, after an optional id."""
    columns = [column for column in table.columns if column not in stated.values()]
    wanted = [role for role in ("time", "mag", "err") if role not in stated]
    roles: dict[str, Column | None] = {}
    has_spare = len(columns) > len(wanted) and columns[0] == 0
    if has_spare and _holds_ids(table, 0):
        columns.pop(0)
        if not numbers_rows(table, 0):
            roles["id"] = 0
    columns = columns[: len(wanted)]
    if stated.keys() & {"time", "mag", "err"} and len(columns) == len(wanted):
        return roles | dict(zip(wanted, columns, strict=True))

    is_list_of_stars = "id" in roles and len(table) > 1 and table.is_unique(0)
    ordered = _as_time_mag_err(table, columns)
    if ordered is None or (is_list_of_stars and not _are_plain(_typical_sizes(table, columns))):
        raise CarpynchoError(
            "it has no header, and its columns are not time, magnitude and error; "
            "give their places, as in --column time=1"
        )
    return roles | dict(zip(wanted, ordered, strict=True))


def _holds_ids(table: Table, column: Column) -> bool:
    cells = table.cells(column).unique().drop_null()
    return all(_ID_CELL.fullmatch(cell.as_py()) for cell in cells)


def _as_time_mag_err(table: Table, columns: list[Column]) -> list[Column] | None:
    """In any order where their sizes leave no doubt, and else only in that one."""
    if len(columns) < 3:
        return None
    sizes = _typical_sizes(table, columns)
    if _are_plain(sizes):
        return [columns[place] for place in np.argsort(sizes)[::-1]]
    _, mag, err = sizes
    return columns if mag < FAINTEST_MAG and err < _MAX_TYPICAL_ERR else None


def _are_plain(sizes: list[float]) -> bool:
    err, mag, time = sorted(sizes)
    return time > FAINTEST_MAG > mag > _BETWEEN_ERR_AND_MAG > err


def _typical_sizes(table: Table, columns: list[Column]) -> list[float]:
    typical = []
    for column in columns:
        values, _ = table.measurements(column)
        sizes = np.abs(values[~np.isnan(values)])
        typical.append(median(sizes) if len(sizes) else np.nan)
    return typical
