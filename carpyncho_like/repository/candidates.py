"""The table of candidates that plots and releases are made from."""

from typing import Any

import pandas as pd
import sqlalchemy as sa

from carpyncho_like.catalog import bulk
from carpyncho_like.catalog.models import Distance, Fit, Twin, Verdict
from carpyncho_like.catalog.views import catalog

_OF_FIT = (
    *("period_err", "epoch", "u1", "u2", "u3", "u4", "a1", "a2", "a3", "phi21", "phi31"),
    *("rmse", "aperture", "feh_c09"),
)
_IS_NEW = {"unit": "", "description": "Whether no known catalogue lists it", "ucd": "meta.code"}
_OWN = [column for column in catalog.c if column.name not in ("is_primary", "reason")]
_JOINED = [*Fit.__table__.c[_OF_FIT], *Distance.__table__.c["e_jk_err", "a_ks_err"]]
COLUMNS: list[Any] = [*_OWN[:6], sa.Column("is_new", sa.Boolean, info=_IS_NEW), *_OWN[6:], *_JOINED]


def read_candidates(db: sa.Connection, tiles: list[str]) -> pd.DataFrame:
    """The sources that pass the threshold or were accepted by eye, each star once, by id."""
    # The view shows a fit only for an RRab.
    shown = (Fit.source_id == catalog.c.source_id) & catalog.c.ks_mean_err.is_not(None)
    query = sa.select(*_OWN, *_JOINED).select_from(catalog).outerjoin(Fit, shown)
    query = query.outerjoin(Distance, Distance.source_id == Fit.source_id).where(
        catalog.c.tile.in_(tiles)
    )
    reviewed = catalog.c.source_id.in_(sa.select(Verdict.source_id)) & (
        catalog.c.verdict == "accepted"
    )
    parts = [bulk.read(db, query.where(chosen)) for chosen in (sa.text("is_candidate"), reviewed)]
    stars = pd.concat([part for part in parts if len(part)] or parts[:1]).drop_duplicates(
        "source_id"
    )
    stars = stars.sort_values("source_id", ignore_index=True)
    stars["reviewed_at"] = pd.to_datetime(stars.reviewed_at).dt.strftime("%Y-%m-%dT%H:%M:%S")
    return stars.assign(is_new=stars.vs_type.isna())[~_outranked(db, stars, tiles)].reset_index(
        drop=True
    )


def _outranked(db: sa.Connection, stars: pd.DataFrame, tiles: list[str]) -> pd.Series:
    """As `is_primary` decides, but among these tiles alone."""
    rank = ["is_candidate", "n_obs"]
    twins = sa.select(Twin.__table__, *catalog.c[tuple(rank)])
    twins = twins.join(catalog, catalog.c.source_id == Twin.twin_id)
    twins, ids = twins.where(catalog.c.tile.in_(tiles)), stars.source_id.tolist()
    parts = [
        bulk.read(db, twins.where(Twin.source_id.in_(ids[i : i + 10_000])))
        for i in range(0, len(ids) + 1, 10_000)
    ]
    rows = pd.concat([stars[["source_id", *rank]].assign(twin_id=stars.source_id), *parts])
    rows = rows.sort_values([*rank, "twin_id"], ascending=[False, False, True])
    leader = rows.drop_duplicates("source_id").set_index("source_id").twin_id
    return stars.source_id.map(leader) != stars.source_id
