"""Reads catalogues of known variables: OGLE's, Gaia DR3's, or any table of positions and types."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.names import ID, PERIOD, TYPE
from carpyncho_like.formats.opening import blaming, stem, unpacked
from carpyncho_like.formats.positions import POSITION_COLUMNS, read_positions
from carpyncho_like.formats.stars import read_types
from carpyncho_like.formats.tables import Table, read_table
from carpyncho_like.formats.text import with_colons

_ID = ("vsid", "ogleid", *ID)
_EXPECTED = {*_ID, *POSITION_COLUMNS, *TYPE, *PERIOD, "subtype", "field", "catcls", "pf", "p1o"}
# OGLE's own lists have no header, and end in names that may be blank.
_OGLE_START = re.compile(
    rb"(?i)(\xef\xbb\xbf)?((#(?!.*\bra(\b|j2000|deg|_)).*)?\r?\n)* *OGLE-[\w-]+[ \t]"
)
_OGLE_IDENT = r"^(\S+)\s(?:.*?\s)??(?P<type>\S+)\s+(?P<ra>\d+[:.]\S+)\s+(?P<dec>[-+]\d+[:.]\S+)"
_OGLE_CLASSES = {"RRLYR": "RRLyr", "CEP": "Cep", "T2CEP": "T2Cep", "ACEP": "aCep"}
COLUMNS = ["catalog", "vs_id", "vs_type", "ra", "dec", "period"]


def read_known(path: Path) -> pd.DataFrame:
    """OGLE's files of parameters give only ids and periods, to go with its files of positions."""
    with blaming(path):
        with unpacked(path) as file:
            is_ogle = _OGLE_START.match(file.read(1 << 14))
            file.seek(0)
            text = file.read().decode("utf-8-sig", "replace") if is_ogle else ""
        known = _ogle_text(text) if is_ogle else _table(read_table(path, _EXPECTED), stem(path))
    known = known.reindex(columns=COLUMNS).astype(dict.fromkeys(COLUMNS[:3], "str"))
    return known.assign(period=known.period.where(known.period > 0))


def _ogle_text(text: str) -> pd.DataFrame:
    lines = pd.Series(with_colons(text).splitlines(), dtype="str").str.strip()
    lines = lines[lines.ne("") & ~lines.str.startswith("#")].reset_index(drop=True)
    known = pd.DataFrame({"catalog": "OGLE-4", "vs_id": lines.str.split(n=1).str[0]})
    if lines.str.contains(r"^\S+\s+[-\d.]+\s+[-\d.]+\s+[-\d.]+(?:\s|$)").mean() > 0.5:
        return known.assign(period=Table(lines.str.split(n=4, expand=True)).numbers(3))
    table = Table(lines.str.extract(_OGLE_IDENT))
    if (unread := table.frame.ra.isna()).any():
        raise CarpynchoError(
            f"a row is cut short, or lacks a type and a position: {lines[unread].iloc[0][:60]!r}"
        )
    family = known.vs_id.str.split("-").str[2].replace(_OGLE_CLASSES)
    known["vs_type"] = (family + "-" + table.text("type")).replace("RRLyr-aRRd", "aRRLyr-RRd")
    known["ra"], known["dec"] = read_positions(table)
    return known


def _table(table: Table, catalog: str) -> pd.DataFrame:
    table.require(TYPE)
    vs_type = read_types(table)
    subtype = table.text(table.find(["subtype"]))
    vs_type = (vs_type + "-" + subtype.mask(subtype.eq("-99.99") | subtype.eq(vs_type))).fillna(
        vs_type
    )
    period, fundamental, overtone = (
        table.numbers(table.find(names)) for names in (PERIOD, ["pf"], ["p1o"])
    )
    # The overtone dominates a double-mode star.
    of_modes = np.where(np.isnan(overtone) | vs_type.str.endswith("RRab"), fundamental, overtone)
    period = np.where(np.isnan(period), of_modes, period)
    if table.find(["catcls"]) is not None:
        catalog = "OGLE-4"
    elif table.find(["field"]) is not None and table.find(["starid"]) is not None:
        catalog = "OGLE-3"
    elif table.find(["bestclassification"]) is not None:
        catalog = "Gaia-DR3"
        vs_type = "RRLyr-" + vs_type.str.removeprefix("RRLyr-")
    known = pd.DataFrame(
        {"catalog": catalog, "vs_type": vs_type.fillna("variable"), "period": period}
    )
    known["ra"], known["dec"] = read_positions(table)
    return known.assign(vs_id=table.names(table.find(_ID))).dropna(subset="ra")
