"""The tables that the functions on arrays return, which are built without Arrow."""

import io
import pickle

import numpy as np
import pytest
from astropy.table import Table, vstack

import carpyncho_like
from carpyncho_like import CarpynchoError
from carpyncho_like.api.units import plain_with_units, with_units
from carpyncho_like.science.core.records import PlainTable
from tests.support.curves import wave

COLUMNS = {
    "period": np.array([0.5, 0.6]),
    "ks_mean": np.array([14.5, np.nan]),
    "cnt": np.array([80.0, 3.0]),
    "visits": np.array([np.nan, 3.0]),
    "on_bound": np.array([0.0, 1.0]),
    "period_on_edge": np.array([1.0, np.nan]),
    "fit_type": np.array(["RRLyr-RRab", "ECL-C"], object),
    "reason": np.array([None, "too few"], object),
    "is_candidate": np.array([True, False]),
    "source_id": np.array([1, 2**60 + 1]),
    "unknown": np.array([1.5, np.nan]),
}
PLAIN = PlainTable(COLUMNS, counts=["cnt", "visits"], flags=["on_bound", "period_on_edge"])
USES = {
    "as it is": lambda table: table,
    "copied": lambda table: table.copy(),
    "sliced": lambda table: table[1:],
    "stacked": lambda table: vstack([table, table]),
    "filled": lambda table: table.filled(),
    "grouped": lambda table: table.group_by("fit_type"),
    "pickled": lambda table: pickle.loads(pickle.dumps(table)),
    "as arithmetic": lambda table: Table([2 * table["period"], 2 * table["ks_mean"]]),
}


def as_ecsv(table):
    """The values, masks, types, units, descriptions and UCDs, as text."""
    text = io.StringIO()
    table.write(text, format="ascii.ecsv")
    return text.getvalue()


@pytest.mark.parametrize("use", USES.values(), ids=USES)
def test_a_table_of_plain_columns_is_like_one_from_arrow(use):
    direct = use(plain_with_units(PLAIN))
    from_arrow = use(with_units(PLAIN.as_frame()))
    assert as_ecsv(direct) == as_ecsv(from_arrow)
    assert list(map(type, direct.itercols())) == list(map(type, from_arrow.itercols()))


def test_the_columns_belong_to_their_table():
    table = plain_with_units(PLAIN)
    table["ks_mean"].name = "mean"
    table.add_index("period")
    assert table.loc[0.5]["mean"] == 14.5


def test_an_edit_of_one_result_does_not_reach_the_next():
    points = wave(amplitude=0)
    first = carpyncho_like.features(*points)
    expected = as_ecsv(first)
    first["period"][0] = 99
    first["period"].meta["ucd"] = "mine"
    first["period"].unit = "s"
    first["evidence_rrab"][0] = 5
    assert first["PeriodLS"][0] != 99
    assert first["evidence_rrc"].mask[0]
    assert as_ecsv(carpyncho_like.features(*points)) == expected


def test_a_star_too_short_for_features_has_every_column():
    hmjd, mag, err = wave(amplitude=0)
    short = carpyncho_like.features(hmjd[:5], mag[:5], err[:5])
    assert short.colnames == carpyncho_like.features(hmjd, mag, err).colnames
    assert short["Mean"].mask[0]


@pytest.mark.parametrize(("period", "u"), [(0.5, [0.8, 0.1]), ([0.5, 0.6], [[0.8, 0.1, 0, 0]] * 3)])
def test_metallicity_refuses_shapes_that_do_not_match_the_periods(period, u):
    with pytest.raises(CarpynchoError, match="one period, and a row of u1 to u4"):
        carpyncho_like.metallicity(period, u)
