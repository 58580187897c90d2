"""A damaged database, and folders that cannot be written."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from carpyncho_like.catalog.database import Database
from carpyncho_like.errors import OutageError
from carpyncho_like.support.resources import PACKAGE
from tests.support.commands import Survey
from tests.support.curves import simulated

# Root gives up its right to pass over permissions.
OBEY_PERMISSIONS = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]


def python(*args, **options):
    prefix = OBEY_PERMISSIONS if os.geteuid() == 0 else []
    command = [*prefix, sys.executable, *map(str, args)]
    return subprocess.run(command, capture_output=True, text=True, **options)


def make_read_only(folder):
    subprocess.run(["chmod", "-R", "a-w", folder], check=True)


def overwrite(path, offset, content):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(content)


@pytest.mark.parametrize("offset", [0, 47, 100], ids=["magic", "format", "schema"])
@pytest.mark.parametrize("command", ["status", "run", "init", "db upgrade"])
def test_a_damaged_header_is_named(survey, offset, command):
    overwrite(survey.root / "catalog.db", offset, b"\x55")
    assert "catalog.db is damaged" in survey.refusal(*command.split())


@pytest.mark.parametrize("command", [["run"], ["sql", "select * from observation"]])
def test_a_damaged_table_is_named_and_fails_no_unit(survey, command):
    survey.add(simulated(3)[1])
    page = survey.value("select rootpage from sqlite_schema where name = 'light_curve'")
    page_bytes = 16384
    overwrite(survey.root / "catalog.db", (page - 1) * page_bytes, b"\x55" * page_bytes)
    assert "catalog.db is damaged" in survey.refusal(*command)
    assert survey.value("select count(*) from failure") == 0


@pytest.fixture(scope="module")
def read_only(tmp_path_factory):
    survey = Survey(tmp_path_factory.mktemp("archive") / "a survey #1")
    survey.add(simulated(3)[1], "--tile", "a")
    simulated(3)[1].to_csv(survey.root / "more.csv", index=False)
    make_read_only(survey.root)
    return survey.root


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (["status"], "work is pending"),
        (["run", "--dry-run"], "no result yet"),
        (["sql", "select count(*) * 111 from catalog"], "333"),
    ],
)
def test_a_read_only_workspace_can_be_read(read_only, command, words):
    done = python("-m", "carpyncho_like", "-w", read_only, *command)
    assert done.returncode == 0, done.stderr
    assert words in done.stdout


def test_python_reads_a_read_only_workspace(read_only):
    code = f"""
import carpyncho_like
print(len(carpyncho_like.open_workspace({str(read_only)!r}).query("select * from catalog")))
"""
    assert python("-c", code).stdout == "3\n"


@pytest.mark.parametrize("command", ["run", "retry", "remove a", "import more.csv --tile b"])
def test_a_read_only_workspace_refuses_writing_in_one_line(read_only, command):
    done = python("-m", "carpyncho_like", *command.split(), cwd=read_only)
    assert done.returncode == 2, done.stderr
    assert str(read_only) in done.stderr.splitlines()[-1]


def test_a_read_only_postgres_is_read_and_refuses_writing(postgres, tmp_path, monkeypatch):
    survey = Survey(tmp_path / "survey", postgres.new_database())
    survey.add(simulated(3)[1])
    monkeypatch.setenv("PGOPTIONS", "-c default_transaction_read_only=on")
    assert "work is pending" in survey("status").out
    assert "read-only transaction" in survey.refusal("run")


def test_a_reader_sees_what_the_owner_has_only_in_the_log(survey):
    with closing(sqlite3.connect(survey.root / "catalog.db")) as owner:
        owner.execute("create table fresh as select 4711 as number")
        make_read_only(survey.root)
        done = python("-m", "carpyncho_like", "sql", "select * from fresh", cwd=survey.root)
    assert "4711" in done.stdout


def test_a_reader_without_locks_notices_a_change(survey, monkeypatch):
    database = survey.workspace.database
    monkeypatch.setattr(Database, "is_read_only", True)
    with pytest.raises(OutageError, match="was changed while"), database.connect():
        os.utime(survey.root / "catalog.db", (0, 0))


def test_kernels_work_with_nowhere_to_cache_them(tmp_path):
    folder = tmp_path / "installed"
    folder.mkdir()
    shutil.copy(next(PACKAGE.rglob("kernels.py")), folder)
    make_read_only(folder)
    homes = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(folder))
    code = "import kernels, numpy; print(kernels.ascending_order(numpy.array([3.0, 1, 2])))"
    done = python("-c", code, cwd=folder, env=os.environ | homes)
    assert done.stdout == "[1 2 0]\n", done.stderr
    assert list(folder.iterdir()) == [folder / "kernels.py"]
