"""What the explorer reads of a star beyond a release's columns."""

import pandas as pd
import sqlalchemy as sa

from carpyncho_like.catalog import bulk
from carpyncho_like.catalog.models import Source
from carpyncho_like.catalog.queries import IDS_PER_QUERY


def read_single_epochs(db: sa.Connection, ids: list[int]) -> pd.DataFrame:
    """Return the source list's `j_mag`, `h_mag` and `ks_mag`, a row for each of `ids`, in order."""
    columns = list(Source.__table__.c["id", "j_mag", "h_mag", "ks_mag"])
    rows: list[sa.Row] = []
    for first in range(0, len(ids), IDS_PER_QUERY):
        is_wanted = Source.id.in_(ids[first : first + IDS_PER_QUERY])
        rows += db.execute(sa.select(*columns).where(is_wanted))
    return bulk.to_frame(rows, columns).set_index("id").reindex(ids)
