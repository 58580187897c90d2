import json
import os

import pytest

from tests.support.commands import Survey, cli, refusal
from tests.support.curves import simulated

WRITE = ["sql", "select 1", "--format", "csv", "-o"]


@pytest.mark.parametrize(
    "name",
    [
        "catalog.db",
        "catalog.db-wal",
        "catalog.db-locks/1",
        "settings.py",
        "input/../settings.py",
        "input/a/new.csv",
        "store/new.csv",
        "pipelines/mine.py",
    ],
)
def test_no_output_lands_in_a_workspace_in_use_or_not(survey, tmp_path, name):
    other = Survey(tmp_path / "other")
    assert "would change" in survey.refusal(*WRITE, f"survey/{name}")
    assert "would change" in other.refusal(*WRITE, f"survey/{name}")
    assert survey.value("select count(*) from source") == 0


def test_links_are_seen_through(survey, tmp_path):
    (tmp_path / "disk").mkdir()
    (survey.root / "input/a").symlink_to(tmp_path / "disk")
    (survey.root / "input/b.csv").write_text("kept")
    os.link(survey.root / "input/b.csv", tmp_path / "hard.csv")
    (tmp_path / "soft.csv").symlink_to(survey.root / "settings.py")
    (tmp_path / "folder").symlink_to(survey.root / "store")
    for name in ("disk/new.csv", "hard.csv", "soft.csv", "folder/new.csv"):
        assert "would change" in survey.refusal(*WRITE, name)
    survey(*WRITE, survey.root / "input/../fine.csv")
    assert (survey.root / "fine.csv").exists()


def test_a_database_outside_its_workspace_is_kept(survey, tmp_path):
    other = Survey(tmp_path / "other", f"sqlite:///{tmp_path}/elsewhere.csv")
    assert "would change" in other.refusal(*WRITE, "elsewhere.csv")
    assert "would change a database" in survey.refusal(*WRITE, "elsewhere.csv-wal")


@pytest.mark.parametrize(
    "command", [["plot", "sky"], ["evaluate"], ["release", "create", "x"]], ids=lambda c: c[0]
)
def test_each_command_checks_its_output(survey, command):
    assert "would change" in survey.refusal(*command, "-o", survey.root / "input/x.png")


def test_alerts_are_not_appended_to_the_settings(survey):
    survey.set(ALERT_TO=["settings.py"])
    survey.plug(
        "from carpyncho_like.extend import Alert, Pipeline\n"
        "class One(Alert): name, query = 'one', 'select 1'\n"
        "pipeline = Pipeline(One())"
    )
    before = (survey.root / "settings.py").read_text()
    assert "would change" in survey("run").err
    assert (survey.root / "settings.py").read_text() == before


def test_the_two_kinds_of_report_keep_apart(survey, tmp_path):
    survey.add(simulated(5)[1])
    survey.run()
    (tmp_path / "evaluation.json").write_text(json.dumps({"recall_by": {}}))
    inject = ["-w", survey.root, "evaluate", "--inject", "--count", 20]
    cli(*inject)
    assert "completeness" in json.loads((tmp_path / "completeness.json").read_text())
    assert "report of `evaluate`" in refusal(*inject, "-o", "evaluation.html")
    assert "--inject" in survey.refusal("evaluate", "-o", "completeness.html")


def test_a_signed_number_is_no_formula(survey):
    printed = survey("sql", "select '-5' a, '-5+A1' b", "--format", "csv").out
    assert printed == "a,b\n-5,'-5+A1\n"
