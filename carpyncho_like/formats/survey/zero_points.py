"""Reads a user's table of zero-point corrections."""

from pathlib import Path

import numpy as np
import pandas as pd

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.survey.exposure_names import exposure_name
from carpyncho_like.formats.tables.notes import (
    Say,
    say_dropped_rows,
    say_nothing,
    say_skipped_lines,
)
from carpyncho_like.formats.tables.opening import naming_file
from carpyncho_like.formats.tables.read import read_table

_PAWPRINT = ("pawprint", "name", "file", "filename")
_CHIP = ("chip", "detector", "ccd")
_CORRECTION = ("correction", "offset", "dmag", "dzp", "zpcorrection", "deltamag")


def read_zero_points(path: Path, say: Say = say_nothing) -> pd.DataFrame:
    """`pawprint`, `chip` and `correction`. A row without a chip stands for all 16."""
    table = read_table(path, {*_PAWPRINT, *_CHIP, *_CORRECTION})
    with naming_file(path):
        rows = pd.DataFrame(
            {
                "pawprint": table.names(table.require(_PAWPRINT)).map(exposure_name, "ignore"),
                "chip": [
                    range(1, 17) if np.isnan(c) else [c] for c in table.numbers(table.find(_CHIP))
                ],
                "correction": table.numbers(table.require(_CORRECTION)),
            }
        )
        complete = rows.dropna()
        if complete.empty:
            raise CarpynchoError("it has no row with both a pawprint and a correction")
        say_skipped_lines(say, table.margin.skipped)
        say_dropped_rows(say, len(rows) - len(complete), "no pawprint or no correction")
        rows = complete.explode("chip").drop_duplicates()
        if not (rows.chip.isin(range(1, 17)) & (rows.correction.abs() < 2)).all():
            raise CarpynchoError("chips run from 1 to 16, and corrections are magnitudes below 2")
        if (twice := rows.duplicated(["pawprint", "chip"])).any():
            raise CarpynchoError(f"{rows.pawprint[twice].iloc[0]} has two corrections for one chip")
    return rows.astype({"chip": int})
