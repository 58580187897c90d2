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

# A band-merged master has no header. It starts with the MJD of each band, a line for each.
_EPOCH_BANDS = ("h", "j", "ks")
_EPOCH_LINE = r"(?m)^[ \t]*(\d+[.,]?\d*(?:e\+\d+)?)[,;\t ]*(?:#.*)?$"
_EPOCHS_WITHIN_BYTES = 16_384
_MIN_BAND_MERGED_COLUMNS = 15
# The columns that are used, by their place from 0.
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
    r"""Return the columns of `source` for each row with a position. Without an id, `name` is NaN.

    >>> _ = Path("master.csv").write_text("ra,dec,Ks\n270.5,-30.5,14.2\n")
    >>> read_master(Path("master.csv"))[["ra", "dec", "ks_mag"]]
          ra   dec  ks_mag
    0  270.5 -30.5    14.2
    """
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
    is_band_merged = not table.has_header and table.frame.shape[1] >= _MIN_BAND_MERGED_COLUMNS
    if is_band_merged:
        mjds = _band_mjds(path)
        table = _with_band_merged_names(table)
    else:
        mjds = {}
        distinct = table.frame.drop_duplicates()
        say_dropped_rows(say, len(table) - len(distinct), "the same as an earlier row")
        table = Table(distinct)
    if not has_positions(table):
        table.require(RA)  # Raises, and names the columns that there are.
    stars = describe_stars(table).assign(name=table.names(table.find(ID)))
    directions = unit_vectors(stars.ra.fillna(0), stars.dec.fillna(0))
    for band in ("j", "h", "ks"):
        hmjd = heliocentric(np.array([mjds[band]]), directions) if mjds else np.nan
        stars[f"{band}_hmjd"] = np.where(stars[f"{band}_mag"].notna(), hmjd, np.nan)
    return stars


def _with_band_merged_names(table: Table) -> Table:
    last_column = table.frame.iloc[:, -1]
    if last_column.isna().any():
        raise CarpynchoError("a row is cut short; is the file still being copied?")
    return Table(table.frame[list(_BAND_MERGED)].rename(columns=_BAND_MERGED))


def _band_mjds(path: Path) -> dict[str, float]:
    """Read when each band was observed. A Julian date is taken too, and a decimal comma."""
    with unpacked(path) as file:
        start = file.read(_EPOCHS_WITHIN_BYTES).decode("utf-8-sig", "replace")
    numbers = re.findall(_EPOCH_LINE, start.replace("\r", "\n"))
    if len(numbers) < len(_EPOCH_BANDS):
        raise CarpynchoError(
            "a band-merged master starts with three lines: the MJDs of H, J and Ks"
        )
    mjds = [float(number.replace(",", ".")) % MJD_ZERO for number in numbers]
    return dict(zip(_EPOCH_BANDS, mjds, strict=False))
