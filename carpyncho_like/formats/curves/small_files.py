"""Reads files of light curves that are small enough to hold at once."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.curves.columns import POINT_COLUMNS
from carpyncho_like.formats.curves.read import REPEATED, ReadNotes, ReadOptions, read_files
from carpyncho_like.formats.curves.staging import Staging
from carpyncho_like.formats.tables.opening import FileError, naming_file
from carpyncho_like.formats.tables.read import Column, read_table
from carpyncho_like.formats.tables.times import read_best_times, time_columns
from carpyncho_like.science.core.curves import BANDS, Curves
from carpyncho_like.science.detections.calibration import APERTURES

# With no header: the time, then each aperture's magnitude, error and zero-point error.
_VALUES_PER_APERTURE = 3


@dataclass(frozen=True)
class NamedCurves:
    """The same stars in every band. Ks, J and H are always there, if only with no points."""

    names: pd.Index
    bands: dict[str, Curves]


def read_named_curves(path: Path, options: ReadOptions, notes: ReadNotes) -> NamedCurves:
    """All curves of one file, in every band, with their stars' names."""
    with Staging() as staging, naming_file(path):
        for _, chunk in read_files([path], options, notes):
            staging.add(chunk)
        stars = staging.stars()
        if stars.name.duplicated().any():
            twice = stars.name[stars.name.duplicated()].iloc[0]
            raise CarpynchoError(f"the id {twice} is in two tiles; give one tile at a time")
        (points,) = staging.split([stars.index.to_numpy()])
        bands = {band: staging.curves(points, band, stars) for band in (*BANDS, *staging.bands)}
    notes.dropped[REPEATED] += len(points) - sum(len(curves.mag) for curves in bands.values())
    return NamedCurves(pd.Index(stars.name), bands)


def require_band(path: Path, found: NamedCurves, band: str) -> None:
    """Refuse a file that has no point in this band."""
    present = [name for name, curves in found.bands.items() if len(curves.mag)]
    if band not in present:
        raise FileError(path, f"it has no {band} points, only {', '.join(present)}")


def read_optical_curve(path: Path, notes: ReadNotes) -> Curves:
    """One star's I-band points."""
    found = read_named_curves(path, ReadOptions(band="I"), notes)
    in_i = [curves for band, curves in found.bands.items() if band.upper() in ("I", "IC")]
    if len(found.names) > 1 or len(in_i) != 1:
        raise FileError(path, "--period needs the I-band points of exactly one star")
    return in_i[0]


def read_apertures(path: Path, options: ReadOptions, notes: ReadNotes) -> list[Curves]:
    """One star's curves in five apertures, or none if the file is not of that kind.

    Its columns are a time, then mag1, err1 ... err5; or it has 16 columns and no header.
    """
    if options.columns:
        return []
    names = [(f"mag{n}", f"err{n}") for n in range(1, APERTURES + 1)]
    table = read_table(path, POINT_COLUMNS.union(*names))
    pairs: list[tuple[Column, Column]]
    if table.has_header and table.find(names[-1]) is not None:
        with naming_file(path):
            time = time_columns(table, options.time_system)[0]
            pairs = [(table.require([mag]), table.require([err])) for mag, err in names]
    elif not table.has_header and table.frame.shape[1] == 1 + APERTURES * _VALUES_PER_APERTURE:
        time = 0
        pairs = [(mag, mag + 1) for mag in range(1, table.frame.shape[1], _VALUES_PER_APERTURE)]
    else:
        return []
    with naming_file(path):
        times = read_best_times(table, [time], options.time_system)
        notes.time_systems[path] = set(times.systems)
        apertures = []
        for mag, err in pairs:
            photometry = table.measurements(mag)[0], table.measurements(err)[0]
            apertures.append(Curves.from_points(0, times.hmjd, *photometry, times.origin))
    return apertures
