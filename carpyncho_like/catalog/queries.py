"""Small queries that the engine and many steps share."""

import re
from typing import Any

import sqlalchemy as sa
import xxhash

from carpyncho_like.catalog.database import is_sqlite
from carpyncho_like.catalog.models import Source, Tile
from carpyncho_like.catalog.models.base import TableLike, as_table
from carpyncho_like.errors import CarpynchoError

SOURCES_PER_TILE = 10**10
SOURCES_PER_BATCH = 5000


def tile_id(tile: str) -> sa.ScalarSelect[int]:
    return sa.select(Tile.id).where(Tile.name == tile).scalar_subquery()


def in_tile(tile: str, batch: int | None = None) -> sa.ColumnElement[bool]:
    """A condition on `source`."""
    of_tile = Source.tile_id == tile_id(tile)
    return of_tile if batch is None else of_tile & (Source.batch == batch)


def tile_names(db: sa.Connection, wanted: list[str] | None = None) -> list[str]:
    """All tiles, or the ones wanted, which must exist."""
    names = sorted(db.scalars(sa.select(Tile.name)))
    for name in wanted or []:
        if name not in names:
            raise CarpynchoError(f"no tile {name}; the catalogue has {', '.join(names) or 'none'}")
    return sorted(set(wanted)) if wanted else names


def ensure_tile(db: sa.Connection, name: str, imported: bool) -> Any:
    """The tile's row, made if it is new. A tile is either imported or built from pawprints."""
    while (tile := db.execute(sa.select(Tile).where(Tile.name == name)).first()) is None:
        if vvv := re.fullmatch(r"([bd])(\d{3})", name):
            number = {"b": 3000, "d": 4000}[vvv[1]] + int(vvv[2])
        else:  # From the name, so that ids do not depend on the order in which tiles arrive.
            number = 5000 + xxhash.xxh3_64_intdigest(name.encode()) % 890_000
        while db.scalar(sa.select(Tile.name).where(Tile.id == number, Tile.name != name)):
            number += 1
        row = {"id": number, "name": name, "imported": imported, "last_number": 0}
        db.execute(_insert(db, Tile).values(row).on_conflict_do_nothing())
    if tile.imported != imported:
        held = "imported curves" if tile.imported else "the survey's raw files"
        raise CarpynchoError(f"tile {name} holds {held}; use another name, or remove it first")
    return tile


def upsert(db: sa.Connection, table: TableLike, row: dict[str, Any], **changes: Any) -> None:
    """Insert a row. If its key exists, replace that row, or apply only `changes` if given."""
    keys = as_table(table).primary_key.columns
    statement = _insert(db, table).values(row)
    db.execute(statement.on_conflict_do_update(index_elements=keys, set_=changes or row))


def _insert(db: sa.Connection, table: TableLike) -> Any:
    if is_sqlite(db):
        from sqlalchemy.dialects import sqlite

        return sqlite.insert(as_table(table))
    from sqlalchemy.dialects import postgresql

    return postgresql.insert(as_table(table))
