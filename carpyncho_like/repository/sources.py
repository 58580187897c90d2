"""Numbers a tile's new sources, and tells the steps when its sources have changed."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import sqlalchemy as sa

from carpyncho_like.catalog import bulk
from carpyncho_like.catalog.models import (
    Footprint,
    RetiredSource,
    Source,
    SourceEdit,
    Tile,
    Verdict,
)
from carpyncho_like.catalog.queries import (
    ANY_TILE,
    SOURCES_PER_BATCH,
    SOURCES_PER_TILE,
    in_tile,
    tile_id,
)
from carpyncho_like.engine import commits
from carpyncho_like.engine.ledger import WHOLE_TILE, Ledger, batch_key
from carpyncho_like.engine.recorded import COORDINATES, GIVEN_TYPES, MAGNITUDES
from carpyncho_like.engine.task import Task
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.errors import CarpynchoError
from carpyncho_like.science.core.sky import enclosing_circle
from carpyncho_like.science.detections.matching import SkyIndex

PHOTOMETRY = ["j_mag", "j_err", "j_hmjd", "h_mag", "h_err", "h_hmjd", "ks_mag", "ks_hmjd"]
# A tile's digits, then ten for the source.
_LIKE_A_SOURCE_ID = r"[1-9]\d{13,15}"
_PLACED = sa.select(Source.id, Source.batch, Source.ra, Source.dec).where(
    in_tile(ANY_TILE), Source.ra.is_not(None), Source.dec.is_not(None)
)


@dataclass(frozen=True)
class PlacedSources:
    """A tile's sources that have a position, in order of batch and id."""

    ids: np.ndarray
    batches: np.ndarray
    ra: np.ndarray
    dec: np.ndarray


def read_placed(db: sa.Connection, tile: str) -> PlacedSources:
    """Those of a tile's sources that have a position."""
    rows = db.execute(_PLACED, {"tile": tile}).all()
    columns = bulk.to_arrays(rows, list(_PLACED.selected_columns))
    order = np.lexsort([columns["id"], columns["batch"]])
    return PlacedSources(*(values[order] for values in columns.values()))


def footprint_row(sources: PlacedSources) -> bulk.TypedRows:
    """The row of `footprint` for the circle around a tile's sources."""
    ra, dec, radius = enclosing_circle(sources.ra, sources.dec)
    row = {"tile_id": sources.ids[0] // SOURCES_PER_TILE, "ra": ra, "dec": dec, "radius": radius}
    return bulk.TypedRows.of(Footprint, {name: np.array([value]) for name, value in row.items()})


def read_sources(db: sa.Connection, sources: sa.ColumnElement[bool], *names: str) -> pd.DataFrame:
    """The named columns, or all, in order of id."""
    columns = [Source.__table__.c[name] for name in names] or Source.__table__.c
    rows = bulk.read(db, sa.select(*columns).where(sources))
    return rows.sort_values("id", ignore_index=True)


def number_sources(
    db: sa.Connection, tile: str, old: pd.DataFrame, names: pd.Series
) -> pd.DataFrame:
    """The `id`, `tile_id` and `batch` of new sources.

    A name that is a free id of this tile becomes the source's id. The others get numbers that were
    never used.
    """
    row = db.execute(sa.select(Tile).where(Tile.name == tile)).one()
    wished = names.where(names.str.fullmatch(_LIKE_A_SOURCE_ID), "0").astype("int64").to_numpy()
    is_free = (wished // SOURCES_PER_TILE == row.id) & ~np.isin(wished, old.id)
    number = np.where(is_free & ~names.duplicated().to_numpy(), wished % SOURCES_PER_TILE, 0)
    last = max(row.last_number, int(number.max(initial=0)))
    unnumbered = np.flatnonzero(number == 0)
    number[unnumbered] = last + 1 + np.arange(len(unnumbered))
    db.execute(sa.update(Tile).where(Tile.id == row.id).values(last_number=last + len(unnumbered)))

    # New sources fill up the last batch, so that the others stay as they are.
    last_batch = int(old.batch.max()) if len(old) else 0
    first_place = last_batch * SOURCES_PER_BATCH + (old.batch == last_batch).sum()
    batches = (first_place + np.arange(len(number))) // SOURCES_PER_BATCH
    ids = row.id * SOURCES_PER_TILE + number
    return pd.DataFrame({"id": ids, "tile_id": row.id, "batch": batches})


def replace_sources(
    workspace: Workspace, db: sa.Connection, tile: str, stars: pd.DataFrame
) -> None:
    """Make these the tile's sources. One within 1" of an old source takes over its id."""
    of_tile = RetiredSource.tile_id == tile_id(tile)
    present = read_sources(db, in_tile(tile), *RetiredSource.__table__.c.keys())
    retired = bulk.read(db, sa.select(RetiredSource.__table__).where(of_tile))
    old = pd.concat([present, retired], ignore_index=True)
    kept = _recognise(old, _read_edits(db, tile), stars)[["id", "tile_id", "batch"]]
    added = stars.index.difference(kept.index)
    numbers = number_sources(db, tile, old, stars.name[added]).set_axis(added)
    sources = stars.join(pd.concat([kept, numbers]))
    sources["name"] = sources.name.fillna(sources.id.astype("str"))
    sources = with_edits(db, tile, sources)

    lost = present.id[~present.id.isin(sources.id)]
    for table, work in ((Verdict, "a verdict"), (SourceEdit, "an edit")):
        for source in lost[lost.isin(db.scalars(sa.select(table.source_id)).all())]:
            raise CarpynchoError(f"the new master lacks {source}, which has {work}; add it")
    if len(lost):
        gone = sa.delete(Source).where(Source.id == sa.bindparam("lost"))
        db.execute(gone, [{"lost": source} for source in lost.tolist()])
    db.execute(sa.delete(RetiredSource).where(of_tile))
    bulk.insert(db, RetiredSource, old[~old.id.isin(sources.id)])
    stays = sources.id.isin(present.id)
    update_sources(db, sources[stays])
    bulk.insert(db, Source, sources[~stays])
    record_sources(workspace, db, tile, sources)


def with_edits(db: sa.Connection, tile: str, sources: pd.DataFrame) -> pd.DataFrame:
    """Rows from a file, with the stored values wherever a user has edited them."""
    edits = _read_edits(db, tile)
    if edits.empty:
        return sources
    is_edited = Source.id.in_(sa.select(SourceEdit.source_id))
    stored = read_sources(db, in_tile(tile) & is_edited).set_index("id")
    sources = sources.copy()
    for name, of_column in edits.groupby("name"):
        chosen = sources.id.isin(of_column.source_id)
        sources.loc[chosen, name] = stored[name][sources.id[chosen]].to_numpy()
    return sources


def update_sources(db: sa.Connection, rows: pd.DataFrame) -> None:
    """Set the given columns of the sources with these ids."""
    values = bulk.to_arrow(Source, rows).rename_columns({"id": "source"}).to_pylist()
    if values:
        db.execute(sa.update(Source).where(Source.id == sa.bindparam("source")), values)


def record_sources(
    workspace: Workspace, db: sa.Connection, tile: str, sources: pd.DataFrame
) -> None:
    """`sources` is all of the tile's rows. Each step needs only the columns that it uses."""
    sources = sources.sort_values("id")

    def record(name: str, key: str, rows: pd.DataFrame, columns: list[str]) -> None:
        result = commits.digest(bulk.to_arrow(Source, rows[["id", *columns]]))
        commits.record_result(workspace, db, Task(name, tile, key), result)

    record(COORDINATES, WHOLE_TILE, sources, ["batch", "ra", "dec"])
    record(GIVEN_TYPES, WHOLE_TILE, sources, ["vs_type"])
    batches = {batch_key(batch): rows for batch, rows in sources.groupby("batch")}
    for key in sorted({*batches, *Ledger(db, tile).digests[MAGNITUDES]}):
        record(MAGNITUDES, key, batches.get(key, sources[:0]), PHOTOMETRY)


def _read_edits(db: sa.Connection, tile: str) -> pd.DataFrame:
    return bulk.read(db, sa.select(SourceEdit.__table__).join(Source).where(in_tile(tile)))


def _recognise(old: pd.DataFrame, edits: pd.DataFrame, stars: pd.DataFrame) -> pd.DataFrame:
    """The old rows, indexed by the stars that they are.

    A source that a user has moved is looked for where its master had it, and then where it is.
    """
    as_loaded = old.copy()
    for name in ("ra", "dec"):
        loaded = edits[edits.name == name].set_index("source_id").loaded_value
        as_loaded[name] = old.id.map(loaded).astype(float).fillna(old[name])
    found = _match(as_loaded, stars)
    moved = old[old.id.isin(edits.source_id) & ~old.id.isin(found.id)]
    if moved.empty:
        return found
    return pd.concat([found, _match(moved, stars.drop(found.index))])


def _match(old: pd.DataFrame, stars: pd.DataFrame) -> pd.DataFrame:
    was, now = SkyIndex.of(old.ra.to_numpy(), old.dec.to_numpy()).match(stars.ra, stars.dec)
    return old.iloc[was].set_axis(stars.index[now])
