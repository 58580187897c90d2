"""Changes to the ledger. Each is made inside a transaction that has locked the tile."""

from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING

import sqlalchemy as sa
import xxhash

from carpyncho_like.catalog.models import Failure, Unit
from carpyncho_like.catalog.queries import ANY_TILE, upsert
from carpyncho_like.engine.step import Job
from carpyncho_like.engine.task import Task
from carpyncho_like.engine.workspace import Workspace

if TYPE_CHECKING:
    import pyarrow as pa

# Built once, as every unit runs them. They take the fields of a `Task`.
_STEP = sa.bindparam("step", type_=sa.Text)
_KEY = sa.bindparam("key", type_=sa.Text)
_OF_KEY = (Unit.tile == ANY_TILE) & (Unit.key == _KEY)
_WAS_COMPUTED = Unit.fingerprint.is_not(None)
_DIGEST = sa.select(Unit.digest).where(_OF_KEY, Unit.step == _STEP)
_COMPUTED_STEPS = sa.select(Unit.step).where(_OF_KEY, _WAS_COMPUTED)
_DELETE_UNIT = sa.delete(Unit).where(_OF_KEY, Unit.step == _STEP, _WAS_COMPUTED)
_DELETE_FAILURE = sa.delete(Failure).where(
    Failure.tile == ANY_TILE, Failure.step == _STEP, Failure.key == _KEY
)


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
    if db.scalar(_DIGEST, asdict(task)) != result:
        _withdraw_dependents(workspace, db, task)
    upsert(db, Unit, {**asdict(task), "fingerprint": inputs, "digest": result})
    forget_failure(db, task.step, task.tile, task.key)


def withdraw(job: Job, db: sa.Connection) -> None:
    """Take a unit's result out of the catalogue, with whatever was made from it."""
    _withdraw_dependents(job.workspace, db, Task(job.step.name, job.tile, job.key))
    _erase(job, db)


def forget_failure(db: sa.Connection, step: str, tile: str, key: str) -> None:
    """Delete a unit's failure, if it has one."""
    db.execute(_DELETE_FAILURE, {"step": step, "tile": tile, "key": key})


def _withdraw_dependents(workspace: Workspace, db: sa.Connection, task: Task) -> None:
    """Erase a batch's later results, so that new features never stand beside an old score.

    What was made from a file or from a whole tile stays until it has been computed again.
    """
    if not workspace.pipeline.is_per_batch(task.step):
        return
    computed = set(db.scalars(_COMPUTED_STEPS, {"tile": task.tile, "key": task.key}))
    for step in reversed(workspace.pipeline.dependents(task.step)):
        if step.name in computed:
            _erase(Job(workspace, step, task.tile, task.key), db)


def _erase(job: Job, db: sa.Connection) -> None:
    """What a command stored under the step's name cannot be computed again, and stays."""
    deleted = db.execute(_DELETE_UNIT, asdict(Task(job.step.name, job.tile, job.key)))
    if deleted.rowcount:
        job.step.clear(job, db)
