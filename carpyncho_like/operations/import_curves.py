"""Takes ready-made light curves into the catalogue, all of a command's files or none."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
import sqlalchemy as sa

from carpyncho_like.catalog import bulk
from carpyncho_like.catalog.database import now, transaction
from carpyncho_like.catalog.models import ImportedFile, Source, Tile
from carpyncho_like.catalog.queries import ensure_tile, in_tile, upsert_all
from carpyncho_like.engine.ledger import lock_tile
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.curves.read import DEFAULT_TILE, ReadNotes, ReadOptions, read_files
from carpyncho_like.formats.curves.staging import Staging, is_survey_wide
from carpyncho_like.formats.reference.stars import read_stars
from carpyncho_like.formats.tables.opening import FileError
from carpyncho_like.repository.imported_points import NOT_STAGED, Batch, PointCounts, PointWriter
from carpyncho_like.repository.sources import (
    number_sources,
    read_sources,
    record_sources,
    update_sources,
    with_edits,
)
from carpyncho_like.support.files import checksum

STAR_DETAILS = ["ra", "dec", "vs_type", "j_mag", "j_err", "h_mag", "h_err", "ks_mag"]
NAMES_PER_QUERY = 10_000


@dataclass
class Imported:
    """What an import has done."""

    notes: ReadNotes = field(default_factory=ReadNotes)
    points: PointCounts = field(default_factory=PointCounts)
    tiles: list[str] = field(default_factory=list)
    new_sources: int = 0
    described_sources: int = 0


def import_files(
    workspace: Workspace,
    paths: Sequence[Path],
    options: ReadOptions,
    stars: Path | None = None,
    replace: bool = False,
) -> Imported:
    """Add the points that are new, and what the table of `stars` says of any imported source.

    With `replace`, each curve of the files takes the place of the stored one.
    """
    report = Imported()
    details = read_stars(stars, report.notes.of_stars.append) if stars else None
    with Staging(workspace.store) as staging, workspace.database.connect() as db:
        files_of_tiles = set()
        for path, chunk in read_files(paths, options, report.notes):
            files_of_tiles |= {(tile, path) for tile in chunk.stars.tiles.unique().to_pylist()}
            staging.add(chunk)
        arrivals = staging.stars()  # The stars that the files give points.
        with transaction(db):
            if options.tile is None:
                arrivals["tile"] = _tiles_where_stored(db, arrivals)
            report.tiles = _open_tiles(db, arrivals, options.tile)
            batches = []
            for tile in report.tiles:
                own_details = _details_of(tile, details, options.tile)
                own_arrivals = arrivals[arrivals.tile == tile]
                batches += _add_sources(workspace, db, tile, own_arrivals, own_details, report)
            if stars and report.described_sources == 0:
                raise FileError(stars, "none of its ids is that of an imported curve")

            writer = PointWriter(workspace, db, staging, replace, report.points)
            groups = staging.split([batch.staged_stars for batch in batches])
            for batch, points in zip(batches, groups, strict=True):
                try:
                    writer.store(batch, points)
                except CarpynchoError as error:
                    raise FileError(_name_of(paths, batch.tile), error) from None
            if stars:
                files_of_tiles |= {(tile, stars) for tile in report.tiles}
            _log_files(db, files_of_tiles, report)
        repeated = staging.point_count - report.points.stored.total()
        report.notes.dropped += Counter({"repeated or already there": repeated})
    return report


def _tiles_where_stored(db: sa.Connection, arrivals: pd.DataFrame) -> pd.Series:
    """A star with a survey-wide id that an earlier import has put in another tile goes there."""
    movable = arrivals[is_survey_wide(arrivals.name) & (arrivals.tile != DEFAULT_TILE)]
    stored = sa.select(Source.name, Tile.name.label("tile")).join(Tile).where(Tile.imported)
    tiles = arrivals.tile.copy()
    for first in range(0, len(movable), NAMES_PER_QUERY):
        some = movable[first : first + NAMES_PER_QUERY]
        found = bulk.read(db, stored.where(Source.name.in_(some.name.tolist())))
        is_in_own_tile = some.name.isin(some.merge(found, on=["tile", "name"]).name)
        first_tile_of_name = found.groupby("name").tile.min()
        elsewhere = some.name[~is_in_own_tile].map(first_tile_of_name).dropna()
        tiles[elsewhere.index] = elsewhere
    return tiles


def _open_tiles(db: sa.Connection, arrivals: pd.DataFrame, tile: str | None) -> list[str]:
    """The tiles of the curves or, with only a table of stars, the imported ones."""
    imported = db.scalars(sa.select(Tile.name).where(Tile.imported)).all()
    if len(arrivals):
        names = sorted(set(arrivals.tile))
    else:
        names = sorted(name for name in imported if tile is None or name == tile)
    for name in names:
        lock_tile(db, name)
        ensure_tile(db, name, imported=True)
    return names


def _details_of(tile: str, details: pd.DataFrame | None, given: str | None) -> pd.DataFrame | None:
    """The rows of the table of stars that apply to a tile. `given` is --tile."""
    if details is None or "tile" not in details:
        return details
    # --tile may give the curves another name than the table has for their one tile.
    if given is not None and details.tile.nunique() <= 1:
        return details
    return details[details.tile == tile]


def _add_sources(
    workspace: Workspace,
    db: sa.Connection,
    tile: str,
    arrivals: pd.DataFrame,
    details: pd.DataFrame | None,
    report: Imported,
) -> list[Batch]:
    """Store the tile's new sources and details. Returns the batches whose curves may change."""
    old = read_sources(db, in_tile(tile))
    is_unknown = pd.Index(old.name).get_indexer(arrivals.name) < 0
    new_names = arrivals.name[is_unknown]
    new = number_sources(db, tile, old, new_names).assign(name=new_names.array)
    before = pd.concat([old, new], ignore_index=True).astype(old.dtypes).set_index("name")

    # The curves' positions only fill gaps, while the table of stars overrules what is stored.
    positions = arrivals.set_index("name")[["ra", "dec"]].reindex(before.index)
    after = before.fillna(positions)
    if details is not None:
        given = details.set_index("name")[STAR_DETAILS]
        is_described = given.index.get_indexer(after.index) >= 0
        report.described_sources += int(is_described.sum())
        after[STAR_DETAILS] = given.reindex(after.index).fillna(after[STAR_DETAILS])
    before = before.reset_index()
    after = with_edits(db, tile, after.reset_index())

    is_new = after.index >= len(old)
    has_changed = (after.ne(before) & after.notna()).any(axis=1)
    update_sources(db, after.loc[has_changed & ~is_new, ["id", *STAR_DETAILS]])
    bulk.insert(db, Source, after[is_new])
    record_sources(workspace, db, tile, after)
    report.new_sources += len(new)
    return _touched_batches(tile, before, after, arrivals)


def _touched_batches(
    tile: str, before: pd.DataFrame, after: pd.DataFrame, arrivals: pd.DataFrame
) -> list[Batch]:
    """The batches in which a source has got points, or has moved and so needs other times."""
    has_moved = after.ra.notna() & (after.ra.ne(before.ra) | after.dec.ne(before.dec))
    staged_row_of_name = pd.Series(arrivals.index, index=arrivals.name)
    sources = after.assign(
        former_ra=before.ra.where(has_moved),
        former_dec=before.dec.where(has_moved),
        staged=staged_row_of_name.reindex(after.name, fill_value=NOT_STAGED).to_numpy(),
    )
    is_touched = has_moved | (sources.staged != NOT_STAGED)
    in_touched_batch = sources.batch.isin(sources.batch[is_touched])
    touched = sources.loc[in_touched_batch, ["batch", *Batch.COLUMNS]].sort_values("id")
    return [Batch(tile, number, rows) for number, rows in touched.groupby("batch")]


def _name_of(paths: Sequence[Path], tile: str) -> str:
    """What an error calls the files of an import."""
    if len(paths) > 1:
        return f"{paths[0]} and {len(paths) - 1:,} more"
    return str(paths[0]) if paths else tile


def _log_files(db: sa.Connection, files_of_tiles: set[tuple[str, Path]], report: Imported) -> None:
    """Note which files each tile came from."""
    paths = {path for _, path in files_of_tiles}
    checksums = {path: checksum(path) for path in paths}
    id_of_tile = {row.name: row.id for row in db.execute(sa.select(Tile.name, Tile.id))}
    filled_tiles = set(report.tiles)
    rows = {}  # By key, since two folders may hold the same file.
    for tile, path in sorted(files_of_tiles):
        if tile in filled_tiles:
            systems = sorted(report.notes.time_systems.get(path, ()))
            rows[tile, path.name, checksums[path]] = {
                "tile_id": id_of_tile[tile],
                "name": path.name,
                "checksum": checksums[path],
                "time_system": " and ".join(systems) or None,
                "imported_at": now(),
            }
    upsert_all(db, ImportedFile, list(rows.values()), changing=("time_system",))
