"""Reads RA and Dec from a table, in whichever way they are written."""

import re
from typing import Any

import numpy as np
import pandas as pd

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.tables.column_names import DEC, RA
from carpyncho_like.formats.tables.read import Table
from carpyncho_like.science.core.sky import galactic

# The journals' tables give each part a column. The sign's is `DE-`.
_RA_PARTS = ("rah", "ram", "ras")
_DEC_PARTS = ("de", "ded", "dem", "des")
# SIMBAD and VSX give both angles in one column.
_BOTH = ("coord1", "coords", "coordinates", "radec2000", "radec")
_ANGLE = r"\d+[ :]+\d+[ :]+\d+(?:\.\d*)?|\d+\.\d+"
_TWO_ANGLES = rf"^(?P<ra>{_ANGLE})[ ,]+(?P<dec>[-+]?(?:{_ANGLE}))$"
_DEC = (*DEC, "declination2000")
POSITION_COLUMNS = {*RA, *_DEC, *_RA_PARTS, *_DEC_PARTS, *_BOTH}
_DEGREES_PER_UNIT = {r"h|hrs?|hours?|hourangle": 15, r"rad\w*": np.degrees(1), r"deg\w*": 1}


def has_positions(table: Table) -> bool:
    return table.find([*RA, *_DEC, "rah", *_BOTH]) is not None


def read_positions(table: Table) -> tuple[np.ndarray, np.ndarray]:
    """Degrees. A missing or sentinel position is NaN."""
    if table.find(RA) is None and table.find(["rah"]) is not None:
        h, m, s, sign, *dms = (table.require([name]) for name in _RA_PARTS + _DEC_PARTS)
        south = table.frame[sign].astype("str").str.contains("-").to_numpy()
        alpha = 15 * _sum_parts(table, h, m, s)
        delta = _sum_parts(table, *dms)
        return _checked(alpha, np.where(south, -delta, delta))
    if table.find(RA) is None and table.find(_BOTH) is not None:
        table = _split_angles(table, table.find(_BOTH))
    ra, dec = table.require(RA), table.require(_DEC)
    alpha, delta = _checked(_angle(table, ra, 15), _angle(table, dec, 1))
    if _stated_unit(ra) is None and (alpha < 24).any() and not (alpha >= 24).any():
        for unit, factors in (("h", (15, 1)), ("rad", np.degrees([1, 1]))):
            if _in_survey(alpha * factors[0], delta * factors[1]):
                raise CarpynchoError(
                    f"column {ra} may not be in degrees; name it {ra}[{unit}] or {ra}[deg]"
                )
    return alpha, delta


def _split_angles(table: Table, column: str) -> Table:
    """A position that lacks its seconds is too coarse to match, and counts as missing."""
    if re.search(r"(?i)gal|ecl|fk4|b1950", column):
        raise CarpynchoError(f"column {column} is not RA and Dec of J2000; export them in ICRS")
    return Table(table.text(column).str.replace("\N{MINUS SIGN}", "-").str.extract(_TWO_ANGLES))


def _checked(alpha: np.ndarray, delta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    known = (alpha > -999) & (delta > -99)
    if (bad := (alpha > 360) | known & ((alpha < -360) | (np.abs(delta) > 90))).any():
        raise CarpynchoError(f"({alpha[bad][0]}, {delta[bad][0]}) is no RA and Dec in degrees")
    return np.where(known, alpha % 360, np.nan), np.where(known, delta, np.nan)


def _angle(table: Table, column: Any, degrees_per_part: int) -> np.ndarray:
    unit = _stated_unit(column) or 1
    if table.frame[column].dtype.kind in "fiu":
        return table.numbers(column) * unit
    text = table.text(column).str.replace("\N{MINUS SIGN}", "-")
    spaced = text.str.replace("[:hdms°'\"\N{PRIME}\N{DOUBLE PRIME} ]+", " ", regex=True).str.strip()
    sexagesimal = spaced.str.contains(r"^[-+]?\d+ \d\d? \d")
    angle = Table(text.mask(sexagesimal).to_frame()).numbers(column) * unit
    if sexagesimal.any():
        parts = Table(spaced[sexagesimal].str.split(" ", n=2, expand=True))
        parts.frame[2] = parts.frame[2].str.replace(" ", ".")  # OGLE-IV has `18:55:12:02`.
        size = _sum_parts(parts, 0, 1, 2) * degrees_per_part
        angle[sexagesimal] = np.where(spaced[sexagesimal].str.startswith("-"), -size, size)
    return angle


def _sum_parts(table: Table, *columns: Any) -> np.ndarray:
    whole, minutes, seconds = map(table.numbers, columns)
    if (minutes > 60).any() or (seconds > 60).any():
        raise CarpynchoError("a position has more than 60 minutes or seconds")
    return np.abs(whole) + minutes / 60 + seconds / 3600


def _stated_unit(column: Any) -> float | None:
    stated = (
        degrees
        for unit, degrees in _DEGREES_PER_UNIT.items()
        if re.search(rf"(?i)[(\[]({unit})[)\]]", str(column))
    )
    return next(stated, None)


def _in_survey(ra_deg: np.ndarray, dec_deg: np.ndarray) -> bool:
    """Whether most of these lie in the southern Milky Way, where VVV looks."""
    known = pd.notna(ra_deg)
    longitude, latitude = galactic(ra_deg[known], dec_deg[known])
    inside = (longitude > -70) & (longitude < 15) & (np.abs(latitude) < 15)
    return bool(np.mean(inside & (ra_deg[known] < 360) & (dec_deg[known] > -90)) > 0.5)
