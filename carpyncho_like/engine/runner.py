"""Does all pending work, step by step."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial

import sqlalchemy as sa

from carpyncho_like.catalog.database import wait_for_disk
from carpyncho_like.catalog.models import Failure
from carpyncho_like.catalog.schema import refresh_statistics
from carpyncho_like.catalog.user_tables import ensure_own_tables
from carpyncho_like.engine.bundles import Bundle, make_bundles, small_tiles
from carpyncho_like.engine.ledger import ALL_TILES
from carpyncho_like.engine.planner import Planner
from carpyncho_like.engine.pools import Pool
from carpyncho_like.engine.step import Loader, Step
from carpyncho_like.engine.store import sweep
from carpyncho_like.engine.task import Task
from carpyncho_like.engine.worker import Outcome, perform
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.errors import CarpynchoError

# Told a step's name, its units finished and its units in all.
Progress = Callable[[str, int, int], None]


@dataclass
class Summary:
    """What a run did, by step, and the failures that stand at its end, old ones too."""

    outcomes: dict[str, Counter[Outcome]] = field(default_factory=lambda: defaultdict(Counter))
    seconds: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    failures: Sequence[sa.Row] = ()


class Runner:
    """Hands each step's pending units to a pool, and gathers a `Summary`."""

    def __init__(self, workspace: Workspace, pool: Pool, progress: Progress | None = None) -> None:
        self.workspace = workspace
        self.pool = pool
        self.progress = progress
        self.summary = Summary()
        self._loaded: set[Task] = set()

    def run(self, tiles: Sequence[str] = (), steps: Sequence[str] = ()) -> Summary:
        """Go through the pipeline until a pass finds nothing to do."""
        chosen = steps_named(self.workspace, steps)
        with self.workspace.database.connect() as db, ExitStack() as at_end:
            at_end.callback(self.workspace.database.close_kept)
            own_tables = [table for step in self.workspace.pipeline.steps for table in step.tables]
            ensure_own_tables(self.workspace.database, db, own_tables)
            planner = Planner(self.workspace, db)
            names = tiles_named(planner, tiles)
            unsettled = self._run_passes(planner, chosen, names)
            if self.summary.outcomes:
                refresh_statistics(db)
            wait_for_disk(db, False)  # A tile that is not noted as settled is only looked at again.
            for tile in unsettled:
                sweep(self.workspace, db, tile)
            planner.settle_finished(unsettled)
            self.summary.failures = _failures(db, names, chosen)
        return self.summary

    def _run_passes(self, planner: Planner, steps: list[Step], tiles: list[str]) -> dict[str, str]:
        """Returns the tiles that the last pass looked at, each with the hash of its state."""
        while True:
            unsettled = planner.unsettled(tiles)
            if not unsettled:
                return unsettled
            had_work = [self._run_step(planner, step, list(unsettled)) for step in steps]
            if not any(had_work):
                return unsettled

    def _run_step(self, planner: Planner, step: Step, tiles: list[str]) -> bool:
        """Says whether there was anything to do."""
        planner.read_ledgers(tiles)
        pruned = sum(planner.prune(step, tile) for tile in tiles)
        tasks = [task for tile in tiles for task, _ in planner.pending(step, tile)]
        if isinstance(step, Loader):  # A file that keeps growing gets one try in a run.
            tasks = [task for task in tasks if task not in self._loaded]
            self._loaded.update(tasks)
        if tasks:
            # Nothing is known of the cost of a user's step, so each of its units is stored at once.
            may_bundle = step.is_default and not isinstance(step, Loader)
            self._perform(step, tasks, small_tiles(planner.db) if may_bundle else set())
        for tile in {task.tile for task in tasks}:
            planner.forget(tile)
        return bool(tasks or pruned)

    def _perform(self, step: Step, tasks: list[Task], small: set[str]) -> None:
        """First the units that no other worker holds; then wait for the rest, one at a time."""
        started = time.perf_counter()
        total = self.summary.outcomes[step.name].total() + len(tasks)
        self._report(step.name, total)
        while tasks:
            bundles = make_bundles(tasks, small, self.pool.workers)
            busy = self._hand_out(bundles, total, wait=False)
            if len(busy) == len(tasks):
                singles = [single for bundle in bundles for single in bundle.one_by_one()]
                busy = self._hand_out(singles, total, wait=True)
            tasks = busy
        self.summary.seconds[step.name] += time.perf_counter() - started

    def _hand_out(self, bundles: list[Bundle], total: int, wait: bool) -> list[Task]:
        """Returns the units that another worker holds."""
        busy = []
        work = partial(perform, self.workspace, wait=wait, keep_connection=self.pool.is_private)
        for _, outcomes in self.pool.map(work, bundles):
            for task, outcome in outcomes.items():
                if outcome is Outcome.BUSY:
                    busy.append(task)
                else:
                    self.summary.outcomes[task.step][outcome] += 1
                    self._report(task.step, total)
        return busy

    def _report(self, step: str, total: int) -> None:
        if self.progress:
            self.progress(step, self.summary.outcomes[step].total(), total)


def steps_named(workspace: Workspace, names: Sequence[str]) -> list[Step]:
    """The steps of these names in the pipeline's order, or all steps if none is named."""
    wanted = [workspace.pipeline[name] for name in names]
    return [step for step in workspace.pipeline.steps if not names or step in wanted]


def tiles_named(planner: Planner, names: Sequence[str]) -> list[str]:
    """The tiles of these names, or all if none is named. `ALL_TILES` always comes first."""
    tiles = planner.tiles()
    for name in names:
        if name not in tiles:
            known = ", ".join(tile for tile in tiles if tile != ALL_TILES)
            raise CarpynchoError(f"no tile {name}; there are {known or 'none'}")
    return [tile for tile in tiles if not names or tile == ALL_TILES or tile in names]


def _failures(db: sa.Connection, tiles: list[str], steps: list[Step]) -> list[sa.Row]:
    step_names = {step.name for step in steps}
    tile_names = set(tiles)
    failures = db.execute(sa.select(Failure).order_by(Failure.tile, Failure.step, Failure.key))
    return [row for row in failures if row.tile in tile_names and row.step in step_names]
