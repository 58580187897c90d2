import gc
import os
import shutil
import sys
import uuid
from pathlib import Path

import pytest
from hypothesis import settings

from carpyncho_like.support.pandas_modes import PANDAS_3_MODES
from carpyncho_like.support.threads import ONE_THREAD

os.environ.update(ONE_THREAD | PANDAS_3_MODES)
os.environ.pop("CARPYNCHO_DATABASE_URL", None)

from tests.support.commands import Survey, started
from tests.support.curves import read_b278
from tests.support.servers import PostgresServer, browser_tab, watch_for_problems

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")
ROOT = Path(__file__).parents[1]


def pytest_collection_finish():
    """Otherwise every full garbage collection searches all the libraries that are now imported."""
    gc.freeze()


def unavailable(what):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


@pytest.fixture(scope="session")
def data():
    folder = ROOT / os.environ.get("CARPYNCHO_REFERENCE_DATA", "../shared/data")
    if not folder.is_dir():
        unavailable("the reference data; set CARPYNCHO_REFERENCE_DATA")
    return folder.resolve()


@pytest.fixture(scope="session")
def postgres():
    if PostgresServer.programs() is None:
        unavailable("PostgreSQL")
    # Only a crash of the whole machine would need fsync.
    with PostgresServer(fsync="off") as server:
        yield server


@pytest.fixture(autouse=True)
def own_environment(monkeypatch, tmp_path):
    monkeypatch.delenv("CARPYNCHO_DATABASE_URL", raising=False)
    monkeypatch.setattr(sys, "argv", ["carpyncho-like"])
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def no_process_stays():
    yield
    while started:
        with started.pop() as process:
            process.kill()


@pytest.fixture(scope="session")
def migrated_sqlite(tmp_path_factory):
    """An empty catalogue's file. To copy it is quicker than to run the migrations for each test."""
    return Survey(tmp_path_factory.mktemp("sqlite") / "survey").root / "catalog.db"


@pytest.fixture(scope="session")
def migrated_postgres(postgres, tmp_path_factory):
    """The name of a database with an empty catalogue, to copy likewise."""
    url = postgres.new_database()
    Survey(tmp_path_factory.mktemp("postgres") / "survey", url)
    return url.rpartition("/")[2]


@pytest.fixture
def survey(tmp_path, migrated_sqlite):
    """An empty workspace on SQLite."""
    return Survey(tmp_path / "survey", sqlite_file=migrated_sqlite)


@pytest.fixture(params=["sqlite", "postgres"])
def new_survey(request, tmp_path):
    """Makes empty workspaces, on each database in turn."""

    def make():
        root = tmp_path / uuid.uuid4().hex[:8]
        if request.param == "sqlite":
            return Survey(root, sqlite_file=request.getfixturevalue("migrated_sqlite"))
        template = request.getfixturevalue("migrated_postgres")
        return Survey(root, request.getfixturevalue("postgres").new_database(template))

    return make


@pytest.fixture
def any_survey(new_survey):
    return new_survey()


@pytest.fixture(scope="session")
def b278(data, tmp_path_factory):
    """The real stars of b278, run. Those with even ids are known. Tests must not change it."""
    survey = Survey(tmp_path_factory.mktemp("b278") / "survey")
    stars = read_b278(data)[0]
    stars = stars.assign(vs_type=stars.vs_type.where(stars.id % 2 == 0), j=15.3)
    stars.to_csv(survey.root / "stars.csv", index=False)
    survey("import", data / "b278/light_curves.parquet", "--stars", survey.root / "stars.csv")
    survey.run()
    return survey


@pytest.fixture
def own_b278(b278, survey):
    """A copy to change."""
    shutil.copytree(b278.root, survey.root, dirs_exist_ok=True)
    return survey


@pytest.fixture(params=["sqlite", "postgres"])
def any_b278(request, own_b278):
    if request.param == "postgres":
        own_b278.url = request.getfixturevalue("postgres").new_database()
        own_b278("db", "copy", own_b278.url)
        own_b278.set(DATABASE_URL=own_b278.url)
    return own_b278


@pytest.fixture(scope="session")
def chromium():
    if shutil.which("chromium") is None:
        unavailable("Chromium")


@pytest.fixture
def page(chromium):
    """A tab of headless Chromium. A script's error, or a request beyond this machine, fails."""
    with browser_tab() as tab:
        problems = watch_for_problems(tab)
        yield tab
    assert problems == []
