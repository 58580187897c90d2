"""Reads catalogues of known variables: OGLE's, Gaia DR3's, or any table of positions and types."""

from pathlib import Path

import numpy as np
import pandas as pd

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.opening import blaming, stem, unpacked
from carpyncho_like.formats.stars import PERIOD, TYPE
from carpyncho_like.formats.tables import DEC, ID, RA, Table, read_table

_ID = ("vsid", "ogleid", *ID)
_EXPECTED = {*_ID, *RA, *DEC, *TYPE, *PERIOD, "subtype", "field", "catcls", "pf", "p1o"}
_OGLE_CLASSES = {"RRLYR": "RRLyr", "CEP": "Cep", "T2CEP": "T2Cep", "ACEP": "aCep"}
COLUMNS = ["catalog", "vs_id", "vs_type", "ra", "dec", "period"]


def read_known(path: Path) -> pd.DataFrame:
    """OGLE's files of parameters give only ids and periods, to go with its files of positions."""
    with blaming(path):
        with unpacked(path) as file:
            first = file.readline(1000).lstrip(b"\xef\xbb\xbf").split()
            is_ogle = len(first) > 3 and first[0].startswith(b"OGLE-") and b"," not in first[0]
            file.seek(0)
            lines = file.read().decode("utf-8-sig", "replace").splitlines() if is_ogle else []
        known = _ogle_text(lines) if is_ogle else _table(read_table(path, _EXPECTED), stem(path))
    known = known.reindex(columns=COLUMNS).astype(dict.fromkeys(COLUMNS[:3], "str"))
    return known.assign(period=known.period.where(known.period > 0))


def _ogle_text(lines: list[str]) -> pd.DataFrame:
    table = Table(pd.DataFrame([line.split()[:4] for line in lines if line.strip()]))
    known = pd.DataFrame({"catalog": "OGLE-4", "vs_id": table.text(0)})
    if not table.text(2).str.contains(":").any():
        return known.assign(period=table.numbers(3))
    if table.text(3).isna().any():
        raise CarpynchoError("a row is cut short; is the file still being copied?")
    family = known.vs_id.str.split("-").str[2].replace(_OGLE_CLASSES)
    known["vs_type"] = (family + "-" + table.text(1)).replace("RRLyr-aRRd", "aRRLyr-RRd")
    known["ra"], known["dec"] = table.positions(2, 3)
    return known


def _table(table: Table, catalog: str) -> pd.DataFrame:
    vs_type, period = table.text(table.require(TYPE)), table.numbers(table.find(PERIOD))
    subtype = table.text(table.find(["subtype"]))
    vs_type = (vs_type + "-" + subtype.mask(subtype == "-99.99")).fillna(vs_type)
    if table.find(["catcls"]) is not None:
        catalog = "OGLE-4"
    elif table.find(["field"]) is not None and table.find(["starid"]) is not None:
        catalog = "OGLE-3"
    elif table.find(["bestclassification", "pf", "p1o"]) is not None:
        catalog, vs_type = "Gaia-DR3", "RRLyr-" + vs_type
        fundamental, overtone = (table.numbers(table.find([name])) for name in ("pf", "p1o"))
        # The overtone dominates a double-mode star.
        period = np.where(np.isnan(overtone) | (vs_type == "RRLyr-RRab"), fundamental, overtone)
    known = pd.DataFrame(
        {"catalog": catalog, "vs_type": vs_type.fillna("variable"), "period": period}
    )
    known["ra"], known["dec"] = table.positions(table.require(RA), table.require(DEC))
    return known.assign(vs_id=table.names(table.find(_ID))).dropna(subset="ra")
