"""Astropy reads our Parquet with units and masks, and other readers see plain nulls."""

from datetime import datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from astropy.table import Table

from carpyncho_like.formats.tables import astropy_parquet
from carpyncho_like.formats.tables.write import write_frames
from tests.support.commands import cli
from tests.support.curves import simulated

PATH = Path("table.parquet")
WITH_GAPS = {
    "text": pa.array(["None", None, "Córdoba", ""]),
    "large text": pa.array(["a", None, None, "b"], pa.large_string()),
    "repeated text": pa.array([None, "Ks", "Ks", "J"]).dictionary_encode(),
    "no text": pa.array([None] * 4, pa.string()),
    "flag": pa.array([True, False, None, True]),
    "no flag": pa.array([None] * 4, pa.bool_()),
    "no type": pa.nulls(4),
    "time": pa.array([datetime(2020, 1, 2)] * 4),
}


@pytest.mark.parametrize("kind", WITH_GAPS)
def test_every_reader_sees_the_same_gaps(kind):
    table = pa.table({"value": WITH_GAPS[kind]})
    write_frames([table[:1], table[1:]], PATH)
    values = WITH_GAPS[kind].to_pylist()
    assert Table.read(PATH)["value"].tolist() == values
    assert pq.read_table(PATH).to_pydict() == {"value": values}
    assert pd.read_parquet(PATH).value.isna().tolist() == [value is None for value in values]


def test_numbers_have_units_and_nan():
    meaning = {"unit": "d", "description": "A period: 'true'", "ucd": "time.period"}
    schema = pa.schema([pa.field("period", pa.float64(), metadata=meaning), ("chip", pa.int8())])
    write_frames([pa.table([[0.5, None], [None, 3]], schema=schema)], PATH)
    table = Table.read(PATH)
    np.testing.assert_array_equal(table["period"], [0.5, np.nan])
    np.testing.assert_array_equal(table["chip"], [np.nan, 3])
    assert table["period"].unit == "d"
    assert table["period"].description == meaning["description"]
    assert table["period"].meta["ucd"] == "time.period"
    assert pq.read_schema(PATH).equals(schema)
    assert pq.read_schema(PATH).field("period").metadata[b"unit"] == b"d"


def test_a_masked_column_keeps_its_type_and_description():
    field = pa.field("flag", pa.bool_(), metadata={"description": "Whether"})
    write_frames(
        [pa.table([[True, None], ["a", None]], pa.schema([field, ("text", "string")]))], PATH
    )
    column = Table.read(PATH, include_names=["flag"])["flag"]
    assert column.dtype == bool
    assert column.description == "Whether"


def test_a_table_without_rows():
    write_frames([pa.table(WITH_GAPS)[:0]], PATH)
    assert Table.read(PATH).colnames == list(WITH_GAPS)


def test_a_long_table_keeps_a_short_footer(monkeypatch):
    monkeypatch.setattr(astropy_parquet, "MAX_MASKED_ROWS", 1000)
    table = pa.table({"some": ["a", None] * 50_000, "none": pa.nulls(100_000, pa.string())})
    write_frames([table], PATH)
    assert pq.read_metadata(PATH).serialized_size < 5000
    assert Table.read(PATH)["none"].mask.all()


def test_the_outputs_of_commands(survey):
    survey.add(simulated(3)[1])
    survey("sql", "select name, vs_type, is_candidate from catalog", "-o", "query.parquet")
    assert Table.read("query.parquet")["vs_type"].mask.all()
    simulated(3)[1].to_parquet("points.parquet")
    cli("features", "points.parquet", "-o", "features.parquet")
    features = Table.read("features.parquet")
    assert features["PeriodLS"].unit == "d"
    assert features["reason"].mask.all()
