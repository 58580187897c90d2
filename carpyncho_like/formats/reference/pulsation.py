"""Reads tables for the RRab models: Fourier parameters, abundances and folded curves."""

from pathlib import Path

import numpy as np
import pandas as pd

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.reference.stars import STAR_COLUMNS
from carpyncho_like.formats.tables.column_names import BAND, ID, MAG, MAG_IN, PERIOD, band_name
from carpyncho_like.formats.tables.opening import naming_file
from carpyncho_like.formats.tables.read import Table, read_table
from carpyncho_like.formats.tables.times import TIME, read_times

_OPTICAL = ["period", "a1", "a2", "phi31"]
_NEAR_INFRARED = ["period", "u1", "u2", "u3", "u4"]
_MAG = MAG + MAG_IN["Ks"]
_FEH = ("feh", "metallicity")


def read_parameters(path: Path) -> pd.DataFrame:
    """`id` and `period`, with either I-band `a1`, `a2` and `phi31` or Ks `u1` to `u4`."""
    table = read_table(path, {*ID, *PERIOD, *_OPTICAL, *_NEAR_INFRARED, "r21"})
    with naming_file(path):
        if not table.has_header:
            names = {5: _OPTICAL, 6: _NEAR_INFRARED}.get(table.frame.shape[1])
            if names is None:
                raise CarpynchoError(
                    "give the columns id, period, A1, A2, phi31; or a curve and --period"
                )
            table = Table(table.frame.set_axis(["id", *names], axis=1))
        if table.find(["a2"]) is None and (ratio := table.find(["r21"])) is not None:
            table.frame["a2"] = table.numbers(ratio) * table.numbers(table.require(["a1"]))
        names = _OPTICAL if table.find(["u1"]) is None else _NEAR_INFRARED
        columns = {n: table.numbers(table.require(PERIOD if n == "period" else [n])) for n in names}
        if "phi31" in columns and pd.Series(columns["phi31"]).median() > 4 * np.pi:
            raise CarpynchoError("phi31 looks like degrees; give radians")
        if "u3" in columns and pd.Series(columns["u3"]).abs().median() > 1:
            raise CarpynchoError("its columns are not id, period and U1 to U4; give it a header")
        return pd.DataFrame({"id": table.names(table.find(ID)), **columns})


def read_labels(path: Path, required: str) -> pd.DataFrame:
    """By star: `period`, `feh` and `snr`, missing where the table has none."""
    table = read_table(path, {*STAR_COLUMNS, *_FEH, "snr"})
    with naming_file(path):
        columns = {"period": PERIOD, "feh": _FEH, "snr": ["snr"]}
        table.require(columns[required])
        labels = pd.DataFrame({name: table.numbers(table.find(n)) for name, n in columns.items()})
        labels["feh"] = labels.feh.where(labels.feh.abs() < 9)
        labels.index = table.names(table.require(ID) if table.has_header else 0)
    return labels[labels.index.notna() & ~labels.index.duplicated()]


def read_training_points(path: Path, period: pd.Series) -> pd.DataFrame:
    """`id`, `band`, `days` and `mag`, from times or from phases. Errors are not used."""
    table = read_table(path, {*ID, *TIME, *_MAG, *BAND, "phase"})
    with naming_file(path):
        ids = table.names(table.require(ID))
        bands = table.text(table.find(BAND)).fillna("Ks")
        if (time := table.find(TIME)) is None:
            days = table.numbers(table.require(["phase", *TIME])) * period.reindex(ids).to_numpy()
        else:
            days = read_times(table, time, None)[0]
        mag = table.numbers(table.require(_MAG))
    points = pd.DataFrame({"id": ids, "band": bands.map({b: band_name(b) for b in bands.unique()})})
    return points.assign(days=days, mag=mag)[np.isfinite(days) & ids.isin(period.index)]
