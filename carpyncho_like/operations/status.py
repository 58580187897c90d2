"""The state of a workspace, as `status` shows it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import sqlalchemy as sa

from carpyncho_like.catalog.models import (
    Candidate,
    Failure,
    Pawprint,
    SkippedFile,
    Source,
    Tile,
    Twin,
    ZeroPoint,
)
from carpyncho_like.catalog.views import catalog
from carpyncho_like.engine.ledger import ALL_TILES
from carpyncho_like.engine.status import unit_counts
from carpyncho_like.engine.unit_records import finished_keys
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.repository.exposures import repeated_pawprints, unused_zero_points

# How the units that serve all tiles are shown.
SHARED_LABEL = "(shared)"
_NOT_HIDDEN = "[!.]*"


@dataclass(frozen=True)
class TileStatus:
    """What a tile holds, and its units in each state: in all, and by step."""

    tile: str
    pawprints: int
    sources: int
    candidates: int
    done: int
    pending: int
    failed: int
    steps: dict[str, dict[str, int]]


@dataclass(frozen=True)
class Skipped:
    """A sound file that adds no points."""

    tile: str
    file: str
    reason: str


@dataclass(frozen=True)
class FailedUnit:
    """A row of the table `failure`."""

    tile: str
    step: str
    key: str
    fingerprint: str
    message: str
    traceback: str
    failed_at: datetime


@dataclass(frozen=True)
class Status:
    """The whole report. Its fields' names are the keys of `status --json`."""

    done: int
    pending: int
    failed: int
    skipped: list[Skipped]
    tiles: list[TileStatus]
    failures: list[FailedUnit]
    hints: list[str]


def read_status(workspace: Workspace) -> Status:
    """Count the work that is done, pending and failed, and say what needs the user's attention."""
    with workspace.database.connect() as db:
        tiles = _tiles(workspace, db)
        skipped = sa.select(SkippedFile.tile, SkippedFile.file, SkippedFile.reason)
        failures = sa.select(Failure).order_by(Failure.tile, Failure.step, Failure.key)
        return Status(
            done=sum(tile.done for tile in tiles),
            pending=sum(tile.pending for tile in tiles),
            failed=sum(tile.failed for tile in tiles),
            skipped=[Skipped(**row) for row in db.execute(skipped).mappings()],
            tiles=tiles,
            failures=[FailedUnit(**row) for row in db.execute(failures).mappings()],
            hints=list(_hints(workspace, db, tiles)),
        )


def _tiles(workspace: Workspace, db: sa.Connection) -> list[TileStatus]:
    units = unit_counts(workspace, db)
    source_count = sa.select(sa.func.count()).where(Source.tile_id == Tile.id).scalar_subquery()
    sources = _counts(db, sa.select(Tile.name, source_count))
    by_tile = sa.select(Tile.name, sa.func.count()).group_by(Tile.name)
    pawprints = _counts(db, by_tile.join(Pawprint))
    candidates = _candidates(db)
    tiles = []
    for name in sorted(units.keys() | sources.keys()):
        steps = units.get(name, {})
        tile = TileStatus(
            tile=SHARED_LABEL if name == ALL_TILES else name,
            pawprints=pawprints[name],
            sources=sources[name],
            candidates=candidates[name],
            done=sum(counts["done"] for counts in steps.values()),
            pending=sum(counts["pending"] for counts in steps.values()),
            failed=sum(counts["failed"] for counts in steps.values()),
            steps=steps,
        )
        tiles.append(tile)
    return tiles


def _candidates(db: sa.Connection) -> Counter[str]:
    """Count each star once. Only a source with a twin needs the view's slow `is_primary`."""
    # Written as in the partial index of candidates, so that SQLite uses that index.
    is_candidate = sa.text("is_candidate")
    every = sa.select(Tile.name, sa.func.count()).join(Source).join(Candidate).where(is_candidate)
    has_twin = catalog.c.source_id.in_(sa.select(Twin.source_id))
    repeats = sa.select(catalog.c.tile, sa.func.count())
    repeats = repeats.where(has_twin, is_candidate, ~catalog.c.is_primary)
    return _counts(db, every.group_by(Tile.name)) - _counts(db, repeats.group_by(catalog.c.tile))


def _counts(db: sa.Connection, query: sa.Select) -> Counter[str]:
    """Run a query of tiles and counts."""
    return Counter(dict(db.execute(query).all()))


def _hints(workspace: Workspace, db: sa.Connection, tiles: list[TileStatus]) -> Iterator[str]:
    if any(tile.pending for tile in tiles):
        yield "work is pending: run `carpyncho-like run`"
    for tile in tiles:
        if "pawprints" in tile.steps and "master" not in tile.steps:
            yield (
                f"{tile.tile} has no master; put one in input/{tile.tile}/, "
                f"or run `carpyncho-like master {tile.tile}`"
            )
    yield from _unread_inputs(workspace)
    yield from _repeated_exposures(db, [tile.tile for tile in tiles if tile.pawprints])
    yield from _unused_zero_points(workspace, db)
    yield from _unused_known_types(workspace, db)


def _unread_inputs(workspace: Workspace) -> Iterator[str]:
    """Name the files that lie loose in `input/`, and the subfolders of the loaders' folders."""
    unread = {path for path in workspace.input.glob(_NOT_HIDDEN) if path.is_file()}
    places = []
    for loader in workspace.pipeline.loaders:
        folder = Path(loader.folder) if loader.shared else Path("<tile>", loader.folder)
        places.append(f"{Path('input', folder).as_posix()}/")
        if loader.folder:  # A tile's own folder holds those of the other loaders.
            in_any_tile = folder.as_posix().replace("<tile>", "*")
            unread.update(workspace.input.glob(f"{in_any_tile}/{_NOT_HIDDEN}/"))
    advice = f"files go right into one of {', '.join(sorted(set(places)))}"
    for path in sorted(unread):
        if not path.name.lower().startswith("readme"):
            yield f"{path.relative_to(workspace.root)} is not read; {advice}"


def _repeated_exposures(db: sa.Connection, tiles: list[str]) -> Iterator[str]:
    for tile in tiles:
        for repeat, counted in repeated_pawprints(db, tile).items():
            yield f"{tile}: {repeat} is the same exposure as {counted}, and is left out"


def _unused_zero_points(workspace: Workspace, db: sa.Connection) -> Iterator[str]:
    for tile, file in sorted(db.execute(sa.select(ZeroPoint.tile, ZeroPoint.file).distinct())):
        note = unused_zero_points(workspace, db, tile, file)
        if note:
            yield f"{tile}/zero_points/{file}: {note}"


def _unused_known_types(workspace: Workspace, db: sa.Connection) -> Iterator[str]:
    for name in sorted(workspace.settings.KNOWN_TYPES.keys() - finished_keys(db, "known")):
        yield f"KNOWN_TYPES names {name}, but no file of that name is loaded from input/known/"
