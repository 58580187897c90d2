"""Keeps `store/` and the ledger in agreement."""

from collections import defaultdict
from pathlib import Path
from urllib.parse import unquote

import sqlalchemy as sa

from carpyncho_like.engine.ledger import (
    LOST,
    WHOLE_TILE,
    Ledger,
    safe_name,
    store_folder,
    tile_folder,
)
from carpyncho_like.engine.step import Job, Loader, Step
from carpyncho_like.engine.task import Task
from carpyncho_like.engine.workspace import Workspace


def sweep(workspace: Workspace, db: sa.Connection, tile: str, after_removal: bool = False) -> None:
    """Delete replaced results, and what a killed worker left. A unit at work is waited for.

    A loaded file may be the only copy. One that this database has never heard of may belong to
    another, named by another DATABASE_URL, so it goes only `after_removal`.
    """
    ledger = Ledger(db, tile)
    steps_with_folder = _names_in(tile_folder(workspace.store, tile))
    for step in workspace.pipeline.steps:
        if safe_name(step.name) not in steps_with_folder:
            continue
        spares_unknown = isinstance(step, Loader) and not after_removal
        for key in _stray_files(workspace, step, ledger):
            with workspace.database.claim(db, Task(step.name, tile, key).claim, wait=True):
                # The unit may have committed while we waited for it.
                latest = Ledger(db, tile)
                is_spared = spares_unknown and key not in latest.digests[step.name]
                for path in _stray_files(workspace, step, latest).get(key, []):
                    if path.suffix == ".draft" or not is_spared:
                        path.unlink(missing_ok=True)


def _names_in(folder: Path) -> set[str]:
    return {path.name for path in folder.iterdir()} if folder.is_dir() else set()


def lost_files(workspace: Workspace, step: Step, ledger: Ledger) -> set[str]:
    """The keys of the finished units whose file is gone."""
    finished = ledger.fingerprints[step.name]
    return {
        key
        for key, path in _recorded_files(workspace, step, ledger).items()
        if key in finished and finished[key] != LOST and not path.exists()
    }


def _recorded_files(workspace: Workspace, step: Step, ledger: Ledger) -> dict[str, Path]:
    """The file that the ledger names for each unit of the step, by key."""
    if not step.suffix:
        return {}
    job = Job(workspace, step, ledger.tile, WHOLE_TILE, ledger.digests)
    return {key: job.file(step.name, key).path for key in ledger.digests[step.name]}


def _stray_files(workspace: Workspace, step: Step, ledger: Ledger) -> dict[str, list[Path]]:
    """The files in the step's folder that the ledger does not name, by their unit's key."""
    folder = store_folder(workspace.store, step.name, ledger.tile)
    if not folder.is_dir():
        return {}
    present = set(folder.iterdir())
    strays = defaultdict(list)
    for path in present - set(_recorded_files(workspace, step, ledger).values()):
        strays[_key_of(path)].append(path)
    return strays


def _key_of(path: Path) -> str:
    """A stored file's name starts with the `safe_name` of its unit's key, which this undoes."""
    safe_key = path.name.split(".")[0]
    return unquote(safe_key.removesuffix("%"))
