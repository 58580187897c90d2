"""Small queries that the engine and many steps share."""

import re
from functools import cache, lru_cache
from typing import Any

import sqlalchemy as sa
import xxhash
from sqlalchemy.dialects import sqlite

from carpyncho_like.catalog import postgres
from carpyncho_like.catalog.database import is_sqlite
from carpyncho_like.catalog.models import Source, Tile, Verdict
from carpyncho_like.catalog.models.base import TableLike, as_table
from carpyncho_like.errors import CarpynchoError

SOURCES_PER_TILE = 10**10
SOURCES_PER_BATCH = 5000
# Well within the number of parameters that either database takes.
IDS_PER_QUERY = 10_000
# Carpyncho's numbers for the tiles of the bulge and of the disk.
_ZONE_NUMBERS = {"b": 3000, "d": 4000}
# Any other tile's. Its source ids stay below 2**53, which a double holds exactly.
_OTHER_NUMBERS = range(5000, 895_000)


# In place of a tile's name, in a statement that is built once and run with `{"tile": name}`.
# Building a small statement takes several times as long as running it.
ANY_TILE = sa.bindparam("tile", type_=sa.Text)
TileName = str | sa.BindParameter[str]


def tile_id(tile: TileName) -> sa.ScalarSelect[int]:
    return sa.select(Tile.id).where(Tile.name == tile).scalar_subquery()


@lru_cache(1)  # A unit asks several times for its own.
def in_tile(tile: TileName, batch: int | None = None) -> sa.ColumnElement[bool]:
    """A condition on `source`."""
    of_tile = Source.tile_id == tile_id(tile)
    return of_tile if batch is None else of_tile & (Source.batch == batch)


# As `in_tile`, for a statement that is run with a `tile` and a `batch`.
IN_ANY_BATCH = in_tile(ANY_TILE) & (Source.batch == sa.bindparam("batch"))


def is_among(
    db: sa.Connection, column: sa.ColumnElement[int], ids: sa.SelectBase
) -> sa.ColumnElement[bool]:
    """`column IN (ids)`, in a form that makes the database start from those ids.

    `catalog` joins more tables than PostgreSQL will reorder, so for a plain IN or a join it reads
    them whole.
    """
    if is_sqlite(db):
        return column.in_(ids)
    return column == sa.any_(sa.func.array(ids.scalar_subquery()))


def tile_names(db: sa.Connection, wanted: list[str] | None = None) -> list[str]:
    """All tiles, or the ones wanted, which must exist."""
    names = sorted(db.scalars(sa.select(Tile.name)))
    for name in wanted or []:
        if name not in names:
            raise CarpynchoError(f"no tile {name}; the catalogue has {', '.join(names) or 'none'}")
    return sorted(set(wanted)) if wanted else names


def latest_verdicts(tile: TileName) -> sa.Select[Any]:
    """The verdict that counts for each reviewed source of a tile, with its `batch`, by id."""
    later = Verdict.__table__.alias()
    is_overruled = sa.exists().where(
        later.c.source_id == Verdict.source_id, later.c.number > Verdict.number
    )
    batch = sa.select(Source.batch).where(Source.id == Verdict.source_id).scalar_subquery()
    # Told by their ids, so that the few verdicts are searched and not the many sources.
    first_id = sa.cast(tile_id(tile), sa.BigInteger) * SOURCES_PER_TILE
    of_tile = Verdict.source_id.between(first_id, first_id + (SOURCES_PER_TILE - 1))
    query = sa.select(Verdict.__table__, batch.label("batch")).where(of_tile, ~is_overruled)
    return query.order_by(Verdict.source_id)


def ensure_tile(db: sa.Connection, name: str, imported: bool) -> sa.Row[Any]:
    """The tile's row, made if it is new. A tile is either imported or built from pawprints."""
    query = sa.select(Tile).where(Tile.name == name)
    # Another process may take the number meanwhile.
    while db.execute(query).first() is None:
        row = {"id": _free_number(db, name), "name": name, "imported": imported, "last_number": 0}
        insert_unless_present(db, Tile, [row])
    tile = db.execute(query).one()
    if tile.imported != imported:
        held = "imported curves" if tile.imported else "the survey's raw files"
        raise CarpynchoError(f"tile {name} holds {held}; use another name, or remove it first")
    return tile


def insert_unless_present(db: sa.Connection, table: TableLike, rows: list[dict[str, Any]]) -> None:
    db.execute(_insert(is_sqlite(db), table).on_conflict_do_nothing(), rows)


def upsert(db: sa.Connection, table: TableLike, row: dict[str, Any]) -> None:
    """Insert a row. If its key exists, give that row these values."""
    upsert_all(db, table, [row], changing=tuple(row))


def upsert_all(
    db: sa.Connection, table: TableLike, rows: list[dict[str, Any]], changing: tuple[str, ...]
) -> None:
    """Insert rows. Where a key exists, only the columns in `changing` take the new values."""
    if rows:
        db.execute(_upsert(is_sqlite(db), as_table(table), changing), rows)


@cache
def _upsert(on_sqlite: bool, table: sa.Table, changing: tuple[str, ...]) -> sa.Executable:
    insert = _insert(on_sqlite, table)
    changes = {name: insert.excluded[name] for name in changing}
    return insert.on_conflict_do_update(index_elements=table.primary_key, set_=changes)


def _free_number(db: sa.Connection, name: str) -> int:
    """From the name, so that ids do not depend on the order in which tiles arrive."""
    of_survey = re.fullmatch(r"([bd])(\d{3})", name)
    if of_survey:
        number = _ZONE_NUMBERS[of_survey[1]] + int(of_survey[2])
    else:
        number = _OTHER_NUMBERS[xxhash.xxh3_64_intdigest(name.encode()) % len(_OTHER_NUMBERS)]
    while db.scalar(sa.select(Tile.name).where(Tile.id == number, Tile.name != name)):
        number += 1
    return number


def _insert(on_sqlite: bool, table: TableLike) -> Any:
    dialect = sqlite if on_sqlite else postgres
    return dialect.insert(as_table(table))
