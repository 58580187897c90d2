"""Copies a whole catalogue, with any tables of the user's own, to another database."""

from typing import Any

import sqlalchemy as sa

from carpyncho_like.catalog import bulk, schema
from carpyncho_like.catalog.database import Database, snapshot, transaction
from carpyncho_like.errors import CarpynchoError

ROWS_PER_BLOCK = 10_000


def copy_catalogue(source: Database, target: Database) -> int:
    """One state of the source, all or nothing. Returns the number of rows."""
    if not source.is_sqlite:
        raise CarpynchoError(f"{source} is not SQLite; copy it with pg_dump")
    schema.upgrade(target)
    copied = 0
    with source.connect() as old, target.connect() as new:
        with snapshot(old), transaction(new):
            own = _own_tables(old)
            for table in own:
                table.create(new, checkfirst=True)
            for table in [*schema.metadata.sorted_tables, *own]:
                if new.execute(sa.select(table).limit(1)).first():
                    raise CarpynchoError(f"{target} is not empty: its table {table.name} has rows")
                for rows in old.execute(sa.select(table)).partitions(ROWS_PER_BLOCK):
                    bulk.insert(new, table, bulk.to_frame(rows, list(table.c)))
                    copied += len(rows)
        new.exec_driver_sql("ANALYZE")
    return copied


def _own_tables(db: sa.Connection) -> list[sa.Table]:
    found = sa.MetaData()

    @sa.event.listens_for(found, "column_reflect")
    def widen(_inspector: Any, _table: sa.Table, column: dict[str, Any]) -> None:
        """SQLite's integers and reals all have 64 bits."""
        kind = column["type"]
        wide = {int: sa.BigInteger(), float: sa.Double()}.get(kind.python_type)
        column["type"] = wide or (
            sa.Text() if isinstance(kind, sa.types.NullType) else kind.as_generic()
        )

    found.reflect(db)
    return [
        t for t in found.sorted_tables if t.name not in (*schema.metadata.tables, "alembic_version")
    ]
