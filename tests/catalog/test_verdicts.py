"""Verdicts of any type, with periods and notes, and from several reviewers."""

import pandas as pd
import pytest

from carpyncho_like import CarpynchoError
from carpyncho_like.repository.verdicts import (
    Conflict,
    Judgement,
    read_histories,
    record,
    undo_verdict,
    version_of,
)

# An RRc at 0.338545 d, which the classifier misses.
MISSED_RRC = 32780000699533
RRAB = 32780000005228


def row(survey, source):
    return survey.sql(f"select * from catalog where source_id = {source}").iloc[0]


def judge(survey, source, verdict="accepted", seen=None, reviewer="first", **values):
    with survey.workspace.database.connect() as db:
        record(db, source, Judgement(verdict, reviewer=reviewer, **values), seen)


def history(survey, source):
    with survey.workspace.database.connect() as db:
        return read_histories(db, [source])[source]


def test_a_reviewer_s_period_shows_at_once_and_is_refitted(any_b278):
    survey = any_b278
    before = row(survey, MISSED_RRC)
    judge(survey, MISSED_RRC, subtype="RRc", period=0.3385)
    waiting = row(survey, MISSED_RRC)
    assert waiting.period == 0.3385
    assert waiting.period_origin == "reviewer"
    assert waiting.distance_reason == "it awaits the next run"

    assert survey.run() == {"fit": 1, "distance": 1}
    refitted = row(survey, MISSED_RRC)
    assert refitted.period == pytest.approx(0.338545, abs=2e-5)
    assert refitted.period_origin == "reviewer"
    assert refitted.var_type == "RRLyr-RRc"
    assert refitted.distance_kpc > 0

    with survey.workspace.database.connect() as db:
        undo_verdict(db, MISSED_RRC)
    pd.testing.assert_series_equal(row(survey, MISSED_RRC), before)


def test_another_type_takes_the_place_of_an_rr_lyrae_s_values(own_b278):
    period = row(own_b278, RRAB).period
    judge(own_b278, RRAB, var_type="ECL-NC", period=2 * period)
    assert pd.isna(row(own_b278, RRAB).feh)
    own_b278("release", "create", "r", "-o", "r")
    star = row(own_b278, RRAB)
    assert star.var_type == star.fit_type == "ECL-NC"
    assert pd.isna(star.subtype)
    assert star.period == pytest.approx(2 * period, rel=1e-4)
    assert star.distance_reason == "its type has no period-luminosity relation"


def test_a_note_alone_keeps_the_verdict_and_causes_no_work(own_b278):
    judge(own_b278, RRAB, None, note="bright")
    assert row(own_b278, RRAB).verdict is None
    assert row(own_b278, RRAB).feh < 0
    judge(own_b278, RRAB, var_type="RRLyr-RRab")
    judge(own_b278, RRAB, None, note="clean")
    assert row(own_b278, RRAB)[["verdict", "subtype", "note"]].tolist() == [
        "accepted",
        "RRab",
        "clean",
    ]
    assert own_b278.run() == {}


def test_reviewers_do_not_overwrite_each_other_unseen(any_b278):
    survey = any_b278
    unreviewed = version_of([])
    for _ in range(2):
        judge(survey, RRAB, subtype="RRab", seen=unreviewed, request_id="sent twice")
    assert len(history(survey, RRAB)) == 1
    with pytest.raises(Conflict):
        judge(survey, RRAB, "rejected", seen=unreviewed, reviewer="second")
    judge(survey, RRAB, "rejected", seen=version_of(history(survey, RRAB)), reviewer="second")
    with survey.workspace.database.connect() as db, pytest.raises(Conflict, match="is by second"):
        undo_verdict(db, RRAB, reviewer="first")


@pytest.mark.parametrize(
    "judgement",
    [
        Judgement("accepted"),
        Judgement("accepted", var_type="Mira"),
        Judgement("accepted", var_type="LPV", subtype="RRab"),
        Judgement("accepted", subtype="RRab", period=float("nan")),
        Judgement("rejected", period=0.5),
    ],
)
def test_a_verdict_that_makes_no_sense_is_refused(judgement):
    with pytest.raises(CarpynchoError, match=r"^a (verdict|period) is"):
        judgement.check()
