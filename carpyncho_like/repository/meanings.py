"""Gives the columns of a result their units and descriptions."""

import pandas as pd
import pyarrow as pa

from carpyncho_like.catalog import bulk, views
from carpyncho_like.catalog.models import Distance, Fit
from carpyncho_like.catalog.models.features import feature
from carpyncho_like.formats.tables import arrow_output

# Where two tables share a column's name, the later one gives its meaning.
_TABLES = (feature, Fit.__table__, Distance.__table__, views.observation, views.catalog)
_MEANINGS = {
    column.name: {key: column.info[key] for key in bulk.DESCRIPTIONS}
    for table in _TABLES
    for column in table.c
}


def with_meanings(table: pd.DataFrame | pa.Table) -> pa.Table:
    """Return an Arrow table in which each column that has a known name has its unit."""
    table = arrow_output.from_frame(table)
    fields = [field.with_metadata(_MEANINGS.get(field.name, {})) for field in table.schema]
    return pa.table(table.columns, schema=pa.schema(fields))
