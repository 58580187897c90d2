"""Gives the columns of a result their units and descriptions."""

import pandas as pd
import pyarrow as pa
from astropy.table import Table

from carpyncho_like.catalog import bulk, views
from carpyncho_like.catalog.models import Distance, Fit
from carpyncho_like.catalog.models.features import feature
from carpyncho_like.formats.tables.write import to_astropy

# Where two tables share a column's name, the later one gives its meaning.
_TABLES = (feature, Fit.__table__, Distance.__table__, views.observation, views.catalog)
_MEANINGS = {
    column.name: {key: column.info[key] for key in bulk.DESCRIPTIONS}
    for table in _TABLES
    for column in table.c
}


def with_units(table: pd.DataFrame | pa.Table) -> Table:
    """Return an Astropy table in which each column that has a known name has its unit."""
    if isinstance(table, pd.DataFrame):
        table = pa.Table.from_pandas(table, preserve_index=False)
    fields = [field.with_metadata(_MEANINGS.get(field.name, {})) for field in table.schema]
    return to_astropy(pa.table(table.columns, schema=pa.schema(fields)))
