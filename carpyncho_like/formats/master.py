"""Reads a tile's source list: Carpyncho's band-merged master, or any table with positions."""

import itertools
from pathlib import Path

import numpy as np
import pandas as pd

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.opening import blaming, unpacked
from carpyncho_like.formats.stars import STAR_COLUMNS, describe_stars
from carpyncho_like.formats.tables import ID, RA, Table, read_chunks
from carpyncho_like.science.sky import heliocentric, unit_vectors

_BAND_MERGED = {
    4: "ra",
    5: "dec",
    6: "h_mag",
    7: "j_mag",
    8: "ks_mag",
    9: "h_err",
    10: "j_err",
}


def read_master(path: Path) -> pd.DataFrame:
    """The columns of `source`, for each row with a position. `name` is missing without an id."""
    with blaming(path):
        parts = [_stars(path, table) for table in read_chunks(path, STAR_COLUMNS)]
        stars = pd.concat(parts or [pd.DataFrame({"ra": []})]).dropna(subset="ra")
        if stars.empty:
            raise CarpynchoError("it has no row with a position")
    return stars.drop(columns="period").reset_index(drop=True)


def _stars(path: Path, table: Table) -> pd.DataFrame:
    mjds = {}
    if not table.has_header and table.frame.shape[1] >= 15:
        mjds = dict(zip(("h", "j", "ks"), _epochs(path), strict=True))
        if table.frame.iloc[:, -1].isna().any():
            raise CarpynchoError("a row is cut short; is the file still being copied?")
        table = Table(table.frame.rename(columns=_BAND_MERGED)[list(_BAND_MERGED.values())])
    table.require(RA)
    stars = describe_stars(table).assign(name=table.names(table.find(ID)))
    directions = unit_vectors(stars.ra.fillna(0), stars.dec.fillna(0))
    for band in ("j", "h", "ks"):
        hmjd = heliocentric(np.array([mjds[band]]), directions) if mjds else np.nan
        stars[f"{band}_hmjd"] = np.where(stars[f"{band}_mag"].notna(), hmjd, np.nan)
    return stars


def _epochs(path: Path) -> list[float]:
    with unpacked(path) as file:
        lines = filter(
            None, (line.decode("utf-8-sig", "replace").split("#")[0].strip() for line in file)
        )
        words = [line.strip(",;") for line in itertools.islice(lines, 3)]
    if not all(word.replace(".", "", 1).replace("e+", "").isdigit() for word in words):
        raise CarpynchoError(
            "a band-merged master starts with three lines: the MJDs of H, J and Ks"
        )
    return [float(word) for word in words]
