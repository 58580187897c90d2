"""What the explorer reads of a star beyond a release's columns."""

from collections import defaultdict

import pandas as pd
import sqlalchemy as sa

from carpyncho_like.catalog import bulk
from carpyncho_like.catalog.models import KnownVariable, Source, Twin

# Well within the number of parameters that either database takes.
IDS_PER_QUERY = 10_000


def read_other_names(db: sa.Connection) -> dict[int, set[str]]:
    """Return, by source id, its ids in every known catalogue, and the names of its twins."""
    has_id = KnownVariable.vs_id.is_not(None)
    listed = sa.select(KnownVariable.source_id, KnownVariable.vs_id).where(has_id)
    # A catalogue names the star, though its position may have matched only one of the twins.
    listed_twins = (
        sa.select(Twin.twin_id, KnownVariable.vs_id)
        .join(KnownVariable, KnownVariable.source_id == Twin.source_id)
        .where(has_id)
    )
    named_twins = sa.select(Twin.twin_id, Source.name).join(Source, Source.id == Twin.source_id)
    queries: list[sa.Select] = [listed, listed_twins, named_twins]

    names: dict[int, set[str]] = defaultdict(set)
    for query in queries:
        for source_id, name in db.execute(query):
            names[source_id].add(name)
    return names


def read_single_epochs(db: sa.Connection, ids: list[int]) -> pd.DataFrame:
    """Return the source list's `j_mag`, `h_mag` and `ks_mag`, a row for each of `ids`, in order."""
    columns = list(Source.__table__.c["id", "j_mag", "h_mag", "ks_mag"])
    rows: list[sa.Row] = []
    for first in range(0, len(ids), IDS_PER_QUERY):
        is_wanted = Source.id.in_(ids[first : first + IDS_PER_QUERY])
        rows += db.execute(sa.select(*columns).where(is_wanted))
    return bulk.to_frame(rows, columns).set_index("id").reindex(ids)
