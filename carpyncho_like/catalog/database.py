"""Connections, transactions and claims, on SQLite and PostgreSQL."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import sqlalchemy as sa
import xxhash

from carpyncho_like.catalog import file_locks, postgres
from carpyncho_like.errors import CarpynchoError, OutageError

# A writer waits for another, which may be importing a whole tile.
BUSY_TIMEOUT_S = 6 * 3600
CONNECT_TIMEOUT_S = 15
MAX_TABLES_PLANNED = 16
SQLITE_CACHE_KIB = 65_536
_DAMAGE = {sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB}
_OUTAGES = {sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_BUSY, sqlite3.SQLITE_CANTOPEN}


class Database:
    """A database's address. A connection ends with its block, unless it is to be kept."""

    def __init__(self, address: str | None, folder: Path) -> None:
        self.url = _parse(address or "sqlite:///catalog.db", folder)
        self.is_sqlite = self.url.get_backend_name() == "sqlite"
        # A statement outside `transaction` or `snapshot` is a transaction of its own.
        self._engine = self._create_engine(isolation_level="AUTOCOMMIT")
        self._kept: list[sa.Connection] = []

    def __str__(self) -> str:
        if self.is_sqlite:
            return str(self.url.database)
        return self.url.set(query={}).render_as_string(hide_password=True)

    @property
    def is_read_only(self) -> bool:
        """Whether this is an SQLite file that this user cannot change."""
        if not self.is_sqlite or not self._file.exists():
            return False
        return not (os.access(self._file, os.W_OK) and os.access(self._file.parent, os.W_OK))

    @property
    def _file(self) -> Path:
        return Path(str(self.url.database)).resolve()

    @contextmanager
    def connect(self, keep: bool = False) -> Iterator[sa.Connection]:
        """A damaged or read-only database ends the block with an error that names it.

        With `keep`, the connection serves the next such block too, until `close_kept`.
        """
        try:
            with self._open_kept() if keep else self._open() as db:
                yield db
        except Exception as error:  # SQLAlchemy's, or the driver's own.
            if self.is_sqlite and is_damage(error):
                raise CarpynchoError(
                    f"{self} is damaged ({first_line(error)}); restore it from a backup"
                ) from None
            if self.is_read_only and _sqlite_code(error) == sqlite3.SQLITE_READONLY:
                raise CarpynchoError(f"{self} is read-only, and this command writes") from None
            if not self.is_sqlite and postgres.is_refusal(_cause(error)):
                raise CarpynchoError(f"{self}: {first_line(error)}") from None
            raise

    def close_kept(self) -> None:
        """Close the connections that `connect` has kept."""
        while self._kept:
            self._kept.pop().close()

    def session_engine(self) -> sa.Engine:
        """An engine with the driver's ordinary transactions, for the ORM."""
        engine = self._create_engine(immutable=self._lacks_log)
        if self.is_sqlite:
            sa.event.listen(engine, "savepoint", _begin_before_savepoint)
        return engine

    @property
    def _lacks_log(self) -> bool:
        """SQLite makes a write-ahead log even to read, unless told that the file cannot change."""
        return self.is_read_only and not Path(f"{self._file}-wal").exists()

    def _create_engine(self, immutable: bool = False, **options: Any) -> sa.Engine:
        if immutable:
            address = f"{self._file.as_uri()}?mode=ro&immutable=1"
            options["creator"] = lambda: sqlite3.connect(address, uri=True)
        elif self.is_sqlite:
            options["connect_args"] = {"timeout": BUSY_TIMEOUT_S}
        else:
            options["connect_args"] = {"connect_timeout": CONNECT_TIMEOUT_S}
        engine = sa.create_engine(self.url, poolclass=sa.NullPool, hide_parameters=True, **options)
        sa.event.listen(engine, "connect", _set_up_sqlite if self.is_sqlite else _set_up_postgres)
        sa.event.listen(engine, "before_cursor_execute", _plain_values, retval=True)
        return engine

    def _open(self) -> AbstractContextManager[sa.Connection]:
        return self._open_without_log() if self._lacks_log else self._engine.connect()

    @contextmanager
    def _open_kept(self) -> Iterator[sa.Connection]:
        """After an error nothing is known of the connection's state, so it is not kept."""
        db = self._kept.pop() if self._kept else self._engine.connect()
        try:
            yield db
        except BaseException:
            db.close()
            raise
        self._kept.append(db)

    @contextmanager
    def _open_without_log(self) -> Iterator[sa.Connection]:
        """SQLite then takes no locks either, so we check that nobody did change the file."""
        engine = self._create_engine(immutable=True, isolation_level="AUTOCOMMIT")
        modified_ns = self._file.stat().st_mtime_ns
        try:
            with engine.connect() as db:
                yield db
        finally:
            if self._file.stat().st_mtime_ns != modified_ns:
                raise OutageError(f"{self} was changed while it was being read")

    @contextmanager
    def claim(self, db: sa.Connection, name: str, wait: bool) -> Iterator[bool]:
        """Says whether this process now holds `name`. A claim dies with its process."""
        with self.claim_all(db, [name], wait) as held:
            yield held[0]

    def claim_all(
        self, db: sa.Connection, names: Sequence[str], wait: bool
    ) -> AbstractContextManager[list[bool]]:
        """As `claim`, for each name. Two processes that wait for several may block each other."""
        # PostgreSQL's keys are signed.
        numbers = [xxhash.xxh3_64_intdigest(name.encode()) >> 1 for name in names]
        if self.is_sqlite:
            return file_locks.file_locks(Path(f"{self.url.database}-locks"), numbers, wait)
        return postgres.advisory_locks(db, numbers, wait)


def is_sqlite(db: sa.Connection) -> bool:
    return db.dialect.name == "sqlite"


def driver(db: sa.Connection) -> Any:
    """The connection of sqlite3 or psycopg2 itself."""
    return db.connection.driver_connection


def prefer_indexes(db: sa.Connection) -> None:
    """For a unit's queries, which look up one batch.

    Right after a bulk load, PostgreSQL has no statistics yet, and would scan whole tables for each
    batch. `benchmarks/workarounds_database.py` times both ways.
    """
    if not is_sqlite(db):
        db.exec_driver_sql(
            "SET enable_seqscan = off; SET enable_mergejoin = off; SET enable_hashjoin = off"
        )


def wait_for_disk(db: sa.Connection, wait: bool) -> None:
    """Whether this connection's commits return only once they are on the disk.

    If not, a power cut may undo the last of them, each as a whole. A kill undoes none, and the
    next commit that does wait takes all earlier ones to the disk.
    """
    if is_sqlite(db):
        db.exec_driver_sql(f"PRAGMA synchronous = {'FULL' if wait else 'NORMAL'}")
    else:
        db.exec_driver_sql(f"SET synchronous_commit = {'DEFAULT' if wait else 'off'}")


def snapshot(db: sa.Connection) -> AbstractContextManager[None]:
    """Reads inside see one state of the database, and block nobody."""
    return _begin(db, sqlite_mode="DEFERRED", postgres_level="REPEATABLE READ")


def transaction(db: sa.Connection) -> AbstractContextManager[None]:
    """Writes inside are stored all or not at all."""
    return _begin(db, sqlite_mode="IMMEDIATE", postgres_level="READ COMMITTED")


def now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


def first_line(error: BaseException) -> str:
    """What the database said, without the statement."""
    return str(_cause(error)).strip().partition("\n")[0]


def is_outage(error: BaseException) -> bool:
    """Whether the database was full, busy, damaged or out of reach: no fault of the work."""
    cause = _cause(error)
    if isinstance(cause, sqlite3.Error):
        return _sqlite_code(cause) in _OUTAGES or is_damage(cause)
    return postgres.is_outage(cause)


def _cause(error: BaseException) -> Any:
    """The driver's own error, which SQLAlchemy wraps."""
    return getattr(error, "orig", error)


def is_damage(error: BaseException) -> bool:
    """Whether SQLite has found its file damaged."""
    # A bad format number in the header has no error code of its own.
    return _sqlite_code(error) in _DAMAGE or first_line(error) == "unsupported file format"


def _sqlite_code(error: BaseException) -> int:
    """The primary result code, which is the low byte of the extended one."""
    return getattr(_cause(error), "sqlite_errorcode", 0) & 0xFF


def _set_up_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute(f"PRAGMA cache_size = -{SQLITE_CACHE_KIB}")


def _set_up_postgres(connection: Any, _: object) -> None:
    """Compiling a query of the views takes longer than running it.

    And the planner reorders only so many joined tables, 8 by default. With `catalog` among them, it
    would work out that whole view first.
    """
    with connection.cursor() as cursor:
        cursor.execute("SET jit = off")
        cursor.execute(f"SET join_collapse_limit = {MAX_TABLES_PLANNED}")
        cursor.execute(f"SET from_collapse_limit = {MAX_TABLES_PLANNED}")
        cursor.execute(f"SET geqo_threshold = {MAX_TABLES_PLANNED + 1}")
    connection.commit()


def _begin_before_savepoint(db: sa.Connection, _: str | None) -> None:
    """sqlite3 begins a transaction only at the first write, and a savepoint outside one commits."""
    if not driver(db).in_transaction:
        driver(db).execute("BEGIN IMMEDIATE")


def _plain_values(_db: Any, _cursor: Any, statement: str, values: Any, *_: Any) -> tuple[str, Any]:
    """psycopg2 refuses NumPy's scalars, and sqlite3 would take them for blobs, and match nothing.

    The drivers' own adapters are global, and would change a user's other connections too.
    `benchmarks/workarounds_database.py` times this.
    """

    def plain(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: plain(item) for name, item in value.items()}
        if isinstance(value, list | tuple):
            return type(value)(map(plain, value))
        return value.item() if hasattr(value, "dtype") else value

    return statement, plain(values)


@contextmanager
def _begin(db: sa.Connection, sqlite_mode: str, postgres_level: str) -> Iterator[None]:
    db.commit()  # SQLAlchemy counts the statements so far as a transaction, though they are stored.
    if is_sqlite(db):
        with db.begin():
            db.exec_driver_sql(f"BEGIN {sqlite_mode}")  # The driver cannot choose this each time.
            yield
        return
    db.execution_options(isolation_level=postgres_level)
    try:
        with db.begin():
            yield
    finally:
        if not db.invalidated:
            db.execution_options(isolation_level="AUTOCOMMIT")


def _parse(address: str, folder: Path) -> sa.URL:
    try:
        url = sa.make_url(address)
    except (sa.exc.ArgumentError, ValueError):
        url = sa.URL.create("unknown")
    if "@" in (url.host or ""):  # The host would otherwise be shown, with half the password in it.
        raise CarpynchoError("DATABASE_URL: write an @ in the password as %40")
    if url.get_backend_name() in ("postgresql", "postgres"):
        return url.set(drivername="postgresql+psycopg2")
    if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
        return url.set(database=str(folder / str(url.database)))
    raise CarpynchoError(
        "DATABASE_URL must look like postgresql://user@host/name or sqlite:///file"
    )
