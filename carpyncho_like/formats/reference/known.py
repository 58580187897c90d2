"""Reads lists of known variables: OGLE's, Gaia's, SIMBAD's, VSX's, or any table of positions."""

from pathlib import Path

import numpy as np
import pandas as pd

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.reference.ogle import is_ogle_file, ogle_types, read_ogle_file
from carpyncho_like.formats.reference.stars import SIMBAD_ID, SIMBAD_TYPE, TYPE_COLUMNS, read_types
from carpyncho_like.formats.tables.column_names import ID, PERIOD
from carpyncho_like.formats.tables.notes import (
    Say,
    say_dropped_rows,
    say_nothing,
    say_skipped_lines,
)
from carpyncho_like.formats.tables.opening import naming_file, read_start, stem, unpacked
from carpyncho_like.formats.tables.positions import POSITION_COLUMNS, read_positions
from carpyncho_like.formats.tables.read import Table, read_table
from carpyncho_like.science.core.star_types import NO_STATED_TYPE

COLUMNS = ["catalog", "vs_id", "vs_type", "ra", "dec", "period"]
_TEXT_COLUMNS = ["catalog", "vs_id", "vs_type"]
_SNIFFED_BYTES = 16_384
_BINARY_STARTS = (b"PAR1", b"SIMPLE  =")  # Parquet and FITS.
# VSX has a running number, `OID`, beside the star's name, so that comes last.
_ID_BEFORE_OID = [name for name in ID if name != "oid"]
_ID = ("vsid", "ogleid", *SIMBAD_ID, *_ID_BEFORE_OID, "gaiadr3", "oid")
# Gaia's columns for the period of each mode of pulsation.
_FUNDAMENTAL = "pf"
_OVERTONE = "p1o"
# Columns that mark Gaia's tables of variables, as its archive and VizieR name them.
_GAIA_ID = ("sourceid", "source", "gaiadr3")
_GAIA_ONLY = (_FUNDAMENTAL, _OVERTONE, "bestclassname", "classsc", "solutionid", "solid")
_OGLE_ONLY = ("subtype", "field", "catcls")
_EXPECTED = {*_ID, *POSITION_COLUMNS, *TYPE_COLUMNS, *PERIOD, *_GAIA_ONLY, *_OGLE_ONLY}
_OGLE_NO_VALUE = "-99.99"
_SIMBAD_PLAIN_STAR = ["*", "Star"]
# VSX writes a limit as `>100` and a mean cycle as `(20)`; SIMBAD writes `~` for none.
_NO_PERIOD = r"[<>(~]"


def read_known(path: Path, say: Say = say_nothing) -> pd.DataFrame:
    r"""Read a list into `COLUMNS`.

    OGLE's files of parameters give only ids and periods, to go with its files of positions.

    >>> _ = Path("mine.csv").write_text("name,ra,dec,type,period\nV1,270.5,-30.5,RRab,0.55\n")
    >>> read_known(Path("mine.csv"))
      catalog vs_id vs_type     ra   dec  period
    0    mine    V1    RRab  270.5 -30.5    0.55
    """
    with naming_file(path):
        if is_ogle_file(_as_text(read_start(path, _SNIFFED_BYTES))):
            with unpacked(path) as file:
                known = read_ogle_file(_as_text(file.read()))
        else:
            known = _read_rows(read_table(path, _EXPECTED), stem(path), say)
    if "ra" in known:
        if known.vs_type.isna().all():
            say("it states no types; the setting KNOWN_TYPES can give its stars one")
        known = known.fillna({"vs_type": NO_STATED_TYPE})
    known = known.reindex(columns=COLUMNS).astype(dict.fromkeys(_TEXT_COLUMNS, "str"))
    return known.assign(period=known.period.where(known.period > 0))


def _as_text(content: bytes) -> str:
    """Decode a file's content, or return nothing if it is not text."""
    if content.startswith(_BINARY_STARTS):
        return ""
    return content.decode("utf-8-sig", "replace")


def _read_rows(table: Table, file_stem: str, say: Say) -> pd.DataFrame:
    ra, dec = read_positions(table)
    ids = table.names(table.find(_ID))
    catalog = _publisher(table, ids) or file_stem
    types = _types(table, ids, catalog)
    known = pd.DataFrame(
        {
            "catalog": catalog,
            "vs_id": ids,
            "vs_type": types,
            "ra": ra,
            "dec": dec,
            "period": _periods(table, types),
        }
    )

    has_position = known.ra.notna()
    if not has_position.any():
        raise CarpynchoError("it has no row with a position")
    # A search of SIMBAD by position returns every star, variable or not.
    is_plain_star = has_position & table.text(table.find(SIMBAD_TYPE)).isin(_SIMBAD_PLAIN_STAR)
    say_skipped_lines(say, table.margin.skipped)
    say_dropped_rows(say, (~has_position).sum(), "no position")
    say_dropped_rows(say, is_plain_star.sum(), "SIMBAD knows them only as stars")
    return known[has_position & ~is_plain_star]


def _publisher(table: Table, ids: pd.Series) -> str | None:
    """Return the name that `KNOWN_PRIORITY` knows the catalogue by, if its columns tell it."""

    def has(*names: str) -> bool:
        return table.find(names) is not None

    if has("catcls"):
        return "OGLE-4"
    if has("field") and has("starid"):
        return "OGLE-3"
    if has("decl") and ids.str.startswith("OGLE-", na=False).all():  # A query of OGLE's database.
        return "OGLE-4"
    if has("bestclassification") or (has(*_GAIA_ID) and has(*_GAIA_ONLY)):
        return "Gaia-DR3"
    return None


def _types(table: Table, ids: pd.Series, catalog: str) -> pd.Series:
    """Read the types, and spell OGLE's and Gaia's as family and subtype: `RRLyr-RRab`."""
    types = read_types(table)
    subtype_column = table.find(["subtype"])
    subtypes = table.text(subtype_column)
    adds_nothing = (subtypes == _OGLE_NO_VALUE) | (subtypes == types)
    subtypes = subtypes.mask(adds_nothing)
    if types.isna().all():
        types = ogle_types(ids, subtypes)
    elif subtype_column is not None:
        types = (types + "-" + subtypes).fillna(types)
    elif catalog == "OGLE-4" and table.find(["catcls"]) is None:
        # A query of OGLE's database has only the subtype, in its column of types.
        types = ogle_types(ids, types)
    if catalog == "Gaia-DR3":
        types = types.str.replace(r"^(RR(?:ab|c|d))$", r"RRLyr-\1", regex=True)
    return types


def _periods(table: Table, types: pd.Series) -> np.ndarray:
    """Return the stated period, or else that of the star's main mode."""
    stated = _stated_periods(table)
    fundamental = table.numbers(table.find([_FUNDAMENTAL]))
    overtone = table.numbers(table.find([_OVERTONE]))
    # The overtone dominates a double-mode star.
    is_fundamental = np.isnan(overtone) | types.str.endswith("RRab", na=False)
    of_main_mode = np.where(is_fundamental, fundamental, overtone)
    return np.where(np.isnan(stated), of_main_mode, stated)


def _stated_periods(table: Table) -> np.ndarray:
    column = table.find(PERIOD)
    if column is None or table.frame[column].dtype.kind in "fiu":
        return table.numbers(column)
    text = table.text(column)
    text = text.mask(text.str.match(_NO_PERIOD, na=False))
    return Table(text.to_frame()).numbers(column)
