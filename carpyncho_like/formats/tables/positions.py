"""Reads RA and Dec from a table, in whichever way they are written."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.tables.column_names import DEC, RA
from carpyncho_like.formats.tables.read import Column, Table
from carpyncho_like.science.core.sky import galactic

# The journals' tables give each part a column. The sign's is `DE-`.
_RA_PARTS = ("rah", "ram", "ras")
_DEC_PARTS = ("de", "ded", "dem", "des")
# SIMBAD and VSX give both angles in one column.
_BOTH = ("coord1", "coords", "coordinates", "radec2000", "radec")
_ANGLE = r"\d+[ :]+\d+[ :]+\d+(?:\.\d*)?|\d+\.\d+"
_TWO_ANGLES = rf"^(?P<ra>{_ANGLE})[ ,]+(?P<dec>[-+]?(?:{_ANGLE}))$"
_SEPARATORS = ":hdms°'\"\N{PRIME}\N{DOUBLE PRIME} "
_SEPARATION = f"[{_SEPARATORS}]+"
_SEXAGESIMAL = rf"^(?P<whole>[-+]?\d+){_SEPARATION}(?P<minutes>\d\d?){_SEPARATION}(?P<seconds>\d.*)"
_DEC = (*DEC, "declination2000")
POSITION_COLUMNS = {*RA, *_DEC, *_RA_PARTS, *_DEC_PARTS, *_BOTH}
DEGREES_PER_HOUR = 15
DEGREES_PER_RADIAN = np.degrees(1)
HOURS_PER_TURN = 24
_DEGREES_PER_UNIT = {
    r"h|hrs?|hours?|hourangle": DEGREES_PER_HOUR,
    r"rad\w*": DEGREES_PER_RADIAN,
    r"deg\w*": 1,
}
# Catalogues write these, or anything lower, for a position that they lack.
MISSING_RA = -999
MISSING_DEC = -99
# VVV's bulge and disc in Galactic degrees, with a margin.
SURVEY_WEST_DEG = -70
SURVEY_EAST_DEG = 15
SURVEY_LATITUDE_DEG = 15


def has_positions(table: Table) -> bool:
    """Whether the table has a column of RA or Dec, in any of their forms."""
    return table.find([*RA, *_DEC, "rah", *_BOTH]) is not None


def read_positions(table: Table) -> tuple[np.ndarray, np.ndarray]:
    """RA and Dec in degrees. A missing position is NaN."""
    if table.find(RA) is None:
        if table.find(["rah"]) is not None:
            return _from_parts(table)
        both = table.find(_BOTH)
        if both is not None:
            table = _split_angles(table, str(both))
    ra_column = table.require(RA)
    dec_column = table.require(_DEC)
    ra, dec = _checked(_angle(table, ra_column, DEGREES_PER_HOUR), _angle(table, dec_column, 1))
    if _stated_unit(ra_column) is None:
        _refuse_other_units(ra_column, ra, dec)
    return ra, dec


def _from_parts(table: Table) -> tuple[np.ndarray, np.ndarray]:
    """Positions whose hours or degrees, minutes, seconds and sign each have a column."""
    ra_columns = [table.require([name]) for name in _RA_PARTS]
    sign, *dec_columns = [table.require([name]) for name in _DEC_PARTS]
    is_south = table.frame[sign].astype("str").str.contains("-").to_numpy()
    ra = DEGREES_PER_HOUR * _sum_parts(table, *ra_columns)
    dec = _sum_parts(table, *dec_columns)
    return _checked(ra, np.where(is_south, -dec, dec))


def _refuse_other_units(column: Column, ra: np.ndarray, dec: np.ndarray) -> None:
    """Refuse small RAs that would lie in the survey if they were hours or radians."""
    are_all_small = (ra < HOURS_PER_TURN).any() and not (ra >= HOURS_PER_TURN).any()
    if not are_all_small:
        return
    if _in_survey(ra * DEGREES_PER_HOUR, dec):
        unit = "h"
    elif _in_survey(ra * DEGREES_PER_RADIAN, dec * DEGREES_PER_RADIAN):
        unit = "rad"
    else:
        return
    raise CarpynchoError(
        f"column {column} may not be in degrees; name it {column}[{unit}] or {column}[deg]"
    )


def _split_angles(table: Table, column: str) -> Table:
    """A position that lacks its seconds is too coarse to match, and counts as missing."""
    if re.search(r"(?i)gal|ecl|fk4|b1950", column):
        raise CarpynchoError(f"column {column} is not RA and Dec of J2000; export them in ICRS")
    return Table(table.text(column).str.replace("\N{MINUS SIGN}", "-").str.extract(_TWO_ANGLES))


def _checked(ra: np.ndarray, dec: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    known = (ra > MISSING_RA) & (dec > MISSING_DEC)
    is_off_the_sky = (ra < -360) | (np.abs(dec) > 90)
    bad = (ra > 360) | (known & is_off_the_sky)
    if bad.any():
        raise CarpynchoError(f"({ra[bad][0]}, {dec[bad][0]}) is no RA and Dec in degrees")
    return np.where(known, ra % 360, np.nan), np.where(known, dec, np.nan)


def _angle(table: Table, column: Column, degrees_per_part: int) -> np.ndarray:
    unit = _stated_unit(column) or 1
    if table.frame[column].dtype.kind in "fiu":
        return table.numbers(column) * unit
    text = table.text(column).str.replace("\N{MINUS SIGN}", "-")
    parts = _three_parts(text)
    is_sexagesimal = parts.frame.whole.notna()
    size = _sum_parts(parts, "whole", "minutes", "seconds") * degrees_per_part
    signed = np.where(parts.frame.whole.str.startswith("-"), -size, size)
    angle = Table(text.mask(is_sexagesimal).to_frame()).numbers(column) * unit
    return np.where(is_sexagesimal, signed, angle)


def _three_parts(text: pd.Series) -> Table:
    """The parts of each sexagesimal angle. Arrow splits the texts, since pandas would loop."""
    found = pc.extract_regex(pc.utf8_trim(pa.array(text), _SEPARATORS), _SEXAGESIMAL)
    parts = {
        name: pd.Series(pc.struct_field(found, name), dtype="str")
        for name in ("whole", "minutes", "seconds")
    }
    # OGLE-IV has `18:55:12:02`.
    parts["seconds"] = parts["seconds"].str.replace(_SEPARATION, ".", regex=True)
    return Table(pd.DataFrame(parts))


def _sum_parts(table: Table, *columns: Column) -> np.ndarray:
    whole, minutes, seconds = map(table.numbers, columns)
    if (minutes > 60).any() or (seconds > 60).any():
        raise CarpynchoError("a position has more than 60 minutes or seconds")
    return np.abs(whole) + minutes / 60 + seconds / 3600


def _stated_unit(column: Column) -> float | None:
    """The degrees in the unit that a name such as `ra[h]` or `dec (rad)` states."""
    for unit, degrees in _DEGREES_PER_UNIT.items():
        if re.search(rf"(?i)[(\[]({unit})[)\]]", str(column)):
            return degrees
    return None


def _in_survey(ra_deg: np.ndarray, dec_deg: np.ndarray) -> bool:
    """Whether most of these lie in the southern Milky Way, where VVV looks."""
    known = pd.notna(ra_deg)
    longitude, latitude = galactic(ra_deg[known], dec_deg[known])
    inside = (longitude > SURVEY_WEST_DEG) & (longitude < SURVEY_EAST_DEG)
    inside &= np.abs(latitude) < SURVEY_LATITUDE_DEG
    return bool(np.mean(inside & (ra_deg[known] < 360) & (dec_deg[known] > -90)) > 0.5)
