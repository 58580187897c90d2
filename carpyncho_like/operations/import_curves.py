"""Takes ready-made light curves into the catalogue, all of a command's files or none."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
import sqlalchemy as sa

from carpyncho_like.catalog import bulk
from carpyncho_like.catalog.database import now, transaction
from carpyncho_like.catalog.models import ImportedFile, Source, Tile
from carpyncho_like.catalog.queries import (
    ANY_TILE,
    SOURCES_PER_BATCH,
    ensure_tile,
    in_tile,
    upsert_all,
)
from carpyncho_like.engine.ledger import lock_tiles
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
_IDS = sa.select(Source.id).where(in_tile(ANY_TILE))
_SIZE = sa.select(sa.func.count()).where(Source.tile_id == Tile.id).scalar_subquery()
_ID_AND_SIZE = sa.select(Tile.id, _SIZE).where(Tile.name == ANY_TILE)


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
    if details is not None and options.tile is not None and _names_one_tile(details):
        # --tile may give the curves another name than the table has for their one tile.
        details = details.drop(columns="tile")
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
            for tile_ids, own_arrivals in _in_lots(db, report.tiles, arrivals):
                batches += _add_sources(workspace, db, tile_ids, own_arrivals, details, report)
            if stars and report.described_sources == 0:
                raise FileError(stars, "none of its ids is that of an imported curve")

            writer = PointWriter(workspace, db, staging, replace, report.points)
            groups = staging.split([batch.staged_stars for batch in batches])
            for batch, points in zip(batches, groups, strict=True):
                try:
                    writer.store(batch, points)
                except CarpynchoError as error:
                    raise FileError(_name_of(paths, batch.sources.tile.iloc[0]), error) from None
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
    lock_tiles(db, names)
    for name in names:
        ensure_tile(db, name, imported=True)
    return names


def _names_one_tile(details: pd.DataFrame) -> bool:
    return "tile" in details and details.tile.nunique() <= 1


def _in_lots(
    db: sa.Connection, tiles: list[str], arrivals: pd.DataFrame
) -> Iterator[tuple[dict[str, int], pd.DataFrame]]:
    """Tiles' ids by name, with their arrivals: a large tile, or small ones that make one batch.

    The tiles of a lot share the fixed cost of the work on them.
    """
    places = arrivals.groupby("tile").indices
    lots: list[dict[str, int]] = []
    in_last_lot = 0
    for name in tiles:
        number, stored = db.execute(_ID_AND_SIZE, {"tile": name}).one()
        size = stored + len(places.get(name, ()))
        if not lots or in_last_lot + size > SOURCES_PER_BATCH:
            lots.append({})
            in_last_lot = 0
        lots[-1][name] = number
        in_last_lot += size
    for lot in lots:
        own_places = [places[name] for name in lot if name in places]
        own = arrivals.iloc[np.concatenate(own_places) if own_places else []]
        yield lot, own.assign(tile_id=own.tile.map(lot).astype("int64"))


def _add_sources(
    workspace: Workspace,
    db: sa.Connection,
    tile_ids: Mapping[str, int],
    arrivals: pd.DataFrame,
    details: pd.DataFrame | None,
    report: Imported,
) -> list[Batch]:
    """Store the tiles' new sources and details. Returns the batches whose curves may change."""
    of_tiles = _sources_of(db, list(tile_ids))
    old = read_sources(db, of_tiles)
    unknown = arrivals[_places_in(old, arrivals, ["tile_id", "name"]) < 0]
    new = number_sources(db, old, unknown).assign(name=unknown.name)
    before = pd.concat([old, new], ignore_index=True).astype(old.dtypes)
    tiles = before.tile_id.map({number: name for name, number in tile_ids.items()}).astype("str")

    # The curves' positions only fill gaps, while the table of stars overrules what is stored.
    arrival = _places_in(arrivals, before, ["tile_id", "name"])
    arrived = _rows_at(arrivals[["ra", "dec"]].assign(staged=arrivals.index), arrival)
    after = before.fillna(arrived[["ra", "dec"]])
    if details is not None:
        identity = ["tile", "name"] if "tile" in details else ["name"]
        detail = _places_in(details, before.assign(tile=tiles), identity)
        report.described_sources += int(np.count_nonzero(detail >= 0))
        after[STAR_DETAILS] = _rows_at(details[STAR_DETAILS], detail).fillna(after[STAR_DETAILS])
    after = with_edits(db, of_tiles, after)

    is_new = after.index >= len(old)
    has_changed = (after.ne(before) & after.notna()).any(axis=1)
    update_sources(db, after.loc[has_changed & ~is_new, ["id", *STAR_DETAILS]])
    bulk.insert(db, Source, after[is_new])
    record_sources(workspace, db, tile_ids, after)
    report.new_sources += len(new)
    staged = arrived.staged.fillna(NOT_STAGED).astype("int64")
    return _touched_batches(before, after.assign(tile=tiles, staged=staged))


def _sources_of(db: sa.Connection, tiles: list[str]) -> sa.ColumnElement[bool]:
    """A condition on `source`. For a list of tiles, SQLite would read that whole table."""
    if len(tiles) == 1:
        return in_tile(tiles[0])
    return Source.id.in_([source for tile in tiles for source in db.scalars(_IDS, {"tile": tile})])


def _places_in(table: pd.DataFrame, wanted: pd.DataFrame, key: list[str]) -> np.ndarray:
    """For each wanted row, the place of the table's row with the same key, or -1."""
    places = table[key].assign(place=np.arange(len(table)))
    return wanted[key].merge(places, "left", key).place.fillna(-1).to_numpy(int)


def _rows_at(table: pd.DataFrame, places: np.ndarray) -> pd.DataFrame:
    """The rows at these places, with an empty one for -1."""
    return table.reset_index(drop=True).reindex(places).reset_index(drop=True)


def _touched_batches(before: pd.DataFrame, after: pd.DataFrame) -> list[Batch]:
    """The batches in which a source has got points, or has moved and so needs other times."""
    has_moved = after.ra.notna() & (after.ra.ne(before.ra) | after.dec.ne(before.dec))
    sources = after.assign(
        former_ra=before.ra.where(has_moved), former_dec=before.dec.where(has_moved)
    )
    is_touched = has_moved | (sources.staged != NOT_STAGED)
    in_touched_batch = is_touched.groupby([sources.tile_id, sources.batch]).transform("any")
    touched = sources.loc[in_touched_batch, ["batch", *Batch.COLUMNS]].sort_values("id")
    return [Batch(number, rows) for number, rows in touched.groupby("batch")]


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
