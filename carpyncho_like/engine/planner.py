"""Finds the work that is pending."""

from collections.abc import Iterator
from dataclasses import dataclass

import sqlalchemy as sa

from carpyncho_like.catalog.database import snapshot, transaction
from carpyncho_like.catalog.models import Revision
from carpyncho_like.catalog.queries import upsert_all
from carpyncho_like.engine import commits
from carpyncho_like.engine.ledger import (
    ALL_TILES,
    LOST,
    Ledger,
    fingerprint,
    lock_tile,
    read_ledgers,
    signature_in,
)
from carpyncho_like.engine.repair import mark_lost
from carpyncho_like.engine.step import Job, Loader, Step
from carpyncho_like.engine.store import lost_files
from carpyncho_like.engine.task import Task
from carpyncho_like.engine.workspace import Workspace


@dataclass(frozen=True)
class _Obsolete:
    """The keys of a step's results, and of its failures, that should no longer stand."""

    results: set[str]
    failures: set[str]

    def __bool__(self) -> bool:
        return bool(self.results or self.failures)


class Planner:
    """Compares the units that each step plans with those that the ledger has.

    A tile with nothing pending is noted as settled, with a hash of its state. As long as that
    hash holds, later runs pass over the tile without looking at its units.
    """

    def __init__(self, workspace: Workspace, db: sa.Connection) -> None:
        self.workspace = workspace
        self.db = db
        self.loaders = workspace.pipeline.loaders
        self._signatures: dict[str, object] = {}
        self._ledgers: dict[str, Ledger] = {}
        # By tile and step, the fingerprints of the planned units. They last as long as the ledger.
        self._plans: dict[str, dict[str, dict[str, str]]] = {}

    def tiles(self) -> list[str]:
        """The tiles in the database and under `input/`, after the workspace itself."""
        names = (path.name for path in self.workspace.input.glob("[!.]*/"))
        folders = filter(self.workspace.pipeline.can_have_folder, names)
        return sorted({ALL_TILES, *folders, *self.db.scalars(sa.select(Revision.tile))})

    def unsettled(self, tiles: list[str]) -> dict[str, str]:
        """The tiles changed since nothing was last pending, each with a hash of its state."""
        self.forget(ALL_TILES)
        with snapshot(self.db):
            revisions = {row.tile: row for row in self.db.execute(sa.select(Revision))}
            steps = self.workspace.pipeline.steps
            self._signatures = {
                step.name: step.signature(self.workspace, self.db) for step in steps
            }
        code = fingerprint([(step.name, step.needs, self._signatures[step.name]) for step in steps])
        numbers = {tile: revision.number for tile, revision in revisions.items()}
        changed = {}
        for tile in tiles:
            revision_numbers = [numbers.get(ALL_TILES, 0), numbers.get(tile, 0)]
            files = [loader.files(self.workspace, tile) for loader in self.loaders]
            state = fingerprint(code, revision_numbers, files)
            if tile not in revisions or revisions[tile].settled != state:
                changed[tile] = state
        return changed

    def ledger(self, tile: str) -> Ledger:
        """The tile's ledger, which is read once and kept until `forget`."""
        if tile not in self._ledgers:
            self._ledgers[tile] = Ledger(self.db, tile)
        return self._ledgers[tile]

    def read_ledgers(self, tiles: list[str]) -> None:
        """Read together the ledgers of these tiles that are not kept yet."""
        self._ledgers |= read_ledgers(self.db, [t for t in tiles if t not in self._ledgers])

    def forget(self, tile: str) -> None:
        """Drop the ledgers that work on this tile has outdated."""
        if tile == ALL_TILES:
            self._ledgers.clear()
            self._plans.clear()
        else:
            self._ledgers.pop(tile, None)
            self._plans.pop(tile, None)

    def pending(self, step: Step, tile: str) -> Iterator[tuple[Task, str]]:
        """The step's pending units, each with the reason."""
        ledger = self.ledger(tile)
        for key, inputs in self._planned(step, tile).items():
            if ledger.is_pending(step.name, key, inputs):
                last_done = ledger.fingerprints[step.name].get(key)
                last = last_done or ledger.failures[step.name].get(key)
                yield Task(step.name, tile, key), _reason(step, last, inputs)

    def prune(self, step: Step, tile: str) -> bool:
        """Withdraw what the step no longer plans, and reopen the units whose file is lost.

        Says whether there was any such thing.
        """
        ledger = self.ledger(tile)
        obsolete = _obsolete(step, ledger, self._planned(step, tile))
        if not (obsolete or lost_files(self.workspace, step, ledger)):
            return False
        with transaction(self.db):
            lock_tile(self.db, tile)
            ledger = Ledger(self.db, tile)  # Another run may have changed it before the lock.
            obsolete = _obsolete(step, ledger, step.fingerprints(self.workspace, ledger))
            mark_lost(self.db, step.name, tile, lost_files(self.workspace, step, ledger))
            for key in obsolete.results:
                commits.withdraw(Job(self.workspace, step, tile, key), self.db)
            for key in obsolete.failures:
                commits.forget_failure(self.db, step.name, tile, key)
        self.forget(tile)
        return True

    def is_finished(self, tile: str) -> bool:
        """Whether no step has anything to do or to withdraw."""
        for step in self.workspace.pipeline.steps:
            obsolete = _obsolete(step, self.ledger(tile), self._planned(step, tile))
            if obsolete or any(self.pending(step, tile)):
                return False
        return True

    def settle_finished(self, states: dict[str, str]) -> None:
        """For each of these tiles that is finished, note that nothing is pending in its state."""
        finished = sorted(filter(self.is_finished, states))
        rows = [{"tile": tile, "number": 0, "settled": states[tile]} for tile in finished]
        if rows:
            with transaction(self.db):
                upsert_all(self.db, Revision, rows, changing=("settled",))

    def _planned(self, step: Step, tile: str) -> dict[str, str]:
        plans = self._plans.setdefault(tile, {})
        if step.name not in plans:
            signature = self._signatures.get(step.name)
            plans[step.name] = step.fingerprints(self.workspace, self.ledger(tile), signature)
        return plans[step.name]


def _obsolete(step: Step, ledger: Ledger, planned: dict[str, str]) -> _Obsolete:
    done = ledger.fingerprints[step.name]
    # What a loader has stored outlives its file.
    results = set() if isinstance(step, Loader) else done.keys() - planned.keys()
    # A failure is moot once its unit is gone, or is back at the inputs of its last result.
    failures = {
        key
        for key in ledger.failures[step.name]
        if key not in planned or planned[key] == done.get(key)
    }
    return _Obsolete(results, failures)


def _reason(step: Step, last: str | None, inputs: str) -> str:
    """Why a unit is pending, from the fingerprints of its last attempt and of its inputs now."""
    if last is None or last == LOST:
        return "no result yet"
    if signature_in(last) != signature_in(inputs):
        return "its settings, model or version changed"
    return "its file changed" if isinstance(step, Loader) else "its inputs changed"
