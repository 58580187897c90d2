"""Numbers a tile's new sources, and tells the steps when its sources have changed."""

import numpy as np
import pandas as pd
import sqlalchemy as sa

from carpyncho_like.catalog import bulk
from carpyncho_like.catalog.queries import SOURCES_PER_BATCH, SOURCES_PER_TILE
from carpyncho_like.catalog.survey import Source, Tile
from carpyncho_like.engine import commits
from carpyncho_like.engine.ledger import batch_key
from carpyncho_like.engine.workspace import Workspace

PHOTOMETRY = ["j_mag", "j_err", "j_hmjd", "h_mag", "h_err", "h_hmjd", "ks_mag", "ks_hmjd"]


def read_sources(db: sa.Connection, sources: sa.ColumnElement[bool], *names: str) -> pd.DataFrame:
    """The named columns, or all, in order of id."""
    columns = [Source.__table__.c[name] for name in names] or Source.__table__.c
    rows = bulk.read(db, sa.select(*columns).where(sources))
    return rows.sort_values("id", ignore_index=True)


def number_sources(
    db: sa.Connection, tile: str, old: pd.DataFrame, wished: np.ndarray
) -> pd.DataFrame:
    """The `id`, `tile_id` and `batch` of new sources. One keeps the id that it wishes for if that
    belongs to the tile and is free; 0 wishes for none. No id is given twice."""
    row = db.execute(sa.select(Tile).where(Tile.name == tile)).one()
    number = np.where(wished // SOURCES_PER_TILE == row.id, wished % SOURCES_PER_TILE, 0)
    number[np.isin(wished, old.id)] = 0
    last = max(row.last_number, int(number.max(initial=0)))
    unnumbered = np.flatnonzero(number == 0)
    number[unnumbered] = last + 1 + np.arange(len(unnumbered))
    db.execute(sa.update(Tile).where(Tile.id == row.id).values(last_number=last + len(unnumbered)))
    last_batch = int(old.batch.max()) if len(old) else 0
    place = (
        last_batch * SOURCES_PER_BATCH + (old.batch == last_batch).sum() + np.arange(len(number))
    )
    ids = row.id * SOURCES_PER_TILE + number
    return pd.DataFrame({"id": ids, "tile_id": row.id, "batch": place // SOURCES_PER_BATCH})


def update_sources(db: sa.Connection, rows: pd.DataFrame) -> None:
    """Set the given columns of the sources with these ids."""
    values = bulk.to_arrow(Source, rows).rename_columns({"id": "source"}).to_pylist()
    if values:
        db.execute(sa.update(Source).where(Source.id == sa.bindparam("source")), values)


def record_sources(
    workspace: Workspace, db: sa.Connection, tile: str, sources: pd.DataFrame
) -> None:
    """`sources` is all of the tile's rows."""
    sources = sources.sort_values("id")
    for batch, rows in sources.groupby("batch"):
        result = commits.digest(bulk.to_arrow(Source, rows[["id", *PHOTOMETRY]]))
        commits.record(workspace, db, "photometry", tile, batch_key(batch), result)
