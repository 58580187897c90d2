"""Changes to the ledger. Each is made inside a transaction that has locked the tile."""

from typing import Any

import sqlalchemy as sa
import xxhash

from carpyncho_like.catalog.models import Failure, Unit
from carpyncho_like.catalog.models.base import Base
from carpyncho_like.catalog.queries import upsert
from carpyncho_like.engine.step import Job
from carpyncho_like.engine.workspace import Workspace


def digest(*tables: Any) -> str:
    """A hash of the contents of Arrow tables."""
    import pyarrow as pa

    state = xxhash.xxh3_64()
    for table in tables:
        for batch in pa.table(table).combine_chunks().to_batches():
            state.update(batch.serialize())
    return state.hexdigest()


def record(
    workspace: Workspace,
    db: sa.Connection,
    name: str,
    tile: str,
    key: str,
    result: str,
    inputs: str | None = None,
) -> None:
    """Note a unit's result. If it is new, whatever was made from the old one goes with it."""
    if db.scalar(sa.select(Unit.digest).where(_is(Unit, name, tile, key))) != result:
        _withdraw_dependents(workspace, db, name, tile, key)
    row = {"step": name, "tile": tile, "key": key, "fingerprint": inputs, "digest": result}
    upsert(db, Unit, row)
    forget_failure(db, name, tile, key)


def withdraw(job: Job, db: sa.Connection) -> None:
    """Take a unit's result out of the catalogue, with whatever was made from it."""
    _withdraw_dependents(job.workspace, db, job.step.name, job.tile, job.key)
    _erase(job, db)


def forget_failure(db: sa.Connection, name: str, tile: str, key: str) -> None:
    db.execute(sa.delete(Failure).where(_is(Failure, name, tile, key)))


def _withdraw_dependents(
    workspace: Workspace, db: sa.Connection, name: str, tile: str, key: str
) -> None:
    for step in reversed(workspace.pipeline.dependents(name)) if key.isdecimal() else ():
        _erase(Job(workspace, step, tile, key), db)


def _erase(job: Job, db: sa.Connection) -> None:
    """What a command stored under the step's name cannot be computed again, and stays."""
    computed = _is(Unit, job.step.name, job.tile, job.key) & Unit.fingerprint.is_not(None)
    if db.execute(sa.delete(Unit).where(computed)).rowcount:
        job.step.clear(job, db)


def _is(table: type[Base], name: str, tile: str, key: str) -> sa.ColumnElement[bool]:
    columns = table.__table__.c
    return (columns.tile == tile) & (columns.step == name) & (columns.key == key)
