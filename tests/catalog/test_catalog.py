import subprocess

import numpy as np
import pandas as pd
import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from astropy.table import Table

from carpyncho_like.catalog import bulk, schema
from carpyncho_like.catalog.models.features import feature
from carpyncho_like.support.resources import MIGRATIONS
from tests.support.commands import cli, refusal
from tests.support.curves import simulated


def test_migrations_and_models_agree(any_survey):
    with any_survey.workspace.database.connect() as db:
        assert compare_metadata(MigrationContext.configure(db), schema.metadata) == []
    assert ScriptDirectory(MIGRATIONS).get_current_head() == schema.HEAD


def test_every_column_is_described():
    columns = [column for table in schema.metadata.tables.values() for column in table.c]
    assert [str(column) for column in columns if not column.info.get("description")] == []


def test_numpy_values_are_stored_plainly_and_nan_as_null(any_survey):
    any_survey.add(simulated(3)[1])
    ids = any_survey.catalog().source_id.to_numpy()
    rows = {
        "source_id": ids,
        "cnt": np.int64([1, 2, 3]),
        "power": np.float32([0.75, np.nan, np.inf]),
        "period_on_edge": np.array([True, False, False]),
    }
    with any_survey.workspace.database.connect() as db:
        bulk.insert(db, feature, rows)
        for condition in (
            feature.c.power > 0.5,
            feature.c.period_on_edge,
            feature.c.source_id == ids[0],
        ):
            assert db.scalars(sa.select(feature.c.cnt).where(condition)).all() == [1]
    assert any_survey.value("select count(power) from feature") == 1


def test_views_work_in_the_plain_clients(any_survey):
    points = simulated(40)[1]
    any_survey.add(points)
    any_survey.run()
    query = "select count(*), avg(raw_mag), max(abs(mag - raw_mag)) from observation join catalog using (source_id)"
    client = (
        ["psql", any_survey.url, "-Atc"]
        if any_survey.url
        else ["sqlite3", any_survey.root / "catalog.db"]
    )
    count, mean, trend = map(float, subprocess.check_output([*client, query]).split(b"|"))
    assert (count, mean) == (len(points), pytest.approx(points.mag.mean()))
    assert 0.001 < trend < 1


@pytest.mark.parametrize(
    "query",
    [
        "delete from source",
        "drop view catalog",
        "select 1; commit; delete from source",
        "with gone as (delete from source returning id) select * from gone",
        "vacuum into 'copy.db'",
        "pragma journal_mode = delete",
        "select nonsense",
    ],
)
def test_sql_cannot_write(any_survey, query, tmp_path):
    any_survey.add(simulated(3)[1])
    any_survey.refusal("sql", query)
    assert len(any_survey.catalog()) == 3
    assert not (tmp_path / "copy.db").exists()


@pytest.mark.parametrize("name", ["a.csv", "a.parquet", "a.fits", "a.xml", "a.ecsv"])
def test_a_large_id_beside_a_missing_one_stays_exact(any_survey, name):
    any_survey(
        "sql",
        "select 4611686018427387905 as id, '100%;' as t union all select null, 'b';",
        "-o",
        name,
    )
    ids = (
        Table.read(name)["id"]
        if name != "a.parquet"
        else pd.read_parquet(name, dtype_backend="pyarrow").id
    )
    assert ids[0] == 4611686018427387905
    assert ids[1] is np.ma.masked or ids[1] is pd.NA


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ({"MIN_PERIOD": 1}, "MIN_PERIOD: no such setting; did you mean MIN_PERIOD_DAYS?"),
        ({"MIN_POINTS": "many"}, "MIN_POINTS"),
        ({"MAX_PERIOD_DAYS": 0.01}, "must be below MAX_PERIOD_DAYS"),
        ({"DATABASE_URL": "mysql://a:b@c/d"}, "DATABASE_URL must look like"),
    ],
)
def test_a_bad_setting_is_named(survey, setting, words):
    survey.set(**setting)
    assert words in survey.refusal("run")


def test_init_is_safe_to_repeat_and_needed_first(any_survey):
    assert "not a workspace; run `carpyncho-like init`" in refusal("status")
    any_survey.add(simulated(3)[1])
    cli("init", any_survey.root)
    assert len(any_survey.catalog()) == 3
