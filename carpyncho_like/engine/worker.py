"""Does one unit of work, or a bundle of small ones, in whichever process it is given to."""

import traceback
from dataclasses import asdict, dataclass, replace
from enum import StrEnum
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING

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
from carpyncho_like.catalog.models.base import TableLike
from carpyncho_like.catalog.queries import upsert
from carpyncho_like.engine import commits, joining
from carpyncho_like.engine.bundles import Bundle
from carpyncho_like.engine.ledger import LOST, Ledger, lock_tile, lock_tiles, read_ledgers
from carpyncho_like.engine.mistakes import check_answer, check_sources
from carpyncho_like.engine.repair import reopen_damaged, retry_readers
from carpyncho_like.engine.step import Job, Loader
from carpyncho_like.engine.stored_files import DamagedFileError, digest_with_file
from carpyncho_like.engine.task import Task
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.errors import CarpynchoError, OutageError
from carpyncho_like.support.files import is_out_of_space, publish_all
from carpyncho_like.support.threads import one_thread

if TYPE_CHECKING:
    import pyarrow as pa


class Outcome(StrEnum):
    """How an attempt at a unit has ended."""

    DONE = "done"
    FAILED = "failed"
    BUSY = "busy"  # Another run holds the unit.
    SKIPPED = "skipped"  # Another run has done it, or its inputs changed or are being repaired.


def perform(
    workspace: Workspace, bundle: Bundle, wait: bool, keep_connection: bool = False
) -> dict[Task, Outcome]:
    """Claim the units, read, compute, and commit those whose inputs are still the same."""
    database = workspace.database
    claims = [task.claim for task in bundle.tasks]
    try:
        with database.connect(keep_connection) as db, database.claim_all(db, claims, wait) as held:
            outcomes = dict.fromkeys(bundle.tasks, Outcome.BUSY)
            if any(held):
                own = replace(bundle, tasks=tuple(compress(bundle.tasks, held)))
                outcomes |= _Attempt(workspace, db, own).run()
            return outcomes
    except Exception as error:
        if len(bundle.tasks) == 1:
            cause = outage_cause(error)
            if cause:
                raise OutageError(f"{bundle.tasks[0]}: {cause}") from None
            raise
    # Nothing is stored. One by one, the fault falls on the unit that has it, and on no other.
    outcomes = {}
    for single in bundle.one_by_one():
        outcomes |= perform(workspace, single, wait, keep_connection)
    return outcomes


@dataclass(frozen=True)
class _Computed:
    """A job's rows, and the digest of the result for each of its tiles."""

    job: Job
    rows: dict[TableLike, "pa.Table"]
    digests: dict[str, str]


class _Attempt:
    """The work on a bundle's claimed units. Each is of another tile, and is known by it."""

    def __init__(self, workspace: Workspace, db: sa.Connection, bundle: Bundle) -> None:
        self.workspace = workspace
        self.db = db
        self.tasks = bundle.tasks
        self.step = workspace.pipeline[bundle.tasks[0].step]
        self.key = bundle.tasks[0].key
        self.joins = bundle.of_small_tiles and self.step.joins
        # The fingerprints of the units that were still pending when they were read.
        self.inputs: dict[str, str] = {}
        self.jobs: list[Job] = []
        self.tile_of_source: dict[int, str] = {}
        # The place in the store of each draft.
        self.files: dict[Path, Path] = {}

    def run(self) -> dict[Task, Outcome]:
        prefer_indexes(self.db)
        # Once its unit has committed, a loaded or replaced file may be deleted. Any other unit is
        # merely done again, if a power cut undoes it.
        wait_for_disk(self.db, isinstance(self.step, Loader) or bool(self.step.suffix))
        try:
            with snapshot(self.db):
                self._find_jobs()
                read = [(job, self.step.read(job, self.db)) for job in self.jobs]
            computed = [self._compute(job, data) for job, data in read]
            publish_all(self.files)
            done = self._commit(computed) if computed else set()
        except Exception as error:
            if len(self.tasks) > 1 or not self.inputs or outage_cause(error):
                raise
            return {self.tasks[0]: self._fail(error)}
        finally:
            if self.step.suffix:
                for job in self.jobs:
                    job.draft.unlink(missing_ok=True)
        return {task: Outcome.DONE if task.tile in done else Outcome.SKIPPED for task in self.tasks}

    def _current(self) -> tuple[dict[str, Ledger], dict[str, str]]:
        """Each tile's ledger as its unit needs it, and the fingerprint of the unit's inputs now."""
        tiles = [task.tile for task in self.tasks]
        ledgers = read_ledgers(self.db, tiles, self.key if self.step.narrow else None)
        signature = self.step.signature(self.workspace, self.db)
        inputs = {}
        for tile, ledger in ledgers.items():
            planned = self.step.fingerprints(self.workspace, ledger, signature)
            if self.key in planned:
                inputs[tile] = planned[self.key]
        return ledgers, inputs

    def _find_jobs(self) -> None:
        """A job for each unit that is still pending, or for each set that is computed as one."""
        ledgers, current = self._current()
        for tile, inputs in current.items():
            ledger = ledgers[tile]
            if ledger.is_pending(self.step.name, self.key, inputs):
                self.inputs[tile] = inputs
                self.jobs.append(Job(self.workspace, self.step, tile, self.key, ledger.digests))
        if self.joins:
            self.jobs = joining.join(self.jobs, ledgers)
            for job in self.jobs:
                self.tile_of_source |= joining.tiles_of_sources(job, self.db)

    def _compute(self, job: Job, data: object) -> _Computed:
        with one_thread():
            answer = self.step.compute(job, data)
            check_answer(self.step, answer)
            rows = {table: bulk.to_arrow(table, part) for table, part in answer.items()}
        for table, part in rows.items():
            check_sources(job, self.db, table, part)
        if self.joins:
            return _Computed(job, rows, joining.digests(job, rows, self.tile_of_source))
        digest = commits.digest(*rows.values())
        if self.step.suffix:
            digest = digest_with_file(digest, job.draft)
            self.files[job.draft] = job.file(self.step.name, job.key, digest).path
        return _Computed(job, rows, {job.tile: digest})

    def _commit(self, computed: list[_Computed]) -> set[str]:
        """Store the units whose inputs are still the same, and return their tiles."""
        name, key = self.step.name, self.key
        results = {}
        with transaction(self.db):
            lock_tiles(self.db, self.inputs.keys())
            ledgers, current = self._current()
            for part in computed:
                valid = [tile for tile in part.job.tiles if current.get(tile) == self.inputs[tile]]
                changed = []
                for tile in valid:
                    results[tile] = commits.Result(part.digests[tile], self.inputs[tile])
                    if ledgers[tile].digests[name].get(key) != part.digests[tile]:
                        changed.append(tile)
                    if ledgers[tile].fingerprints[name].get(key) == LOST:
                        retry_readers(self.db, part.job.file(name, key))
                if changed:
                    self._write(part, changed)
            commits.record_results(self.workspace, self.db, name, key, results)
        return set(results)

    def _write(self, part: _Computed, tiles: list[str]) -> None:
        job, rows = part.job, part.rows
        if tiles != job.tiles:
            job = joining.with_tiles(job, tiles)
            rows = joining.rows_of_tiles(rows, self.tile_of_source, tiles)
        self.step.write(job, self.db, rows)

    def _fail(self, error: Exception) -> Outcome:
        """Record the error as the one unit's failure, which stands until its inputs change."""
        (task,) = self.tasks
        is_expected = isinstance(error, CarpynchoError)
        message = str(error) if is_expected else f"{type(error).__name__}: {error}"
        failure = {
            **asdict(task),
            "fingerprint": self.inputs[task.tile],
            "message": _storable(message),
            "traceback": _storable("".join(traceback.format_exception(error))),
            "failed_at": now(),
        }
        with transaction(self.db):
            lock_tile(self.db, task.tile)
            _, current = self._current()
            # A file that is still being copied is reported, though it has changed since.
            stands = current == self.inputs or isinstance(self.step, Loader)
            if stands:
                upsert(self.db, Failure, failure)
        damaged = error.file if isinstance(error, DamagedFileError) else None
        if damaged and reopen_damaged(self.workspace, self.db, damaged):
            return Outcome.SKIPPED  # Its failure stands only until the file is made again.
        return Outcome.FAILED if stands else Outcome.SKIPPED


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
