"""The two files that the store keeps of each pawprint: all its detections, and the matched ones."""

import bisect
import mmap
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from carpyncho_like.science.detections.calibration import APERTURES, MAIN_APERTURE

# A pawprint's detections, as an array for each column.
Detections = dict[str, np.ndarray]
MAGS = [f"mag{number}" for number in range(1, APERTURES + 1)]
ERRS = [f"err{number}" for number in range(1, APERTURES + 1)]
MAIN_MAG = MAGS[MAIN_APERTURE]
MAIN_ERR = ERRS[MAIN_APERTURE]

# A matched detection. `batch` and `number` are its source's, and `light_days` is its heliocentric
# time less the pawprint's MJD. A file is sorted by batch, so that each batch is one slice of it.
MATCHED = np.dtype(
    [
        ("batch", "<u2"),
        ("number", "<u4"),
        ("chip", "u1"),
        ("light_days", "<f4"),
        ("mag", "<f4", APERTURES),
        ("err", "<f2", APERTURES),
    ]
)


def write_detections(detections: Detections, path: Path) -> None:
    """Write Parquet, with settings that suit noisy floats and are quick to read."""
    floats = [name for name, values in detections.items() if values.dtype.kind == "f"]
    pq.write_table(
        pa.table(detections),
        path,
        compression="lz4",
        use_dictionary=False,
        use_byte_stream_split=floats,
        write_statistics=False,
    )


def read_detections(path: Path, columns: Sequence[str]) -> pd.DataFrame:
    """Read some columns of all of a pawprint's detections."""
    return pq.ParquetFile(path).read(columns, use_threads=False).to_pandas(use_threads=False)


def read_matched(path: Path, batch: int) -> np.ndarray:
    """Read the matched detections of one batch, without touching the rest of the file."""
    with path.open("rb") as file:
        if not file.read(1):  # An empty file cannot be mapped.
            return np.empty(0, MATCHED)
        content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    matched = np.frombuffer(content, MATCHED)
    # `np.searchsorted` would first copy the whole column.
    first = bisect.bisect_left(matched["batch"], batch)
    stop = bisect.bisect_left(matched["batch"], batch + 1)
    # Copied as bytes, since NumPy copies records field by field.
    return matched[first:stop].view(np.uint8).copy().view(MATCHED)
