"""Steps in Corral's manner, settings of one's own, and changes to the default pipeline."""

import pytest
import sqlalchemy as sa

from carpyncho_like.orm import Source, Verdict
from carpyncho_like.repository.sessions import open_session
from tests.support.commands import code_blocks
from tests.support.curves import simulated

DIPS, _, ONLY_RRAB = code_blocks("docs/extending.md", "python")
DEPTH = "depth = mag.max() - np.median(mag)"


@pytest.fixture
def small(survey):
    survey.add(simulated(4)[1])
    return survey


def test_the_step_of_the_manual(any_b278):
    any_b278.plug(DIPS)
    assert any_b278.run() == {"dips": 1}
    points = any_b278.sql(
        "select source_id, mag from observation join feature using (source_id) where log_fap < -3"
    )
    mag = points.groupby("source_id").mag
    depth = mag.max() - mag.median()
    found = any_b278.sql("select * from dip order by source_id")
    assert found.source_id.tolist() == depth.index.tolist()
    assert found.depth_mag.tolist() == pytest.approx(depth.tolist())
    assert any_b278.run() == {}

    any_b278.set(DEEP_DIP_MAG=0.2)
    assert any_b278.run() == {"dips": 1}
    model = any_b278.workspace.pipeline.model("dip")
    with open_session(any_b278.workspace) as session:
        deep = session.scalars(sa.select(model).where(model.is_deep)).all()
        assert [dip.source.id for dip in deep] == depth.index[depth > 0.2].tolist()


def test_workers_get_a_pipelines_own_settings(small):
    small.add(simulated(4)[1], "--tile", "second")
    small.plug(DIPS.replace("< -3", "< 1"))
    small.set(DEEP_DIP_MAG=0.001)
    small.run("--workers", 2)
    assert small.value("select count(*) from dip where is_deep") == 8
    small("release", "create", "r", "-o", "release")
    assert "DEEP_DIP" not in (small.root.parent / "release/manifest.json").read_text()


def test_new_conditions_and_verdicts_redo_the_step(small):
    small.plug(DIPS.replace("< -3", "< 1"))
    small.run()
    by_verdict = DIPS.replace("Feature.log_fap < -3", "Verdict.verdict == 'rejected'")
    small.plug(by_verdict.replace("import Feature", "import Verdict"))
    assert small.run() == {"dips": 1}
    assert small.value("select count(*) from dip") == 0
    with open_session(small.workspace) as session:
        session.add(Verdict(source=session.scalars(sa.select(Source)).first(), verdict="rejected"))
        session.commit()
    assert small.run() == {"dips": 1}
    assert small.value("select count(*) from dip") == 1


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ("depth = 1 / 0", "star 0: ZeroDivisionError"),
        ("return 5", "must return a Dip"),
        ("depth = source.ra = 5", "may not change what it reads"),
    ],
)
def test_a_mistake_in_process_fails_the_unit_until_it_is_mended(small, wrong, cause):
    every_star = DIPS.replace("< -3", "< 1")
    small.plug(every_star.replace(DEPTH, wrong))
    assert cause in small("run", code=1).err
    small.plug(every_star)
    small("retry")
    assert small.value("select count(*) from dip") == 4


@pytest.mark.parametrize(
    ("code", "settings", "cause"),
    [
        (DIPS, {"DEEP_DIP": 1}, "did you mean DEEP_DIP_MAG"),
        (DIPS, {"DEEP_DIP_MAG": "deep"}, "DEEP_DIP_MAG: Input should be a valid number"),
        (DIPS.replace('{"DEEP_DIP_MAG"', '{"CLIP"'), {}, "the setting CLIP exists"),
        (DIPS.replace("model = Dip", ""), {}, "MeasureDips needs `model`"),
        (DIPS.replace('"dip"', '"fit"'), {}, "has a table fit of its own"),
        (ONLY_RRAB.replace('"distance"', '"fit"'), {}, "distance needs fit; leave out both"),
        (ONLY_RRAB.replace('"distance"', '"nothing"'), {}, "no step or alert nothing"),
    ],
    ids=range(7),
)
def test_a_mistake_in_a_pipeline_gets_one_line(survey, code, settings, cause):
    survey.plug(code)
    survey.set(**settings)
    assert cause in survey.refusal("run")


def test_a_default_step_is_replaced_or_left_out_and_comes_back(own_b278):
    before = own_b278.catalog()
    own_b278.plug(ONLY_RRAB)
    own_b278.run()
    after = own_b278.catalog()
    assert after.is_candidate.sum() == (before.subtype == "RRab").sum() < before.is_candidate.sum()
    assert after.distance_kpc.isna().all()
    (own_b278.root / "pipelines/mine.py").unlink()
    own_b278.run()
    assert own_b278.catalog().equals(before)
