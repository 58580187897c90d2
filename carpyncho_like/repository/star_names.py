"""Finds a star by any name that we know for it."""

import sqlalchemy as sa

from carpyncho_like.catalog.models import KnownVariable, Source, Twin
from carpyncho_like.catalog.queries import tile_names
from carpyncho_like.catalog.star_rules import is_primary_of_sources
from carpyncho_like.catalog.views import catalog
from carpyncho_like.errors import CarpynchoError

LARGEST_SQL_INTEGER = 2**63 - 1


def find_source(db: sa.Connection, star: str | int, tile: str | None = None) -> int:
    """Return the id of the source that a name means, in one tile or in any.

    The first of these that matches counts: a source's own name, its id, the star's id in a known
    catalogue in any letter case, and a source's own name in another letter case. Of twins that
    share the name, the primary one is taken.
    """
    tiles = tile_names(db, [tile]) if tile else None
    source_ids = sources_named(db, str(star), tiles)
    if not source_ids:
        raise CarpynchoError(f"no source {star} in {tile}" if tile else f"no source {star}")
    return _primary_source(db, star, source_ids)


def sources_named(db: sa.Connection, name: str, tiles: list[str] | None) -> list[int]:
    """Return the ids of all the sources that `find_source` would choose from."""
    for query in _searches(name):
        source_ids = list(db.scalars(query))
        if source_ids and tiles is not None:
            source_ids = _those_in_tiles(db, source_ids, tiles)
        if source_ids:
            return source_ids
    return []


def _searches(name: str) -> list[sa.Select | sa.CompoundSelect]:
    """Return the queries for source ids, in the order in which they are tried."""
    sources = sa.select(Source.id)
    searches: list[sa.Select | sa.CompoundSelect] = [sources.where(Source.name == name)]
    if name.isdecimal() and int(name) <= LARGEST_SQL_INTEGER:
        searches.append(sources.where(Source.id == int(name)))

    lower_name = sa.func.lower(name.strip())
    listed = sa.select(KnownVariable.source_id)
    listed = listed.where(sa.func.lower(KnownVariable.vs_id) == lower_name)
    # A catalogue names the star, though its position may have matched only one of the twins.
    twins = sa.select(Twin.twin_id).where(Twin.source_id.in_(listed))
    searches.append(sa.union(listed, twins))

    searches.append(sources.where(sa.func.lower(Source.name) == lower_name))
    return searches


def _those_in_tiles(db: sa.Connection, source_ids: list[int], tiles: list[str]) -> list[int]:
    query = sa.select(catalog.c.source_id)
    query = query.where(catalog.c.source_id.in_(source_ids), catalog.c.tile.in_(tiles))
    return list(db.scalars(query))


def _primary_source(db: sa.Connection, star: str | int, source_ids: list[int]) -> int:
    """Return the primary one of these sources, which must all be one star."""
    if len(source_ids) == 1:
        return source_ids[0]
    query = sa.select(catalog.c.source_id, catalog.c.tile).order_by(catalog.c.source_id)
    query = query.where(catalog.c.source_id.in_(source_ids), is_primary_of_sources(source_ids))
    stars = db.execute(query).all()
    if len(stars) == 1:
        return stars[0].source_id
    tiles = sorted({row.tile for row in stars})
    if len(tiles) == len(stars):
        raise CarpynchoError(f"{star} is in {' and '.join(tiles)}; name the tile")
    listed_ids = " or ".join(str(row.source_id) for row in stars)
    raise CarpynchoError(f"{star} may be source {listed_ids}; give one of these ids")
