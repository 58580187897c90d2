"""The store's file of a pawprint's detections.

A batch of sources needs a few rows from every pawprint, and they may lie anywhere in it. So the
photometry is in records of one size, which are picked by row. The rest is compressed.
"""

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
from carpyncho_like.formats.store.photometry_records import RECORD, pack_photometry, unpack_mag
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

    PHOTOMETRY = 0
    RUNS = 1
    RA = 2
    DEC_INCREMENTS = 3
    CLASS = 4
    SATURATED = 5
    BAD_PIXELS = 6


@dataclass(frozen=True)
class Measurements:
    """Some detections of one pawprint. `photometry` has the form of `photometry_records`."""

    chip: np.ndarray
    hmjd: np.ndarray
    photometry: np.ndarray


def write_detections(detections: Detections, path: Path) -> None:
    """Round the detections to the steps of the store, and write them."""
    ra = _count_steps(detections["ra"], POSITION_STEP_DEG)
    dec = _count_steps(detections["dec"], POSITION_STEP_DEG)
    time = _count_steps(detections["hmjd"], TIME_STEP_DAYS)
    chip = detections["chip"].astype(np.int64)
    run = _sorting_key(chip, time)
    order = np.argsort(_sorting_key(run, dec))

    first_rows = np.flatnonzero(np.diff(run[order], prepend=-1))
    runs = np.empty(len(first_rows), _RUN)
    runs["first_row"] = first_rows
    runs["chip"] = chip[order[first_rows]]
    runs["hmjd"] = time[order[first_rows]] * TIME_STEP_DAYS

    mags = [detections[name] for name in MAGS]
    errs = [detections[name] for name in ERRS]
    blocks = {
        _Block.PHOTOMETRY: pack_photometry(mags, errs).take(order).tobytes(),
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
    blocks = Blocks(path)
    columns = {
        "ra": POSITION_STEP_DEG * decompress_integers(blocks[_Block.RA]),
        "dec": POSITION_STEP_DEG * decompress_integers(blocks[_Block.DEC_INCREMENTS]).cumsum(),
        "mag": unpack_mag(np.frombuffer(blocks[_Block.PHOTOMETRY], RECORD), MAIN_APERTURE),
    }
    return pd.DataFrame(columns, copy=False)


def read_measurements(path: Path, rows: np.ndarray) -> Measurements:
    """Read what a light curve needs of these rows."""
    blocks = Blocks(path)
    runs = np.frombuffer(blocks[_Block.RUNS], _RUN)
    run = np.searchsorted(runs["first_row"], rows, side="right") - 1
    photometry = np.frombuffer(blocks[_Block.PHOTOMETRY], RECORD).take(rows)
    return Measurements(runs["chip"][run], runs["hmjd"][run], photometry)


def _count_steps(values: np.ndarray, step: float) -> np.ndarray:
    return np.rint(values / step).astype(np.int64)


def _sorting_key(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return integers that sort by `first` and then by `second`, far quicker than `np.lexsort`."""
    above_least = second - second.min()
    return first * (above_least.max() + 1) + above_least
