"""Astropy reads back from our VOTables exactly what was written."""

from datetime import datetime
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from astropy.io import votable

from carpyncho_like.formats.tables import votable_output
from carpyncho_like.formats.tables.write import write_frames

PATH = Path("table.vot")
VALUES = {
    "floats": [0.1 + 0.2, None, 6.4e-306, 1e22, 3.0, np.inf, -np.inf],
    "integers": [2**62 + 1, None, 0, -5],
    "flags": [True, None, False],
    "text": ["</TD></TABLE>&amp;", "Córdoba", "two\r\nlines", "nan"],
    "nothing": [None, None],
}


def written(table):
    write_frames([table], PATH)
    return votable.parse_single_table(PATH, verify="exception").to_table()


@pytest.mark.parametrize("kind", VALUES)
def test_values_survive(kind, monkeypatch):
    monkeypatch.setattr(votable_output, "ROWS_PER_BLOCK", 2)
    assert written(pa.table({"value": VALUES[kind]}))["value"].tolist() == VALUES[kind]


def test_what_xml_cannot_hold_does_not_spoil_the_file():
    table = written(pa.table({"note": ["a\x1bb", None], "time": [datetime(2020, 1, 2), None]}))
    assert table["note"].tolist() == ["a\N{REPLACEMENT CHARACTER}b", ""]
    assert table["time"].tolist() == ["2020-01-02 00:00:00", ""]


def test_a_table_without_rows():
    table = written(pa.table({"name": ["a"], "period": [0.5]})[:0])
    assert table.colnames == ["name", "period"]
    assert len(table) == 0
