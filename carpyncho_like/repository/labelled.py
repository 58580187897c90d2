"""Reads features with their labels, for training and evaluation. Catalogued periods stay out."""

from collections.abc import Sequence

import pandas as pd
import sqlalchemy as sa

from carpyncho_like.catalog import bulk
from carpyncho_like.catalog.models import Twin
from carpyncho_like.catalog.models.features import feature
from carpyncho_like.catalog.queries import tile_names
from carpyncho_like.catalog.views import catalog
from carpyncho_like.engine.status import require_finished
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.science.classify.labels import NOT_RR_LYRAE, label_of_type
from carpyncho_like.science.core.star_types import is_vague, rr_lyrae_subtype


def read_labelled(
    workspace: Workspace,
    db: sa.Connection,
    tiles: list[str],
    features: Sequence[str],
    only_possible: bool = False,
    verdicts: bool = False,
) -> pd.DataFrame:
    """The features and labels of every source that has a period, and of every known variable.

    With `only_possible`, an unlisted source must also be one that may vary. With `verdicts`, a
    verdict overrules the catalogues. The labels are `label`, `subtype` and `is_rr_lyrae`, and
    `star` is the id of the star's primary source.

    A known variable of no sure type is left out: it may be an RR Lyrae, so it is no negative.
    """
    tiles = tile_names(db, tiles)
    require_finished(workspace, db, tiles, until="features")
    table = _read_features(db, tiles, features, only_possible)

    subtype = rr_lyrae_subtype(table.vs_type)
    label = label_of_type(table.vs_type)
    is_unsure = is_vague(table.vs_type)
    if verdicts:
        is_accepted = table.verdict.isin(["accepted"])
        is_rejected = table.verdict.isin(["rejected"])
        # A rejection agrees with a catalogue's other type, which says more.
        label = label.mask(is_rejected & (subtype.notna() | label.isna()), NOT_RR_LYRAE)
        subtype = subtype.mask(is_rejected).mask(is_accepted, table.verdict_subtype)
        label = label.mask(is_accepted, table.verdict_type)
        is_unsure &= table.verdict.isna()
    labelled = table.assign(
        star=_primary_ids(db, table), label=label, subtype=subtype, is_rr_lyrae=subtype.notna()
    )
    return labelled[~is_unsure].reset_index(drop=True)


def _read_features(
    db: sa.Connection, tiles: list[str], features: Sequence[str], only_possible: bool
) -> pd.DataFrame:
    labels = catalog.c["tile", "source_id", "is_primary", "vs_type", "verdict"]
    verdict_subtype = catalog.c.subtype.label("verdict_subtype")
    verdict_type = catalog.c.var_type.label("verdict_type")
    # Only the stars that may vary are weighed, and so have this column.
    required = feature.c.scatter_constant if only_possible else feature.c.PeriodLS
    query = (
        sa.select(*labels, verdict_type, verdict_subtype, *feature.c[tuple(features)])
        .join(feature, feature.c.source_id == catalog.c.source_id)
        .where(required.is_not(None) | catalog.c.vs_type.is_not(None))
    )
    if not tiles:
        return bulk.read(db, query)  # An empty workspace: no rows, but every column.
    table = pd.concat([bulk.read(db, query.where(catalog.c.tile == tile)) for tile in tiles])
    return table.sort_values("source_id", ignore_index=True)


def _primary_ids(db: sa.Connection, table: pd.DataFrame) -> pd.Series:
    """For each source, the id of its primary twin, or its own if it is primary or has none."""
    query = (
        sa.select(Twin.source_id, Twin.twin_id)
        .join(catalog, catalog.c.source_id == Twin.twin_id)
        .where(catalog.c.is_primary)
    )
    # Nullable integers, since a float would round the ids.
    primary_twin = bulk.read(db, query).groupby("source_id").twin_id.min().astype("Int64")
    twin_ids = table.source_id.map(primary_twin).mask(table.is_primary)
    return twin_ids.fillna(table.source_id).astype("int64")
