"""The stars that a reviewer can reach, and what has changed since the page's table was read."""

from collections.abc import Collection
from datetime import datetime

import pandas as pd
import sqlalchemy as sa

from carpyncho_like.catalog.models import KnownVariable, Source, Unit, Verdict
from carpyncho_like.catalog.queries import is_among, latest_verdicts
from carpyncho_like.catalog.star_rules import is_primary_in_tiles
from carpyncho_like.catalog.views import catalog
from carpyncho_like.repository.candidates import (
    is_reviewed,
    read_star_rows,
    read_variables,
    select_stars_of,
)


def read_reviewable(db: sa.Connection, tiles: list[str]) -> pd.DataFrame:
    """Return the stars that have a type or a verdict, pass the threshold, or are known."""
    known = sa.union_all(
        sa.select(KnownVariable.source_id), sa.select(Source.id).where(Source.vs_type.is_not(None))
    )
    conditions: list[sa.TextClause | sa.ColumnElement[bool]] = [
        sa.text("is_candidate"),
        is_among(db, catalog.c.source_id, known),
        is_reviewed(db),
    ]
    untyped = select_stars_of(tiles).where(catalog.c.var_type.is_(None), is_primary_in_tiles(tiles))
    others = read_star_rows(db, [untyped.where(condition) for condition in conditions])
    return pd.concat([read_variables(db, tiles), others], ignore_index=True)


def read_sources(db: sa.Connection, tiles: list[str], ids: Collection[int]) -> pd.DataFrame:
    """Return those of these sources that lie in the tiles, with the columns of the candidates."""
    return read_star_rows(db, [select_stars_of(tiles).where(catalog.c.source_id.in_(ids))])


def primary_sources(db: sa.Connection, tiles: list[str], ids: Collection[int]) -> set[int]:
    """Return those of these sources that stand for their stars in the tiles."""
    query = sa.select(catalog.c.source_id).where(catalog.c.source_id.in_(ids))
    return set(db.scalars(query.where(catalog.c.tile.in_(tiles), is_primary_in_tiles(tiles))))


def work_done(db: sa.Connection, tiles: list[str]) -> int:
    """A number that changes when an import, a run or a removal changes these tiles' results."""
    units = sa.select(Unit.tile, Unit.step, Unit.key, Unit.digest).where(Unit.tile.in_(tiles))
    return hash(frozenset(db.execute(units)))


def verdict_times(db: sa.Connection, tiles: list[str]) -> dict[int, datetime]:
    """By source, when its latest judgement was given."""
    rows = [row for tile in tiles for row in db.execute(latest_verdicts(tile))]
    return {row.source_id: row.reviewed_at for row in rows}


def latest_by(db: sa.Connection, reviewer: str, count: int) -> list[sa.Row]:
    """A reviewer's latest rows of `verdict`, the newest first, each with its source's `name`."""
    query = sa.select(Verdict.__table__, Source.name).join(Source)
    newest_first = query.order_by(Verdict.reviewed_at.desc(), Verdict.source_id)
    return list(db.execute(newest_first.where(Verdict.reviewer == reviewer).limit(count)))
