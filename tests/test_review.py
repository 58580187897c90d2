import json

import pytest
import requests
from playwright.sync_api import expect

from carpyncho_like.web.review import ReviewServer
from tests.support import serving
from tests.test_engine import wait_for

MARKUP = "=<img src=x onerror=throw(1)>"
VERDICTS = "select name, verdict, subtype, reviewer, note, feh from catalog where verdict is not null order by probability desc, source_id"


def server_of(survey):
    return serving(ReviewServer(survey.workspace, [], "a reviewer", 0))


def test_one_key_for_each_verdict_and_they_outlive_reprocessing(any_b278, page):
    survey = any_b278
    names = survey.sql(
        "select name from catalog where is_candidate order by probability desc, source_id"
    ).name
    with server_of(survey) as url:
        page.goto(url)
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
    assert (stored.feh.notna().tolist(), set(stored.reviewer), stored.note.iloc[0]) == (
        [True, False, False],
        {"a reviewer"},
        MARKUP,
    )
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
        star = f"{url}/stars/32780000005228"
        assert requests.post(star, json={"action": "reject"}, headers=headers).status_code == 403
        assert requests.get(star, headers=headers).ok == ("Content-Type" in headers)
        assert requests.post(star, json={"action": "accept", "subtype": "<b>"}).status_code == 400
    assert own_b278.value("select count(*) from verdict") == 0


def test_verdicts_feed_training(own_b278):
    known = own_b278.value(
        "select count(*) from feature join catalog using (source_id) where vs_type > ''"
    )
    with server_of(own_b278) as url:
        for source in own_b278.sql(
            "select source_id from catalog where is_candidate and vs_type > '' limit 20"
        ).source_id:
            requests.post(f"{url}/stars/{source}", json={"action": "reject"}).raise_for_status()
    cards = [
        json.loads(own_b278("train", option).out) for option in ("--verdicts", "--no-verdicts")
    ]
    assert [(card["verdicts"], card["performance"]["rr_lyrae"]) for card in cards] == [
        (20, known - 20),
        (0, known),
    ]
