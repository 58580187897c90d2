"""The explorer, in Chromium, on a release of b278 and on tables made to be awkward."""

import re
import shutil

import numpy as np
import pandas as pd
import pytest
from astropy.table import Table
from playwright.sync_api import expect

from carpyncho_like.catalog import bulk
from carpyncho_like.catalog.database import transaction
from carpyncho_like.catalog.models import KnownVariable
from carpyncho_like.formats.tables.write import write_frames
from carpyncho_like.repository.candidates import COLUMNS, read_variables
from carpyncho_like.web.review import ReviewServer
from carpyncho_like.web.table_data import table_data
from tests.support.commands import Survey
from tests.support.servers import browser_tab, file_server, serving, watch_for_problems
from tests.support.verdicts import give_verdict

STAR = 32780000005228
MISSED_STAR = "32780000699533"
NOTE = r"""=1+1, "<img src=x onerror=alert(1)>" & é, it's \n"""
CROWD = 3000


@pytest.fixture(scope="module")
def reviewed(b278, tmp_path_factory):
    """b278, where one star has a verdict and is in two catalogues."""
    survey = Survey(tmp_path_factory.mktemp("explorer") / "survey")
    shutil.copytree(b278.root, survey.root, dirs_exist_ok=True)
    survey.set(AUTHORS=["The <b>team"], LICENCE="CC BY 4.0", CITATION="Cite DR1")
    entries = {
        "source_id": STAR,
        "catalog": ["ogle", "gaia"],
        "vs_id": ["OGLE-BLG-RRLYR-01844", "Gaia DR3 77"],
        "vs_type": "RRLyr-RRab",
        "is_best": False,
    }
    with survey.workspace.database.connect() as db:
        give_verdict(db, STAR, "reviewer", "RRab", NOTE)
        with transaction(db):
            bulk.insert(db, KnownVariable, entries)
    survey.run()
    return survey


@pytest.fixture(scope="module")
def release(reviewed):
    folder = reviewed.root / "release"
    reviewed("release", "create", "<i>DR1", "-o", folder)
    return folder


@pytest.fixture(scope="module")
def stars(release):
    """The rows that the page should hold."""
    tables = [pd.read_parquet(release / f"{name}.parquet") for name in ("variables", "candidates")]
    return pd.concat(tables).drop_duplicates("source_id")


@pytest.fixture(scope="module")
def shared_tab(chromium):
    with browser_tab() as tab:
        problems = watch_for_problems(tab)
        tab.on("console", lambda message: message.type == "error" and problems.append(message.text))
        yield tab, problems


@pytest.fixture
def tab(shared_tab):
    tab, problems = shared_tab
    tab.set_viewport_size({"width": 1280, "height": 1000})
    problems.clear()
    yield tab
    complaints = tab.locator("#explorer-problem").all_inner_texts()
    assert problems == []
    assert not any(complaints)


@pytest.fixture
def with_table(reviewed, release, tmp_path):
    """Makes a copy of the release's page, with a table that a function makes of the variables."""

    def make(change):
        folder = shutil.copytree(release, tmp_path / "changed")
        with reviewed.workspace.database.connect() as db:
            table = change(read_variables(db, ["b278"]))
            for name, script in table_data(db, table).items():
                (folder / "site" / name).write_text(script)
        return folder, table

    return make


def visit(tab, place, state=""):
    url = place if isinstance(place, str) else (place / "index.html").as_uri()
    tab.goto("about:blank")
    tab.goto(f"{url}#{state}")
    tab.evaluate("Explorer.ready")


def expect_count(tab, count):
    expect(tab.locator("#count")).to_contain_text(re.compile(rf"^{count:,} of "))


def selected_ids(tab):
    return [int(source_id) for source_id in tab.evaluate("Explorer.selection()")]


def search(tab, text):
    tab.get_by_label("Search by name or position").fill(text)


def wait_for_plots(tab):
    tab.wait_for_selector("#plots[aria-busy=false]")


def frame_of(tab, plot):
    wait_for_plots(tab)
    frame = tab.locator(f"#plot-{plot} .nsewdrag")
    frame.scroll_into_view_if_needed()
    return frame.bounding_box()


def drag_box(tab, plot):
    frame = frame_of(tab, plot)
    tab.mouse.move(frame["x"] + 0.4 * frame["width"], frame["y"] + 0.2 * frame["height"])
    tab.mouse.down()
    tab.mouse.move(frame["x"] + 0.8 * frame["width"], frame["y"] + 0.7 * frame["height"], steps=3)
    tab.mouse.up()
    tab.wait_for_url("**max.*")


def saved(tab, button):
    with tab.expect_download() as download:
        tab.get_by_role("button", name=button).click()
    return download.value.path()


def test_filters_combine_and_live_in_the_address(tab, release, stars):
    short = stars[stars.period <= 0.55]
    wanted = short[short.is_new & (short.var_type == "RRLyr-RRab")]
    visit(tab, release)
    expect_count(tab, len(stars))
    tab.get_by_label("period max").press_sequentially("0.55", delay=20)
    tab.get_by_role("checkbox", name="new", exact=True).check()
    tab.get_by_role("checkbox", name="RRLyr-RRab").check()
    expect_count(tab, len(wanted))

    tab.reload()
    expect_count(tab, len(wanted))
    assert set(selected_ids(tab)) == set(wanted.source_id)
    expect(tab.get_by_label("period max")).to_have_value("0.55")
    tab.go_back()
    tab.go_back()
    expect_count(tab, len(short))
    tab.go_back()
    expect_count(tab, len(stars))


def test_any_column_can_be_filtered(tab, release, stars):
    visit(tab, release)
    tab.get_by_label("Add a filter").select_option("feh")
    tab.get_by_label("feh max").fill("-1.5")
    expect_count(tab, (stars.feh <= -1.5).sum())
    tab.get_by_label("feh min").fill("3")
    expect(tab.locator("#message")).to_contain_text("No stars match")
    expect(tab.get_by_role("button", name="Save CSV")).to_be_disabled()
    tab.get_by_role("button", name="Clear filters").click()
    tab.get_by_role("checkbox", name="not reviewed").check()
    expect_count(tab, len(stars) - 1)


def test_sorting_puts_missing_values_last_both_ways(tab, release, stars):
    visit(tab, release)
    for ascending, direction in ((True, "ascending"), (False, "descending")):
        tab.get_by_role("button", name="feh", exact=True).click()
        expect(tab.locator(f"[aria-sort={direction}]")).to_have_text("feh")
        expected = stars.sort_values(["feh", "source_id"], ascending=[ascending, True])
        assert selected_ids(tab) == expected.source_id.tolist()
    tab.locator("#table-frame").evaluate("frame => frame.scrollTop = frame.scrollHeight")
    expect(tab.locator("#table a").last).to_have_text(expected.name.iloc[-1])


def test_a_star_is_found_by_any_name_or_its_position(tab, release):
    visit(tab, release)
    names = [str(STAR), "ogle-blg-rrlyr-01844", "OGLE BLG RRLYR 1844", "GAIA dr3 77", "rrlyr-018"]
    for text in [*names, "270.7531 -30.8638", "18:03:00.74 -30:51:49.8"]:
        search(tab, "nobody (")
        expect(tab.locator("#message")).to_have_text("No star is named “nobody (”.")
        search(tab, text)
        expect(tab.locator("#table a")).to_have_text([str(STAR)])
    tab.keyboard.press("Enter")
    expect(tab.locator("#star-name")).to_have_text(str(STAR))
    search(tab, "18:63:00 -30:00:00")
    expect(tab.locator("#message")).to_contain_text("is not a valid position")


def test_positions_are_read_in_the_usual_spellings(tab, release):
    spellings = [
        "270.75 -0.51",
        "270.75, \N{MINUS SIGN}0.51",
        "270.75-0.51",
        "270.75d -0.51d",
        "RA=270.75 Dec=-0.51",
        "18:03:00 -00:30:36",
        "18 03 00.0 -00 30 36.0",
        "18h03m00s -0d30m36s",
        "18h 03m 00s, -00° 30\N{PRIME} 36″",
        "18 03 -00 30.6",
        "18.05h -0.51",
        "270d45m00s -0d30m36s",
        "270.75 -00:30:36",
        "J180300.00-003036.0",
    ]
    visit(tab, release)
    for text in spellings:
        found = tab.evaluate("Position.parse", text)
        assert found == pytest.approx({"ra": 270.75, "dec": -0.51}), text
    assert tab.evaluate("Position.parse('01 00 00 10 30 00')") == {"ra": 15, "dec": 10.5}
    for text in ["361 0", "10 91", "-10 5", "25:00:00 +10:00:00", "1:2:60 3:4:5", "1.2.3 4", "10"]:
        assert tab.evaluate("Position.parse", text) is None, text


def test_a_cone_reaches_across_ra_zero(tab, with_table):
    folder, _ = with_table(lambda stars: stars[:3].assign(ra=[359.999, 0.001, 0.003], dec=60.0))
    visit(tab, folder)
    search(tab, "0 +60")
    tab.get_by_label("Radius").fill("1.9")
    expect_count(tab, 2)
    tab.get_by_label("Radius").fill("1.7")
    expect(tab.locator("#message")).to_contain_text("No star lies within 1.7″")


def test_saved_tables_hold_the_exact_values(tab, with_table, tmp_path):
    def awkward(stars):
        stars.loc[stars.source_id == STAR, "name"] = "-5"
        return stars.assign(source_id=stars.source_id + 2**62)

    folder, table = with_table(awkward)
    for ending in ("csv", "vot"):
        write_frames([bulk.described(table, COLUMNS)], tmp_path / f"expected.{ending}")
    visit(tab, folder, "sort=source_id")

    pd.testing.assert_frame_equal(
        pd.read_csv(saved(tab, "Save CSV")),
        pd.read_csv(tmp_path / "expected.csv"),
        check_exact=True,
    )
    found = Table.read(saved(tab, "Save VOTable"), format="votable")
    expected = Table.read(tmp_path / "expected.vot")
    assert found.colnames == expected.colnames
    for name in expected.colnames:
        assert found[name].tolist() == expected[name].tolist(), name
        assert found[name].unit == expected[name].unit, name
        assert found[name].meta.get("ucd") == expected[name].meta.get("ucd"), name


def test_a_box_selects_everywhere_and_a_click_opens_the_star(tab, release, stars):
    visit(tab, release)
    drag_box(tab, "period-amplitude")
    box = tab.evaluate("Explorer.state.filters")
    inside = stars.period.between(box["period"]["min"], box["period"]["max"])
    inside &= stars.amplitude.between(box["amplitude"]["min"], box["amplitude"]["max"])
    assert 50 < inside.sum() < len(stars) - 50
    expect_count(tab, inside.sum())
    wait_for_plots(tab)
    expect(tab.locator("#plot-sky .plot-caption")).to_have_text(f"{inside.sum()} stars")

    first_rrab = stars[inside & (stars.var_type == "RRLyr-RRab")].sort_values("source_id").iloc[0]
    point = tab.locator("#plot-sky .trace").nth(1).locator(".point").first.bounding_box()
    tab.mouse.click(point["x"] + point["width"] / 2, point["y"] + point["height"] / 2)
    expect(tab.locator("#star-name")).to_have_text(first_rrab["name"])
    expect_count(tab, inside.sum())
    tab.keyboard.press("ArrowRight")
    order = selected_ids(tab)
    next_id = order[order.index(first_rrab.source_id) + 1]
    expect(tab.locator("#star-name")).to_have_text(str(next_id))


def test_a_crowd_is_a_map_that_can_be_boxed(tab, with_table):
    def crowd(stars):
        rng = np.random.default_rng(0)
        copies = stars.sample(CROWD, replace=True, random_state=0, ignore_index=True)
        return copies.assign(source_id=range(CROWD), ra=rng.uniform(270, 272, CROWD))

    folder, table = with_table(crowd)
    visit(tab, folder)
    wait_for_plots(tab)
    expect(tab.locator("#plot-sky .plot-caption")).to_have_text("3,000 stars, by density")
    assert tab.locator("#table a").count() < 100
    drag_box(tab, "sky")
    box = tab.evaluate("Explorer.state.filters")
    inside = table.ra.between(box["ra"]["min"], box["ra"]["max"])
    inside &= table.dec.between(box["dec"]["min"], box["dec"]["max"])
    assert box["ra"] == pytest.approx({"min": 270.34, "max": 271.22}, abs=0.03)
    expect_count(tab, inside.sum())


def test_stars_need_no_positions(tab, with_table):
    folder, table = with_table(lambda stars: stars.assign(ra=np.nan, dec=np.nan))
    visit(tab, folder)
    expect_count(tab, len(table))
    wait_for_plots(tab)
    expect(tab.locator("#plot-sky")).to_contain_text("No selected star has ra and dec.")
    drag_box(tab, "histogram1")
    assert list(tab.evaluate("Explorer.state.filters")) == ["period"]


def test_a_release_may_have_no_variables(tab, survey):
    noise = np.random.default_rng(0).normal(14, 0.01, 5)
    survey.add(
        pd.DataFrame({"id": "a", "hjd": 2456000.5 + np.arange(5), "mag": noise, "err": 0.01})
    )
    survey.run()
    survey("release", "create", "empty", "-o", survey.root / "release")
    visit(tab, survey.root / "release")
    wait_for_plots(tab)
    expect(tab.locator("#message")).to_have_text("There are no variables here.")


def test_a_served_release_explains_itself_on_a_phone_and_keeps_text_as_text(tab, release):
    tab.set_viewport_size({"width": 390, "height": 800})
    with serving(file_server(release)) as url:
        visit(tab, url, f"star={STAR}&has.note=img&sort=nothing&min.nothing=1&x=name")
        wait_for_plots(tab)
        expect(tab.get_by_role("heading", level=1)).to_have_text("<i>DR1")
        expect(tab.locator("#table").get_by_role("cell", name=NOTE)).to_have_count(1)
        for text in ("The <b>team", "CC BY 4.0", "Cite DR1", "Right ascension (J2000)"):
            expect(tab.locator("#about")).to_contain_text(text)
        for link in tab.locator("#downloads a").all():
            assert (release / link.get_attribute("href")).exists()
        assert tab.evaluate("document.documentElement.scrollWidth") <= 390
        tab.wait_for_load_state("networkidle")


def test_in_review_the_selection_is_the_queue_and_a_search_looks_beyond_it(tab, reviewed, stars):
    server = ReviewServer(reviewed.workspace, [], "reviewer", 0)
    with serving(server):
        visit(tab, server.url)
        expect_count(tab, stars.is_candidate.sum())
        tab.get_by_role("checkbox", name="accepted", exact=True).check()
        expect(tab.locator("#star-name")).to_have_text(str(STAR))
        tab.get_by_role("button", name="Clear filters").click()
        search(tab, MISSED_STAR)
        tab.keyboard.press("Enter")
        expect(tab.locator("#star-name")).to_have_text(MISSED_STAR)
        expect_count(tab, 1)
        wait_for_plots(tab)
        tab.goto("about:blank")
