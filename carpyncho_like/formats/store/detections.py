"""The two files that the store keeps of each pawprint: all its detections, and the matched ones."""

import bisect
import mmap
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from carpyncho_like.science.detections.calibration import APERTURES

MAGS = [f"mag{n}" for n in range(1, APERTURES + 1)]
ERRS = [f"err{n}" for n in range(1, APERTURES + 1)]
# Sorted by batch, so that the detections of one batch are one slice of the file.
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


def write_detections(detections: dict[str, np.ndarray], path: Path) -> None:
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
    return pq.ParquetFile(path).read(columns, use_threads=False).to_pandas(use_threads=False)


def read_matched(path: Path, batch: int) -> np.ndarray:
    with path.open("rb") as file:
        content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if file.read(1) else b""
    matched = np.frombuffer(content, MATCHED)
    batches = matched["batch"]
    first, stop = (bisect.bisect_left(batches, number) for number in (batch, batch + 1))
    return matched[first:stop].view(np.uint8).copy().view(MATCHED)
