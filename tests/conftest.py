import os
import sys
import uuid
from pathlib import Path

import pytest
from hypothesis import settings

from carpyncho_like.threads import ONE_THREAD

os.environ.update(ONE_THREAD)

from tests.support import PostgresServer, Survey

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")
ROOT = Path(__file__).parents[1]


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
    with PostgresServer() as server:
        yield server


@pytest.fixture(autouse=True)
def own_environment(monkeypatch, tmp_path):
    monkeypatch.delenv("CARPYNCHO_DATABASE_URL", raising=False)
    monkeypatch.setattr(sys, "argv", ["carpyncho-like"])
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def survey(tmp_path):
    """An empty workspace on SQLite."""
    return Survey(tmp_path / "survey")


@pytest.fixture(params=["sqlite", "postgres"])
def new_survey(request, tmp_path):
    """Makes empty workspaces, on each database in turn."""

    def make():
        server = request.param == "postgres" and request.getfixturevalue("postgres")
        return Survey(tmp_path / uuid.uuid4().hex[:8], server.new_database() if server else None)

    return make


@pytest.fixture
def any_survey(new_survey):
    return new_survey()
