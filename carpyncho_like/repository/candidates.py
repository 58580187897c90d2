"""The tables of candidates and of variables that plots and releases are made from."""

from collections.abc import Sequence

import pandas as pd
import sqlalchemy as sa

from carpyncho_like.catalog import bulk
from carpyncho_like.catalog.models import Candidate, Distance, Fit, Verdict
from carpyncho_like.catalog.queries import is_among
from carpyncho_like.catalog.star_rules import is_primary_in_tiles, primary_sql
from carpyncho_like.catalog.views import catalog
from carpyncho_like.science.classify.var_types import VAR_TYPES

# A twin with no type, however many points it has, must not push its star out of the variables.
_RIVAL_IS_TYPED_IN_TILES = """EXISTS (
    SELECT 1 FROM catalog typed
    WHERE typed.source_id = rival.id AND typed.var_type IS NOT NULL AND typed.tile IN :tiles)"""

# As Python's objects, rows take several times the memory that they take in a frame.
_ROWS_AT_ONCE = 10_000

_VIEW_COLUMNS = [column for column in catalog.c if column.name not in ("is_primary", "reason")]
_FIT_COLUMNS = Fit.__table__.c[
    "period_err",
    "epoch",
    "u1",
    "u2",
    "u3",
    "u4",
    "a1",
    "a2",
    "a3",
    "phi21",
    "phi31",
    "rmse",
    "aperture",
]
_DISTANCE_COLUMNS = Distance.__table__.c["e_jk_err", "a_ks_err"]
_STORED_COLUMNS: list[sa.ColumnElement] = [*_VIEW_COLUMNS, *_FIT_COLUMNS, *_DISTANCE_COLUMNS]
_IS_NEW = sa.Column(
    "is_new",
    sa.Boolean,
    info={"unit": "", "description": "Whether no known catalogue lists it", "ucd": "meta.code"},
)
_PLACE_OF_IS_NEW = [column.name for column in _VIEW_COLUMNS].index("vs_type")
# The columns of a release's tables of candidates and of variables, in order.
COLUMNS = [*_STORED_COLUMNS[:_PLACE_OF_IS_NEW], _IS_NEW, *_STORED_COLUMNS[_PLACE_OF_IS_NEW:]]


def has_type(db: sa.Connection, var_types: Sequence[str]) -> sa.ColumnElement[bool]:
    """Return a condition on `catalog`, which finds the stars of these types through an index."""
    classified = sa.select(Candidate.source_id).where(Candidate.var_type.in_(var_types))
    may_have_type = sa.union_all(classified, sa.select(Verdict.source_id))
    return is_among(db, catalog.c.source_id, may_have_type) & catalog.c.var_type.in_(var_types)


def is_reviewed(db: sa.Connection) -> sa.ColumnElement[bool]:
    """Return a condition on `catalog`, which finds the sources that have a verdict or a note."""
    return is_among(db, catalog.c.source_id, sa.select(Verdict.source_id))


def read_candidates(db: sa.Connection, tiles: list[str]) -> pd.DataFrame:
    """Return the sources that pass the threshold or were accepted as RR Lyrae, in order of id.

    Each star stands once, as the source that is primary among these tiles.
    """
    query = select_stars_of(tiles).where(is_primary_in_tiles(tiles))
    # Each finds its few stars through an index, but joined by OR they would scan the tile.
    passing = query.where(sa.text("is_candidate"))
    accepted = query.where(
        is_reviewed(db), catalog.c.verdict == "accepted", catalog.c.subtype.is_not(None)
    )
    return read_star_rows(db, [passing, accepted])


def read_variables(db: sa.Connection, tiles: list[str]) -> pd.DataFrame:
    """Return the sources that have a type, in order of id, with the columns of the candidates.

    Each star stands once, as the source that is primary among its typed ones in these tiles.
    """
    is_primary = primary_sql(
        "catalog.source_id", "catalog.is_candidate", "catalog.n_obs", _RIVAL_IS_TYPED_IN_TILES
    )
    tile_list: sa.BindParameter[list[str]] = sa.bindparam("tiles", tiles, expanding=True)
    query = select_stars_of(tiles).where(
        has_type(db, VAR_TYPES), sa.text(is_primary).bindparams(tile_list)
    )
    return read_star_rows(db, [query])


def select_stars_of(tiles: list[str]) -> sa.Select:
    shows_fit = catalog.c.fit_type.is_not(None)
    return (
        sa.select(*_STORED_COLUMNS)
        .select_from(catalog)
        .outerjoin(Fit, sa.and_(Fit.source_id == catalog.c.source_id, shows_fit))
        .outerjoin(Distance, Distance.source_id == Fit.source_id)
        .where(catalog.c.tile.in_(tiles))
    )


def read_star_rows(db: sa.Connection, queries: list[sa.Select]) -> pd.DataFrame:
    """Return each source that any of the queries finds, once, in order of id."""
    frames = []
    for query in queries:
        for rows in db.execute(query).partitions(_ROWS_AT_ONCE):
            frames.append(bulk.to_frame(rows, _STORED_COLUMNS))
    stars = pd.concat(frames) if frames else bulk.to_frame([], _STORED_COLUMNS)
    stars = stars.drop_duplicates("source_id").sort_values("source_id", ignore_index=True)
    stars["reviewed_at"] = pd.to_datetime(stars.reviewed_at).dt.strftime("%Y-%m-%dT%H:%M:%S")
    return stars.assign(is_new=stars.vs_type.isna())
