"""The units of small tiles are done together, and nothing but the time shows it."""

import pandas as pd

from carpyncho_like.engine import bundles
from carpyncho_like.steps.classify import Classify
from carpyncho_like.steps.features import MeasureFeatures
from tests.support.commands import Survey
from tests.support.curves import simulated

OWN_CLASSIFY = """
from carpyncho_like.extend import Pipeline, default_step
from carpyncho_like.orm import Candidate

class BestOfTile(default_step("classify")):
    def compute(self, job, inputs):
        scores = super().compute(job, inputs)[Candidate]
        return {Candidate: scores.nlargest(1, "probability")}

pipeline = Pipeline(replace=[BestOfTile()], without=["fit", "distance"])
"""


def in_tiles(sizes):
    """Stars in tiles t0, t1 and so on, with these numbers of them."""
    points = simulated(sum(sizes), rr_lyrae_share=0.5)[1]
    tile_of_star = [f"t{tile}" for tile, size in enumerate(sizes) for _ in range(size)]
    return points.assign(tile=[tile_of_star[star] for star in points.id])


def spy_on_compute(monkeypatch, step, action):
    compute = step.compute

    def spied(self, job, inputs):
        action(job)
        return compute(self, job, inputs)

    monkeypatch.setattr(step, "compute", spied)


def test_results_do_not_depend_on_the_bundles(tmp_path, monkeypatch):
    points = in_tiles([1, 1, 3, 1, 10])  # The last has a cadence of its own.
    in_v = points[points.id == 1].assign(band="V", hmjd=lambda v: v.hmjd + 0.3)
    points = pd.concat([points.assign(band="Ks"), in_v])
    computed = []
    spy_on_compute(monkeypatch, MeasureFeatures, lambda job: computed.append(job.tiles))

    def finished(name):
        survey = Survey(tmp_path / name)
        survey.add(points)
        survey.run()
        return survey

    together = finished("together")
    assert computed == [["t0", "t1", "t2", "t3"], ["t4"]]
    assert together.value("select count(*) from fit") > 1
    monkeypatch.setattr(bundles, "MAX_UNITS_IN_BUNDLE", 1)
    units = "select * from unit order by tile, step"
    pd.testing.assert_frame_equal(finished("singly").sql(units), together.sql(units))
    monkeypatch.setattr(bundles, "MAX_SOURCES_IN_SMALL_TILE", 0)
    pd.testing.assert_frame_equal(finished("large").catalog(), together.catalog(), check_exact=True)


def test_a_failure_falls_on_its_own_unit(any_survey, monkeypatch):
    def fail_on_t1(job):
        if "t1" in job.tiles:
            raise ZeroDivisionError("on purpose")

    spy_on_compute(monkeypatch, Classify, fail_on_t1)
    any_survey.add(in_tiles([1, 1, 1]))
    log = any_survey("run", code=1).err
    assert "classify: 2 done, 1 failed" in log
    assert "failed: classify t1 0000: ZeroDivisionError: on purpose" in log
    assert any_survey.catalog().probability.notna().tolist() == [True, False, True]


def test_only_the_unit_whose_inputs_changed_is_refused(any_survey, monkeypatch):
    points = in_tiles([1, 1, 1])
    any_survey.set(CLIP=False)
    any_survey.add(points[20:])
    spy_on_compute(monkeypatch, MeasureFeatures, lambda job: any_survey.add(points))
    assert "features: 3 done, 1 skipped" in any_survey("run").err
    assert any_survey.value("select sum(cnt) from feature") == len(points)


def test_a_users_step_gets_one_tile_at_a_time(survey):
    survey.plug(OWN_CLASSIFY)
    survey.add(in_tiles([2, 2, 2]))
    survey.run()
    assert survey.value("select count(*) from candidate") == 3


def test_small_tiles_are_imported_together_as_they_are_one_by_one(tmp_path):
    points = in_tiles([1, 3, 2]).assign(ra=lambda p: 270.0 + p.id, dec=-30.0)
    points["id"] %= 3  # Short names are counted afresh in each tile.
    together = Survey(tmp_path / "together")
    apart = Survey(tmp_path / "apart")
    for part in (points[points.id > 0], points):
        together.add(part)
        for _, of_tile in part.groupby("tile"):
            apart.add(of_tile)
    for table in ("tile", "source", "unit"):
        query = f"select * from {table} order by 1, 2"
        pd.testing.assert_frame_equal(together.sql(query), apart.sql(query))
