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
from carpyncho_like.science.rrlyrae.optical_metallicity import a1_from_amplitude

_OPTICAL = ["period", "a1", "a2", "phi31"]
_NEAR_INFRARED = ["period", "u1", "u2", "u3", "u4"]
# The fields of OGLE's RRab.dat, after the id.
_OGLE = ["i", "v", "period", "perioderr", "maximum", "amplitude", "r21", "phi21", "r31", "phi31"]
_AMPLITUDE = ("amplitude", "iamp", "ampi", "amp")
_MAG = MAG + MAG_IN["Ks"]
_FEH = ("feh", "metallicity")
# Medians beyond these show that a column holds something else.
MAX_PHI31_RAD = 4 * np.pi
MAX_U3_MAG = 1
# OGLE's RRc.dat has the same fields, and a median period near 0.3 d.
MIN_OGLE_MEDIAN_DAYS = 0.4
# Abundances beyond this are sentinels, such as -9.99.
MAX_FEH_DEX = 9


def read_parameters(path: Path) -> pd.DataFrame:
    """Read `id` and `period`, with either I-band `a1`, `a2` and `phi31` or Ks `u1` to `u4`."""
    table = read_table(path, {*ID, *PERIOD, *_OPTICAL, *_NEAR_INFRARED, "r21", "r31"})
    with naming_file(path):
        if not table.has_header:
            table = _named_by_width(table)
        _add_harmonics(table)

        is_optical = table.find(["u1"]) is None
        columns = {}
        for name in _OPTICAL if is_optical else _NEAR_INFRARED:
            spellings = PERIOD if name == "period" else [name]
            columns[name] = table.numbers(table.require(spellings))
        stars = pd.DataFrame({"id": table.names(table.find(ID)), **columns})
        if is_optical and stars.phi31.median() > MAX_PHI31_RAD:
            raise CarpynchoError("phi31 looks like degrees; give radians")
        if not is_optical and stars.u3.abs().median() > MAX_U3_MAG:
            raise CarpynchoError("its columns are not id, period and U1 to U4; give it a header")
    return stars


def read_labels(path: Path, required: str) -> pd.DataFrame:
    """Read each star's `period`, `feh` and `snr`, indexed by id. Only one of them is required."""
    table = read_table(path, {*STAR_COLUMNS, *_FEH, "snr"})
    spellings = {"period": PERIOD, "feh": _FEH, "snr": ["snr"]}
    with naming_file(path):
        table.require(spellings[required])
        columns = {name: table.numbers(table.find(names)) for name, names in spellings.items()}
        labels = pd.DataFrame(columns)
        labels["feh"] = labels.feh.where(labels.feh.abs() < MAX_FEH_DEX)
        id_column = table.require(ID) if table.has_header else 0
        labels.index = table.names(id_column)
    return labels[labels.index.notna() & ~labels.index.duplicated()]


def read_training_points(path: Path, period: pd.Series) -> pd.DataFrame:
    """Read `id`, `band`, `days` and `mag` for the stars that `period` has. Errors are not used.

    The file may give phases in place of times; they are then multiplied by the star's period.
    """
    table = read_table(path, {*ID, *TIME, *_MAG, *BAND, "phase"})
    with naming_file(path):
        ids = table.names(table.require(ID))
        bands = table.text(table.find(BAND)).fillna("Ks")
        time_column = table.find(TIME)
        if time_column is None:
            phase = table.numbers(table.require(["phase", *TIME]))
            days = phase * period.reindex(ids).to_numpy()
        else:
            days = read_times(table, time_column, None)[0]
        mag = table.numbers(table.require(_MAG))
    our_names = {spelling: band_name(spelling) for spelling in bands.unique()}
    points = pd.DataFrame({"id": ids, "band": bands.map(our_names), "days": days, "mag": mag})
    return points[np.isfinite(days) & ids.isin(period.index)]


def _add_harmonics(table: Table) -> None:
    """Work out A1 and A2 for a table that has the whole amplitude, or their ratio, instead."""
    r31 = table.find(["r31"])
    if r31 is not None and table.find(["a1"]) is None and table.find(_AMPLITUDE) is not None:
        amplitude = table.numbers(table.require(_AMPLITUDE))
        table.frame["a1"] = a1_from_amplitude(amplitude, table.numbers(r31))
    r21 = table.find(["r21"])
    if r21 is not None and table.find(["a2"]) is None:
        table.frame["a2"] = table.numbers(r21) * table.numbers(table.require(["a1"]))


def _named_by_width(table: Table) -> Table:
    """A table with no header is told by its number of columns: the authors' inputs, or OGLE's."""
    layouts = {1 + len(names): names for names in (_OPTICAL, _NEAR_INFRARED, _OGLE)}
    names = layouts.get(table.frame.shape[1])
    if names is None:
        raise CarpynchoError("give the columns id, period, A1, A2, phi31; or a curve and --period")
    named = Table(table.frame.set_axis(["id", *names], axis=1))
    if names == _OGLE and pd.Series(named.numbers("period")).median() < MIN_OGLE_MEDIAN_DAYS:
        raise CarpynchoError("its periods are too short for RRab stars; give OGLE's RRab.dat")
    return named
