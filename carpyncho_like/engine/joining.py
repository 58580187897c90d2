"""Computes the units of several small tiles as one, and tells their rows apart afterwards.

That is for a step whose rows for a source depend on no other source: see `Step.joins`.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import sqlalchemy as sa

from carpyncho_like.catalog.models import Source, Tile
from carpyncho_like.catalog.models.base import TableLike, as_table
from carpyncho_like.engine.ledger import Ledger, fingerprint
from carpyncho_like.engine.step import Job

if TYPE_CHECKING:
    import pyarrow as pa


def join(jobs: Sequence[Job], ledgers: Mapping[str, Ledger]) -> list[Job]:
    """One job for each set of units that their step can compute as one."""
    alike: dict[Hashable, list[Job]] = defaultdict(list)
    for job in jobs:
        alike[job.step.joins_on(ledgers[job.tile], job.key)].append(job)
    return [with_tiles(each[0], [job.tile for job in each]) for each in alike.values()]


def with_tiles(job: Job, tiles: Sequence[str]) -> Job:
    """The same job, for the sources of these tiles."""
    return replace(job, tile=tiles[0], further_tiles=tuple(tiles[1:]))


def tiles_of_sources(job: Job, db: sa.Connection) -> dict[int, str]:
    """The tile of each of the job's sources, by id."""
    name = sa.select(Tile.name).where(Tile.id == Source.tile_id).scalar_subquery()
    query = sa.select(Source.id, name.label("name")).where(job.sources)
    return {row.id: row.name for row in db.execute(query)}


def digests(
    job: Job, rows: Mapping[TableLike, pa.Table], tile_of_source: Mapping[int, str]
) -> dict[str, str]:
    """A hash of each tile's values, which is the same whichever tiles it was joined with."""
    values: dict[str, list[object]] = {tile: [] for tile in job.tiles}
    for table, part in rows.items():
        # Another tile's stars may bring further columns, which are empty for this one's.
        for row in part.select(sorted(part.column_names)).to_pylist():
            filled = {name: value for name, value in row.items() if value is not None}
            values[tile_of_source[row["source_id"]]].append((as_table(table).name, filled))
    return {tile: fingerprint(own) for tile, own in values.items()}


def rows_of_tiles(
    rows: Mapping[TableLike, pa.Table], tile_of_source: Mapping[int, str], tiles: Collection[str]
) -> dict[TableLike, pa.Table]:
    """Those of the rows that belong to these tiles."""
    chosen = {}
    for table, part in rows.items():
        if len(part):
            sources = part["source_id"].to_pylist()
            chosen[table] = part.filter([tile_of_source[source] in tiles for source in sources])
    return chosen
