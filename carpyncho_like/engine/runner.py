"""Does all pending work, step by step."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import sqlalchemy as sa

from carpyncho_like.catalog.models import Failure
from carpyncho_like.catalog.schema import refresh_statistics
from carpyncho_like.catalog.user_tables import ensure_own_tables
from carpyncho_like.engine.ledger import ALL_TILES
from carpyncho_like.engine.planner import Planner
from carpyncho_like.engine.pools import Pool
from carpyncho_like.engine.step import Loader, Step
from carpyncho_like.engine.store import sweep
from carpyncho_like.engine.worker import Outcome, Task, perform
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.errors import CarpynchoError

# Told a step's name, its units finished and its units in all.
Progress = Callable[[str, int, int], None]


@dataclass
class Summary:
    """What a run did, by step, and the failures that stand at its end, old ones too."""

    outcomes: dict[str, Counter[Outcome]] = field(default_factory=lambda: defaultdict(Counter))
    seconds: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    failures: Sequence[Any] = ()


class Runner:
    def __init__(self, workspace: Workspace, pool: Pool, progress: Progress | None = None) -> None:
        self.workspace, self.pool, self.progress = workspace, pool, progress
        self.summary = Summary()
        self._loaded: set[Task] = set()

    def run(self, tiles: Sequence[str] = (), steps: Sequence[str] = ()) -> Summary:
        """Go through the pipeline until a pass finds nothing to do."""
        chosen = choose_steps(self.workspace, steps)
        with self.workspace.database.connect() as db:
            own_tables = [table for step in self.workspace.pipeline.steps for table in step.tables]
            ensure_own_tables(self.workspace.database, db, own_tables)
            planner = Planner(self.workspace, db)
            names = choose_tiles(planner, tiles)
            while unsettled := planner.unsettled(names):
                if not sum(self._run_step(planner, step, list(unsettled)) for step in chosen):
                    break
            if self.summary.outcomes:
                refresh_statistics(db)
            for tile, state in unsettled.items():
                sweep(self.workspace, db, tile)
                if planner.is_finished(tile):
                    planner.settle(tile, state)
            failed = db.execute(
                sa.select(Failure).order_by(Failure.tile, Failure.step, Failure.key)
            )
            wanted = {step.name for step in chosen}
            self.summary.failures = [f for f in failed if f.tile in names and f.step in wanted]
        return self.summary

    def _run_step(self, planner: Planner, step: Step, tiles: list[str]) -> bool:
        """Says whether there was anything to do."""
        pruned = sum(planner.prune(step, tile) for tile in tiles)
        tasks = [task for tile in tiles for task, _ in planner.pending(step, tile)]
        if isinstance(step, Loader):  # A file that keeps growing gets one try in a run.
            tasks = [task for task in tasks if task not in self._loaded]
            self._loaded.update(tasks)
        if tasks:
            self._perform(step.name, tasks)
        for tile in {task.tile for task in tasks}:
            planner.forget(tile)
        return bool(tasks or pruned)

    def _perform(self, step: str, tasks: list[Task]) -> None:
        """First the units that no other run holds; then wait for the rest."""
        started = time.perf_counter()
        outcomes = self.summary.outcomes[step]
        total = outcomes.total() + len(tasks)
        self._report(step, total)
        for wait in (False, True):
            busy = []
            for task, outcome in self.pool.map(partial(perform, self.workspace, wait=wait), tasks):
                if outcome is Outcome.BUSY:
                    busy.append(task)
                else:
                    outcomes[outcome] += 1
                    self._report(step, total)
            tasks = busy
        self.summary.seconds[step] += time.perf_counter() - started

    def _report(self, step: str, total: int) -> None:
        if self.progress:
            self.progress(step, self.summary.outcomes[step].total(), total)


def choose_steps(workspace: Workspace, names: Sequence[str]) -> list[Step]:
    wanted = [workspace.pipeline[name] for name in names]
    return [step for step in workspace.pipeline.steps if not names or step in wanted]


def choose_tiles(planner: Planner, names: Sequence[str]) -> list[str]:
    tiles = planner.tiles()
    for name in names:
        if name not in tiles:
            raise CarpynchoError(f"no tile {name}; there are {', '.join(tiles[1:]) or 'none'}")
    return [tile for tile in tiles if not names or tile in (ALL_TILES, *names)]
