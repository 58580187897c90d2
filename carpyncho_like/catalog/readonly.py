"""Runs a user's own SQL, without letting it write."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from carpyncho_like.catalog.database import Database, driver, first_line, is_outage
from carpyncho_like.errors import CarpynchoError

ROWS_PER_FETCH = 10_000


def stream(database: Database, query: str) -> Iterator[tuple[list[str], list[tuple[Any, ...]]]]:
    """The column names with each block of rows. There is always a first block, if an empty one."""
    _require_one_statement(query)
    with database.connect() as db:
        connection = driver(db)
        if database.is_sqlite:
            connection.execute("PRAGMA query_only = ON")
            connection.set_authorizer(_refuse_side_effects)
            cursor = closing(connection.cursor())
        else:
            connection.set_session(readonly=True, autocommit=False)
            # A named cursor leaves the rows on the server, but takes only a SELECT.
            explains = query.lstrip().lower().startswith("explain")
            cursor = closing(connection.cursor(None if explains else "stream"))
        try:
            with cursor as rows:
                rows.execute(query)
                block = rows.fetchmany(ROWS_PER_FETCH)
                names = [column[0] for column in rows.description or []]
                yield names, block
                while block := rows.fetchmany(ROWS_PER_FETCH):
                    yield names, block
        except connection.Error as error:
            if database.is_sqlite and is_outage(error):
                raise
            cause = first_line(error)
            raise CarpynchoError(f"the query failed: {cause} (queries can only read)") from None


def _refuse_side_effects(action: int, name: str | None, *_: str | None) -> int:
    """`query_only` stops changes to the catalogue, but not new files or a new journal mode."""
    harmless = action != sqlite3.SQLITE_PRAGMA or str(name).lower().startswith(("table_", "index_"))
    return (
        sqlite3.SQLITE_OK if harmless and action != sqlite3.SQLITE_ATTACH else sqlite3.SQLITE_DENY
    )


def _require_one_statement(query: str) -> None:
    """PostgreSQL would run a second statement, which could end the read-only transaction."""
    *statements, rest = query.split(";")
    for count in range(1, len(statements) + 1):
        if sqlite3.complete_statement(";".join(statements[:count]) + ";"):
            lines = "".join([*statements[count:], rest]).splitlines()
            if any(line.strip() and not line.strip().startswith("--") for line in lines):
                raise CarpynchoError("give one statement at a time")
            return
