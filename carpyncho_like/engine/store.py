"""Clears `store/` of the files that no finished unit owns."""

from pathlib import Path
from urllib.parse import unquote

import sqlalchemy as sa

from carpyncho_like.engine.ledger import Ledger, store_folder
from carpyncho_like.engine.step import Job, Step
from carpyncho_like.engine.worker import Task
from carpyncho_like.engine.workspace import Workspace


def sweep(workspace: Workspace, db: sa.Connection, tile: str) -> None:
    """Delete replaced results, and what a killed worker left. A unit at work is waited for."""
    ledger = Ledger(db, tile)
    for step in workspace.pipeline.steps:
        for key in {key for key, _ in _strays(workspace, step, ledger)}:
            with workspace.database.claim(db, Task(step.name, tile, key).claim, wait=True):
                for owner, path in _strays(workspace, step, Ledger(db, tile)):
                    if owner == key:
                        path.unlink(missing_ok=True)


def _strays(workspace: Workspace, step: Step, ledger: Ledger) -> list[tuple[str, Path]]:
    job = Job(workspace, step, ledger.tile, "", ledger.digests)
    owned = {job.stored(step.name, key) for key in ledger.digests[step.name] if step.suffix}
    files = set(store_folder(workspace.store, step.name, ledger.tile).glob("*")) - owned
    return [(unquote(path.name.split(".")[0].removesuffix("%")), path) for path in files]
