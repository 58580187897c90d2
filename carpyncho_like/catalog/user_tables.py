"""Tables of users' own loaders and steps. Migrations leave them alone."""

from collections.abc import Iterable
from typing import Any

import sqlalchemy as sa
from sqlalchemy.schema import CreateColumn

from carpyncho_like.catalog.database import Database, transaction
from carpyncho_like.catalog.models import Source
from carpyncho_like.catalog.models.base import Base, Id, TableLike, as_table
from carpyncho_like.catalog.views import VIEWS
from carpyncho_like.errors import CarpynchoError

_TYPES = {float: sa.Double, int: sa.BigInteger, str: sa.Text, bool: sa.Boolean}


def source_table(name: str, /, **columns: type) -> sa.Table:
    """For a step: `source_id`, and columns of float, int, str or bool."""
    owner = sa.ForeignKey(Source.__table__.c.id, ondelete="CASCADE")
    return _table(name, columns, sa.Column("source_id", Id, owner, nullable=False, index=True))


def file_table(name: str, /, **columns: type) -> sa.Table:
    """For a loader: `tile` and `file`, which are filled in for it, and its own columns."""
    return _table(name, columns, sa.Column("tile", sa.Text), sa.Column("file", sa.Text, index=True))


def ensure_own_tables(database: Database, db: sa.Connection, tables: Iterable[TableLike]) -> None:
    """Create the tables and columns that are missing. None is ever dropped."""
    for table in (t for t in map(as_table, tables) if t.metadata is not Base.metadata):
        with database.claim(db, "schema", wait=True), transaction(db):
            table.create(db, checkfirst=True)
            stored = {column["name"] for column in sa.inspect(db).get_columns(table.name)}
            for column in (column for column in table.c if column.name not in stored):
                name = db.dialect.identifier_preparer.format_table(table)
                db.exec_driver_sql(f"ALTER TABLE {name} ADD {CreateColumn(column).compile(db)}")


def _table(name: str, columns: dict[str, type], *keys: sa.Column[Any]) -> sa.Table:
    if name in Base.metadata.tables or name in VIEWS:
        raise CarpynchoError(f"the catalogue has a table {name} of its own; choose another name")
    for column, kind in columns.items():
        if kind not in _TYPES:
            raise CarpynchoError(f"the column {name}.{column} must be float, int, str or bool")
    return sa.Table(
        name, sa.MetaData(), *keys, *(sa.Column(n, _TYPES[t]) for n, t in columns.items())
    )
