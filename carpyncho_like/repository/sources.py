"""Numbers a tile's new sources, and tells the steps when its sources have changed."""

from collections import defaultdict
from collections.abc import Mapping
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
from carpyncho_like.engine.ledger import WHOLE_TILE, batch_key, read_ledgers
from carpyncho_like.engine.recorded import COORDINATES, GIVEN_TYPES, MAGNITUDES
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.errors import CarpynchoError
from carpyncho_like.science.core.sky import enclosing_circle
from carpyncho_like.science.detections.matching import SkyIndex

PHOTOMETRY = ["j_mag", "j_err", "j_hmjd", "h_mag", "h_err", "h_hmjd", "ks_mag", "ks_hmjd"]
# A tile's digits, then ten for the source.
_LIKE_A_SOURCE_ID = r"[1-9]\d{13,15}"
_SET_LAST_NUMBER = (
    sa.update(Tile).where(Tile.id == sa.bindparam("tile")).values(last_number=sa.bindparam("last"))
)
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


def number_sources(db: sa.Connection, old: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    """The `id`, `tile_id` and `batch` of `new` sources, from their `tile_id` and `name`.

    A name that is a free id of its tile becomes the source's id. The others get numbers that were
    never used. `old` holds all the sources that those tiles have.
    """
    tiles = new.tile_id
    wished = new.name.where(new.name.str.fullmatch(_LIKE_A_SOURCE_ID), "0").astype("int64")
    is_free = (wished // SOURCES_PER_TILE == tiles) & ~np.isin(wished, old.id)
    keeps_wish = is_free & ~wished.where(is_free, 0).duplicated()
    number = (wished % SOURCES_PER_TILE).where(keeps_wish, 0)

    stored = sa.select(Tile.id, Tile.last_number).where(Tile.id.in_(tiles.unique().tolist()))
    last_used = bulk.read(db, stored).set_index("id").last_number
    last = np.maximum(tiles.map(last_used), number.groupby(tiles).transform("max"))
    unnumbered = number == 0
    number = number.mask(unnumbered, last + unnumbered.groupby(tiles).cumsum())
    lasts = np.maximum(last, number).groupby(tiles).max()
    if len(lasts):
        db.execute(_SET_LAST_NUMBER, [{"tile": tile, "last": n} for tile, n in lasts.items()])

    # New sources fill up the last batch, so that the others stay as they are.
    in_last_batch = old[old.batch == old.groupby("tile_id").batch.transform("max")]
    last_batches = in_last_batch.groupby("tile_id").batch
    first_place = last_batches.max() * SOURCES_PER_BATCH + last_batches.size()
    places = first_place.reindex(tiles, fill_value=0).to_numpy() + tiles.groupby(tiles).cumcount()
    ids = tiles * SOURCES_PER_TILE + number
    numbered = {"id": ids, "tile_id": tiles, "batch": places // SOURCES_PER_BATCH}
    return pd.DataFrame(numbered, dtype="int64")


def replace_sources(
    workspace: Workspace, db: sa.Connection, tile: str, stars: pd.DataFrame
) -> None:
    """Make these the tile's sources. One within 1" of an old source takes over its id."""
    of_tile = RetiredSource.tile_id == tile_id(tile)
    present = read_sources(db, in_tile(tile), *RetiredSource.__table__.c.keys())
    retired = bulk.read(db, sa.select(RetiredSource.__table__).where(of_tile))
    old = pd.concat([present, retired], ignore_index=True)
    kept = _recognise(old, _read_edits(db, in_tile(tile)), stars)[["id", "tile_id", "batch"]]
    added = stars.index.difference(kept.index)
    own_id = db.execute(sa.select(Tile.id).where(Tile.name == tile)).scalar_one()
    numbers = number_sources(db, old, stars.loc[added, ["name"]].assign(tile_id=own_id))
    sources = stars.join(pd.concat([kept, numbers]))
    sources["name"] = sources.name.fillna(sources.id.astype("str"))
    sources = with_edits(db, in_tile(tile), sources)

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
    record_sources(workspace, db, {tile: own_id}, sources)


def with_edits(
    db: sa.Connection, of_tiles: sa.ColumnElement[bool], sources: pd.DataFrame
) -> pd.DataFrame:
    """Rows from a file, with the stored values wherever a user has edited them."""
    edits = _read_edits(db, of_tiles)
    if edits.empty:
        return sources
    is_edited = Source.id.in_(sa.select(SourceEdit.source_id))
    stored = read_sources(db, of_tiles & is_edited).set_index("id")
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
    workspace: Workspace, db: sa.Connection, tile_ids: Mapping[str, int], sources: pd.DataFrame
) -> None:
    """`sources` is all the rows of these tiles. Each step needs only the columns that it uses."""
    sources = sources.sort_values("id")

    def record(name: str, key: str, places: Mapping[str, np.ndarray], columns: list[str]) -> None:
        parts = bulk.parts_to_arrow(Source, sources[["id", *columns]], places.values())
        digests = dict(zip(places, map(commits.digest, parts), strict=True))
        commits.record_stored(workspace, db, name, key, digests)

    no_places = np.empty(0, int)
    of_tile_id = sources.groupby("tile_id").indices
    of_tiles = {tile: of_tile_id.get(number, no_places) for tile, number in tile_ids.items()}
    record(COORDINATES, WHOLE_TILE, of_tiles, ["batch", "ra", "dec"])
    record(GIVEN_TYPES, WHOLE_TILE, of_tiles, ["vs_type"])

    # By key and tile. A batch that has lost all its sources is recorded as empty.
    of_batches: dict[str, dict[str, np.ndarray]] = defaultdict(dict)
    for tile, ledger in read_ledgers(db, list(tile_ids)).items():
        for key in ledger.digests[MAGNITUDES]:
            of_batches[key][tile] = no_places
    name_of_tile = {number: tile for tile, number in tile_ids.items()}
    for (number, batch), places in sources.groupby(["tile_id", "batch"]).indices.items():
        of_batches[batch_key(batch)][name_of_tile[number]] = places
    for key in sorted(of_batches):
        record(MAGNITUDES, key, of_batches[key], PHOTOMETRY)


def _read_edits(db: sa.Connection, sources: sa.ColumnElement[bool]) -> pd.DataFrame:
    return bulk.read(db, sa.select(SourceEdit.__table__).join(Source).where(sources))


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
