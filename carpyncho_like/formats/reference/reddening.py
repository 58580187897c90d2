"""Reads reddening maps: BEAM's replies, and the maps of Gonzalez (2012) and Surot (2020)."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.tables.notes import (
    Say,
    say_dropped_rows,
    say_nothing,
    say_skipped_lines,
)
from carpyncho_like.formats.tables.opening import naming_file
from carpyncho_like.formats.tables.read import Table, read_chunks

# Noise can take a colour excess a little below zero. Numbers outside this range mean no value.
MIN_EXCESS_MAG = -0.9
MAX_EXCESS_MAG = 20

# The names that each column goes by.
_L = ("l", "glon")
_B = ("b", "glat")
_VISTA_EXCESS = ("ejkvista", "ejksvista")
_2MASS_EXCESS = ("ejk2mass", "ejks2mass")
_EXCESS = (*_VISTA_EXCESS, *_2MASS_EXCESS, "ejk", "ejks", "reddening")
_ERROR = ("ejkerr", "eejk", "eejks", "sigmae", "sigmaejks", "sigma", "err")
_EXTINCTION = ("aks", "ak")
_RESOLUTION = ("resavg", "resmax")
_OTHER_EXCESS = "ehks"

# The columns of the files that have no header.
_BEAM = ["l", "b", "box", "law", "ejk", "aks", "err"]
_GONZALEZ = ["l", "b", "ejk", "err", "feh"]
_SUROT = ["l", "b", "ejk", "err", "resavg", "resmax", "tile"]
_MIN_COLUMNS = 3  # l, b and ejk.
_BEAM_LAWS = [1, 2]  # Its codes for the two laws of extinction.


def read_map(path: Path, say: Say = say_nothing) -> Iterator[pd.DataFrame]:
    r"""Yield a map's nodes, some at a time. `e_jk` is E(J-Ks), or NaN at a node with no value.

    >>> _ = Path("map.csv").write_text("l,b,ejk_vista\n359,-4,0.35\n")
    >>> pd.concat(read_map(Path("map.csv")))
         l    b  e_jk  e_jk_err  on_vista_system
    0 -1.0 -4.0  0.35       NaN             True
    """
    expected = {*_L, *_B, *_EXCESS, *_ERROR, *_EXTINCTION, *_RESOLUTION, _OTHER_EXCESS}
    rows = 0
    placed = 0
    with_value = 0
    with naming_file(path):
        for chunk in read_chunks(path, expected):
            say_skipped_lines(say, chunk.margin.skipped)
            table = chunk if chunk.has_header else _named(chunk)
            nodes = _nodes(table).dropna(subset=["l", "b"])
            rows += len(table)
            placed += len(nodes)
            with_value += nodes.e_jk.count()
            yield nodes
        if not placed:
            raise CarpynchoError("it has no row with a position")
    if _is_on_vista_system(table):
        say("took E(J-Ks) to be in the VISTA system; if not, name its column ejk_2mass")
    else:
        say("took E(J-Ks) to be in the 2MASS system; if not, name its column ejk_vista")
    say_dropped_rows(say, rows - placed, "no position")
    if with_value < placed:
        say(f"{placed - with_value:,} of its {placed:,} nodes have no value")


def _nodes(table: Table) -> pd.DataFrame:
    longitude = table.numbers(table.require(_L))
    latitude = table.numbers(table.require(_B))
    excess = table.numbers(table.require(_EXCESS))
    if np.any(np.abs(latitude) > 90) or np.any(np.abs(longitude) > 360):
        raise CarpynchoError("its columns l and b are not Galactic degrees in every row")
    has_value = (excess > MIN_EXCESS_MAG) & (excess < MAX_EXCESS_MAG)
    has_value &= table.numbers(table.find(_EXTINCTION)) != 0  # BEAM's sign for no value.
    return pd.DataFrame(
        {
            "l": (longitude + 180) % 360 - 180,
            "b": latitude,
            "e_jk": np.where(has_value, excess, np.nan),
            "e_jk_err": table.numbers(table.find(_ERROR)),
            "on_vista_system": _is_on_vista_system(table),
        }
    )


def _is_on_vista_system(table: Table) -> bool:
    """Unless the column's name states the system, only Surot's map is in VISTA's bands."""

    def has(*names: str) -> bool:
        return table.find(names) is not None

    if has(*_VISTA_EXCESS, *_2MASS_EXCESS):
        return has(*_VISTA_EXCESS)
    # VizieR serves it as GLON, GLAT, E(J-Ks) and e_E(J-Ks). It has no second colour.
    has_viziers_names = has("ejks") and has("eejks", "glon") and not has(_OTHER_EXCESS)
    return has(*_RESOLUTION) or has_viziers_names


def _named(table: Table) -> Table:
    """Give a file without a header the column names of the map that it must be."""
    width = table.frame.shape[1]
    if width == len(_BEAM):
        is_beam = np.isin(table.numbers(_BEAM.index("law")), _BEAM_LAWS).all()
        names = _BEAM if is_beam else _SUROT
    elif _MIN_COLUMNS <= width <= len(_GONZALEZ):
        names = _GONZALEZ[:width]
    else:
        raise CarpynchoError(f"no known map has {width} columns; give it the header l, b, ejk")
    return Table(table.frame.set_axis(names, axis=1))
