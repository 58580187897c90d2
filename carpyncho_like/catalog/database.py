"""Connections, transactions and claims, on SQLite and PostgreSQL."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import sqlalchemy as sa
import xxhash

from carpyncho_like.errors import CarpynchoError, OutageError

LOCK_FILES = 1024
# A writer waits for another, which may be importing a whole tile.
BUSY_TIMEOUT_S = 6 * 3600
# PostgreSQL's codes for a read-only transaction and for a missing privilege.
_REFUSALS = {"25006", "42501"}
_DAMAGE = {sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB}
_OUTAGES = {sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_BUSY, sqlite3.SQLITE_CANTOPEN}


class Database:
    """A database's address. Connections are never pooled, so none can leak into another process."""

    def __init__(self, address: str | None, folder: Path) -> None:
        self.url = _parse(address or "sqlite:///catalog.db", folder)
        self.is_sqlite = self.url.get_backend_name() == "sqlite"
        options = {"timeout": BUSY_TIMEOUT_S} if self.is_sqlite else {"connect_timeout": 15}
        self._engine = _create_engine(self.url, connect_args=options)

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
    def connect(self) -> Iterator[sa.Connection]:
        """A damaged or read-only database ends the block with an error that names it."""
        try:
            with self._open() as db:
                if self.is_sqlite:
                    db.exec_driver_sql("PRAGMA foreign_keys = ON")
                    db.exec_driver_sql("PRAGMA cache_size = -65536")
                else:
                    db.exec_driver_sql("SET jit = off")  # It takes longer than the views' queries.
                yield db
        except Exception as error:  # SQLAlchemy's, or the driver's own.
            if self.is_sqlite and _is_damage(error):
                raise CarpynchoError(
                    f"{self} is damaged ({first_line(error)}); restore it from a backup"
                ) from None
            if self.is_read_only and _sqlite_code(error) == sqlite3.SQLITE_READONLY:
                raise CarpynchoError(f"{self} is read-only, and this command writes") from None
            if not self.is_sqlite and getattr(_cause(error), "pgcode", None) in _REFUSALS:
                raise CarpynchoError(f"{self}: {first_line(error)}") from None
            raise

    def _open(self) -> AbstractContextManager[sa.Connection]:
        if self.is_read_only and not Path(f"{self._file}-wal").exists():
            return self._open_without_log()
        return self._engine.connect()

    @contextmanager
    def _open_without_log(self) -> Iterator[sa.Connection]:
        """SQLite makes a write-ahead log even to read, unless told that the file cannot change.
        It then takes no locks either, so we check that nobody did change it."""
        address = f"{self._file.as_uri()}?mode=ro&immutable=1"
        engine = _create_engine(self.url, creator=lambda: sqlite3.connect(address, uri=True))
        modified_ns = self._file.stat().st_mtime_ns
        try:
            with engine.connect() as db:
                yield db
        finally:
            if self._file.stat().st_mtime_ns != modified_ns:
                raise OutageError(f"{self} was changed while it was being read")

    @contextmanager
    def claim(self, db: sa.Connection, name: str, wait: bool) -> Iterator[bool]:
        """Whether this process now holds `name`. A claim dies with its process."""
        number = xxhash.xxh3_64_intdigest(name.encode()) >> 1
        with (
            self._file_lock(number, wait) if self.is_sqlite else _advisory(db, number, wait) as held
        ):
            yield held

    @contextmanager
    def _file_lock(self, number: int, wait: bool) -> Iterator[bool]:
        import filelock

        lock = filelock.FileLock(Path(f"{self.url.database}-locks", str(number % LOCK_FILES)))
        with suppress(filelock.Timeout):
            lock.acquire(blocking=wait)
        try:
            yield lock.is_locked
        finally:
            lock.release()


def is_sqlite(db: sa.Connection) -> bool:
    return db.dialect.name == "sqlite"


def driver(db: sa.Connection) -> Any:
    """The connection of sqlite3 or psycopg2 itself."""
    return db.connection.driver_connection


def prefer_indexes(db: sa.Connection) -> None:
    """For a unit's queries, which look up one batch. Right after a bulk load, PostgreSQL has no
    statistics yet, and would scan whole tables for each."""
    if not is_sqlite(db):
        db.exec_driver_sql(
            "SET enable_seqscan = off; SET enable_mergejoin = off; SET enable_hashjoin = off"
        )


def snapshot(db: sa.Connection) -> AbstractContextManager[None]:
    """Reads inside see one state of the database, and block nobody."""
    return _between(db, "BEGIN" if is_sqlite(db) else "BEGIN ISOLATION LEVEL REPEATABLE READ")


def transaction(db: sa.Connection) -> AbstractContextManager[None]:
    """Writes inside are stored all or not at all."""
    return _between(db, "BEGIN IMMEDIATE" if is_sqlite(db) else "BEGIN")


def now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


def first_line(error: BaseException) -> str:
    """What the database said, without the statement."""
    return str(_cause(error)).strip().partition("\n")[0]


def is_outage(error: BaseException) -> bool:
    """Whether the database was full, busy, damaged or out of reach: no fault of the work."""
    cause = _cause(error)
    if isinstance(cause, sqlite3.Error):
        return _sqlite_code(cause) in _OUTAGES or _is_damage(cause)
    if hasattr(cause, "pgcode"):
        import psycopg2

        lost = isinstance(cause, psycopg2.OperationalError | psycopg2.InterfaceError)
        return lost or cause.pgcode is None or cause.pgcode.startswith("08")
    return False


def _cause(error: BaseException) -> Any:
    """The driver's own error, which SQLAlchemy wraps."""
    return getattr(error, "orig", error)


def _is_damage(error: BaseException) -> bool:
    # A bad format number in the header has no error code of its own.
    return _sqlite_code(error) in _DAMAGE or first_line(error) == "unsupported file format"


def _sqlite_code(error: BaseException) -> int:
    """The primary result code, which is the low byte of the extended one."""
    return getattr(_cause(error), "sqlite_errorcode", 0) & 0xFF


def _create_engine(url: sa.URL, **options: Any) -> sa.Engine:
    engine = sa.create_engine(
        url, poolclass=sa.NullPool, isolation_level="AUTOCOMMIT", hide_parameters=True, **options
    )
    sa.event.listen(engine, "before_cursor_execute", _plain_values, retval=True)
    return engine


def _plain_values(_db: Any, _cursor: Any, statement: str, values: Any, *_: Any) -> tuple[str, Any]:
    """psycopg2 refuses NumPy's scalars, and sqlite3 would take them for blobs."""

    def plain(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: plain(item) for name, item in value.items()}
        if isinstance(value, list | tuple):
            return type(value)(map(plain, value))
        return value.item() if hasattr(value, "dtype") else value

    return statement, plain(values)


@contextmanager
def _between(db: sa.Connection, begin: str) -> Iterator[None]:
    db.exec_driver_sql(begin)
    try:
        yield
    except BaseException:
        with suppress(sa.exc.SQLAlchemyError):  # The error itself may have ended the transaction.
            db.exec_driver_sql("ROLLBACK")
        raise
    db.exec_driver_sql("COMMIT")


@contextmanager
def _advisory(db: sa.Connection, number: int, wait: bool) -> Iterator[bool]:
    take = sa.func.pg_advisory_lock if wait else sa.func.pg_try_advisory_lock
    held = db.scalar(sa.select(take(number))) is not False
    try:
        yield held
    finally:
        if held:
            with suppress(sa.exc.SQLAlchemyError):  # A lost connection has released it already.
                db.execute(sa.select(sa.func.pg_advisory_unlock(number)))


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
