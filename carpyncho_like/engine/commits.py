"""Changes to the ledger. Each is made inside a transaction that has locked the tile."""

from __future__ import annotations

from typing import TYPE_CHECKING

import sqlalchemy as sa
import xxhash

from carpyncho_like.catalog.models import Failure, Unit
from carpyncho_like.catalog.queries import upsert
from carpyncho_like.engine.step import Job
from carpyncho_like.engine.task import Task
from carpyncho_like.engine.workspace import Workspace

if TYPE_CHECKING:
    import pyarrow as pa


def digest(*tables: pa.Table) -> str:
    """A hash of the contents of Arrow tables."""
    state = xxhash.xxh3_64()
    for table in tables:
        for batch in table.combine_chunks().to_batches():
            state.update(batch.serialize())
    return state.hexdigest()


def record_result(
    workspace: Workspace, db: sa.Connection, task: Task, result: str, inputs: str | None = None
) -> None:
    """Note the digest of a unit's result. If it is new, what was made from the old one goes.

    `inputs` is the fingerprint of what the result was computed from. A result that a command
    stores, such as imported curves, has none.
    """
    former_result = db.scalar(sa.select(Unit.digest).where(_row_of(Unit, task)))
    if former_result != result:
        _withdraw_dependents(workspace, db, task)
    row = {
        "step": task.step,
        "tile": task.tile,
        "key": task.key,
        "fingerprint": inputs,
        "digest": result,
    }
    upsert(db, Unit, row)
    forget_failure(db, task.step, task.tile, task.key)


def withdraw(job: Job, db: sa.Connection) -> None:
    """Take a unit's result out of the catalogue, with whatever was made from it."""
    _withdraw_dependents(job.workspace, db, Task(job.step.name, job.tile, job.key))
    _erase(job, db)


def forget_failure(db: sa.Connection, step: str, tile: str, key: str) -> None:
    """Delete a unit's failure, if it has one."""
    db.execute(sa.delete(Failure).where(_row_of(Failure, Task(step, tile, key))))


def _withdraw_dependents(workspace: Workspace, db: sa.Connection, task: Task) -> None:
    """Erase a batch's later results, so that new features never stand beside an old score.

    What was made from a file or from a whole tile stays until it has been computed again.
    """
    if workspace.pipeline.is_per_batch(task.step):
        for step in reversed(workspace.pipeline.dependents(task.step)):
            _erase(Job(workspace, step, task.tile, task.key), db)


def _erase(job: Job, db: sa.Connection) -> None:
    """What a command stored under the step's name cannot be computed again, and stays."""
    task = Task(job.step.name, job.tile, job.key)
    was_computed = Unit.fingerprint.is_not(None)
    deleted = db.execute(sa.delete(Unit).where(_row_of(Unit, task), was_computed))
    if deleted.rowcount:
        job.step.clear(job, db)


def _row_of(table: type[Unit] | type[Failure], task: Task) -> sa.ColumnElement[bool]:
    return sa.and_(table.tile == task.tile, table.step == task.step, table.key == task.key)
