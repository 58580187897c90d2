"""Reads a user's Parquet file, a bounded number of rows at a time."""

from collections.abc import Collection, Iterator
from typing import IO

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from carpyncho_like.formats.tables.column_names import plain_name

BUFFER_BYTES = 2**20
# Beside a missing value, pandas would otherwise turn long ids into floats.
_EXACT_TYPES = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}


def read_frames(file: IO[bytes], expected: Collection[str], rows: int) -> Iterator[pd.DataFrame]:
    """Frames of at most so many rows. Of a longer file, only the `expected` columns are read."""
    source = pq.ParquetFile(file, buffer_size=BUFFER_BYTES, pre_buffer=False)
    names = source.schema_arrow.names
    wanted = [name for name in names if plain_name(name) in expected]
    # A small file is read whole, so that an error can list its columns.
    columns = wanted if source.metadata.num_rows > rows and wanted else names
    for batch in source.iter_batches(rows, columns=columns, use_threads=False):
        yield batch.to_pandas(types_mapper=_EXACT_TYPES.get, ignore_metadata=True)
