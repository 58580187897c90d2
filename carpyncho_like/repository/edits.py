"""Turns users' edits of sources and verdicts into inputs of the next run."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import sqlalchemy as sa

from carpyncho_like.catalog import bulk
from carpyncho_like.catalog.models import Source, SourceEdit, Tile
from carpyncho_like.catalog.queries import IDS_PER_QUERY, in_tile, insert_unless_present
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.curves.chunks import READ_POINT
from carpyncho_like.formats.curves.staging import Staging
from carpyncho_like.repository import verdicts
from carpyncho_like.repository.imported_points import NOT_STAGED, Batch, PointCounts, PointWriter
from carpyncho_like.repository.sources import read_sources, record_sources, update_sources
from carpyncho_like.science.core.curves import BRIGHTEST_MAG, FAINTEST_MAG, MAX_ERR_MAG
from carpyncho_like.support.pandas_modes import pandas_3_modes

_RANGES = {
    "ra": (0, 360),
    "dec": (-90, 90),
    **dict.fromkeys(("j_mag", "h_mag", "ks_mag"), (BRIGHTEST_MAG, FAINTEST_MAG)),
    **dict.fromkeys(("j_err", "h_err"), (0, MAX_ERR_MAG)),
    **dict.fromkeys(("j_hmjd", "h_hmjd", "ks_hmjd"), (0, 100_000)),
}
EDITABLE = ("vs_type", *_RANGES)


@dataclass
class Originals:
    """The sources that a transaction has touched, as they were before it."""

    rows: list[pd.DataFrame] = field(default_factory=list)
    histories: dict[int, verdicts.History] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.histories)

    @pandas_3_modes()
    def remember(self, db: sa.Connection, sources: Iterable[int]) -> None:
        """Call before changing these sources, or their verdicts."""
        new = sorted({int(source) for source in sources} - self.histories.keys())
        for first in range(0, len(new), IDS_PER_QUERY):
            ids = new[first : first + IDS_PER_QUERY]
            verdicts.lock_stars(db, ids)
            self.rows.append(read_sources(db, Source.id.in_(ids)))
            self.histories |= verdicts.read_histories(db, ids)

    @pandas_3_modes()
    def record_changes(self, workspace: Workspace, db: sa.Connection) -> None:
        """Call before the commit. Refuses a value that cannot be right."""
        for before in self.rows:
            ids = before.id.tolist()
            verdicts.lock_stars(db, ids)  # Again, since a savepoint may have been rolled back.
            verdicts.settle_edits(db, {source: self.histories[source] for source in ids})
        before = pd.concat(self.rows).set_index("id")
        for tile_id, of_tile in before.groupby("tile_id"):
            tile = db.execute(sa.select(Tile).where(Tile.id == tile_id)).one()
            _record_tile(workspace, db, tile, of_tile)


def _record_tile(
    workspace: Workspace, db: sa.Connection, tile: sa.Row, before: pd.DataFrame
) -> None:
    after = _read_again(db, before.index.tolist())
    changed = after.ne(before) & (after.notna() | before.notna())
    edited = changed.any(axis=1)
    if not edited.any():
        return
    for name in changed.columns[changed.any()]:
        _check(after[changed[name]], name)
        _mark(db, before.loc[changed[name], name])
    # Stores a NaN as NULL, which PostgreSQL would not do by itself.
    update_sources(db, after.loc[edited, list(EDITABLE)].reset_index())

    sources = read_sources(db, in_tile(tile.name))
    record_sources(workspace, db, {tile.name: tile.id}, sources)
    moved = before[changed.ra | changed.dec]
    if tile.imported and len(moved):
        _correct_times(workspace, db, sources.assign(tile=tile.name), moved)


def _correct_times(
    workspace: Workspace, db: sa.Connection, sources: pd.DataFrame, moved: pd.DataFrame
) -> None:
    """Heliocentric times follow a new position, as in an import that brings no points."""
    sources = sources.assign(
        former_ra=sources.id.map(moved.ra),
        former_dec=sources.id.map(moved.dec),
        staged=NOT_STAGED,
    )
    with Staging() as nothing:
        writer = PointWriter(workspace, db, nothing, replace=False, counts=PointCounts())
        for number, rows in sources[sources.batch.isin(moved.batch)].groupby("batch"):
            writer.store(Batch(number, rows), np.empty(0, READ_POINT))


def _read_again(db: sa.Connection, ids: list[int]) -> pd.DataFrame:
    starts = range(0, len(ids), IDS_PER_QUERY)
    parts = (read_sources(db, Source.id.in_(ids[i : i + IDS_PER_QUERY])) for i in starts)
    return pd.concat(parts).set_index("id").reindex(ids)


def _check(sources: pd.DataFrame, name: str) -> None:
    if name not in EDITABLE:
        raise CarpynchoError(f"Source.{name} is the pipeline's to set")
    if name in _RANGES:
        low, high = _RANGES[name]
        is_outside = sources[name].notna() & ~sources[name].between(low, high)
        for star, value in sources.loc[is_outside, ["name", name]].itertuples(index=False):
            raise CarpynchoError(f"{star}: {name} must be from {low} to {high}, not {value}")
    for star in sources.name[sources.ra.isna() != sources.dec.isna()]:
        raise CarpynchoError(f"{star}: a position needs both ra and dec")


def _mark(db: sa.Connection, former: pd.Series) -> None:
    """Notes the edit, so that no file undoes it. The first edit keeps the file's own value."""
    loaded = former if former.name in _RANGES else np.nan
    rows = {"source_id": former.index, "name": former.name, "loaded_value": loaded}
    insert_unless_present(db, SourceEdit, bulk.to_arrow(SourceEdit, rows).to_pylist())
