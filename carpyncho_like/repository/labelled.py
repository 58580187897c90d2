"""Reads features with their labels, for training and evaluation. Catalogued periods stay out."""

from collections.abc import Sequence

import pandas as pd
import sqlalchemy as sa

from carpyncho_like.catalog import bulk
from carpyncho_like.catalog.models import Source, Twin
from carpyncho_like.catalog.models.features import feature
from carpyncho_like.catalog.queries import in_tile, tile_names
from carpyncho_like.catalog.views import catalog
from carpyncho_like.engine.status import require_finished
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.science.core.star_types import is_vague, rr_lyrae_subtype


def read_labelled(
    workspace: Workspace,
    db: sa.Connection,
    tiles: list[str],
    features: Sequence[str],
    only_possible: bool = False,
    verdicts: bool = False,
) -> pd.DataFrame:
    """The sources that have a period and every known variable; or only the possible RR Lyrae.

    A known variable of no sure type is left out: it may be an RR Lyrae, so it is no negative.
    """
    tiles = tile_names(db, tiles)
    require_finished(workspace, db, tiles, until="features")
    wanted = (feature.c.shape_a1 if only_possible else feature.c.PeriodLS).is_not(None)
    labels = catalog.c["tile", "source_id", "is_primary", "vs_type", "verdict"]
    query = sa.select(*labels, *feature.c[tuple(features)]).join(
        feature, feature.c.source_id == catalog.c.source_id
    )
    query = query.join(Source, Source.id == catalog.c.source_id).where(
        wanted | catalog.c.vs_type.is_not(None)
    )
    table = pd.concat(
        [bulk.read(db, query.where(in_tile(tile))) for tile in tiles] or [bulk.read(db, query)]
    )
    table = table.sort_values("source_id", ignore_index=True)

    primaries = sa.select(Twin.__table__).join(catalog, catalog.c.source_id == Twin.twin_id)
    primary_of = (
        bulk.read(db, primaries.where(catalog.c.is_primary)).groupby("source_id").twin_id.min()
    )
    star = (
        table.source_id.map(primary_of.astype("Int64"))
        .mask(table.is_primary)
        .fillna(table.source_id)
    )
    subtype = rr_lyrae_subtype(table.vs_type)
    is_known = table.vs_type.notna()
    is_unsure = is_vague(table.vs_type)
    if verdicts:
        subtype = subtype.fillna("RR").where(
            table.verdict.eq("accepted"), subtype.mask(table.verdict.notna())
        )
        is_known |= table.verdict.notna()
        is_unsure &= table.verdict.isna()
    labelled = table.assign(
        star=star.astype("int64"),
        subtype=subtype,
        is_rr_lyrae=subtype.notna(),
        is_known=is_known,
    )
    return labelled[~is_unsure].reset_index(drop=True)
