"""Reading a pawprint's FITS file, against astropy and fitsio.

Each reads the headers of all 16 chips, and the columns that loading uses. The files are simulated,
and their headers are shorter than CASU's, which repeat the telescope's keys for each chip.
"""

import mmap
import time
from collections.abc import Callable
from pathlib import Path

import fitsio
import numpy as np
from astropy.io import fits

from benchmarks.tools import show
from carpyncho_like.formats.survey.fits_tables import parse_number, read_extensions
from carpyncho_like.operations.simulate import SimulatedTile
from carpyncho_like.science.detections.calibration import APERTURES

SIZES = [50_000, 500_000]
COLUMNS = ["x_coordinate", "y_coordinate", "peak_height", "sky_level"]
COLUMNS += ["classification", "error_bit_flag"]
COLUMNS += [f"aper_flux_{number}" for number in range(1, APERTURES + 1)]
COLUMNS += [f"aper_flux_{number}_err" for number in range(1, APERTURES + 1)]

# Each chip's zero point, followed by its columns.
Values = list[float | np.ndarray]


def main(folder: Path) -> None:
    for sources in SIZES:
        root = folder / str(sources)
        SimulatedTile("b278", sources, 1, 0, 0).write_visit(root, 0)
        paths = sorted(root.glob("input/b278/pawprints/*"))
        ours = processor_seconds(with_our_reader, paths)
        show(f"a pawprint of {paths[0].stat().st_size / 1e6:.0f} MB", f"{1000 * ours:.1f} ms")
        for name, read in {"astropy": with_astropy, "fitsio": with_fitsio}.items():
            np.testing.assert_equal(read(paths[0]), with_our_reader(paths[0]))
            theirs = processor_seconds(read, paths)
            show(f"  {name}", f"{1000 * theirs:.1f} ms, {theirs / ours:.1f}x")


def processor_seconds(read: Callable[[Path], Values], paths: list[Path]) -> float:
    """The mean for a file. Each is read once, as our reader remembers the cards it has seen."""
    started = time.process_time()
    for path in paths:
        read(path)
    return (time.process_time() - started) / len(paths)


def with_our_reader(path: Path) -> Values:
    with path.open("rb") as file:
        content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    values: Values = []
    for chip in read_extensions(content)[1:]:
        values.append(parse_number(chip.header["MAGZPT"]))
        rows = chip.rows()
        values += [rows.values(name, np.float32) for name in COLUMNS]
    return values


def with_astropy(path: Path) -> Values:
    values: Values = []
    with fits.open(path, memmap=True) as extensions:
        for chip in extensions[1:]:
            values.append(chip.header["MAGZPT"])
            values += [chip.data[name].astype(np.float32) for name in COLUMNS]
    return values


def with_fitsio(path: Path) -> Values:
    """It reads whole rows. Asking fitsio for only some columns takes as long."""
    values: Values = []
    with fitsio.FITS(path, lower=True) as extensions:
        for chip in extensions[1:]:
            values.append(chip.read_header()["MAGZPT"])
            rows = chip.read()
            values += [rows[name].astype(np.float32) for name in COLUMNS]
    return values
