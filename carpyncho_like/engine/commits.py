"""Changes to the ledger. Each is made inside a transaction that has locked the tile."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

import sqlalchemy as sa
import xxhash

from carpyncho_like.catalog.models import Failure, Unit
from carpyncho_like.catalog.queries import ANY_TILE, upsert_all
from carpyncho_like.engine.step import Job
from carpyncho_like.engine.task import Task
from carpyncho_like.engine.workspace import Workspace

if TYPE_CHECKING:
    import pyarrow as pa

# Built once, as every unit runs them. They take the fields of a `Task`, or several `tiles`.
_STEP = sa.bindparam("step", type_=sa.Text)
_KEY = sa.bindparam("key", type_=sa.Text)
_TILES = sa.bindparam("tiles", type_=sa.Text, expanding=True)
_OF_KEY = (Unit.tile == ANY_TILE) & (Unit.key == _KEY)
_WAS_COMPUTED = Unit.fingerprint.is_not(None)
_OF_KEY_IN_TILES = Unit.tile.in_(_TILES) & (Unit.key == _KEY)
_DIGESTS = sa.select(Unit.tile, Unit.digest).where(_OF_KEY_IN_TILES, Unit.step == _STEP)
_COMPUTED_STEPS = sa.select(Unit.tile, Unit.step).where(_OF_KEY_IN_TILES, _WAS_COMPUTED)
_DELETE_UNIT = sa.delete(Unit).where(_OF_KEY, Unit.step == _STEP, _WAS_COMPUTED)
_DELETE_FAILURES = sa.delete(Failure).where(
    Failure.tile.in_(_TILES), Failure.step == _STEP, Failure.key == _KEY
)


@dataclass(frozen=True)
class Result:
    """The digest of a unit's result, and the fingerprint of what it was computed from."""

    digest: str
    inputs: str | None


def digest(*tables: pa.Table) -> str:
    """A hash of the contents of Arrow tables."""
    state = xxhash.xxh3_64()
    for table in tables:
        for batch in table.combine_chunks().to_batches():
            state.update(batch.serialize())
    return state.hexdigest()


def record_stored(
    workspace: Workspace, db: sa.Connection, step: str, key: str, digests: Mapping[str, str]
) -> None:
    """Note each tile's digest of what a command has stored, such as imported curves."""
    results = {tile: Result(digest, inputs=None) for tile, digest in digests.items()}
    record_results(workspace, db, step, key, results)


def record_results(
    workspace: Workspace, db: sa.Connection, step: str, key: str, results: Mapping[str, Result]
) -> None:
    """Note each tile's result for a step and key. If it is new, what the old one gave goes."""
    units = {"step": step, "key": key, "tiles": list(results)}
    former = {row.tile: row.digest for row in db.execute(_DIGESTS, units)}
    changed = [tile for tile, result in results.items() if result.digest != former.get(tile)]
    _withdraw_dependents(workspace, db, step, key, changed)
    rows = [
        {"tile": tile, "step": step, "key": key, "fingerprint": new.inputs, "digest": new.digest}
        for tile, new in results.items()
    ]
    upsert_all(db, Unit, rows, changing=("fingerprint", "digest"))
    db.execute(_DELETE_FAILURES, units)


def withdraw(job: Job, db: sa.Connection) -> None:
    """Take a unit's result out of the catalogue, with whatever was made from it."""
    _withdraw_dependents(job.workspace, db, job.step.name, job.key, [job.tile])
    _erase(job, db)


def forget_failure(db: sa.Connection, step: str, tile: str, key: str) -> None:
    """Delete a unit's failure, if it has one."""
    db.execute(_DELETE_FAILURES, {"step": step, "tiles": [tile], "key": key})


def _withdraw_dependents(
    workspace: Workspace, db: sa.Connection, step: str, key: str, tiles: list[str]
) -> None:
    """Erase a batch's later results, so that new features never stand beside an old score.

    What was made from a file or from a whole tile stays until it has been computed again.
    """
    if not workspace.pipeline.is_per_batch(step):
        return
    computed = {tuple(row) for row in db.execute(_COMPUTED_STEPS, {"tiles": tiles, "key": key})}
    for dependent in reversed(workspace.pipeline.dependents(step)):
        for tile in tiles:
            if (tile, dependent.name) in computed:
                _erase(Job(workspace, dependent, tile, key), db)


def _erase(job: Job, db: sa.Connection) -> None:
    """What a command stored under the step's name cannot be computed again, and stays."""
    deleted = db.execute(_DELETE_UNIT, asdict(Task(job.step.name, job.tile, job.key)))
    if deleted.rowcount:
        job.step.clear(job, db)
