"""Reads the files of `fit` and `metallicity`, which are small enough to hold at once."""

from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.light_curves import curves_of, read_points
from carpyncho_like.formats.names import BAND, ERR, ERR_IN, ID, MAG, MAG_IN
from carpyncho_like.formats.opening import FileError, blaming
from carpyncho_like.formats.point_columns import POINT_COLUMNS, with_header
from carpyncho_like.formats.tables import Table, read_table
from carpyncho_like.formats.times import TIME, read_times
from carpyncho_like.science.curves import BANDS, Curves


def read_curves_by_name(
    path: Path,
    time_system: str | None = None,
    band: str = "Ks",
    dropped: Counter[str] | None = None,
) -> tuple[pd.Index, dict[str, Curves]]:
    """A file's stars' names, and their curves in each band. It must have points in `band`.

    The points left out are added to `dropped`, by cause.
    """
    names, parts = pd.Index([], dtype="str"), []
    tiles: dict[str, str] = {}
    for chunk in read_points(path, None, time_system, band):
        for name, tile in zip(chunk.stars.name, chunk.stars.tile, strict=True):
            if tiles.setdefault(name, tile) != tile:
                raise FileError(path, f"the id {name} is in two tiles; give one tile at a time")
        names = names.append(pd.Index(chunk.stars.name)).unique()
        chunk.points["star"] = names.get_indexer(chunk.stars.name)[chunk.points["star"]]
        parts.append(chunk.points)
        if dropped is not None:
            dropped.update(chunk.dropped)
    with blaming(path):
        points = np.concatenate(parts)
        curves = {name: curves_of(points, name, len(names)) for name in BANDS}
        if not curves[band].counts.any():
            raise CarpynchoError(f"it has no {band} points")
    return names, curves


def read_optical_curve(path: Path) -> Curves:
    """One star's I-band points."""
    table = read_table(path, {*POINT_COLUMNS, *MAG_IN["I"], *ERR_IN["I"]})
    with blaming(path):
        table = with_header(table)
        if (band := table.find(BAND)) is not None:
            table = Table(table.frame[table.text(band).str.upper().isin(["I", "IC"])])
        if table.text(table.find(ID)).nunique() > 1 or len(table) == 0:
            raise CarpynchoError("--period needs the I-band points of exactly one star")
        mag, err = table.require(MAG_IN["I"] + MAG), table.require(ERR_IN["I"] + ERR)
        hmjd = read_times(table, table.require(TIME), None)[0]
        return Curves.from_points(0, hmjd, table.numbers(mag), table.numbers(err))


def read_apertures(path: Path, time_system: str | None) -> list[Curves]:
    """One star's curves in five apertures, or none if the file is not of that kind.

    Its columns are mag1, err1 ... err5 or, with no header, the time and then each aperture's
    magnitude, error and zero-point error.
    """
    pairs = [(f"mag{n}", f"err{n}") for n in range(1, 6)]
    table = read_table(path, POINT_COLUMNS.union(*pairs))
    with blaming(path):
        if table.has_header and table.find(pairs[-1]) is not None:
            time = table.require(TIME)
            columns = [[table.require([name]) for name in pair] for pair in pairs]
        elif not table.has_header and table.frame.shape[1] == 16:
            time, columns = 0, [[n, n + 1] for n in range(1, 16, 3)]
        else:
            return []
        hmjd = read_times(table, time, time_system)[0]
        return [Curves.from_points(0, hmjd, table.numbers(m), table.numbers(e)) for m, e in columns]
