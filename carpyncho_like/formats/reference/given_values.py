"""Reads the table of `fit --stars`: the stars' periods, and what else their user knows."""

from pathlib import Path

import numpy as np
import pandas as pd

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.reference.stars import (
    NAME_COLUMNS,
    STAR_COLUMNS,
    TYPE_COLUMNS,
    stars_of,
)
from carpyncho_like.formats.tables.notes import Say
from carpyncho_like.formats.tables.opening import naming_file
from carpyncho_like.formats.tables.read import Column, NotANumber, Table, read_table
from carpyncho_like.science.properties.given import Given, checked_labels, require_possible
from carpyncho_like.science.rrlyrae.metallicity import (
    CARRETTA_SCALE,
    JURCSIK_SCALE,
    SCALE_OFFSETS_DEX,
    to_carretta,
)

# E(J-Ks) for each magnitude of E(B-V), by the law of Cardelli et al. (1989) with R = 3.1.
EJK_PER_EBV = 0.52

# The names that each column goes by. That of [Fe/H] loses its brackets, and so is "feh" too.
_FEH_C09 = "fehc09"
_SPELLINGS = {
    "feh": (_FEH_C09, "feh", "fehdex", "metallicity", "met"),
    "feh_err": ("feherr", "efeh", "feherror", "errfeh", "sigmafeh"),
    "e_jk": ("ejk", "ejks", "ejkvista", "colourexcess", "colorexcess"),
    "e_jk_err": ("ejkerr", "ejkserr", "eejk", "eejks"),
    "j_mean": ("jmean", "meanj"),
    "j_mean_err": ("jmeanerr", "ejmean"),
    "h_mean": ("hmean", "meanh"),
    "h_mean_err": ("hmeanerr", "ehmean"),
}
_EBV_SPELLINGS = {"e_jk": ("ebv",), "e_jk_err": ("ebverr", "eebv")}
_SCALE = "fehscale"
_EXPECTED = STAR_COLUMNS.union(*_SPELLINGS.values(), *_EBV_SPELLINGS.values(), [_SCALE])


def read_stars_to_fit(path: Path, say: Say) -> tuple[pd.DataFrame, Given]:
    r"""Return the stars as `read_stars` does, and what is given of each.

    >>> _ = Path("stars.csv").write_text("id,type,period,[Fe/H],E(B-V)\nV1,RRc,0.3,-1.6,0.1\n")
    >>> stars, given = read_stars_to_fit(Path("stars.csv"), print)
    >>> print(given.label[0], given.values["feh"][0], given.values["e_jk"][0].round(3))
    RRLyr-RRc -1.6 0.052
    """
    table = read_table(path, _EXPECTED)
    with naming_file(path):
        values = pd.DataFrame({name: _values(table, name) for name in _SPELLINGS})
        values["feh"] = _on_carrettas_scale(table, values.feh.to_numpy())
        stars = stars_of(table, say, values)
        places = _places(stars.name, table.find(TYPE_COLUMNS))
        labels = checked_labels(stars.vs_type, places)
    return stars, Given(labels, {name: stars[name].to_numpy() for name in _SPELLINGS})


def _values(table: Table, name: str) -> np.ndarray:
    """One of the given values. A star with no E(J-Ks) may have E(B-V)."""
    values = _checked_numbers(table, name, table.find(_SPELLINGS[name]))
    of_ebv = _checked_numbers(table, name, table.find(_EBV_SPELLINGS.get(name, ())))
    return np.where(np.isnan(values), EJK_PER_EBV * of_ebv, values)


def _checked_numbers(table: Table, name: str, column: Column | None) -> np.ndarray:
    if column is None:
        return table.numbers(None)
    names = table.names(table.require(NAME_COLUMNS))
    try:
        values = table.numbers(column)
    except NotANumber as error:
        raise CarpynchoError(f"star {names.iloc[error.row]}: {error}") from None
    require_possible(name, values, _places(names, column))
    return values


def _on_carrettas_scale(table: Table, feh: np.ndarray) -> np.ndarray:
    """[Fe/H] is taken to be on Carretta's scale, unless a column names another."""
    column = table.find([_SCALE])
    if column is None or table.find([_FEH_C09]) is not None:
        return feh
    scales = table.text(column).str.upper().fillna(CARRETTA_SCALE)
    offset = scales.map(SCALE_OFFSETS_DEX).to_numpy(float)
    for star in np.flatnonzero(np.isnan(offset)):
        place = _places(table.names(table.require(NAME_COLUMNS)), column)[star]
        known = ", ".join(SCALE_OFFSETS_DEX)
        raise CarpynchoError(f"{place} is {scales.iloc[star]!r}, but must be one of {known}")
    shifted = feh + (offset - SCALE_OFFSETS_DEX[CARRETTA_SCALE])
    return np.where(scales == JURCSIK_SCALE, to_carretta(feh), shifted)


def _places(names: pd.Series, column: Column | None) -> list[str]:
    return [f"star {name}: column {column}" for name in names]
