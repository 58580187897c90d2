"""Runs a user's own SQL, without letting it write."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from sqlalchemy.engine.interfaces import DBAPICursor

from carpyncho_like.catalog.database import Database, driver, first_line, is_damage
from carpyncho_like.errors import CarpynchoError

ROWS_PER_FETCH = 10_000
# A second statement could end the read-only transaction. The server opens a cursor for one
# statement only, and keeps its rows until they are fetched.
_OPEN_CURSOR = """DO $$ DECLARE rows refcursor := 'stream'; BEGIN
    OPEN rows NO SCROLL FOR EXECUTE current_setting('carpyncho.query');
END $$"""


def stream(database: Database, query: str) -> Iterator[tuple[list[str], list[tuple[Any, ...]]]]:
    """The column names with each block of rows. There is always a first block, if an empty one."""
    with database.connect() as db:
        connection = driver(db)
        start = _start_on_sqlite if database.is_sqlite else _start_on_postgres
        try:
            with closing(start(connection, query)) as cursor:
                block = list(map(tuple, cursor.fetchmany(ROWS_PER_FETCH)))
                names = [column[0] for column in cursor.description or []]
                yield names, block
                while block := list(map(tuple, cursor.fetchmany(ROWS_PER_FETCH))):
                    yield names, block
        except connection.Error as error:
            if is_damage(error):
                raise  # `connect` names the file.
            raise CarpynchoError(
                f"the query failed: {first_line(error)} (queries can only read, one at a time)"
            ) from None


def _start_on_sqlite(connection: Any, query: str) -> DBAPICursor:
    connection.execute("PRAGMA query_only = ON")
    connection.set_authorizer(_refuse_side_effects)
    return connection.execute(query)


def _start_on_postgres(connection: Any, query: str) -> DBAPICursor:
    connection.set_session(readonly=True, autocommit=False)
    with connection.cursor() as cursor:
        cursor.execute("SELECT set_config('carpyncho.query', %s, true)", [query])
        cursor.execute(_OPEN_CURSOR)
    return connection.cursor("stream")


def _refuse_side_effects(action: int, name: str | None, *_: str | None) -> int:
    """`query_only` stops changes to the catalogue, but not new files or a new journal mode."""
    only_describes = str(name).lower().startswith(("table_", "index_"))
    is_setting = action == sqlite3.SQLITE_PRAGMA and not only_describes
    if is_setting or action == sqlite3.SQLITE_ATTACH:
        return sqlite3.SQLITE_DENY
    return sqlite3.SQLITE_OK
