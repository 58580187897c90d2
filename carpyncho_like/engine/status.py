"""How far each tile has come."""

from collections import Counter
from typing import NamedTuple

import sqlalchemy as sa

from carpyncho_like.catalog.database import transaction
from carpyncho_like.catalog.models import Failure, Unit
from carpyncho_like.engine.ledger import ALL_TILES, Ledger, lock_tile
from carpyncho_like.engine.planner import Planner
from carpyncho_like.engine.runner import steps_named, tiles_named
from carpyncho_like.engine.step import Loader, Step
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.errors import CarpynchoError

# The number of units that are "done", "pending" and "failed", as `status --json` prints it.
StateCounts = dict[str, int]


class PendingWork(NamedTuple):
    """The units of a step in a tile that are pending for one reason."""

    tile: str
    step: str
    units: int
    reason: str


def unit_counts(workspace: Workspace, db: sa.Connection) -> dict[str, dict[str, StateCounts]]:
    """The units done, pending and failed, by tile and then by step."""
    planner = Planner(workspace, db)
    tiles = planner.tiles()
    done = _count(db, Unit, Unit.fingerprint.is_not(None))
    failed = _count(db, Failure)
    unsettled = planner.unsettled(tiles)
    counts: dict[str, dict[str, StateCounts]] = {}
    for tile in tiles:
        for step in workspace.pipeline.steps:
            pending = []
            outdated = 0
            if tile in unsettled:
                pending = [task.key for task, _ in planner.pending(step, tile)]
                finished = planner.ledger(tile).fingerprints[step.name]
                outdated = sum(key in finished for key in pending)
            states = {
                "done": done[tile, step.name] - outdated,
                "pending": len(pending),
                "failed": failed[tile, step.name],
            }
            if any(states.values()):
                counts.setdefault(tile, {})[step.name] = states
    return counts


def pending_work(workspace: Workspace, tiles: list[str], steps: list[str]) -> list[PendingWork]:
    """What a run of these tiles and steps, or of all, would start with. Writes nothing."""
    work = []
    with workspace.database.connect() as db:
        planner = Planner(workspace, db)
        for tile in planner.unsettled(tiles_named(planner, tiles)):
            for step in steps_named(workspace, steps):
                reasons = Counter(reason for _, reason in planner.pending(step, tile))
                for reason, units in reasons.items():
                    work.append(PendingWork(tile, step.name, units, reason))
    return work


def require_finished(
    workspace: Workspace, db: sa.Connection, tiles: list[str], until: str | None = None
) -> None:
    """Refuse if these tiles have pending or failed work, in any step or up to the step `until`.

    Call it inside a snapshot, so that what is read next is what was checked.
    """
    steps = list(workspace.pipeline.steps)
    if until:
        last = steps.index(workspace.pipeline[until])
        steps = steps[: last + 1]
    for tile in (ALL_TILES, *tiles):
        ledger = Ledger(db, tile)
        for step in steps:
            where = f"{step.name} of {tile or 'the workspace'}"
            # Where an input failed to load, a model can still be trained on the rest.
            may_fail = bool(until) and isinstance(step, Loader)
            if ledger.failures[step.name] and not may_fail:
                raise CarpynchoError(f"{where} has failed work; see `carpyncho-like status`")
            if _has_pending_work(workspace, step, ledger):
                raise CarpynchoError(f"{where} has pending work; run `carpyncho-like run`")


def forget_failures(workspace: Workspace, tiles: list[str], steps: list[str]) -> None:
    """Make the failed units of these tiles and steps, or of all, pending again."""
    conditions = []
    if tiles:
        conditions.append(Failure.tile.in_(tiles))
    if steps:
        conditions.append(Failure.step.in_(steps))
    with workspace.database.connect() as db, transaction(db):
        failed_tiles = set(db.scalars(sa.select(Failure.tile).where(*conditions)))
        for tile in sorted(failed_tiles):
            lock_tile(db, tile)
        db.execute(sa.delete(Failure).where(*conditions))


def _has_pending_work(workspace: Workspace, step: Step, ledger: Ledger) -> bool:
    """Whether the step has a unit to do, or a result to withdraw."""
    planned = step.fingerprints(workspace, ledger)
    unplanned = ledger.fingerprints[step.name].keys() - planned.keys()
    if unplanned and not isinstance(step, Loader):
        return True
    return any(ledger.is_pending(step.name, key, inputs) for key, inputs in planned.items())


def _count(
    db: sa.Connection, table: type[Unit] | type[Failure], *conditions: sa.ColumnElement[bool]
) -> Counter[tuple[str, str]]:
    """The number of rows for each pair of a tile and a step."""
    query = sa.select(table.tile, table.step, sa.func.count()).where(*conditions)
    rows = db.execute(query.group_by(table.tile, table.step))
    return Counter({(tile, step): count for tile, step, count in rows})
