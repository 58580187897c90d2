"""Finds the work that is pending."""

from collections.abc import Iterator

import sqlalchemy as sa

from carpyncho_like.catalog.database import snapshot, transaction
from carpyncho_like.catalog.models import Revision
from carpyncho_like.catalog.queries import upsert
from carpyncho_like.engine import commits
from carpyncho_like.engine.ledger import ALL_TILES, LOST, Ledger, fingerprint, lock_tile
from carpyncho_like.engine.repair import mark_lost
from carpyncho_like.engine.step import Job, Loader, Step
from carpyncho_like.engine.store import lost_files
from carpyncho_like.engine.worker import Task
from carpyncho_like.engine.workspace import Workspace


class Planner:
    def __init__(self, workspace: Workspace, db: sa.Connection) -> None:
        self.workspace, self.db = workspace, db
        self.loaders = workspace.pipeline.loaders
        self._ledgers: dict[str, Ledger] = {}

    def tiles(self) -> list[str]:
        """The tiles in the database and under `input/`, after the workspace itself."""
        names = (path.name for path in self.workspace.input.glob("[!.]*/"))
        folders = filter(self.workspace.pipeline.can_have_folder, names)
        return sorted({ALL_TILES, *folders, *self.db.scalars(sa.select(Revision.tile))})

    def unsettled(self, tiles: list[str]) -> dict[str, str]:
        """The tiles changed since nothing was last pending, each with a hash of its state."""
        self._ledgers.clear()
        with snapshot(self.db):
            revisions = {row.tile: row for row in self.db.execute(sa.select(Revision))}
            steps = self.workspace.pipeline.steps
            code = fingerprint(
                [(s.name, s.needs, s.signature(self.workspace, self.db)) for s in steps]
            )
        changed = {}
        for tile in tiles:
            numbers = [
                revisions[name].number if name in revisions else 0 for name in (ALL_TILES, tile)
            ]
            files = [loader.files(self.workspace, tile) for loader in self.loaders]
            state = fingerprint(code, numbers, files)
            if tile not in revisions or revisions[tile].settled != state:
                changed[tile] = state
        return changed

    def ledger(self, tile: str) -> Ledger:
        if tile not in self._ledgers:
            with snapshot(self.db):
                self._ledgers[tile] = Ledger(self.db, tile)
        return self._ledgers[tile]

    def forget(self, tile: str) -> None:
        """Call when a tile's units have been worked on."""
        for name in list(self._ledgers) if tile == ALL_TILES else [tile]:
            self._ledgers.pop(name, None)

    def pending(self, step: Step, tile: str) -> Iterator[tuple[Task, str]]:
        """The step's pending units, each with the reason."""
        ledger = self.ledger(tile)
        for key, inputs in step.fingerprints(self.workspace, ledger).items():
            if ledger.is_pending(step.name, key, inputs):
                last = ledger.fingerprints[step.name].get(key) or ledger.failures[step.name].get(
                    key
                )
                yield Task(step.name, tile, key), _reason(step, last, inputs)

    def prune(self, step: Step, tile: str) -> bool:
        """Withdraw what the step no longer plans, and reopen the units whose file is lost."""
        ledger = self.ledger(tile)
        if not (any(self._unplanned(step, ledger)) or lost_files(self.workspace, step, ledger)):
            return False
        with transaction(self.db):
            lock_tile(self.db, tile)
            results, failures = self._unplanned(step, ledger := Ledger(self.db, tile))
            mark_lost(self.db, step.name, tile, lost_files(self.workspace, step, ledger))
            for key in results:
                commits.withdraw(Job(self.workspace, step, tile, key), self.db)
            for key in failures:
                commits.forget_failure(self.db, step.name, tile, key)
        self.forget(tile)
        return True

    def is_finished(self, tile: str) -> bool:
        """Whether no step has anything to do or to withdraw."""
        return not any(
            any(self.pending(step, tile)) or any(self._unplanned(step, self.ledger(tile)))
            for step in self.workspace.pipeline.steps
        )

    def settle(self, tile: str, state: str) -> None:
        """Note that nothing is pending in this state."""
        with transaction(self.db):
            upsert(self.db, Revision, {"tile": tile, "number": 0, "settled": state}, settled=state)

    def _unplanned(self, step: Step, ledger: Ledger) -> tuple[set[str], set[str]]:
        planned = step.fingerprints(self.workspace, ledger)
        done = ledger.fingerprints[step.name]
        # What a loader has stored outlives its file.
        results = set() if isinstance(step, Loader) else done.keys() - planned.keys()
        failures = ledger.failures[step.name].keys()
        return results, {key for key in failures if planned.get(key) in (None, done.get(key))}


def _reason(step: Step, last: str | None, inputs: str) -> str:
    if last in (None, LOST):
        return "no result yet"
    if str(last).partition(":")[0] != inputs.partition(":")[0]:
        return "its settings, model or version changed"
    return "its file changed" if isinstance(step, Loader) else "its inputs changed"
