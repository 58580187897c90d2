"""Reads the files of the OGLE Collection of Variable Stars, which have no header.

Each type has an `ident.dat` of positions, and files of parameters that hold the periods.
"""

import re

import numpy as np
import pandas as pd
import pyarrow as pa

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.tables.column_names import plain_name
from carpyncho_like.formats.tables.positions import POSITION_COLUMNS, read_positions
from carpyncho_like.formats.tables.read import Table

_FIRST_ROW = re.compile(r"(?m)^ *OGLE-[\w-]+[ \t]")
# Some lists put blanks for colons and for leading zeros: `17 30  4.43 -29  3 18.8`.
_SEXAGESIMAL = r"\d\d?[: ] ?\d\d?[: ] ?\d\d?(?:[.:]\d+)?"
# A row of an ident file: the id, up to four words, and the position.
_IDENT = (
    r"^\S+\s+(?P<between>(?:\S+\s+){0,4}?)"
    rf"(?P<ra>{_SEXAGESIMAL}|\d+\.\d+)\s+(?P<dec>[-+] ?{_SEXAGESIMAL}|[-+]\d+\.\d+)(?:\s|$)"
)
# The subtype is the last word before the position. Names of fields have a dot, and are none.
_SUBTYPE = r"(?:^|\s)(?P<subtype>[^\s.]*[A-Za-z][^\s.]*)\s+$"
# OGLE-III gives a field with its chip, and the star's number: `BLG100.1  123`.
_THIRD_PHASE = r"[A-Z]+\d+\.\d\s+\d+\s"
# An id, two magnitudes or dashes, and a further number.
_PARAMETERS = r"^\S+(?:\s+(?:-|-?\d\d?\.\d+)){2}\s+[-\d.]+(?:\s|$)"
# After the id come I, V and the period; but for rotating stars each band has its amplitude too.
_PERIOD_COLUMN = 3
_ROTATION_PERIOD_COLUMN = 5
# The list of BLAPs has the period in the same row, with its error: `0.0196215026(24)`.
_PERIOD_WITH_ERROR = r"\s(?P<period>\d+\.\d+)\(\d+\)"
# `OGLE-BLG-RRLYR-00001`, or with no field `OGLE-BLAP-001`.
_FAMILY = r"^OGLE-(?:[A-Z]+-)?(?P<family>[A-Z][A-Z\d]*)-\d+$"
_FAMILY_NAMES = {
    "RRLYR": "RRLyr",
    "CEP": "Cep",
    "T2CEP": "T2Cep",
    "ACEP": "aCep",
    "DN": "CV-DN",
}
_USUAL_NAMES = {"RRLyr-aRRd": "aRRLyr-RRd", "ELL": "ECL-ELL"}
_CHARACTERS_QUOTED = 60


def is_ogle_file(start: str) -> bool:
    """Tell whether a text has rows that begin with an OGLE id, and no header above them."""
    first_row = _FIRST_ROW.search(start)
    if first_row is None:
        return False
    words_above = start[: first_row.start()].split()
    return POSITION_COLUMNS.isdisjoint(map(plain_name, words_above))


def read_ogle_file(text: str) -> pd.DataFrame:
    """Read an ident file's ids, types and positions, or the ids and periods of any other.

    >>> stars = read_ogle_file("OGLE-BLG-RRLYR-00001  RRab  18:03:00.00 -30:30:00.0")
    >>> stars[["vs_type", "ra", "dec"]].round(3)
          vs_type      ra   dec
    0  RRLyr-RRab  270.75 -30.5
    """
    text = text.replace("\N{NO-BREAK SPACE}", " ")
    lines = pd.Series(text.splitlines(), dtype="str").str.strip()
    is_below_title = lines.str.startswith("OGLE-").cummax()
    starts_with_word = lines.str.contains(r"^\w")
    lines = lines[is_below_title & starts_with_word].reset_index(drop=True)
    ids = _extract(lines, r"^(?P<id>\S+)").id
    mostly_parameters = lines.str.contains(_PARAMETERS).mean() > 0.5
    if mostly_parameters:
        return pd.DataFrame({"catalog": "OGLE-4", "vs_id": ids, "period": _periods(lines, ids)})

    cells = _extract(lines, _IDENT)
    _require_in_every_row("a position", cells.ra, lines)
    ra, dec = read_positions(Table(cells))
    return pd.DataFrame(
        {
            "catalog": "OGLE-3" if cells.between.str.match(_THIRD_PHASE).all() else "OGLE-4",
            "vs_id": ids,
            "vs_type": ogle_types(ids, _extract(cells.between, _SUBTYPE).subtype),
            "ra": ra,
            "dec": dec,
            "period": _extract(lines, _PERIOD_WITH_ERROR).period.astype(float),
        }
    )


def ogle_types(ids: pd.Series, subtypes: pd.Series) -> pd.Series:
    """Join the family that the id names to the subtype, if any: `RRLyr-RRab`, `CV-DN`."""
    family = _families(ids).replace(_FAMILY_NAMES)
    subtypes = subtypes.mask(subtypes.str.upper() == family.str.upper())
    types = (family + "-" + subtypes).fillna(family).fillna(subtypes)
    return types.replace(_USUAL_NAMES)


def _extract(texts: pd.Series, pattern: str) -> pd.DataFrame:
    """A column for each named group. Only for Arrow's own type does pandas avoid a Python loop."""
    return texts.astype(pd.ArrowDtype(pa.large_string())).str.extract(pattern).astype("str")


def _families(ids: pd.Series) -> pd.Series:
    return _extract(ids, _FAMILY).family


def _periods(lines: pd.Series, ids: pd.Series) -> np.ndarray:
    is_rotating = _families(ids[:1]).eq("ROT").all()
    column = _ROTATION_PERIOD_COLUMN if is_rotating else _PERIOD_COLUMN
    cells = _extract(lines, rf"^(?:\S+\s+){{{column}}}(?P<period>\S+)")
    _require_in_every_row("a period", cells.period, lines)
    return Table(cells).numbers("period")


def _require_in_every_row(what: str, values: pd.Series, lines: pd.Series) -> None:
    lacking = lines[values.isna()]
    if len(lacking):
        quoted = lacking.iloc[0][:_CHARACTERS_QUOTED]
        raise CarpynchoError(f"a row is cut short, or lacks {what}: {quoted!r}")
