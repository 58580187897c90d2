"""Numbers a tile's new sources, and tells the steps when its sources have changed."""

import numpy as np
import pandas as pd
import sqlalchemy as sa

from carpyncho_like.catalog import bulk
from carpyncho_like.catalog.models import RetiredSource, Source, Tile, Verdict
from carpyncho_like.catalog.queries import SOURCES_PER_BATCH, SOURCES_PER_TILE, in_tile, tile_id
from carpyncho_like.engine import commits
from carpyncho_like.engine.ledger import WHOLE_TILE, Ledger, batch_key
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.errors import CarpynchoError
from carpyncho_like.science.detections.matching import SkyIndex

PHOTOMETRY = ["j_mag", "j_err", "j_hmjd", "h_mag", "h_err", "h_hmjd", "ks_mag", "ks_hmjd"]


def read_sources(db: sa.Connection, sources: sa.ColumnElement[bool], *names: str) -> pd.DataFrame:
    """The named columns, or all, in order of id."""
    columns = [Source.__table__.c[name] for name in names] or Source.__table__.c
    rows = bulk.read(db, sa.select(*columns).where(sources))
    return rows.sort_values("id", ignore_index=True)


def number_sources(
    db: sa.Connection, tile: str, old: pd.DataFrame, names: pd.Series
) -> pd.DataFrame:
    """The `id`, `tile_id` and `batch` of new sources. A name that is a free id of this tile
    becomes the source's id; the others get numbers that were never used."""
    wished = names.where(names.str.fullmatch(r"[1-9]\d{13,15}"), "0").astype("int64").to_numpy()
    row = db.execute(sa.select(Tile).where(Tile.name == tile)).one()
    number = np.where(wished // SOURCES_PER_TILE == row.id, wished % SOURCES_PER_TILE, 0)
    number[np.isin(wished, old.id) | names.duplicated().to_numpy()] = 0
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


def replace_sources(
    workspace: Workspace, db: sa.Connection, tile: str, stars: pd.DataFrame
) -> None:
    """Make these the tile's sources. One within 1" of an old source takes over its id."""
    of_tile = RetiredSource.tile_id == tile_id(tile)
    present = read_sources(db, in_tile(tile), *RetiredSource.__table__.c.keys())
    retired = bulk.read(db, sa.select(RetiredSource.__table__).where(of_tile))
    old = pd.concat([present, retired], ignore_index=True)
    was, now = SkyIndex.of(old.ra.to_numpy(), old.dec.to_numpy()).match(stars.ra, stars.dec)
    added = stars.index.difference(now)
    numbers = number_sources(db, tile, old, stars.name[added]).set_axis(added)
    sources = stars.join(pd.concat([old.iloc[was][numbers.columns].set_axis(now), numbers]))
    sources["name"] = sources.name.fillna(sources.id.astype("str"))

    lost = present.id[~present.id.isin(sources.id)]
    stays = sources.id.isin(present.id)
    if len(reviewed := lost[lost.isin(db.scalars(sa.select(Verdict.source_id)).all())]):
        raise CarpynchoError(
            f"the new master lacks {reviewed.iloc[0]}, which has a verdict; add it"
        )
    if len(lost):
        gone = sa.delete(Source).where(Source.id == sa.bindparam("lost"))
        db.execute(gone, [{"lost": source} for source in lost.tolist()])
    db.execute(sa.delete(RetiredSource).where(of_tile))
    bulk.insert(db, RetiredSource, old.drop(was))
    update_sources(db, sources[stays])
    bulk.insert(db, Source, sources[~stays])
    record_sources(workspace, db, tile, sources)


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
        commits.record(workspace, db, name, tile, key, result)

    record("coordinates", WHOLE_TILE, sources, ["batch", "ra", "dec"])
    record("types", WHOLE_TILE, sources, ["vs_type"])
    batches = {batch_key(batch): rows for batch, rows in sources.groupby("batch")}
    for key in sorted({*batches, *Ledger(db, tile).digests["photometry"]}):
        record("photometry", key, batches.get(key, sources[:0]), PHOTOMETRY)
