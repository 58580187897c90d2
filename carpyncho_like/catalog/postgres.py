"""What only PostgreSQL needs. Its driver and dialect are slow to import, so they stand apart."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

import psycopg2
import sqlalchemy as sa
from psycopg2 import errors
from sqlalchemy.dialects.postgresql import insert

__all__ = ["advisory_locks", "insert", "is_outage", "is_refusal"]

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
def advisory_locks(db: sa.Connection, numbers: Sequence[int], wait: bool) -> Iterator[list[bool]]:
    """Whether the connection now holds each lock, which the server frees if it is lost."""
    answers = _call_on_each(db, "pg_advisory_lock" if wait else "pg_try_advisory_lock", numbers)
    held = [number for number in numbers if answers[number] is not False]
    try:
        yield [number in held for number in numbers]
    finally:
        with suppress(sa.exc.SQLAlchemyError):  # A lost connection has released them already.
            _call_on_each(db, "pg_advisory_unlock", held)


def _call_on_each(db: sa.Connection, function: str, numbers: Sequence[int]) -> dict[int, object]:
    query = f"SELECT number, {function}(number) FROM unnest(%(numbers)s::bigint[]) AS number"
    return {row[0]: row[1] for row in db.exec_driver_sql(query, {"numbers": list(numbers)})}
