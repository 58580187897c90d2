"""Reads a table with a row for each star."""

from pathlib import Path

import numpy as np
import pandas as pd

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.light_curves import tile_name
from carpyncho_like.formats.opening import blaming
from carpyncho_like.formats.tables import DEC, ID, RA, TILE, Table, read_table

TYPE = ("vstype", "type", "cls", "class", "vartype", "bestclassification", "classification")
PERIOD = ("period", "p", "per", "periodls", "perioddays", "ogleperiod")
_SPELLINGS = {"j": ["j"], "h": ["h"], "ks": ["ks", "k"]}
_MAG = ("{}", "{}mag", "mag{}", "{}apermag3", "{}1apermag3", "phot{}meanmag")
_ERR = (
    "{}err",
    "e{}mag",
    "magerr{}",
    "{}magerr",
    "e{}",
    "err{}",
    "{}apermag3err",
    "{}1apermag3err",
)
_PHOTOMETRY = {
    f"{band}_{quantity}": [form.format(letter) for form in forms for letter in letters]
    for band, letters in _SPELLINGS.items()
    for quantity, forms in (("mag", _MAG), ("err", _ERR))
    if (band, quantity) != ("ks", "err")
}
STAR_COLUMNS = {*ID, *TILE, *RA, *DEC, *TYPE, *PERIOD}.union(*_PHOTOMETRY.values())


def read_stars(path: Path) -> pd.DataFrame:
    """`name`, and whichever of tile, position, type, period and J, H and Ks the file has."""
    table = read_table(path, STAR_COLUMNS)
    with blaming(path):
        stars = describe_stars(table).assign(name=table.names(table.require(ID)))
        if (tile := table.find(TILE)) is not None:
            stars["tile"] = table.names(tile).map(tile_name, na_action="ignore")
        stars = stars.dropna(subset="name").drop_duplicates(ignore_index=True)
        if (twice := stars.duplicated(stars.columns.intersection(["tile", "name"]))).any():
            raise CarpynchoError(f"star {stars.name[twice].iloc[0]} has two rows that differ")
    return stars


def describe_stars(table: Table) -> pd.DataFrame:
    """Position, type, period and single-epoch photometry; missing where the table has none."""
    has_position = table.find(RA) is not None or table.find(DEC) is not None
    position = (table.require(RA), table.require(DEC)) if has_position else (None, None)
    ra, dec = table.positions(*position)
    stars = pd.DataFrame({"ra": ra, "dec": dec, "vs_type": table.text(table.find(TYPE))})
    if stars.vs_type.dropna().str.fullmatch(r"[-+\d.]+").all():  # CASU's class of the image.
        stars["vs_type"] = table.text(None)
    stars["period"] = table.numbers(table.find(PERIOD))
    for name, spellings in _PHOTOMETRY.items():
        values = table.numbers(table.find(spellings))
        stars[name] = np.where(
            (values > 0) & (values < (40 if "mag" in name else 5)), values, np.nan
        )
    return stars
