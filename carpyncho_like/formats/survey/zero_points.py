"""Reads a user's table of zero-point corrections."""

from pathlib import Path

import numpy as np
import pandas as pd

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.survey.casu import CHIP_NUMBERS, CHIPS
from carpyncho_like.formats.survey.exposure_names import exposure_name
from carpyncho_like.formats.tables.notes import (
    Say,
    say_dropped_rows,
    say_nothing,
    say_skipped_lines,
)
from carpyncho_like.formats.tables.opening import naming_file
from carpyncho_like.formats.tables.read import Table, read_table

# A larger number is no correction, but a zero point itself or a sign for no value.
MAX_CORRECTION_MAG = 2

_PAWPRINT = ("pawprint", "name", "file", "filename")
_CHIP = ("chip", "detector", "ccd")
_CORRECTION = ("correction", "offset", "dmag", "dzp", "zpcorrection", "deltamag")


def read_zero_points(path: Path, say: Say = say_nothing) -> pd.DataFrame:
    r"""Return `pawprint`, `chip` and `correction`. A row without a chip stands for all 16.

    >>> _ = Path("mine.csv").write_text("pawprint,chip,correction\nv20100422_00635_st,3,0.02\n")
    >>> read_zero_points(Path("mine.csv"))
              pawprint  chip  correction
    0  v20100422_00635     3        0.02
    """
    table = read_table(path, {*_PAWPRINT, *_CHIP, *_CORRECTION})
    with naming_file(path):
        rows = _rows_with_lists_of_chips(table)
        complete = rows.dropna()
        if complete.empty:
            raise CarpynchoError("it has no row with both a pawprint and a correction")
        say_skipped_lines(say, table.margin.skipped)
        say_dropped_rows(say, len(rows) - len(complete), "no pawprint or no correction")
        corrections = complete.explode("chip").drop_duplicates()
        _check(corrections)
    return corrections.astype({"chip": int})


def _rows_with_lists_of_chips(table: Table) -> pd.DataFrame:
    names = table.names(table.require(_PAWPRINT))
    chips = table.numbers(table.find(_CHIP))
    return pd.DataFrame(
        {
            "pawprint": names.map(exposure_name, na_action="ignore"),
            "chip": [CHIP_NUMBERS if np.isnan(chip) else [chip] for chip in chips],
            "correction": table.numbers(table.require(_CORRECTION)),
        }
    )


def _check(corrections: pd.DataFrame) -> None:
    is_small = corrections.correction.abs() < MAX_CORRECTION_MAG
    if not (corrections.chip.isin(CHIP_NUMBERS).all() and is_small.all()):
        raise CarpynchoError(
            f"chips run from 1 to {CHIPS}, "
            f"and corrections are magnitudes below {MAX_CORRECTION_MAG}"
        )
    repeated = corrections[corrections.duplicated(["pawprint", "chip"])]
    if len(repeated):
        raise CarpynchoError(f"{repeated.pawprint.iloc[0]} has two corrections for one chip")
