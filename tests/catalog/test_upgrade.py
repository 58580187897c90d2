"""A workspace that version 0.1.0 really made opens whole. Only commands and SQL are used."""

import hashlib
import json
import os
import runpy
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pandas as pd
import psycopg2
import pytest

from carpyncho_like.engine.settings_file import DEFAULTS_OF_0_1_0
from tests.conftest import ROOT, unavailable
from tests.support.commands import COMMAND, Survey
from tests.support.curves import wave
from tests.support.released import unpack_released

HELD_BACK_SOURCES = 5
PERIOD_DAYS = 0.55
# `db upgrade`, killed as it is about to rename or delete a file for the nth time.
KILLED_UPGRADE = """
import itertools, os, signal, sys
from carpyncho_like.cli.main import main

_, fatal_event, suffix, nth = sys.argv
count = itertools.count(1)

def kill(event, args):
    if event == fatal_event and str(args[0]).endswith(suffix) and next(count) == int(nth):
        os.kill(os.getpid(), signal.SIGKILL)

sys.addaudithook(kill)
sys.argv[1:] = ["db", "upgrade"]
main()
"""
STORED = {
    "points": "select source_id, band, hmjd, raw_mag, err from observation order by 1, 2, 3, 4, 5",
    "sources": "select source_id, tile, name, ra, dec, vs_type from catalog order by 1",
    "verdicts": "select source_id, verdict, subtype, note, reviewer from verdict",
    "releases": "select name, manifest_sha256 from release",
    "own table": "select * from my_note",
    "own view": "select * from my_star",
}


@pytest.fixture(scope="module")
def released_code():
    try:
        return unpack_released()
    except subprocess.CalledProcessError:
        unavailable("a clone with its history")


def test_the_old_defaults_are_those_that_were_released(released_code):
    released = runpy.run_path(released_code / "settings.py")
    assert {name: value for name, value in released.items() if name.isupper()} == DEFAULTS_OF_0_1_0


def old_command(code, root, *args):
    environment = os.environ | {"PYTHONPATH": str(code)}
    environment.pop("CARPYNCHO_DATABASE_URL", None)
    command = [*COMMAND, *map(str, args)]
    done = subprocess.run(command, cwd=root, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def connect(root, url=None):
    return closing(psycopg2.connect(url) if url else sqlite3.connect(root / "catalog.db"))


def rows(root, url, query):
    with connect(root, url) as db:
        cursor = db.cursor()
        cursor.execute(query)
        return cursor.fetchall()


@pytest.fixture(scope="module")
def made_by_0_1_0(released_code, tmp_path_factory):
    root = tmp_path_factory.mktemp("released") / "survey"
    root.mkdir()

    def old(*args):
        old_command(released_code, root, *args)

    old("init")
    settings = root / "settings.py"
    settings.write_text(settings.read_text().replace("MIN_POINTS = 30", "MIN_POINTS = 10"))
    old("simulate", "--tile", "b278", "--sources", 250, "--visits", 30, "--rr-lyrae-share", 0.09)
    master = root / "input/b278/master.dat"
    shutil.copy(master, root / "whole_master.dat")
    master.write_text("".join(master.read_text().splitlines(True)[:-HELD_BACK_SOURCES]))
    hmjd, mag, err = wave(PERIOD_DAYS)
    curve = pd.DataFrame({"id": "mine", "band": "Ks", "hmjd": hmjd, "mag": mag, "err": err})
    curve.to_csv(root / "curve.csv", index=False)
    old("import", "curve.csv", "--tile", "own")
    old("run", "--workers", 1)
    shutil.rmtree(root / "input/b278")
    old("train", "--name", "trained")
    old("models", "use", "trained")
    with connect(root) as db, db:
        db.execute(
            """insert into verdict (source_id, number, verdict, subtype, note, reviewer, reviewed_at)
            select id, 1, 'accepted', 'RRab', 'clear', 'me', '2025-01-02 03:04:05.000000'
            from source where name = 'mine'"""
        )
        db.execute("create table my_note (source_id bigint, words text)")
        db.execute("insert into my_note select id, 'look again' from source where name = 'mine'")
    old("run", "--workers", 1)
    old("release", "create", "DR1", "-o", "dr1")
    return root


@pytest.fixture(params=["sqlite", "postgres"])
def old_survey(request, made_by_0_1_0, released_code, survey):
    shutil.rmtree(survey.root)
    shutil.copytree(made_by_0_1_0, survey.root)
    if request.param == "postgres":
        survey.url = request.getfixturevalue("postgres").new_database()
        old_command(released_code, survey.root, "db", "copy", survey.url)
        (survey.root / "catalog.db").unlink()
        survey.set(DATABASE_URL=survey.url)
    with connect(survey.root, survey.url) as db, db:
        db.cursor().execute(
            "create view my_star as select name, words from catalog join my_note using (source_id)"
        )
    return survey


def stored(survey: Survey):
    return {name: rows(survey.root, survey.url, query) for name, query in STORED.items()}


def assert_same_points(found, expected):
    """Within the precision of the store: half a millimagnitude, and a second."""
    columns = ["source_id", "band", "hmjd", "mag", "err"]
    found = pd.DataFrame(found, columns=columns)
    expected = pd.DataFrame(expected, columns=columns)
    pd.testing.assert_frame_equal(found[["source_id", "band"]], expected[["source_id", "band"]])
    assert (found.hmjd - expected.hmjd).abs().max() < 1 / 86_400
    assert (found.mag - expected.mag).abs().max() < 0.0005
    assert (found.err - expected.err).abs().max() < 0.0005


def test_the_released_migration_is_frozen():
    checksum = hashlib.sha256((ROOT / "migrations/versions/0001.py").read_bytes()).hexdigest()
    assert checksum == "3ae6da0457fc5eb6878a17af109781c3959cc352c946f8ec94b50a685c28da94"


def test_a_workspace_of_0_1_0_opens_whole_and_goes_on(old_survey):
    survey = old_survey
    before = stored(survey)
    assert len(before["points"]) > 10_000
    assert before["own view"] == [("mine", "look again")]
    scored_before = {
        row[0] for row in rows(survey.root, survey.url, "select source_id from candidate")
    }
    old_settings = (survey.root / "settings.py").read_text()
    assert "run `carpyncho-like db upgrade`" in survey.refusal("run")

    said = survey("db", "upgrade").err
    assert "settings.py.0.1.0" in said
    assert "switched from the classifier trained to bundled-classifier" in said
    assert "version 1 of the features" in said
    assert (survey.root / "settings.py.0.1.0").read_text() == old_settings
    lines = (survey.root / "settings.py").read_text().splitlines()
    assert "# FIT_BELOW_FAP = 0.001" in lines
    assert "MIN_POINTS = 10" in lines
    assert stored(survey) == before
    candidates = survey.sql("select subtype, var_type, period from catalog where is_candidate")
    assert (candidates.var_type == "RRLyr-" + candidates.subtype).all()
    assert candidates.period.notna().all()

    survey("run", "--workers", 1)
    rebuilt = stored(survey)
    assert_same_points(rebuilt["points"], before["points"])
    assert rebuilt | {"points": None} == before | {"points": None}
    imported_id = survey.value("select id from source where name = 'mine'")
    assert {point for point in before["points"] if point[0] == imported_id} < set(rebuilt["points"])
    assert "is whole" in survey("release", "verify", survey.root / "dr1").out
    mine = survey.sql("select * from catalog where name = 'mine'").iloc[0]
    assert mine.verdict == "accepted"
    assert mine.period == pytest.approx(PERIOD_DAYS, rel=1e-4)
    models = json.loads(survey("models", "list", "--json").out)
    in_use = {model["name"]: model["in_use"] for model in models}
    assert in_use == {"bundled-classifier": True, "bundled-rrab": True, "trained": False}
    assert "train it again" in survey.refusal("models", "use", "trained")
    scores = survey.sql("select * from candidate")
    assert set(scores.source_id) == scored_before
    assert set(scores.model) == {"bundled-classifier"}
    assert {"RRLyr-RRab", "ECL-C"} <= set(scores.var_type)

    # The raw files are gone, so the new sources' points can only come from the store.
    (survey.root / "input/b278").mkdir()
    shutil.copy(survey.root / "whole_master.dat", survey.root / "input/b278/master.dat")
    survey("run", "--workers", 1)
    after = stored(survey)
    assert set(after["points"]) > set(rebuilt["points"])
    assert after["verdicts"] == before["verdicts"]
    new_ids = {row[0] for row in after["sources"]} - {row[0] for row in before["sources"]}
    assert len(new_ids) == HELD_BACK_SOURCES
    new_scores = survey.sql("select * from candidate").query("source_id in @new_ids")
    assert len(new_scores) == HELD_BACK_SOURCES
    assert set(new_scores.model) == {"bundled-classifier"}

    survey.set(CLIP=True)
    assert "switched" not in survey("db", "upgrade").err
    assert (survey.root / "settings.py").read_text().endswith("\nCLIP = True\n")


def store_bytes(survey):
    return sum(path.stat().st_size for path in survey.root.glob("store/tiles/b278/*/*"))


def rebuilt_points(survey):
    survey("run", "--workers", 1, "--step", "match", "--step", "curves")
    return rows(survey.root, survey.url, STORED["points"])


@pytest.mark.parametrize("old_survey", ["sqlite"], indirect=True)
def test_the_stores_upgrade_survives_kills_and_a_full_disk(old_survey):
    survey = old_survey
    before = stored(survey)
    old_bytes = store_bytes(survey)
    folder = survey.root / "store/tiles/b278/pawprints"
    old_files = sorted(folder.iterdir())
    # Among the old matches; with a draft written; and with both forms of a pawprint in place.
    for moment in [("os.remove", ".bin", 9), ("os.rename", ".draft", 9), ("os.remove", "quet", 9)]:
        program = [sys.executable, "-c", KILLED_UPGRADE, *map(str, moment)]
        assert subprocess.run(program, cwd=survey.root).returncode == -signal.SIGKILL
        assert "run `carpyncho-like db upgrade`" in survey.refusal("run")
        assert store_bytes(survey) < old_bytes

    last_name = old_files[-1].name.partition(".")[0]
    (folder / f"{last_name}.draft").symlink_to("/dev/full")
    assert "No space left on device" in survey("db", "upgrade", code=3).err
    assert list(folder.glob("*.parquet")) == old_files[-1:]

    said = survey("db", "upgrade").err
    assert f"converted {len(old_files)} of {len(old_files)} pawprints" in said
    assert [path.suffix for path in folder.iterdir()] == [".bin"] * len(old_files)
    assert stored(survey) == before
    assert_same_points(rebuilt_points(survey), before["points"])
    assert store_bytes(survey) < 0.4 * old_bytes


@pytest.mark.parametrize("old_survey", ["sqlite"], indirect=True)
def test_a_damaged_pawprint_of_0_1_0_is_named_and_kept(old_survey):
    survey = old_survey
    old = min(survey.root.glob("store/tiles/b278/pawprints/*"))
    half = old.read_bytes()[: old.stat().st_size // 2]
    old.write_bytes(half)
    kept = old.with_name(f"{old.stem}-damaged.bin")
    assert f"{kept} is damaged" in survey("db", "upgrade").err
    assert kept.read_bytes() == half
