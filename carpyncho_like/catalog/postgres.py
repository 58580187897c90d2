"""What only PostgreSQL needs. Its driver and dialect are slow to import, so they stand apart."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psycopg2
import sqlalchemy as sa
from psycopg2 import errors
from sqlalchemy.dialects.postgresql import insert

__all__ = ["advisory_lock", "insert", "is_outage", "is_refusal"]

# The class of SQLSTATE codes for a broken connection.
_CONNECTION_EXCEPTION = "08"


def is_outage(cause: BaseException) -> bool:
    """Whether the server was out of reach or of room. The driver's own errors have no code."""
    if isinstance(cause, psycopg2.OperationalError | psycopg2.InterfaceError):
        return True
    if not isinstance(cause, psycopg2.Error):
        return False
    return cause.pgcode is None or cause.pgcode.startswith(_CONNECTION_EXCEPTION)


def is_refusal(cause: BaseException) -> bool:
    """Whether this user may not write."""
    return isinstance(cause, errors.ReadOnlySqlTransaction | errors.InsufficientPrivilege)


@contextmanager
def advisory_lock(db: sa.Connection, number: int, wait: bool) -> Iterator[bool]:
    """Whether the connection now holds the lock, which the server frees if it is lost."""
    take = sa.func.pg_advisory_lock if wait else sa.func.pg_try_advisory_lock
    held = db.scalar(sa.select(take(number))) is not False
    try:
        yield held
    finally:
        if held:
            with suppress(sa.exc.SQLAlchemyError):  # A lost connection has released it already.
                db.execute(sa.select(sa.func.pg_advisory_unlock(number)))
