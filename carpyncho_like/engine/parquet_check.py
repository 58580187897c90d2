"""Tells whether a Parquet file can be read to its end."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq


def is_sound(path: Path) -> bool:
    """Whether every row of the file can be decoded."""
    try:
        with pq.ParquetFile(path) as file:
            for batch in file.iter_batches(use_threads=False):
                batch.validate(full=True)
    except MemoryError:  # Arrow's is an ArrowException too, but says nothing of the file.
        raise
    except (pa.ArrowException, OSError):
        return False
    return True
