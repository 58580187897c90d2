"""Two rules of the `catalog` view that other queries need too, each written once, in SQL.

One says which of a star's twins is primary. The other says whether a star's fit is shown.
"""

import sqlalchemy as sa

# Joins a source's latest verdict, which is the one that counts.
LATEST_VERDICT = """verdict.source_id = source.id
        AND verdict.number = (SELECT max(v.number) FROM verdict v WHERE v.source_id = source.id)"""
# An RRd counts as an RRc, since the first overtone dominates in both.
ACCEPTED_TYPE = "coalesce(verdict.var_type, 'RRLyr-' || replace(verdict.subtype, 'RRd', 'RRc'))"


def has_fitted_type(fit: str) -> str:
    """Return the condition that a row of `fit` is for its star's present type and period.

    A reviewer's word goes before that of the known catalogues and the classifier.
    """
    return f"""CASE WHEN verdict.verdict IS NULL THEN {fit}.type_origin <> 'reviewer'
        ELSE {ACCEPTED_TYPE} = replace({fit}.fit_type, 'RRd', 'RRc') END
        AND coalesce({fit}.reviewer_period, 0) = coalesce(verdict.period, 0)"""


# A poor fit is hidden, unless the star's period depends on it, having come from someone else.
IS_GOOD_FIT = "(fit.reason IS NULL OR fit.period_origin <> 'search')"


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
    """Return a condition on `fit`: that `catalog` shows this fit."""
    return sa.text(
        f"""EXISTS (
        SELECT 1 FROM source LEFT JOIN verdict ON {LATEST_VERDICT}
        WHERE source.id = fit.source_id AND {has_fitted_type("fit")} AND {IS_GOOD_FIT})"""
    )


def _is_primary_among(condition: str, values: list[str] | list[int]) -> sa.TextClause:
    sql = primary_sql("catalog.source_id", "catalog.is_candidate", "catalog.n_obs", condition)
    return sa.text(sql).bindparams(sa.bindparam("among", values, expanding=True))
