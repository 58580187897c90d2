"""Takes tiles and files out of the catalogue, and lets them in again."""

from collections.abc import Sequence
from pathlib import Path

import sqlalchemy as sa

from carpyncho_like.catalog.database import transaction
from carpyncho_like.catalog.models import Exclusion, Failure, Source, Tile, Unit, Verdict
from carpyncho_like.catalog.queries import in_tile, upsert
from carpyncho_like.engine import commits
from carpyncho_like.engine.ledger import ALL_TILES, WHOLE_TILE, Ledger, lock_tile
from carpyncho_like.engine.planner import Planner
from carpyncho_like.engine.step import Job, Loader
from carpyncho_like.engine.store import sweep
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.survey.exposure_names import exposure_name


def remove(
    workspace: Workspace, name: str, tile: str | None = None, with_verdicts: bool = False
) -> None:
    """`name` is that of a tile, or of a loaded file, which `tile` may have to narrow down."""
    with workspace.database.connect() as db:
        planner = Planner(workspace, db)
        if name != ALL_TILES and name in planner.tiles() and tile in (None, name):
            reviewed = (
                sa.select(sa.func.count()).select_from(Verdict).join(Source).where(in_tile(name))
            )
            if (count := db.scalar(reviewed)) and not with_verdicts:
                raise CarpynchoError(
                    f"{name} has {count} verdicts; --with-verdicts removes them too"
                )
            _remove_tile(planner, tile := name)
        else:
            tile = _remove_file(planner, Path(name), tile)
        sweep(workspace, db, tile, after_removal=True)


def readmit(workspace: Workspace, paths: Sequence[Path]) -> list[str]:
    """Let in again, and retry, these files or folders of `input/`. Returns their tiles."""
    tiles = set()
    with workspace.database.connect() as db, transaction(db):
        planner = Planner(workspace, db)
        for path in paths:
            units = _units_under(planner, path if path.exists() else workspace.input / path)
            if not units:
                raise CarpynchoError(
                    f"{path} is no input; give the path of a file under {workspace.input}"
                )
            for tile, step, key in units:
                lock_tile(db, tile)
                _lift_exclusion(planner, tile, step, key)
                commits.forget_failure(db, step, tile, key)
                tiles.add(tile)
    return sorted(tiles)


def _lift_exclusion(planner: Planner, tile: str, step: str, key: str) -> None:
    """The other files of a removed tile stay out, now each by its own name."""
    db = planner.db
    of_tile = sa.delete(Exclusion).where(Exclusion.tile == tile)
    if db.execute(of_tile.where(Exclusion.step == "")).rowcount:
        for loader in planner.loaders:
            for other in loader.files(planner.workspace, tile):
                upsert(db, Exclusion, {"tile": tile, "step": loader.name, "key": other})
    db.execute(of_tile.where(Exclusion.step == step, Exclusion.key == key))


def _units_under(planner: Planner, path: Path) -> list[tuple[str, str, str]]:
    path = path.parent.resolve() / path.name
    workspace = planner.workspace
    return [
        (tile, loader.name, key)
        for tile in planner.tiles()
        for loader in planner.loaders
        if (place := loader.place(workspace, tile).resolve()).is_relative_to(path)
        or place == path.parent
        for key, files in loader.files(workspace, tile).items()
        if any((place / name).is_relative_to(path) for name, *_ in files)
    ]


def _remove_tile(planner: Planner, tile: str) -> None:
    db = planner.db
    with transaction(db):
        lock_tile(db, tile)
        ledger = Ledger(db, tile)
        for loader in planner.loaders:
            for key in ledger.fingerprints[loader.name]:
                loader.clear(Job(planner.workspace, loader, tile, key), db)
        db.execute(sa.delete(Tile).where(Tile.name == tile))
        db.execute(sa.delete(Unit).where(Unit.tile == tile))
        db.execute(sa.delete(Failure).where(Failure.tile == tile))
        if (planner.workspace.input / tile).is_dir():
            upsert(db, Exclusion, {"tile": tile, "step": "", "key": WHOLE_TILE})
        lock_tile(db, ALL_TILES)  # Its neighbours have lost their overlap with it.


def _remove_file(planner: Planner, path: Path, tile: str | None) -> str:
    db = planner.db
    loaders = {loader.name: loader for loader in planner.loaders if loader.folder}
    units = sa.union(
        *(sa.select(t.tile, t.step, t.key).where(t.step.in_(loaders)) for t in (Unit, Failure))
    )
    found = [
        unit
        for unit in db.execute(units)
        if tile in (None, unit.tile) and _is_named(loaders[unit.step], unit.key, path.name)
    ]
    found = [unit for unit in found if unit.tile in path.parts] or found
    if not found:
        raise CarpynchoError(
            f"no tile, pawprint, catalogue, map or table of zero points is named {path}"
        )
    if len(found) > 1:
        raise CarpynchoError(f"{path} is in {' and '.join(u.tile for u in found)}; add --tile")
    (unit,) = found
    with transaction(db):
        lock_tile(db, unit.tile)
        commits.withdraw(Job(planner.workspace, loaders[unit.step], unit.tile, unit.key), db)
        commits.forget_failure(db, unit.step, unit.tile, unit.key)
        upsert(db, Exclusion, unit._asdict())
    return unit.tile


def _is_named(loader: Loader, key: str, name: str) -> bool:
    return key == loader.key(name) or name in (key, exposure_name(key))
