"""The guards around a migration, and what it does to `settings.py`."""

import runpy
import shutil
import stat

import pandas as pd
import pytest
import sqlalchemy as sa
from alembic.config import main as alembic

from carpyncho_like.catalog import dependents, migration, schema
from carpyncho_like.config import Settings, load_settings
from carpyncho_like.engine.settings_file import DEFAULTS_OF_0_1_0, retire_old_defaults
from carpyncho_like.support.resources import MIGRATIONS
from tests.support.commands import Survey, cli
from tests.support.curves import simulated

WIDEN = 'table.alter_column("batch", type_=sa.BigInteger)'
VIEWS = [
    "create view batches as select id, batch from source where name not like '%:x%'",
    'create view "My Stars" as select name, batch from catalog join batches on id = source_id',
    'create view tally as select count(*) as stars from "My Stars"',
]


def execute(survey, *statements):
    with survey.workspace.database.connect() as db:
        for statement in statements:
            db.exec_driver_sql(statement, execution_options={"no_parameters": True})


@pytest.fixture
def later_version(tmp_path, monkeypatch):
    """Adds a migration that changes the table `source`."""

    def install(change):
        folder = shutil.copytree(MIGRATIONS, tmp_path / "migrations")
        (folder / "versions/9000.py").write_text(f"""
import sqlalchemy as sa
from alembic import op
revision, down_revision = "9000", "{schema.HEAD}"
def upgrade():
    with op.batch_alter_table("source") as table:
        {change}
""")
        (tmp_path / "alembic.ini").write_text(f"[alembic]\nscript_location = {folder}\n")
        monkeypatch.setattr(migration, "MIGRATIONS", folder)
        monkeypatch.setattr(dependents, "MIGRATIONS", folder)
        monkeypatch.setattr(schema, "REVISIONS", [*schema.REVISIONS, "9000"])
        monkeypatch.setattr(schema, "HEAD", "9000")

    return install


@pytest.mark.parametrize("way", ["db upgrade", "alembic"])
def test_a_rebuilt_table_keeps_its_rows_children_and_views(any_survey, later_version, way):
    any_survey.add(simulated(5)[1])
    execute(any_survey, *VIEWS)
    before = any_survey.sql("select * from observation order by 1, 2, 3")
    later_version(WIDEN)
    assert "run `carpyncho-like db upgrade`" in any_survey.refusal("run")
    if way == "alembic":
        alembic(["-x", f"workspace={any_survey.root}", "current"])
        alembic(["-x", f"workspace={any_survey.root}", "upgrade", "head"])
    else:
        any_survey("db", "upgrade")
    after = any_survey.sql("select * from observation order by 1, 2, 3")
    pd.testing.assert_frame_equal(after, before)
    assert any_survey.value("select stars from tally") == 5


def test_a_newer_database_is_refused(any_survey):
    execute(any_survey, "update alembic_version set version_num = '9000'")
    for command in (["run"], ["db", "upgrade"]):
        assert "newer version (9000); upgrade carpyncho-like" in any_survey.refusal(*command)


def test_sqlite_keeps_own_indexes_and_triggers_but_not_an_index_we_drop(survey, later_version):
    execute(
        survey,
        "create table log (name text)",
        "create index ix_lower_name on source (lower(name) desc)",
        "create trigger note after insert on source begin insert into log values (new.name); end",
    )
    later_version(f'{WIDEN}; table.drop_index("ix_source_dec_ra")')
    survey("db", "upgrade")
    survey.add(simulated(3)[1])
    assert survey.value("select count(*) from log") == 3
    indexes = survey.sql("select name, sql from sqlite_schema").set_index("name").sql
    assert indexes["ix_lower_name"].endswith("(lower(name) desc)")
    assert "ix_source_dec_ra" not in indexes


def test_postgres_keeps_materialized_views_grants_and_owners(postgres, tmp_path, later_version):
    survey = Survey(tmp_path / "survey", postgres.new_database())
    survey.add(simulated(5)[1])
    execute(
        survey,
        *VIEWS,
        "create role guest",
        "create schema mine",
        "create materialized view mine.kept as select * from batches",
        "create unique index kept_id on mine.kept (id)",
        "comment on column mine.kept.id is 'it''s the id'",
        "alter view batches set (security_barrier)",
        "grant select on catalog to guest",
        "grant select (id) on batches to public",
        "alter view tally owner to guest",
    )
    later_version(WIDEN)
    survey("db", "upgrade")
    assert survey.value("select count(*) from mine.kept") == 5
    assert survey.value("select count(*) from pg_indexes where indexname = 'kept_id'") == 1
    assert survey.value("select col_description('mine.kept'::regclass, 1)") == "it's the id"
    options = survey.value("select reloptions[1] from pg_class where relname = 'batches'")
    assert options == "security_barrier=true"
    assert survey.value("select has_table_privilege('guest', 'catalog', 'select')")
    assert survey.value("select has_column_privilege('guest', 'batches', 'id', 'select')")
    assert not survey.value("select has_column_privilege('guest', 'batches', 'batch', 'select')")
    assert survey.value("select viewowner from pg_views where viewname = 'tally'") == "guest"


def test_a_view_that_no_longer_fits_undoes_the_migration(postgres, tmp_path, later_version):
    survey = Survey(tmp_path / "survey", postgres.new_database())
    execute(survey, "alter table source add old integer", "create view v as select old from source")
    database = survey.workspace.database
    later_version('table.drop_column("old")')
    assert "is unchanged: change or drop the view v first" in survey.refusal("db", "upgrade")
    with database.connect() as db:
        assert db.scalar(sa.text("select count(old) from v")) == 0


def test_a_copy_takes_own_views_along_or_names_them(survey, postgres):
    survey.add(simulated(5)[1])
    execute(survey, *reversed(VIEWS), "create view odd as select julianday('now')")
    url = postgres.new_database()
    refused, _ = survey("db", "copy", url).err.splitlines()
    assert refused.startswith("not copied: your view odd")
    survey.set(DATABASE_URL=url)
    assert survey.value("select stars from tally") == 5


def test_a_copy_never_lands_in_the_store(survey):
    assert "write elsewhere" in survey.refusal("db", "copy", "sqlite:///store/copy.db")
    assert not (survey.root / "store/copy.db").exists()


def test_init_writes_every_default_as_a_comment(tmp_path):
    cli("init", "new")
    path = tmp_path / "new/settings.py"
    assert [name for name in runpy.run_path(str(path)) if name.isupper()] == []
    for name in Settings.model_fields:
        assert f"\n# {name} = " in path.read_text()
    assert load_settings(path) == load_settings()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("CLIP = True  # é\r\nWORKERS = 2", "# CLIP = True  # é\r\nWORKERS = 2"),
        ("ALERT_TO = [\n]\n", "# ALERT_TO = [\n# ]\n"),
        ("MIN_POINTS = 30\nMIN_POINTS = 20\n", "# MIN_POINTS = 30\nMIN_POINTS = 20\n"),
        ("MIN_POINTS = 20\nMIN_POINTS = 30\n", None),
        ("MIN_POINTS = 30\nMIN_POINTS += 5\n", None),
        ("ALERT_TO = []\nif False:\n    ALERT_TO.append('a.log')\n", None),
        ("MIN_PERIOD_DAYS = 0.1\nMAX_PERIOD_DAYS = 20 * MIN_PERIOD_DAYS\n", None),
        ("CLIP = True; WORKERS = 2\n", None),
        ("CLIP = REMOVE_TRENDS = True\n", None),
        ("if True:\n    CLIP = True\n", None),
        ("from bisect import *\nCLIP = True\n", None),
    ],
)
def test_old_defaults_go_only_where_nothing_else_changes(tmp_path, before, after):
    path = tmp_path / "settings.py"
    path.write_bytes(before.encode())
    values = load_settings(path)
    copy = retire_old_defaults(path)
    assert path.read_bytes().decode() == (after or before)
    assert (copy is None) == (after is None)
    assert load_settings(path) == values


def test_the_copy_is_as_private_as_the_file_and_replaces_no_other(tmp_path):
    path = tmp_path / "settings.py"
    text = "".join(f"{name} = {value!r}\n" for name, value in DEFAULTS_OF_0_1_0.items())
    path.write_text(text)
    path.chmod(0o640)
    (tmp_path / "settings.py.0.1.0").write_text("earlier")
    copy = retire_old_defaults(path)
    assert copy.read_text() == text
    assert (tmp_path / "settings.py.0.1.0").read_text() == "earlier"
    assert stat.S_IMODE(copy.stat().st_mode) == 0o640
    assert stat.S_IMODE(path.stat().st_mode) == 0o640


def test_a_relation_of_one_s_own_keeps_those_of_the_other_bands(tmp_path):
    path = tmp_path / "settings.py"
    relations = "LUMINOSITY_KS = (-0.7, -2.347, 0.1747)\nLUMINOSITY_J = (-0.2361, -1.830, 0.1886)\n"
    path.write_text(f"MIN_POINTS = 30\n{relations}")
    retire_old_defaults(path)
    assert path.read_text() == f"# MIN_POINTS = 30\n{relations}"
