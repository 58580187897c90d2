"""Turns a result into an Astropy table with units and descriptions."""

import pandas as pd
import pyarrow as pa
from astropy.table import Table

from carpyncho_like.formats.tables.write import to_astropy
from carpyncho_like.repository.meanings import with_meanings


def with_units(table: pd.DataFrame | pa.Table) -> Table:
    """Return an Astropy table in which each column that has a known name has its unit."""
    return to_astropy(with_meanings(table))
