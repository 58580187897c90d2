"""Takes tiles and files out of the catalogue, and lets them in again.

What is removed may still lie under `input/`, so a row of `exclusion` keeps the loaders from it.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import sqlalchemy as sa

from carpyncho_like.catalog.database import transaction
from carpyncho_like.catalog.models import Exclusion, Source, Tile, Verdict
from carpyncho_like.catalog.queries import in_tile, upsert
from carpyncho_like.engine import commits
from carpyncho_like.engine.ledger import ALL_TILES, WHOLE_TILE, Ledger, lock_tile
from carpyncho_like.engine.planner import Planner
from carpyncho_like.engine.step import Job, Loader
from carpyncho_like.engine.store import sweep
from carpyncho_like.engine.unit_records import UnitName, attempted_units, forget_tile
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.survey.exposure_names import exposure_name

# The step of an exclusion that keeps a whole tile out.
EVERY_LOADER = ""


def remove(
    workspace: Workspace, name: str, tile: str | None = None, with_verdicts: bool = False
) -> None:
    """Take out a tile or a loaded file. `tile` tells apart files of one name in several tiles."""
    with workspace.database.connect() as db:
        is_tile = name != ALL_TILES and name in Planner(workspace, db).tiles()
        if is_tile and tile in (None, name):
            if not with_verdicts:
                _require_no_verdicts(db, name)
            _remove_tile(workspace, db, name)
            sweep(workspace, db, name, after_removal=True)
        else:
            unit = _find_file(workspace, db, Path(name), tile)
            _remove_file(workspace, db, unit)
            sweep(workspace, db, unit.tile, after_removal=True)


def readmit(workspace: Workspace, paths: Sequence[Path]) -> list[str]:
    """Let in again, and retry, these files or folders of `input/`. Returns their tiles."""
    tiles = set()
    with workspace.database.connect() as db, transaction(db):
        for path in paths:
            full_path = path if path.exists() else workspace.input / path
            units = list(_units_under(workspace, db, full_path))
            if not units:
                raise CarpynchoError(
                    f"{path} is no input; give the path of a file under {workspace.input}"
                )
            for unit in units:
                lock_tile(db, unit.tile)
                _lift_exclusion(workspace, db, unit)
                commits.forget_failure(db, unit.step, unit.tile, unit.key)
                tiles.add(unit.tile)
    return sorted(tiles)


def _require_no_verdicts(db: sa.Connection, tile: str) -> None:
    count = db.scalar(sa.select(sa.func.count()).join_from(Verdict, Source).where(in_tile(tile)))
    if count:
        raise CarpynchoError(f"{tile} has {count} verdicts; --with-verdicts removes them too")


def _remove_tile(workspace: Workspace, db: sa.Connection, tile: str) -> None:
    with transaction(db):
        lock_tile(db, tile)
        ledger = Ledger(db, tile)
        for loader in workspace.pipeline.loaders:
            for key in ledger.fingerprints[loader.name]:
                loader.clear(Job(workspace, loader, tile, key), db)
        db.execute(sa.delete(Tile).where(Tile.name == tile))
        forget_tile(db, tile)
        if (workspace.input / tile).is_dir():
            _exclude(db, UnitName(tile, EVERY_LOADER, WHOLE_TILE))
        lock_tile(db, ALL_TILES)  # Its neighbours have lost their overlap with it.


def _find_file(workspace: Workspace, db: sa.Connection, path: Path, tile: str | None) -> UnitName:
    """Find the one loaded or failed file of this name. A master goes only with its tile."""
    loaders = {loader.name: loader for loader in workspace.pipeline.loaders if loader.folder}
    named = [
        unit
        for unit in attempted_units(db, list(loaders))
        if tile in (None, unit.tile) and _is_named(loaders[unit.step], unit.key, path.name)
    ]
    in_tile_of_path = [unit for unit in named if unit.tile in path.parts]
    found = in_tile_of_path or named
    if not found:
        raise CarpynchoError(
            f"no tile, pawprint, catalogue, map or table of zero points is named {path}"
        )
    if len(found) > 1:
        tiles = " and ".join(unit.tile for unit in found)
        raise CarpynchoError(f"{path} is in {tiles}; add --tile")
    return found[0]


def _is_named(loader: Loader, key: str, name: str) -> bool:
    return key == loader.key(name) or name in (key, exposure_name(key))


def _remove_file(workspace: Workspace, db: sa.Connection, unit: UnitName) -> None:
    with transaction(db):
        lock_tile(db, unit.tile)
        commits.withdraw(Job(workspace, workspace.pipeline[unit.step], unit.tile, unit.key), db)
        commits.forget_failure(db, unit.step, unit.tile, unit.key)
        _exclude(db, unit)


def _exclude(db: sa.Connection, unit: UnitName) -> None:
    upsert(db, Exclusion, {"tile": unit.tile, "step": unit.step, "key": unit.key})


def _lift_exclusion(workspace: Workspace, db: sa.Connection, unit: UnitName) -> None:
    """Let one file in. The other files of a removed tile stay out, now each by its own name."""
    of_tile = sa.delete(Exclusion).where(Exclusion.tile == unit.tile)
    tile_was_out = db.execute(of_tile.where(Exclusion.step == EVERY_LOADER)).rowcount > 0
    if tile_was_out:
        for loader in workspace.pipeline.loaders:
            for key in loader.files(workspace, unit.tile):
                _exclude(db, UnitName(unit.tile, loader.name, key))
    db.execute(of_tile.where(Exclusion.step == unit.step, Exclusion.key == unit.key))


def _units_under(workspace: Workspace, db: sa.Connection, path: Path) -> Iterator[UnitName]:
    """Yield the unit of this file, or of each file in this folder."""
    path = path.parent.resolve() / path.name  # The file itself may be a link to another disk.
    for tile in Planner(workspace, db).tiles():
        for loader in workspace.pipeline.loaders:
            folder = loader.place(workspace, tile).resolve()
            if not (folder.is_relative_to(path) or folder == path.parent):
                continue
            for key, files in loader.files(workspace, tile).items():
                if any((folder / filename).is_relative_to(path) for filename, _, _ in files):
                    yield UnitName(tile, loader.name, key)
