"""The store's file of a pawprint's detections.

A batch of sources needs a few rows from every pawprint, and they may lie anywhere in it. So the
photometry is in records of one size, which are picked by row. The rest is compressed.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

import numpy as np
import pandas as pd

from carpyncho_like.formats.store.blocks import (
    Blocks,
    compress_integers,
    decompress_integers,
    write_blocks,
)
from carpyncho_like.formats.store.photometry_records import (
    MAIN_RECORD,
    OTHER_APERTURES,
    OTHERS_RECORD,
    pack_main,
    pack_others,
    unpack_mag,
)
from carpyncho_like.science.detections.calibration import APERTURES, MAIN_APERTURE

# A pawprint's detections, as an array for each column.
Detections = dict[str, np.ndarray]
MAGS = [f"mag{number}" for number in range(1, APERTURES + 1)]
ERRS = [f"err{number}" for number in range(1, APERTURES + 1)]
MAIN_MAG = MAGS[MAIN_APERTURE]
MAIN_ERR = ERRS[MAIN_APERTURE]

# 1.8 milliarcseconds, or 1/190 of a pixel.
POSITION_STEP_DEG = 5e-7
# Two thirds of a second. The heliocentric time varies by under three seconds across a chip.
TIME_STEP_DAYS = 2**-17
# Rows are sorted by chip, time and declination. A run is the rows that share the first two.
_RUN = np.dtype([("first_row", "<u4"), ("chip", "u1"), ("hmjd", "<f8")])


class _Block(IntEnum):
    """The blocks of the file, in order."""

    MAIN_APERTURE = 0
    OTHER_APERTURES = 1
    RUNS = 2
    RA = 3
    DEC_INCREMENTS = 4
    CLASS = 5
    SATURATED = 6
    BAD_PIXELS = 7


_BLOCK_OF_RECORD = {MAIN_RECORD: _Block.MAIN_APERTURE, OTHERS_RECORD: _Block.OTHER_APERTURES}


@dataclass(frozen=True)
class Runs:
    """The runs of several pawprints. `pawprint` is the place of each one's file among those."""

    pawprint: np.ndarray
    chip: np.ndarray
    hmjd: np.ndarray


@dataclass(frozen=True)
class Measurements:
    """Some detections: a record of `photometry_records` for each, and its place in `runs`."""

    photometry: np.ndarray
    run: np.ndarray
    runs: Runs


def write_detections(detections: Detections, path: Path) -> None:
    """Round the detections to the steps of the store, and write them."""
    ra = _count_steps(detections["ra"], POSITION_STEP_DEG)
    dec = _count_steps(detections["dec"], POSITION_STEP_DEG)
    time = _count_steps(detections["hmjd"], TIME_STEP_DAYS)
    chip = detections["chip"].astype(np.int64)
    run = _sorting_key(chip, time)
    order = _stable_order(_sorting_key(run, dec))

    first_rows = np.flatnonzero(np.diff(run[order], prepend=-1))
    runs = np.empty(len(first_rows), _RUN)
    runs["first_row"] = first_rows
    runs["chip"] = chip[order[first_rows]]
    runs["hmjd"] = time[order[first_rows]] * TIME_STEP_DAYS

    main = pack_main(detections[MAIN_MAG], detections[MAIN_ERR])
    others = pack_others(
        [detections[MAGS[aperture]] for aperture in OTHER_APERTURES],
        [detections[ERRS[aperture]] for aperture in OTHER_APERTURES],
    )
    blocks = {
        _Block.MAIN_APERTURE: main.take(order).tobytes(),
        _Block.OTHER_APERTURES: others.take(order).tobytes(),
        _Block.RUNS: runs.tobytes(),
        _Block.RA: compress_integers(ra[order]),
        _Block.DEC_INCREMENTS: compress_integers(np.diff(dec[order], prepend=0)),
        _Block.CLASS: compress_integers(detections["class"][order]),
        _Block.SATURATED: compress_integers(np.flatnonzero(detections["saturated"][order])),
        _Block.BAD_PIXELS: compress_integers(np.flatnonzero(detections["bad_pixels"][order])),
    }
    write_blocks([blocks[block] for block in _Block], path)


def read_stars(path: Path) -> pd.DataFrame:
    """Read `ra`, `dec` and the main aperture's `mag` of every row."""
    with Blocks(path) as blocks:
        ra_steps = decompress_integers(blocks[_Block.RA])
        dec_steps = decompress_integers(blocks[_Block.DEC_INCREMENTS]).cumsum()
        mag = unpack_mag(np.frombuffer(blocks[_Block.MAIN_APERTURE], MAIN_RECORD))
    columns = {"ra": POSITION_STEP_DEG * ra_steps, "dec": POSITION_STEP_DEG * dec_steps, "mag": mag}
    return pd.DataFrame(columns, copy=False)


def read_measurements(
    paths: Sequence[Path], rows_of_each: Sequence[np.ndarray], record: np.dtype
) -> Measurements:
    """Read what light curves need of some rows of each file. A file's rows must rise.

    `record` is `MAIN_RECORD` or `OTHERS_RECORD`, and says which apertures are read.
    """
    block = _BLOCK_OF_RECORD[record]
    # Gathered as bytes, since NumPy joins records field by field.
    photometry = []
    run_bytes = []
    run_starts = []
    count = 0
    for path, rows in zip(paths, rows_of_each, strict=True):
        with Blocks(path) as blocks:
            photometry.append(blocks.pick(block, record, rows))
            run_bytes.append(blocks[_Block.RUNS])
        first_rows = np.frombuffer(run_bytes[-1], _RUN)["first_row"]
        run_starts.append(count + rows.searchsorted(first_rows))
        count += len(rows)

    runs = np.frombuffer(b"".join(run_bytes), _RUN)
    pawprint = np.repeat(np.arange(len(paths)), [len(starts) for starts in run_starts])
    run_lengths = np.diff(np.concatenate([*run_starts, [count]]))
    return Measurements(
        photometry=np.frombuffer(b"".join(photometry), record),
        run=np.repeat(np.arange(len(runs)), run_lengths),
        runs=Runs(pawprint, runs["chip"], runs["hmjd"].copy()),
    )


def _count_steps(values: np.ndarray, step: float) -> np.ndarray:
    return np.rint(values / step).astype(np.int64)


def _stable_order(keys: np.ndarray) -> np.ndarray:
    """As a stable `np.argsort`, but faster: the keys are sorted with their rows in the low bits.

    Keys of more than about 40 bits would lose their order, which only makes the runs shorter.
    """
    row_bits = len(keys).bit_length()
    with_rows = (keys << row_bits) | np.arange(len(keys))
    with_rows.sort()
    return with_rows & (2**row_bits - 1)


def _sorting_key(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return integers that sort by `first` and then by `second`, far quicker than `np.lexsort`."""
    above_least = second - second.min()
    return first * (above_least.max() + 1) + above_least
