"""The server of `review`, as a program that talks to it sees it."""

import hmac
import json
import re
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing
from datetime import timedelta

import pandas as pd
import pytest
import requests

import carpyncho_like
from carpyncho_like.repository.verdicts import undo_verdict
from carpyncho_like.web import review_desk, review_memory
from carpyncho_like.web.review import ReviewServer
from tests.support.curves import simulated
from tests.support.review import at, copy_of, server_of
from tests.support.verdicts import give_verdict

STAR = "/stars/32780000005228"
ROUTES = ["/", "/site/vetting/keys.js", "/site/table/index.js", "/verdicts", "/find", STAR, "/no"]


@pytest.fixture(scope="module")
def shared_url(b278, tmp_path_factory):
    """A server for tests that store nothing."""
    survey = copy_of(b278, tmp_path_factory.mktemp("review") / "survey")
    with server_of(survey) as url:
        yield url
    assert survey.value("select count(*) from verdict") == 0


def post(url, **request):
    return requests.post(at(url, STAR), json=request)


def get(url, route, **parameters):
    return requests.get(at(url, route), params=parameters)


def table_ids(url):
    """Loads the page first, as a browser does."""
    get(url, "/").raise_for_status()
    script = get(url, "/site/table/source_id.js").text
    return {int(source) for source in re.findall(r'"(\d{14,})"[,\]]', script)}


@pytest.mark.parametrize(
    "headers",
    [{"Origin": "https://example.org"}, {"Host": "example.org"}, {"Sec-Fetch-Site": "cross-site"}],
)
def test_other_sites_are_refused(shared_url, headers):
    for route in ROUTES:
        assert requests.get(at(shared_url, route), headers=headers).status_code == 403
    answer = requests.post(at(shared_url, STAR), json={"action": "reject"}, headers=headers)
    assert answer.status_code == 403


@pytest.mark.parametrize("query", ["", "?token=", "?token=%C3%A9", "?token=" + "0" * 48])
def test_every_request_needs_the_token(shared_url, query):
    host = shared_url.partition("/?")[0]
    for route in ROUTES:
        assert requests.get(host + route + query).status_code == 403
    assert requests.post(host + STAR + query, json={"action": "reject"}).status_code == 403


@pytest.mark.parametrize("route", ROUTES)
def test_every_answer_carries_the_content_policy(shared_url, route):
    headers = get(shared_url, route).headers
    assert "default-src 'self'" in headers["Content-Security-Policy"]
    assert headers["X-Content-Type-Options"] == "nosniff"


def test_a_verdict_must_be_json_and_small(shared_url):
    assert requests.post(at(shared_url, STAR), data='{"action": "reject"}').status_code == 403
    assert post(shared_url, action="reject", note="x" * 30_000).status_code == 413


@pytest.mark.parametrize(
    ("request_", "cause"),
    [
        ({"action": "approve"}, "action"),
        ({"action": "accept"}, "with a subtype"),
        ({"action": "accept", "subtype": "<b>"}, "with a subtype"),
        ({"action": "accept", "subtype": "RRc", "period": -1}, "a period is from"),
        ({"action": "accept", "subtype": "RRc", "period": "0.3"}, "period"),
        ({"action": "note", "note": "x" * 2001}, "2000 characters"),
    ],
)
def test_a_refusal_names_its_cause(shared_url, request_, cause):
    answer = post(shared_url, **request_)
    assert answer.status_code == 400
    assert cause in answer.json()["error"]


def test_an_unknown_source_is_named(shared_url):
    answer = requests.post(at(shared_url, "/stars/7"), json={"action": "reject"})
    assert answer.status_code == 404
    assert answer.json()["error"] == "the catalogue has no source 7"


def test_a_request_that_is_sent_twice_counts_once(any_b278):
    with server_of(any_b278) as url:
        post(url, action="accept", subtype="RRab", request_id="first", seen=[])
        for _ in range(2):
            answer = post(url, action="reject", request_id="second", seen=["first"])
        assert [each["id"] for each in answer.json()["history"]] == ["first", "second"]
        for _ in range(2):
            answer = post(url, action="undo", undoes="second")
        assert [each["id"] for each in answer.json()["history"]] == ["first"]
        assert [row["verdict"] for row in get(url, "/verdicts").json()] == ["accepted"]
        near = get(url, "/find", ra=270.75308, dec=-30.864, radius=5).json()["rows"]
        assert [row["name"] for row in near] == ["32780000005228"]


def test_a_wide_cone_gives_the_nearest_sources_and_says_where_it_stopped(own_b278, monkeypatch):
    monkeypatch.setattr("carpyncho_like.web.review_desk.MAX_FOUND_SOURCES", 20)
    nearest = carpyncho_like.open_workspace(own_b278.root).cone(270.75, -30.86, 3600)["name"]
    with server_of(own_b278, "Ana") as url:
        wide = get(url, "/find", ra=270.75, dec=-30.86, radius=3600).json()
        narrow = get(url, "/find", ra=270.75308, dec=-30.864, radius=5).json()
    assert {row["name"] for row in wide["rows"]} == set(nearest[:20])
    assert wide["limit"] == 20
    assert [row["name"] for row in narrow["rows"]] == ["32780000005228"]
    assert narrow["limit"] is None


def test_nobody_overrules_or_undoes_a_verdict_unseen(own_b278):
    with server_of(own_b278, "Ana") as ana, server_of(own_b278, "Ben") as ben:
        post(ana, action="accept", subtype="RRab", request_id="ana", seen=[])
        for fill_in in (False, True):
            conflict = post(ben, action="reject", seen=[], fill_in=fill_in)
            assert conflict.status_code == 409
            assert conflict.json()["star"]["history"][-1]["reviewer"] == "Ana"
        assert post(ben, action="undo").status_code == 409
        assert post(ben, action="reject", seen=["ana"]).ok
        assert post(ana, action="undo", undoes="ana").status_code == 409
    assert own_b278.value("select count(*) from verdict") == 2


def test_a_key_that_comes_before_its_star_keeps_the_type_period_and_note(own_b278):
    with server_of(own_b278) as url:
        post(url, action="accept", var_type="ECL-C", period=0.7, note="a blend")
        latest = post(url, action="accept", seen=[], fill_in=True).json()["history"][1]
    assert latest["var_type"] == "ECL-C"
    assert latest["period"] == 0.7
    assert latest["note"] == "a blend"


def test_a_locked_or_lost_database_is_an_outage(own_b278, monkeypatch):
    monkeypatch.setattr(review_desk, "LOCK_WAIT_MS", 10)
    file = own_b278.root / "catalog.db"
    with server_of(own_b278) as url:
        with closing(sqlite3.connect(file)) as other:
            other.execute("BEGIN IMMEDIATE")
            locked = post(url, action="reject")
        moved = file.rename(file.with_name("moved"))
        lost = post(url, action="reject")
        assert not file.exists()
        moved.rename(file)
        assert post(url, action="reject").ok
    assert locked.status_code == 503
    assert "database is locked" in locked.json()["error"]
    assert lost.status_code == 503
    assert "catalog.db is missing" in lost.json()["error"]


def test_a_source_outside_the_table_is_found_and_joins_it_with_a_verdict(survey):
    survey.add(simulated(3, rr_lyrae_share=0)[1])
    name = survey.value("select min(name) from source")
    with server_of(survey) as url:
        assert table_ids(url) == set()
        (row,) = get(url, "/find", name=name).json()["rows"]
        assert get(url, "/find", name="no such star").json()["rows"] == []
        star = at(url, f"/stars/{row['source_id']}")
        requests.post(star, json={"action": "reject"}).raise_for_status()
        assert [each["name"] for each in get(url, "/verdicts").json()] == [name]
        survey.run()
        assert table_ids(url) == {int(row["source_id"])}
        requests.post(star, json={"action": "undo"}).raise_for_status()
        assert [each["verdict"] for each in get(url, "/verdicts").json()] == [None]


def test_other_commands_do_not_import_flask():
    code = "import sys, carpyncho_like.cli.main; print('flask' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


def resumed_token(url, secret):
    """What an open tab does, which knows the secret of an earlier start."""
    route = url.partition("/?")[0] + "/resume"
    challenge = requests.get(route).json()["challenge"]
    proof = hmac.new(secret.encode(), challenge.encode(), "sha256").hexdigest()
    return requests.post(route, json={"proof": proof}).json().get("token")


def test_a_restart_ends_the_token_and_lets_an_open_tab_get_the_new_one(survey, monkeypatch):
    with server_of(survey) as first:
        secret = re.search(r'data-resume-secret="(\w+)"', requests.get(first).text)[1]
    old_token = first.partition("token=")[2]
    with server_of(survey) as second:
        assert requests.get(first).status_code == 403
        assert resumed_token(first, old_token) is None
        assert resumed_token(first, secret) == second.partition("token=")[2]
    (file,) = survey.root.glob(".review-*")
    assert stat.S_IMODE(file.stat().st_mode) == 0o600

    port = int(re.search(r":(\d+)/", first)[1])
    with server_of(survey, "someone else", port):
        assert resumed_token(first, secret) is None
    monkeypatch.setattr(review_memory, "SECRET_LIFETIME", timedelta(0))
    with server_of(survey):
        assert resumed_token(first, secret) is None


def test_a_busy_port_is_passed_over_unless_it_was_asked_for(survey):
    with ReviewServer(survey.workspace, [], "Ana", 0) as first:
        port = first.server_port
        with ReviewServer(survey.workspace, [], "Ana", 0) as second:
            assert second.server_port != port
            assert f"port {port} is busy" in second.warnings[0]
        assert f"port {port}: Address already in use" in survey.refusal("review", "--port", port)


def test_a_workspace_that_cannot_remember_is_served_all_the_same(survey):
    review_memory.ReviewMemory(survey.workspace.root, "Ana").file.mkdir()
    with ReviewServer(survey.workspace, [], "Ana", 0) as server:
        assert f"give --port {server.server_port}" in server.warnings[0]


def test_an_accepted_rrab_outlives_the_threshold(any_b278, tmp_path):
    survey = any_b278
    values = "select source_id, period, feh, distance_kpc from catalog where verdict = 'accepted' order by 1"
    weakest = "select source_id from catalog where subtype = 'RRab' and feh is not null and vs_type is null order by probability limit 3"
    with server_of(survey) as url:
        for source in survey.sql(weakest).source_id:
            accept = {"action": "accept", "subtype": "RRab"}
            requests.post(at(url, f"/stars/{source}"), json=accept).raise_for_status()
        assert survey.run() == {}
        before = survey.sql(values)
        survey.set(THRESHOLD=1, FIT_BELOW_FAP=0)
        survey.run()
        listed = table_ids(url)
    assert survey.value("select count(*) from catalog where verdict > '' and is_candidate") == 0
    pd.testing.assert_frame_equal(survey.sql(values), before)
    assert listed >= set(before.source_id)
    survey("release", "create", "r", "-o", tmp_path / "r")
    released = pd.read_parquet(tmp_path / "r/candidates.parquet").set_index("source_id")
    assert released.feh[before.source_id].tolist() == before.feh.tolist()


def test_a_verdict_that_needs_a_fit_is_pending_work(any_survey):
    survey = any_survey
    survey.add(simulated(3, rr_lyrae_share=0)[1])
    survey.run()
    assert survey.value("select count(*) from fit") == 0
    source = int(survey.value("select min(id) from source"))
    with survey.workspace.database.connect() as db:
        give_verdict(db, source, "someone", "RRab", "")
        assert survey.run()["fit"] == 1
        assert survey.sql("select source_id from fit").source_id.tolist() == [source]
        undo_verdict(db, source)
    survey.run()
    assert survey.value("select count(*) from fit") == 0


def test_verdicts_feed_training(own_b278):
    known = own_b278.value(
        "select count(*) from feature join catalog using (source_id) where vs_type > ''"
    )
    with server_of(own_b278) as url:
        for source in own_b278.sql(
            "select source_id from catalog where is_candidate and vs_type > '' limit 20"
        ).source_id:
            requests.post(at(url, f"/stars/{source}"), json={"action": "reject"}).raise_for_status()
    with_verdicts = json.loads(own_b278("train", "--verdicts").out)
    assert with_verdicts["verdicts"] == 20
    assert with_verdicts["performance"]["rr_lyrae"] == known - 20
    without = json.loads(own_b278("train", "--no-verdicts").out)
    assert without["verdicts"] == 0
    assert without["performance"]["rr_lyrae"] == known
