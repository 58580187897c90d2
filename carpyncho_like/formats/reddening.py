"""Reads reddening maps: BEAM's replies, and the maps of Gonzalez (2012) and Surot (2020)."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.opening import blaming
from carpyncho_like.formats.tables import Table, read_chunks

_L, _B = ("l", "glon"), ("b", "glat")
_EXCESS = ("ejk", "ejks", "reddening")
_ERROR = ("ejkerr", "eejk", "eejks", "sigmae", "sigmaejks", "sigma", "err")
_EXTINCTION, _RESOLUTION = ("aks", "ak"), ("resavg", "resmax")
_BEAM = ["l", "b", "box", "law", "ejk", "aks", "err"]
_GONZALEZ = ["l", "b", "ejk", "err", "feh"]
_SUROT = ["l", "b", "ejk", "err", "resavg", "resmax", "tile"]


def read_map(path: Path) -> Iterator[pd.DataFrame]:
    """Nodes, some at a time. `e_jk` is NaN at a node with no value."""
    expected = {*_L, *_B, *_EXCESS, *_ERROR, *_EXTINCTION, *_RESOLUTION}
    with blaming(path):
        for table in read_chunks(path, expected):
            table = table if table.has_header else _named(table)
            longitude, latitude, excess = (
                table.numbers(table.require(n)) for n in (_L, _B, _EXCESS)
            )
            if not np.all(np.abs(latitude) <= 90):
                raise CarpynchoError("its second column, b, is not a latitude in every row")
            has_value = (excess > -0.9) & (excess < 20)
            has_value &= table.numbers(table.find(_EXTINCTION)) != 0
            nodes = {
                "l": (longitude + 180) % 360 - 180,
                "b": latitude,
                "e_jk": np.where(has_value, excess, np.nan),
                "e_jk_err": table.numbers(table.find(_ERROR)),
                "on_vista_system": table.find(_RESOLUTION) is not None,
            }
            yield pd.DataFrame(nodes)


def _named(table: Table) -> Table:
    width = table.frame.shape[1]
    if width == len(_BEAM):
        is_beam = np.isin(table.numbers(3), [1, 2]).all()
        return Table(table.frame.set_axis(_BEAM if is_beam else _SUROT, axis=1))
    if not 3 <= width <= len(_GONZALEZ):
        raise CarpynchoError(f"no known map has {width} columns; give it the header l, b, ejk")
    return Table(table.frame.set_axis(_GONZALEZ[:width], axis=1))
