"""Sessions: reading through relationships, and editing what is the user's."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sqlalchemy as sa
from sqlalchemy.orm import raiseload, selectinload

from carpyncho_like import CarpynchoError
from carpyncho_like.orm import Candidate, Feature, Fit, LightCurve, Source, Tile, Verdict
from carpyncho_like.repository.sessions import open_session
from tests.support.commands import code_blocks
from tests.support.curves import simulated

STAR = "32780000005228"


def star_of(session, name=STAR):
    return session.scalars(sa.select(Source).where(Source.name == name)).one()


def counting_queries(session):
    statements = []
    sa.event.listen(session.bind, "before_cursor_execute", lambda *args: statements.append(args[2]))
    return statements


def test_the_manual(any_b278, monkeypatch, capsys):
    monkeypatch.chdir(any_b278.root)
    expected = any_b278.value(
        "select count(*) from candidate join feature using (source_id) "
        'where is_candidate and "PeriodLS" > 0.5'
    )
    capsys.readouterr()
    exec("".join(code_blocks("docs/orm.md", "python")), {})
    lines = capsys.readouterr().out.splitlines()
    assert len(lines) == expected
    assert lines[0].startswith("b278 14.")
    assert "Fit(source_id=3278" in lines[0]
    assert any_b278.value(f"select verdict from catalog where name = '{STAR}'") == "accepted"


def test_curves_are_those_of_the_view(any_b278):
    points = any_b278.sql(f"select * from observation where source_id = {STAR} order by hmjd")
    with open_session(any_b278.workspace) as session:
        star = star_of(session)
        curve = star.light_curves["Ks"]
        assert curve.source is star
        assert star.feature.source is star
        assert star in star.tile.sources
    assert np.any(curve.mag != curve.raw_mag)
    for name in ("hmjd", "mag", "raw_mag", "err"):
        np.testing.assert_allclose(getattr(curve, name), points[name], rtol=1e-14)
    assert repr(star).startswith(f"Source(id={STAR}, name='{STAR}', ra=270.75")
    with pytest.raises(ValueError, match="read-only"):
        curve.mag[0] = 1


def test_walking_many_stars_takes_a_few_queries(any_survey):
    ids = np.repeat(np.arange(10_000), 2)
    any_survey.add(
        pd.DataFrame(
            {
                "id": ids,
                "hmjd": 55_000.1 + ids % 7 + np.tile([0, 1], 10_000),
                "mag": 10 + ids / 1000,
                "err": 0.1,
            }
        )
    )
    with open_session(any_survey.workspace) as session:
        statements = counting_queries(session)
        for star in session.scalars(sa.select(Source)):
            assert star.light_curves["Ks"].mag[0] == pytest.approx(10 + int(star.name) / 1000)
            assert star.tile.name == "imported"
            assert star.fit is None
    assert len(statements) <= 7


def test_loader_options_are_followed(b278):
    query = sa.select(Source).options(selectinload(Source.fit), raiseload(Source.feature))
    with open_session(b278.workspace) as session:
        stars = session.scalars(query).all()
        statements = counting_queries(session)
        assert all(star.fit is None or star.fit.source_id == star.id for star in stars)
        assert statements == []
        with pytest.raises(sa.exc.InvalidRequestError):
            stars[1].feature  # noqa: B018


def test_a_rollback_leaves_no_trace(any_b278):
    with open_session(any_b278.workspace) as session:
        star = star_of(session)
        star.j_mag = 12
        session.add(Verdict(source=star, verdict="rejected"))
        session.flush()
        assert session.scalar(sa.select(Source.j_mag).where(Source.id == star.id)) == 12
        assert any_b278.value(f"select j_mag from source where id = {STAR}") == 15.3
        session.rollback()
        assert star.j_mag == 15.3
        savepoint = session.begin_nested()
        star.vs_type = "ECL-C"
        session.flush()
        savepoint.rollback()
        session.commit()
    assert any_b278.value("select count(*) from verdict") == 0
    assert any_b278.value("select count(*) from source_edit") == 0
    assert any_b278.run() == {}


def test_an_edit_redoes_only_what_depends_on_it(any_b278):
    mean_j = f"select j_mean from catalog where name = '{STAR}'"
    before = any_b278.value(mean_j)
    with open_session(any_b278.workspace) as session:
        star_of(session).j_mag = np.float64(15.8)
        session.commit()
        assert any_b278.run().keys() == {"features", "classify", "fit", "distance"}
        assert any_b278.value(mean_j) == pytest.approx(before + 0.5)
        session.execute(sa.update(Source).where(Source.name == STAR).values(vs_type="ECL-C"))
        session.commit()
    assert any_b278.run().keys() == {"tag", "fit", "distance"}
    assert any_b278.value(f"select feh from catalog where name = '{STAR}'") is None


def test_a_new_position_redoes_the_times_and_outlasts_the_file(new_survey):
    points = simulated(2)[1].rename(columns={"hmjd": "mjd"})
    Path("stars.csv").write_text("id,ra,dec\n0,90,30\n1,271,-31\n")
    edited, right = new_survey(), new_survey()
    edited.add(points, "--stars", "stars.csv")
    with open_session(edited.workspace) as session:
        star = star_of(session, "0")
        star.ra, star.dec = 270, -30
        session.commit()
    edited("import", "--stars", "stars.csv")
    right.add(points.assign(ra=270 + points.id, dec=-30 - points.id))
    times = "select hmjd from observation order by source_id, hmjd"
    np.testing.assert_allclose(edited.sql(times), right.sql(times), rtol=0, atol=1e-9)
    assert edited.value("select ra from source where name = '0'") == 270


def test_an_edit_outlasts_a_new_master(survey):
    master = survey.root / "input/t/master.csv"
    master.parent.mkdir()
    master.write_text("id,ra,dec,j\na,270,-30,15\nb,270.1,-30,16\n")
    survey.run()
    with open_session(survey.workspace) as session:
        star = star_of(session, "a")
        star.dec, star.vs_type, source_id = -30.01, "RRab", star.id
        session.commit()
    master.write_text("id,ra,dec,j\nb,270.1,-30,16\na,270,-30,15.5\n")
    survey.run()
    row = survey.sql("select id, dec, vs_type, j_mag from source where name = 'a'").iloc[0]
    assert row.tolist() == [source_id, -30.01, "RRab", 15.5]
    master.write_text("id,ra,dec,j\nb,270.1,-30,16\n")
    assert "which has an edit" in survey("run", code=1).err


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (lambda s: setattr(star_of(s).feature, "PeriodLS", 1), "derived by the step features"),
        (lambda s: s.delete(star_of(s).fit), "derived by the step fit"),
        (lambda s: s.execute(sa.update(Candidate).values(is_candidate=True)), "step classify"),
        (lambda s: s.execute(sa.delete(Feature)), "step features"),
        (lambda s: s.add(Fit(source_id=1)), "step fit"),
        (lambda s: setattr(s.scalars(sa.select(LightCurve)).first(), "n_points", 1), "--replace"),
        (lambda s: setattr(s.scalars(sa.select(Tile)).one(), "name", "x"), "derived"),
        (lambda s: s.delete(star_of(s)), "sources come from"),
        (lambda s: setattr(star_of(s), "batch", 9), "Source.batch is the pipeline's"),
        (lambda s: setattr(star_of(s), "fit", None), "Source.fit is the pipeline's|step fit"),
        (lambda s: s.execute(sa.update(Source).values(name="x")), "Source.name is the pipeline's"),
        (lambda s: setattr(star_of(s), "dec", 100), f"{STAR}: dec must be from -90 to 90"),
        (lambda s: setattr(star_of(s), "dec", None), "needs both ra and dec"),
        (lambda s: s.add(Verdict(source=star_of(s), verdict="maybe")), "a verdict is"),
    ],
)
def test_other_edits_are_refused_with_the_reason(own_b278, edit, reason):
    before = own_b278.catalog()
    with pytest.raises(CarpynchoError, match=reason), open_session(own_b278.workspace) as session:
        edit(session)
        session.commit()
    pd.testing.assert_frame_equal(own_b278.catalog(), before)


def test_verdicts_hold_for_twins_and_can_be_changed_and_taken_back(any_survey):
    for tile in "ab":
        any_survey.add(simulated(1)[1].assign(ra=270.0, dec=-30.0), "--tile", tile)
    any_survey.run()
    shown = "select verdict, note from catalog order by tile"
    with open_session(any_survey.workspace) as session:
        first, second = session.scalars(sa.select(Source)).all()
        assert first.twins == [second]
        first.verdicts += [Verdict(subtype="RRc"), Verdict(verdict="rejected")]
        session.commit()
        assert [verdict.number for verdict in second.verdicts] == [1, 2]
        second.verdict.note = "blended"
        session.commit()
        assert any_survey.sql(shown).values.tolist() == [["rejected", "blended"]] * 2
        first.verdicts.pop()
        session.commit()
    assert any_survey.sql(shown).verdict.tolist() == ["accepted"] * 2
