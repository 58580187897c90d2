"""Does one unit of work, in whichever process it is given to."""

import traceback
from enum import StrEnum

import sqlalchemy as sa

from carpyncho_like.catalog import bulk
from carpyncho_like.catalog.database import (
    is_outage,
    now,
    prefer_indexes,
    snapshot,
    transaction,
    wait_for_disk,
)
from carpyncho_like.catalog.models import Failure
from carpyncho_like.catalog.queries import upsert
from carpyncho_like.engine import commits
from carpyncho_like.engine.ledger import LOST, lock_tile
from carpyncho_like.engine.mistakes import check_answer, check_sources
from carpyncho_like.engine.repair import reopen_damaged, retry_readers
from carpyncho_like.engine.step import Job, Loader
from carpyncho_like.engine.stored_files import DamagedFileError, digest_with_file
from carpyncho_like.engine.task import Task
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.errors import CarpynchoError, OutageError
from carpyncho_like.support.files import is_out_of_space, publish
from carpyncho_like.support.threads import one_thread


class Outcome(StrEnum):
    """How an attempt at a unit has ended."""

    DONE = "done"
    FAILED = "failed"
    BUSY = "busy"  # Another run holds the unit.
    SKIPPED = "skipped"  # Another run has done it, or its inputs changed or are being repaired.


def perform(workspace: Workspace, task: Task, wait: bool, keep_connection: bool = False) -> Outcome:
    """Claim the unit, read, compute, and commit if its inputs are still the same."""
    try:
        database = workspace.database
        with database.connect(keep_connection) as db, database.claim(db, task.claim, wait) as held:
            return _attempt(workspace, db, task) if held else Outcome.BUSY
    except Exception as error:
        cause = outage_cause(error)
        if cause:
            raise OutageError(f"{task}: {cause}") from None
        raise


def _attempt(workspace: Workspace, db: sa.Connection, task: Task) -> Outcome:
    prefer_indexes(db)
    step = workspace.pipeline[task.step]
    # Once its unit has committed, a loaded or replaced file may be deleted. Any other unit is
    # merely done again, if a power cut undoes it.
    wait_for_disk(db, isinstance(step, Loader) or bool(step.suffix))
    job = Job(workspace, step, task.tile, task.key)
    inputs = None
    try:
        with snapshot(db):
            ledger, inputs = step.current(job, db)
            if inputs is None or not ledger.is_pending(task.step, task.key, inputs):
                return Outcome.SKIPPED
            job = Job(workspace, step, task.tile, task.key, ledger.digests)
            data = step.read(job, db)
        return _compute_and_commit(job, db, data, inputs)
    except Exception as error:
        if inputs is None or outage_cause(error):
            raise
        outcome = _fail(job, db, inputs, error)
        if isinstance(error, DamagedFileError) and reopen_damaged(workspace, db, error.file):
            return Outcome.SKIPPED  # Its failure stands only until the file is made again.
        return outcome
    finally:
        if step.suffix:
            job.draft.unlink(missing_ok=True)


def _compute_and_commit(job: Job, db: sa.Connection, data: object, inputs: str) -> Outcome:
    step = job.step
    with one_thread():
        answer = step.compute(job, data)
        check_answer(step, answer)
        rows = {table: bulk.to_arrow(table, part) for table, part in answer.items()}
    for table, part in rows.items():
        check_sources(job, db, table, part)
    result = commits.digest(*rows.values())
    if step.suffix:
        result = digest_with_file(result, job.draft)
        publish(job.draft, job.file(step.name, job.key, result).path)
    with transaction(db):
        lock_tile(db, job.tile)
        ledger, current = step.current(job, db)
        if current != inputs:
            return Outcome.SKIPPED
        if ledger.digests[step.name].get(job.key) != result:
            step.write(job, db, rows)
        if ledger.fingerprints[step.name].get(job.key) == LOST:
            retry_readers(db, job.file(step.name, job.key))
        task = Task(step.name, job.tile, job.key)
        commits.record_result(job.workspace, db, task, result, inputs)
    return Outcome.DONE


def _fail(job: Job, db: sa.Connection, inputs: str, error: Exception) -> Outcome:
    """Record the error as the unit's failure, which stands until its inputs change."""
    is_expected = isinstance(error, CarpynchoError)
    message = str(error) if is_expected else f"{type(error).__name__}: {error}"
    with transaction(db):
        lock_tile(db, job.tile)
        _, current = job.step.current(job, db)
        # A file that is still being copied is reported, though it has changed since.
        if current != inputs and not isinstance(job.step, Loader):
            return Outcome.SKIPPED
        failure = {
            "step": job.step.name,
            "tile": job.tile,
            "key": job.key,
            "fingerprint": inputs,
            "message": _storable(message),
            "traceback": _storable("".join(traceback.format_exception(error))),
            "failed_at": now(),
        }
        upsert(db, Failure, failure)
    return Outcome.FAILED


def _storable(text: str) -> str:
    """PostgreSQL's text cannot hold a NUL."""
    return text.replace("\0", "")


def outage_cause(error: BaseException) -> str | None:
    """What gave out, in one line, if the machine failed and not the unit."""
    if not (is_out_of_space(error) or isinstance(error, MemoryError) or is_outage(error)):
        return None
    # SQLAlchemy adds the statement to the driver's own error, which it keeps as `orig`.
    message = str(getattr(error, "orig", error)).strip()
    return message.splitlines()[0] if message else "out of memory"
