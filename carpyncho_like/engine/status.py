"""How far each tile has come."""

from collections import Counter
from typing import Any

import sqlalchemy as sa

from carpyncho_like.catalog.database import transaction
from carpyncho_like.catalog.models import Failure, Unit
from carpyncho_like.engine.ledger import ALL_TILES, Ledger, lock_tile
from carpyncho_like.engine.planner import Planner
from carpyncho_like.engine.runner import choose_steps, choose_tiles
from carpyncho_like.engine.step import Loader
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.errors import CarpynchoError


def unit_counts(workspace: Workspace, db: sa.Connection) -> dict[str, dict[str, dict[str, int]]]:
    """The units done, pending and failed, by tile and step."""
    planner = Planner(workspace, db)
    tiles = planner.tiles()
    done = _count(db, Unit, Unit.fingerprint.is_not(None))
    failed = _count(db, Failure)
    unsettled = planner.unsettled(tiles)
    counts: dict[str, dict[str, dict[str, int]]] = {tile: {} for tile in tiles}
    for tile in tiles:
        for step in workspace.pipeline.steps:
            waiting = (
                [task.key for task, _ in planner.pending(step, tile)] if tile in unsettled else []
            )
            outdated = sum(key in planner.ledger(tile).fingerprints[step.name] for key in waiting)
            row = {
                "done": done.get((tile, step.name), 0) - outdated,
                "pending": len(waiting),
                "failed": failed.get((tile, step.name), 0),
            }
            if any(row.values()):
                counts[tile][step.name] = row
    return {tile: steps for tile, steps in counts.items() if steps}


def pending_work(
    workspace: Workspace, tiles: list[str], steps: list[str]
) -> list[tuple[str, str, int, str]]:
    """The tile, step, number of units and reason of what a run would start with. Writes nothing."""
    with workspace.database.connect() as db:
        planner = Planner(workspace, db)
        return [
            (tile, step.name, count, reason)
            for tile in planner.unsettled(choose_tiles(planner, tiles))
            for step in choose_steps(workspace, steps)
            for reason, count in Counter(why for _, why in planner.pending(step, tile)).items()
        ]


def require_finished(
    workspace: Workspace, db: sa.Connection, tiles: list[str], until: str | None = None
) -> None:
    """Inside a snapshot: refuse if these tiles have pending or failed work, up to a step."""
    steps = list(workspace.pipeline.steps)
    steps = steps[: steps.index(workspace.pipeline[until]) + 1] if until else steps
    for tile in (ALL_TILES, *tiles):
        ledger = Ledger(db, tile)
        for step in steps:
            planned = step.fingerprints(workspace, ledger)
            done = ledger.fingerprints[step.name]
            where = f"{step.name} of {tile or 'the workspace'}"
            # Where an input failed to load, a model can still be trained on the rest.
            if ledger.failures[step.name] and not (until and isinstance(step, Loader)):
                raise CarpynchoError(f"{where} has failed work; see `carpyncho-like status`")
            outdated = not isinstance(step, Loader) and done.keys() - planned.keys()
            if outdated or any(ledger.is_pending(step.name, *unit) for unit in planned.items()):
                raise CarpynchoError(f"{where} has pending work; run `carpyncho-like run`")


def forget_failures(workspace: Workspace, tiles: list[str], steps: list[str]) -> None:
    """Make the failed units of these tiles and steps, or of all, pending again."""
    chosen = [
        column.in_(names)
        for column, names in ((Failure.tile, tiles), (Failure.step, steps))
        if names
    ]
    with workspace.database.connect() as db, transaction(db):
        for tile in sorted(set(db.scalars(sa.select(Failure.tile).where(*chosen)))):
            lock_tile(db, tile)
        db.execute(sa.delete(Failure).where(*chosen))


def _count(db: sa.Connection, table: Any, *conditions: Any) -> dict[tuple[str, str], int]:
    query = sa.select(table.tile, table.step, sa.func.count()).where(*conditions)
    return {(tile, step): n for tile, step, n in db.execute(query.group_by(table.tile, table.step))}
