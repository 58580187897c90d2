"""Keeps `store/` and the ledger in step."""

from pathlib import Path
from urllib.parse import unquote

import sqlalchemy as sa

from carpyncho_like.engine.ledger import LOST, Ledger, store_folder
from carpyncho_like.engine.step import Job, Loader, Step
from carpyncho_like.engine.worker import Task
from carpyncho_like.engine.workspace import Workspace


def sweep(workspace: Workspace, db: sa.Connection, tile: str, after_removal: bool = False) -> None:
    """Delete replaced results, and what a killed worker left. A unit at work is waited for.

    A loaded file may be the only copy. One that this database has never heard of may belong to
    another, named by another DATABASE_URL, so it goes only `after_removal`.
    """
    ledger = Ledger(db, tile)
    for step in workspace.pipeline.steps:
        spare_unknown = isinstance(step, Loader) and not after_removal
        for key in {key for key, _ in _strays(workspace, step, ledger)}:
            with workspace.database.claim(db, Task(step.name, tile, key).claim, wait=True):
                now = Ledger(db, tile)
                spare = spare_unknown and key not in now.digests[step.name]
                for owner, path in _strays(workspace, step, now):
                    if owner == key and (path.suffix == ".draft" or not spare):
                        path.unlink(missing_ok=True)


def lost_files(workspace: Workspace, step: Step, ledger: Ledger) -> set[str]:
    """The keys of the finished units whose file is gone."""
    job = Job(workspace, step, ledger.tile, "", ledger.digests)
    finished = [key for key, inputs in ledger.fingerprints[step.name].items() if inputs != LOST]
    return {key for key in finished if step.suffix and not job.file(step.name, key).path.exists()}


def _strays(workspace: Workspace, step: Step, ledger: Ledger) -> list[tuple[str, Path]]:
    job = Job(workspace, step, ledger.tile, "", ledger.digests)
    owned = {job.file(step.name, key).path for key in ledger.digests[step.name] if step.suffix}
    files = set(store_folder(workspace.store, step.name, ledger.tile).glob("*")) - owned
    return [(unquote(path.name.split(".")[0].removesuffix("%")), path) for path in files]
