"""Reads a pawprint's detections as version 0.1.0 stored them, for `db upgrade`."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from carpyncho_like.formats.store.detections import Detections


def read_old_detections(path: Path) -> Detections | None:
    """Return the columns of the Parquet file, or None if it is damaged."""
    # Read apart, so that a failing disk or a lack of permission is not taken for damage.
    content = pa.BufferReader(path.read_bytes())
    try:
        table = pq.ParquetFile(content).read(use_threads=False)
    except MemoryError:  # Arrow's is an ArrowException too, but says nothing of the file.
        raise
    except (pa.ArrowException, OSError):
        return None
    return {name: table[name].to_numpy() for name in table.column_names}
