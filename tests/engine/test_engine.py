import json
import time

import pandas as pd
import pytest

from tests.support.curves import simulated

# Notes each attempt. It fails while a file `broken` exists, and waits while `hold` does.
PROBE = """
import os
import time
import threadpoolctl
from carpyncho_like.engine.pipeline import Pipeline
from carpyncho_like.engine.step import Step

class Probe(Step):
    name, needs, suffix = "probe", ("curves",), ".txt"

    def compute(self, job, inputs):
        import scipy.linalg
        root = job.workspace.root
        job.draft.write_text(job.digests["curves"][job.key])
        threads = max(pool["num_threads"] for pool in threadpoolctl.threadpool_info())
        with open(root / "attempts", "a") as log:
            print(job.tile, threads, file=log)
        (root / f"{os.getpid()}.pid").touch()
        while (root / "hold").exists():
            time.sleep(0.02)
        if (root / "broken").exists() and job.tile == "a":
            raise ZeroDivisionError("on purpose")
        return {}

pipeline = Pipeline(Probe())
"""


def attempts(survey):
    path = survey.root / "attempts"
    return path.read_text().splitlines() if path.exists() else []


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def probed(survey, *tiles):
    for seed, tile in enumerate(tiles):
        survey.add(simulated(3, seed=seed)[1], "--tile", tile)
    survey.run()
    survey.plug(PROBE)
    return survey


def probe_files(survey):
    return [path.read_text() for path in survey.root.glob("store/tiles/*/probe/*")]


def test_only_what_changed_is_redone(any_survey):
    survey, points = any_survey, simulated(5)[1]
    survey.add(points[:-1], "--tile", "a")
    assert json.loads(survey("status", "--json").out)["pending"] > 0
    first = survey.run()
    assert survey.run() == {}
    survey.add(points, "--tile", "b")
    assert survey.run()["features"] == first["features"] == 1
    survey.add(points, "--tile", "a")
    assert survey.run()["features"] == 1
    survey.set(THRESHOLD=0.123)
    assert {"classify"} <= survey.run().keys() <= {"classify", "fit", "distance"}
    assert json.loads(survey("status", "--json").out)["pending"] == 0


def test_an_unchanged_result_wakes_nothing(survey):
    survey.add(simulated(5)[1])
    survey.run()
    survey.set(REMOVE_TRENDS=False)  # Five stars have no trends either way.
    assert survey.run() == {"trends": 1}


def test_a_new_version_of_a_step_redoes_it(survey):
    assert probed(survey, "a").run() == {"probe": 1}
    survey.plug(PROBE.replace("class Probe(Step):", "class Probe(Step):\n    version = 2"))
    assert survey.run() == {"probe": 1}


def test_new_features_never_stand_beside_an_old_score(any_survey):
    any_survey.add(simulated(5)[1])
    any_survey.run()
    any_survey.set(MAX_PERIOD_DAYS=0.3)
    any_survey.run("--step", "trends", "--step", "features")
    assert any_survey.sql(
        "select count(period) a, count(probability) b from catalog"
    ).values.tolist() == [[5, 0]]


def test_a_failure_is_recorded_and_the_rest_goes_on(any_survey):
    survey = probed(any_survey, "a", "b")
    (survey.root / "broken").touch()
    assert "failed: probe a 0000: ZeroDivisionError: on purpose" in survey("run", code=1).err
    survey("run", code=1)
    assert len(attempts(survey)) == 2
    (failure,) = json.loads(survey("status", "--json").out)["failures"]
    assert "in compute" in failure["traceback"]
    survey.add(simulated(3, seed=9)[1], "--tile", "a")
    survey("run", code=1)
    assert len(attempts(survey)) == 3
    (survey.root / "broken").unlink()
    survey("retry")
    assert len(attempts(survey)) == 4
    assert survey.value("select count(*) from failure") == 0


def test_a_killed_run_leaves_nothing_to_repair(any_survey):
    survey = probed(any_survey, "a")
    (survey.root / "hold").touch()
    with survey.start("run") as run:
        wait_for(lambda: attempts(survey))
        run.kill()
    (survey.root / "hold").unlink()
    assert survey.run() == {"probe": 1}
    assert len(probe_files(survey)) == 1


def test_a_result_from_outdated_inputs_is_refused(any_survey):
    survey = probed(any_survey, "a")
    (survey.root / "hold").touch()
    with survey.start("run") as run:
        wait_for(lambda: attempts(survey))
        survey.add(simulated(3, seed=9)[1], "--tile", "a")
        (survey.root / "hold").unlink()
        assert "probe: 1 done, 1 skipped" in run.communicate()[1]
    assert probe_files(survey) == [survey.value("select digest from unit where step = 'curves'")]


def test_workers_give_the_same_catalogue_on_one_thread_each(new_survey):
    alone = probed(new_survey(), "a", "b")
    together = new_survey()
    for seed, tile in enumerate("ab"):
        together.add(simulated(3, seed=seed)[1], "--tile", tile)
    together.plug(PROBE)
    together.run("--workers", 2)
    pd.testing.assert_frame_equal(together.catalog(), alone.catalog(), check_exact=True)
    assert sorted(attempts(together)) == ["a 1", "b 1"]


def test_removing_a_tile_leaves_nothing_of_it(any_survey):
    survey = probed(any_survey, "a", "b")
    survey.run()
    survey("remove", "a")
    assert survey.run() == {}
    assert set(survey.catalog().tile) == {"b"}
    assert survey.value("select count(*) from light_curve") == 3
    assert not [path for path in (survey.root / "store/tiles/a").rglob("*") if path.is_file()]


@pytest.mark.parametrize("option", ["--tile", "--step"])
def test_an_unknown_name_is_refused(survey, option):
    assert "nonsense" in survey.refusal("run", option, "nonsense")
