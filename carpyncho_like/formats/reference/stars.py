"""Reads a table with a row for each star."""

from pathlib import Path

import numpy as np
import pandas as pd

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.tables.column_names import (
    ERR_IN,
    ID,
    MAG_IN,
    PERIOD,
    TILE,
    TYPE,
    tile_name,
)
from carpyncho_like.formats.tables.notes import (
    Say,
    say_dropped_rows,
    say_nothing,
    say_skipped_lines,
)
from carpyncho_like.formats.tables.opening import naming_file
from carpyncho_like.formats.tables.positions import POSITION_COLUMNS, has_positions, read_positions
from carpyncho_like.formats.tables.read import Table, read_table

# Numbers from these up, such as 99.999, mean no value. So do zero and negative ones.
MAX_MAG = 40
MAX_ERR_MAG = 5

_PHOTOMETRY = {
    "j_mag": MAG_IN["J"],
    "j_err": ERR_IN["J"],
    "h_mag": MAG_IN["H"],
    "h_err": ERR_IN["H"],
    "ks_mag": MAG_IN["Ks"],
}
# SIMBAD's names: in its text exports, and through TAP and the cross-match service.
SIMBAD_ID = ("identifier", "mainid")
SIMBAD_TYPE = ("typ", "otype", "otypetxt", "maintype")
# After the usual names, SIMBAD's, Gaia's and VSX's.
TYPE_COLUMNS = (*TYPE, *SIMBAD_TYPE, "bestclassname", "typebestclassification", "variabilitytype")
NAME_COLUMNS = (*ID, *SIMBAD_ID)
_DETAILS = {*POSITION_COLUMNS, *TYPE_COLUMNS, *PERIOD}.union(*_PHOTOMETRY.values())
STAR_COLUMNS = {*NAME_COLUMNS, *TILE, *_DETAILS}
# The class of an image, as CASU or SExtractor gives it, is no type of variable.
_IMAGE_CLASS = r"(?i)[-+\d.]+|(probable[ _])?(star|galaxy)|(non-?)?stellar|noise|saturated|~"


def read_stars(path: Path, say: Say = say_nothing) -> pd.DataFrame:
    r"""Return `name`, and whichever of tile, position, type, period, J, H and Ks the file has.

    >>> _ = Path("stars.csv").write_text("id,type,period\nV1,RRab,0.55\n")
    >>> read_stars(Path("stars.csv"))[["name", "vs_type", "period"]]
      name vs_type  period
    0   V1    RRab    0.55
    """
    table = read_table(path, STAR_COLUMNS)
    with naming_file(path):
        return stars_of(table, say)


def stars_of(table: Table, say: Say, further: pd.DataFrame | None = None) -> pd.DataFrame:
    """As `read_stars`, from a table that is read. `further` has more columns for its rows."""
    if not table.has_header and table.frame.shape[1] == 2:
        table = Table(table.frame.set_axis(["id", "period"], axis=1))
    name = table.names(table.require(NAME_COLUMNS))
    stars = describe_stars(table)
    if further is not None:
        stars[further.columns] = further.to_numpy()
    if table.find(sorted(_DETAILS)) is None:
        raise CarpynchoError("it has none of the columns ra, dec, vs_type, period, J, H, Ks")
    stars["name"] = name
    tile_column = table.find(TILE)
    if tile_column is not None:
        stars["tile"] = table.names(tile_column).map(tile_name, na_action="ignore")
    say_skipped_lines(say, table.margin.skipped)
    say_dropped_rows(say, stars.name.isna().sum(), "no id")
    stars = stars.dropna(subset="name").drop_duplicates(ignore_index=True)
    identity = ["tile", "name"] if "tile" in stars else ["name"]
    repeated = stars.name[stars.duplicated(identity)]
    if len(repeated):
        raise CarpynchoError(f"star {repeated.iloc[0]} has two rows that differ")
    return stars


def describe_stars(table: Table) -> pd.DataFrame:
    """Return position, type, period and single-epoch photometry. What the table lacks is NaN."""
    ra, dec = read_positions(table) if has_positions(table) else (np.nan, np.nan)
    stars = pd.DataFrame({"ra": ra, "dec": dec, "vs_type": read_types(table)})
    stars["period"] = table.numbers(table.find(PERIOD))
    for name, spellings in _PHOTOMETRY.items():
        values = table.numbers(table.find(spellings))
        limit = MAX_MAG if name.endswith("_mag") else MAX_ERR_MAG
        stars[name] = np.where((values > 0) & (values < limit), values, np.nan)
    return stars


def read_types(table: Table) -> pd.Series:
    """Return each star's type of variable, as the table spells it."""
    types = table.text(table.find(TYPE_COLUMNS))
    if types.eq("ab").any():  # A list of RR Lyrae, with only their subtypes.
        types = types.replace({"ab": "RRab", "c": "RRc", "d": "RRd"})
    return types.mask(types.str.fullmatch(_IMAGE_CLASS))
