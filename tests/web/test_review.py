import json
from contextlib import contextmanager

import pandas as pd
import pytest
import requests
from playwright.sync_api import expect

from carpyncho_like.repository.verdicts import undo_verdict
from carpyncho_like.web.review import ReviewServer, launch_page
from tests.engine.test_engine import wait_for
from tests.support.curves import simulated
from tests.support.servers import serving
from tests.support.verdicts import give_verdict

MARKUP = "=<img src=x onerror=throw(1)>"
VERDICTS = "select name, verdict, subtype, reviewer, note, feh from catalog where verdict is not null order by probability desc, source_id"


@contextmanager
def server_of(survey):
    server = ReviewServer(survey.workspace, [], "a reviewer", 0)
    with serving(server):
        yield server.url


def at(url, route):
    return url.replace("/?", f"{route}?")


def test_one_key_for_each_verdict_and_they_outlive_reprocessing(any_b278, page):
    survey = any_b278
    names = survey.sql(
        "select name from catalog where is_candidate order by probability desc, source_id"
    ).name
    with server_of(survey) as url, launch_page(url) as launcher:
        assert "token" not in launcher
        page.goto(launcher)
        expect(page.locator("#name")).to_have_text(names[0])
        page.fill("#note", MARKUP)
        for key in ("Enter", "a", "r", "c", "r", "u"):
            page.keyboard.press(key)
        expect(page.locator("#progress")).to_contain_text(
            f"4 of {len(names)}; {len(names) - 3} to review"
        )
        wait_for(lambda: len(survey.sql(VERDICTS)) == 3)
        page.reload()
        expect(page.locator("#name")).to_have_text(names[3])
        for _ in range(3):
            page.keyboard.press("ArrowLeft")
        expect(page.locator("#note")).to_have_value(MARKUP)
    survey.set(MAX_PERIOD_DAYS=5)
    survey.run()
    stored = survey.sql(VERDICTS).set_index("name").loc[names[:3]]
    assert stored.verdict.tolist() == ["accepted", "rejected", "accepted"]
    assert stored.subtype.tolist()[::2] == ["RRab", "RRc"]
    assert stored.feh.notna().tolist() == [True, False, False]
    assert set(stored.reviewer) == {"a reviewer"}
    assert stored.note.iloc[0] == MARKUP
    assert "3 verdicts" in survey.refusal("remove", "b278")


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://example.org"},
        {"Host": "example.org"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Content-Type": "text/plain"},
    ],
)
def test_other_sites_are_refused(own_b278, headers):
    with server_of(own_b278) as url:
        star = at(url, "/stars/32780000005228")
        assert requests.post(star, json={"action": "reject"}, headers=headers).status_code == 403
        assert requests.get(star, headers=headers).ok == ("Content-Type" in headers)
        assert requests.post(star, json={"action": "accept", "subtype": "<b>"}).status_code == 400
    assert own_b278.value("select count(*) from verdict") == 0


@pytest.mark.parametrize("query", ["", "?token=", "?token=%C3%A9", "?token=" + "0" * 48])
def test_every_request_needs_the_token(own_b278, query):
    with server_of(own_b278) as url:
        host = url.partition("/?")[0]
        for route in ("/", "/review.js", "/queue", "/stars/32780000005228"):
            assert requests.get(host + route + query).status_code == 403
        star = f"{host}/stars/32780000005228{query}"
        assert requests.post(star, json={"action": "reject"}).status_code == 403
    assert own_b278.value("select count(*) from verdict") == 0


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
        queued = {int(source) for source, _ in requests.get(at(url, "/queue")).json()}
    assert survey.value("select count(*) from catalog where verdict > '' and is_candidate") == 0
    pd.testing.assert_frame_equal(survey.sql(values), before)
    assert queued >= set(before.source_id)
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


def test_a_browser_is_told_not_to_guess_types(b278):
    with server_of(b278) as url:
        assert requests.get(url).headers["X-Content-Type-Options"] == "nosniff"
