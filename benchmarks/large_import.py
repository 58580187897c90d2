"""Imports a file the size of the largest `lc` file of Carpyncho's release."""

import bz2
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.tools import command, show

SOURCES, EXPOSURES = 1_000_000, 140
NAMES = ["bm_src_id", "pwp_stack_src_hjd", "pwp_stack_src_mag3", "pwp_stack_src_mag_err3"]


def main(folder: Path) -> None:
    rng = np.random.default_rng(0)
    path = folder / "lc.parquet.bz2"
    schema = pa.schema(zip(NAMES, [pa.int64(), *[pa.float64()] * 3], strict=True))
    with bz2.open(path, "wb", 1) as file, pq.ParquetWriter(file, schema) as writer:
        for times in np.split(rng.uniform(55_300, 57_300, EXPOSURES), 7):
            ids = 32_780_000_000_001 + rng.permutation(SOURCES * len(times)) % SOURCES
            mag, err = rng.normal(15, 0.1, len(ids)), rng.uniform(0.01, 0.1, len(ids))
            hmjd = np.repeat(times, SOURCES) + ids % 1000 * 1e-7
            writer.write_table(
                pa.table([ids, hmjd, mag.round(3), err.round(3)], schema=schema), len(ids)
            )
    command("init", folder)
    cost = command("import", path, "-w", folder)
    show("140 million unsorted rows", f"{cost.seconds:.0f} s, {cost.peak_gb:.2f} GB")
