"""Reads a tile's source list: Carpyncho's band-merged master, or any table with positions."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.reference.stars import STAR_COLUMNS, describe_stars
from carpyncho_like.formats.tables.column_names import ID, RA
from carpyncho_like.formats.tables.notes import (
    Say,
    say_dropped_rows,
    say_nothing,
    say_skipped_lines,
)
from carpyncho_like.formats.tables.opening import naming_file, unpacked
from carpyncho_like.formats.tables.positions import has_positions
from carpyncho_like.formats.tables.read import Table, read_chunks
from carpyncho_like.science.core.sky import MJD_ZERO, heliocentric, unit_vectors

_BAND_MERGED = {
    4: "ra",
    5: "dec",
    6: "h_mag",
    7: "j_mag",
    8: "ks_mag",
    9: "h_err",
    10: "j_err",
}


def read_master(path: Path, say: Say = say_nothing) -> pd.DataFrame:
    """The columns of `source`, for each row with a position. `name` is missing without an id."""
    with naming_file(path):
        tables = read_chunks(path, STAR_COLUMNS)
        parts = [_stars(path, table, say) for table in tables]
        rows = pd.concat(parts or [pd.DataFrame({"ra": []})])
        stars = rows.dropna(subset="ra")
        if stars.empty:
            raise CarpynchoError("it has no row with a position")
    say_dropped_rows(say, len(rows) - len(stars), "no position")
    return stars.drop(columns="period").reset_index(drop=True)


def _stars(path: Path, table: Table, say: Say) -> pd.DataFrame:
    say_skipped_lines(say, table.margin.skipped)
    mjds = {}
    if not table.has_header and table.frame.shape[1] >= 15:
        mjds = dict(zip(("h", "j", "ks"), _epochs(path), strict=True))
        if table.frame.iloc[:, -1].isna().any():
            raise CarpynchoError("a row is cut short; is the file still being copied?")
        table = Table(table.frame.rename(columns=_BAND_MERGED)[list(_BAND_MERGED.values())])
    else:
        distinct = table.frame.drop_duplicates()
        say_dropped_rows(say, len(table) - len(distinct), "the same as an earlier row")
        table = Table(distinct)
    if not has_positions(table):
        table.require(RA)
    stars = describe_stars(table).assign(name=table.names(table.find(ID)))
    directions = unit_vectors(stars.ra.fillna(0), stars.dec.fillna(0))
    for band in ("j", "h", "ks"):
        hmjd = heliocentric(np.array([mjds[band]]), directions) if mjds else np.nan
        stars[f"{band}_hmjd"] = np.where(stars[f"{band}_mag"].notna(), hmjd, np.nan)
    return stars


def _epochs(path: Path) -> list[float]:
    with unpacked(path) as file:
        start = file.read(1 << 14).decode("utf-8-sig", "replace").replace("\r", "\n")
    alone = re.findall(r"(?m)^[ \t]*(\d+[.,]?\d*(?:e\+\d+)?)[,;\t ]*(?:#.*)?$", start)
    if len(alone) < 3:
        raise CarpynchoError(
            "a band-merged master starts with three lines: the MJDs of H, J and Ks"
        )
    return [float(word.replace(",", ".")) % MJD_ZERO for word in alone[:3]]
