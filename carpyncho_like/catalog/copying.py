"""Copies a whole catalogue, with the user's own tables and views, to another database."""

from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from carpyncho_like.catalog import bulk, schema
from carpyncho_like.catalog.database import Database, is_outage, snapshot, transaction
from carpyncho_like.catalog.dependents import Dependent, build_dependent, find_dependents
from carpyncho_like.catalog.migration import apply_migrations, migrating
from carpyncho_like.errors import CarpynchoError

ROWS_PER_BLOCK = 10_000


@dataclass(frozen=True)
class Copy:
    rows: int
    left_out: list[Dependent]  # The user's views, indexes and triggers whose SQL is SQLite's own.


def copy_catalogue(source: Database, target: Database) -> Copy:
    """One state of the source, all or nothing."""
    if not source.is_sqlite:
        raise CarpynchoError(f"{source} is not SQLite; copy it with pg_dump")
    with migrating(target) as new:
        apply_migrations(new)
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
            left_out = _build_what_fits(new, find_dependents(old))
        new.exec_driver_sql("ANALYZE")
    return Copy(copied, left_out)


def _build_what_fits(db: sa.Connection, dependents: list[Dependent]) -> list[Dependent]:
    """Returns the rest. It takes rounds, since SQLite lets a view precede one that it reads."""
    refused = [dependent for dependent in dependents if not _try_to_build(db, dependent)]
    return refused if refused == dependents else _build_what_fits(db, refused)


def _try_to_build(db: sa.Connection, dependent: Dependent) -> bool:
    try:
        with db.begin_nested():
            build_dependent(db, dependent)
    except sa.exc.DBAPIError as error:
        if is_outage(error):
            raise
        return False
    return True


def _own_tables(db: sa.Connection) -> list[sa.Table]:
    found = sa.MetaData()

    @sa.event.listens_for(found, "column_reflect")
    def widen(_inspector: Any, _table: sa.Table, column: dict[str, Any]) -> None:
        """SQLite's integers and reals all have 64 bits."""
        kind = column["type"]
        wide = {int: sa.BigInteger(), float: sa.Double()}.get(bulk.python_type(kind))
        column["type"] = wide or (
            sa.Text() if isinstance(kind, sa.types.NullType) else kind.as_generic()
        )

    found.reflect(db)
    return [
        t for t in found.sorted_tables if t.name not in (*schema.metadata.tables, "alembic_version")
    ]
