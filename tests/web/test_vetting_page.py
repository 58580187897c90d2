"""Vetting in Chromium, by the keys and labels that a reviewer uses."""

import sqlite3
from contextlib import closing

import pytest
import requests
from playwright.sync_api import expect

from carpyncho_like.web import review_desk
from carpyncho_like.web.review import launch_page
from tests.support.review import at, server_of

MARKUP = "=<img src=x onerror=throw(1)>"
QUEUE = "select name from catalog where is_candidate order by probability desc, source_id"
HISTORY = """select name, verdict, subtype, var_type, period, note, reviewer
    from verdict join source on source.id = source_id order by reviewed_at"""
# On a busy machine, a page that draws plots may take this long to answer.
PATIENCE_MS = 30_000


@pytest.fixture(scope="module")
def queue(b278):
    return b278.sql(QUEUE).name.tolist()


@pytest.fixture
def plotless_page(page):
    """Drawing takes most of a page's time, and verdicts must not depend on it."""
    page.context.route("**/plotly.min.js*", lambda route: route.abort())
    return page


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def click(page, label):
    page.get_by_role("button", name=label, exact=True).click()


def shows(page, selector, text):
    expect(page.locator(selector)).to_contain_text(text, timeout=PATIENCE_MS)


def shows_star(page, name):
    shows(page, "#star-name", name)


def shows_all_saved(page):
    shows(page, "#saving-status", "All saved")


def stored(survey, *columns):
    """Every judgement, in the order in which they were stored."""
    history = survey.sql(HISTORY).astype(object)
    return history.where(history.notna(), None)[list(columns)].to_numpy().tolist()


def test_the_keys_give_verdicts_that_outlive_reprocessing(own_b278, queue, page):
    survey = own_b278
    with server_of(survey) as url, launch_page(url) as launcher:
        assert "token" not in launcher
        page.goto(launcher)
        shows_star(page, queue[0])
        press(page, "n")
        page.keyboard.type(MARKUP)
        press(page, "Escape", "a", "r", "c", "d", "u", "r")
        shows_all_saved(page)
        shows(page, "#vetting-progress", f"{len(queue) - 4} to review")

        page.reload()
        shows_star(page, queue[4])
        press(page, "u", "ArrowLeft", "ArrowLeft", "ArrowLeft")
        shows(page, "#vetting-history", f"accepted as RRab, note “{MARKUP}” (a reviewer, ")
        press(page, "n", "Control+a", "x", "Enter", "ArrowRight", "ArrowRight", "ArrowRight")
        shows_star(page, queue[3])
        press(page, "t", "l", "Enter", "p", "4", "0", "Enter")
        shows(page, "#vetting-plan", "saves LPV, with the period 40 d in place of the catalogue's")
        press(page, "a")
        shows_all_saved(page)

    assert stored(survey, "name", "verdict", "var_type", "period", "note") == [
        [queue[0], "accepted", "RRLyr-RRab", None, MARKUP],
        [queue[1], "rejected", None, None, None],
        [queue[2], "accepted", "RRLyr-RRc", None, None],
        [queue[0], "accepted", "RRLyr-RRab", None, "x"],
        [queue[3], "accepted", "LPV", 40, None],
    ]
    survey.set(MAX_PERIOD_DAYS=5)
    survey.run()
    stars = survey.catalog().set_index("name").loc[queue[:4]]
    assert stars.verdict.tolist() == ["accepted", "rejected", "accepted", "accepted"]
    assert stars.feh.notna().tolist() == [True, False, False, False]
    assert stars.period_origin.iloc[3] == "reviewer"
    assert "verdicts" in survey.refusal("remove", "b278")


def test_quick_keys_outlive_a_killed_server_in_two_tabs(own_b278, queue, plotless_page):
    page = plotless_page
    first_server = own_b278.start("review", "--reviewer", "Ana")
    first_url = first_server.stdout.readline().strip()
    page.goto(first_url)
    with page.expect_popup() as popup:
        page.evaluate("window.open(location.href)")
    other_tab = popup.value
    shows_star(page, queue[0])
    press(page, "r")
    shows_all_saved(page)

    first_server.kill()
    first_log = first_server.communicate()[1]
    # These run far beyond the stars that were loaded ahead.
    press(page, *"bcdrbcdrbcda", "r", "u")
    shows(page, "#saving-problems", "The server does not answer")
    shows(other_tab, "#saving-status", "14 not saved")
    other_tab.goto("about:blank")

    second_server = own_b278.start("review", "--reviewer", "Ana")
    second_url = second_server.stdout.readline().strip()
    other_tab.goto(second_url)
    shows_all_saved(page)
    shows_all_saved(other_tab)
    other_tab.close()
    shows_star(page, queue[13])
    second_server.terminate()
    second_log = second_server.communicate(timeout=PATIENCE_MS / 1000)[1]

    subtypes = [None, "RRab", "RRc", "RRd"] * 3 + ["RRab"]
    assert stored(own_b278, "name") == [[name] for name in queue[:13]]
    assert stored(own_b278, "subtype") == [[subtype] for subtype in subtypes]
    assert second_url != first_url
    assert first_log == "verdicts are stored as you give them; Ctrl-C stops\n"
    assert second_log.strip() == first_log.strip()


def test_the_mouse_alone_settles_a_lock_a_refusal_and_conflicts(
    own_b278, queue, plotless_page, monkeypatch
):
    page = plotless_page
    monkeypatch.setattr(review_desk, "LOCK_WAIT_MS", 10)
    page.set_viewport_size({"width": 390, "height": 800})
    with server_of(own_b278, "Ana") as url, server_of(own_b278, "Ben") as ben:
        page.goto(url)
        shows_star(page, queue[0])
        with closing(sqlite3.connect(own_b278.root / "catalog.db")) as run:
            run.execute("BEGIN IMMEDIATE")
            page.get_by_role("combobox", name="Type", exact=True).select_option("ECL-C")
            page.locator("#refold-double").click()
            click(page, "Accept")
            shows(page, "#saving-problems", "database is locked")
            page.reload()
            shows(page, "#saving-problems", f"{queue[0]}: accepted as ECL-C, period")
        shows_all_saved(page)

        for place, choice in ((1, "Keep theirs"), (2, "Replace with mine")):
            shows_star(page, queue[place])
            theirs = {"action": "accept", "subtype": "RRd", "note": MARKUP}
            requests.post(at(ben, f"/stars/{queue[place]}"), json=theirs).raise_for_status()
            click(page, "Reject")
            shows(page, "#saving-problems", f"accepted as RRd, note “{MARKUP}” (Ben, ")
            assert page.evaluate("document.documentElement.scrollWidth") <= 390
            click(page, choice)
            shows_all_saved(page)

        page.goto(f"{url}#star={queue[3]}&period=0.01")
        shows(page, "#vetting-plan", "0.01 d")
        click(page, "Accept")
        click(page, "Is RRc")
        shows(page, "#saving-problems", "the server refused it: a period is from")
        shows(page, "#saving-status", "1 not saved")
        click(page, "Discard")
        shows_all_saved(page)

    assert stored(own_b278, "name", "var_type", "reviewer") == [
        [queue[0], "ECL-C", "Ana"],
        [queue[1], "RRLyr-RRc", "Ben"],
        [queue[2], "RRLyr-RRc", "Ben"],
        [queue[2], None, "Ana"],
        [queue[4], "RRLyr-RRc", "Ana"],
    ]
