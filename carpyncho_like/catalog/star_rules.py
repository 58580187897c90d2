"""Two rules of the `catalog` view that other queries need too, each written once, in SQL.

One says which of a star's twins is primary. The other says whether a star is shown as an RRab.
"""

import sqlalchemy as sa

# Joins a source's latest verdict, which is the one that counts.
LATEST_VERDICT = """verdict.source_id = source.id
        AND verdict.number = (SELECT max(v.number) FROM verdict v WHERE v.source_id = source.id)"""
# A reviewer's word goes before that of the known catalogues and the classifier.
IS_RRAB = "CASE WHEN verdict.verdict IS NULL THEN fit.is_rrab ELSE verdict.subtype = 'RRab' END"
# A poor fit is hidden, unless the star's period depends on it, having come from a catalogue.
SHOWS_FIT = f"{IS_RRAB} AND (fit.reason IS NULL OR fit.period_origin = 'catalogue')"


def primary_sql(source_id: str, is_candidate: str, n_obs: str, among: str = "true") -> str:
    """Return the condition that no twin outranks a source, whose three values are given as SQL.

    A candidate ranks first, then the source with most Ks points, then the one with the lowest id.
    Only those twins count that meet `among`, a condition on `rival`, their row of `source`.
    """
    return f"""NOT EXISTS (
        SELECT 1 FROM twin
        JOIN source rival ON rival.id = twin.twin_id
        LEFT JOIN light_curve rival_ks ON rival_ks.source_id = rival.id AND rival_ks.band = 'Ks'
        LEFT JOIN candidate rival_score ON rival_score.source_id = rival.id
        WHERE twin.source_id = {source_id} AND {among}
        AND (coalesce(rival_score.is_candidate, false), coalesce(rival_ks.n_points, 0), -rival.id)
          > (coalesce({is_candidate}, false), coalesce({n_obs}, 0), -{source_id}))"""


def is_primary_in_tiles(tiles: list[str]) -> sa.TextClause:
    """Return a condition on `catalog`: its `is_primary`, if there were only these tiles."""
    return _is_primary_among("rival.tile_id IN (SELECT id FROM tile WHERE name IN :among)", tiles)


def is_primary_of_sources(source_ids: list[int]) -> sa.TextClause:
    """Return a condition on `catalog`: its `is_primary`, if there were only these sources."""
    return _is_primary_among("rival.id IN :among", source_ids)


def fit_is_shown() -> sa.TextClause:
    """Return a condition on `fit`: that `catalog` shows the star as an RRab with this fit."""
    return sa.text(
        f"""EXISTS (
        SELECT 1 FROM source LEFT JOIN verdict ON {LATEST_VERDICT}
        WHERE source.id = fit.source_id AND {SHOWS_FIT})"""
    )


def _is_primary_among(condition: str, values: list[str] | list[int]) -> sa.TextClause:
    sql = primary_sql("catalog.source_id", "catalog.is_candidate", "catalog.n_obs", condition)
    return sa.text(sql).bindparams(sa.bindparam("among", values, expanding=True))
