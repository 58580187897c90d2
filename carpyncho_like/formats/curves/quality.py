"""Tells which points their archive has marked as bad, or as mere limits."""

import numpy as np
import pandas as pd

from carpyncho_like.formats.tables.column_names import plain_name
from carpyncho_like.formats.tables.read import Column, Table

# Set for a bad point: by VIRAC2, by ZTF and by Gaia.
_BAD_IF_SET = ("photflag", "ambiguousmatch", "catflags", "rejectedbyphotometry")
_LIMIT_IF_SET = ("upperlimit", "isupperlimit", "islimit", "fainterthan")
_UNSET = ("false", "f", "no", "n")
# The cut on the astrometric residual that VIRAC2's users make.
VIRAC_MAX_CHI2 = 28.74
# The VSA's error bits below this are for information; 65,536 is near saturation.
VSA_FIRST_WARNING = 256
QUALITY_COLUMNS = {*_BAD_IF_SET, *_LIMIT_IF_SET, "flag", "pperrbits", "astreschisq", "detected"}


def flagged_rows(table: Table) -> np.ndarray:
    """A column that is only named `flag` has a known meaning in the VSA's exports alone."""
    is_vsa = table.find(["apermag3", "pperrbits"]) is not None
    bad = _any_set(table, (*_BAD_IF_SET, "flag") if is_vsa else _BAD_IF_SET)
    bad |= table.numbers(table.find(["astreschisq"])) >= VIRAC_MAX_CHI2
    bad |= table.numbers(table.find(["pperrbits"])) >= VSA_FIRST_WARNING
    return bad


def limit_rows(table: Table, mag: Column) -> np.ndarray:
    """Marked in a column of its own, such as the journals' `l_Ksmag`, or as not detected."""
    limits = _any_set(table, (*_LIMIT_IF_SET, f"l{plain_name(mag)}"))
    detected = table.find(["detected"])
    if detected is not None:
        limits |= ~_any_set(table, ("detected",)) & table.text(detected).notna().to_numpy()
    return limits


def _any_set(table: Table, names: tuple[str, ...]) -> np.ndarray:
    """A flag is set unless it is empty, zero or a word for no."""
    is_set = np.zeros(len(table), bool)
    for name in names:
        column = table.find([name])
        if column is None:
            continue
        if table.frame[column].dtype.kind in "fiub":
            is_set |= np.nan_to_num(table.numbers(column)) != 0
        else:
            text = table.text(column).str.lower()
            is_zero = pd.to_numeric(text, errors="coerce").eq(0) | text.isin(_UNSET)
            is_set |= (text.notna() & ~is_zero).to_numpy(bool)
    return is_set
