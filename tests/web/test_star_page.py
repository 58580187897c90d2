"""A star's page and its refolding, in Chromium: served by `review`, and in a release on disk."""

import json

import numpy as np
import pandas as pd
import pytest
from astropy.timeseries import LombScargle
from playwright.sync_api import expect

from carpyncho_like.repository.star_view import read_stars
from carpyncho_like.web.pages import STATIC
from carpyncho_like.web.star_data import stars_data
from tests.support.commands import Survey
from tests.support.curves import wave
from tests.support.review import server_of
from tests.support.typed import PERIODS, typed_points

ALIASED_STAR = 32780000699533
OGLE_PERIOD = 0.3385455
MARKUP = "<b>zg</b>"
FOLD = "#star-folds .star-plot"
# On a busy machine, a page that draws plots may take this long to answer.
PATIENCE_MS = 30_000


def points_of(name, band, **options):
    hmjd, mag, err = wave(**options)
    return pd.DataFrame({"id": name, "band": band, "hmjd": hmjd, "mag": mag, "err": err})


@pytest.fixture(scope="module")
def stars(tmp_path_factory):
    """Variables that have been run and released, and odd stars that were imported afterwards."""
    survey = Survey(tmp_path_factory.mktemp("stars") / "survey")
    other_bands = [
        points_of("rrab", "J", points=3, seed=1),
        points_of("rrab", "V", amplitude=0.6, seed=2),
    ]
    survey.add(pd.concat([typed_points().assign(band="Ks"), *other_bands]), "--tile", "a")
    survey.run()
    survey("release", "create", "r", "-o", survey.root / "release")
    odd_stars = [
        points_of("one point", "Ks", points=1),
        points_of("long", "Ks", points=100_000, days=300),
        points_of(MARKUP, "zg"),
    ]
    survey.add(pd.concat(odd_stars), "--tile", "b")
    with survey.workspace.database.connect() as db:
        db.exec_driver_sql(f"update light_curve set band = '{MARKUP}' where band = 'zg'")
    return survey


def id_of(survey, name):
    return int(survey.value(f"select id from source where name = '{name}'"))


def viewed(survey, ids):
    with survey.workspace.database.connect() as db:
        return read_stars(survey.workspace, db, ids)


def wait_until_drawn(page):
    page.evaluate("Explorer.ready.then(Dom.afterPaint)")
    busy = page.locator("#star-page[aria-busy=true], #star-page [aria-busy=true]:visible")
    expect(busy).to_have_count(0, timeout=PATIENCE_MS)
    expect(page.locator("#explorer-problem")).to_be_empty()


def open_released(page, survey, name):
    page.goto(f"{(survey.root / 'release/index.html').as_uri()}#star={id_of(survey, name)}")
    wait_until_drawn(page)


def open_star(page, source_id):
    page.evaluate("star => Explorer.go({star})", str(source_id))
    wait_until_drawn(page)


def click(page, label):
    page.locator("#star-page").get_by_role("button", name=label).first.click()
    wait_until_drawn(page)


def click_highest_peak(page):
    page.get_by_role("group", name="Highest peaks").get_by_role("button").first.click()
    wait_until_drawn(page)


def press(page, key):
    page.keyboard.press(key)
    wait_until_drawn(page)


def type_period(page, text):
    page.get_by_label("Trial period (days)").fill(text)
    press(page, "Enter")


def fold_period(page):
    return float(page.get_by_label("Trial period (days)").input_value())


def trace(page, plot, name):
    script = "(plot, name) => plot.data.find((trace) => trace.name === name)"
    return page.locator(plot).first.evaluate(script, name)


def mag_range(page):
    return page.locator(FOLD).first.evaluate("plot => plot.layout.yaxis.range")


def test_the_drawn_models_are_those_that_were_fitted(b278):
    fitted = b278.sql("select source_id from catalog where fit_type is not null").source_id
    stars = viewed(b278, fitted.tolist()).values()
    assert {star.main.model.kind for star in stars} == {"shapes", "series"}
    phases = np.arange(200) / 200
    for star in stars:
        drawn = star.main.model.at(phases)
        assert np.ptp(drawn) == pytest.approx(star.fit.amplitude, abs=0.005)
        assert drawn.mean() == pytest.approx(star.fit.ks_mag_mean, abs=0.003)
        assert star.epoch == pytest.approx(star.fit.epoch, abs=0.03 * star.fit.period)


def test_the_data_of_a_source_that_does_not_exist_are_left_out(stars):
    source_id = id_of(stars, "binary")
    with stars.workspace.database.connect() as db:
        assert list(stars_data(stars.workspace, db, [source_id, 7])) == [source_id]


def test_a_release_shows_each_band_and_value(stars, page):
    open_released(page, stars, "rrab")
    source_id = id_of(stars, "rrab")
    star = viewed(stars, [source_id])[source_id]
    captions = page.locator("#star-folds figcaption")
    expect(captions).to_contain_text(["fitted RRab shape", "Fourier series", "Ks fit predicts"])

    kept = star.main.curve.where(star.main.kept)
    phase = (kept.hmjd - star.epoch) / star.row.period % 1
    points = trace(page, FOLD, "Points")
    assert points["x"] == pytest.approx([*phase, *(phase + 1)], abs=1e-5)
    assert points["y"] == pytest.approx(np.tile(kept.mag, 2), abs=1e-4)
    assert points["error_y"]["array"] == pytest.approx(np.tile(kept.err, 2), abs=1e-4)
    model = trace(page, FOLD, "Model")
    assert model["y"] == pytest.approx(star.main.model.at(np.array(model["x"])), abs=1e-4)
    optical = trace(page, "#star-folds figure:nth-child(2) .star-plot", "Model")
    days = star.epoch + star.row.period * np.array(optical["x"])
    assert optical["y"] == pytest.approx(14.5 + 0.6 * np.sin(2 * np.pi * days / 0.55), abs=0.04)

    expect(page.locator("#star-evidence tbody th").first).to_have_text("RRab")
    mean = page.locator("#star-values tr", has_text="Intensity mean Ks")
    expect(mean).to_contain_text(f"{star.row.ks_mean:.4f} ± {star.row.ks_mean_err:.4f} mag")
    expect(page.locator("#star-flags")).to_contain_text(star.row.distance_reason)
    page.set_viewport_size({"width": 390, "height": 800})
    page.wait_for_function("document.querySelector('#periodogram-plot').layout.width < 390")
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_the_periodogram_is_astropys(page):
    for name in ("curves.js", "periodogram.js"):
        page.add_script_tag(path=STATIC / "star" / name)
    hmjd, mag, _ = wave(points=150, days=3000)
    err = np.random.default_rng(0).uniform(0.01, 0.05, len(hmjd))
    points = pd.DataFrame({"time": hmjd, "mag": mag, "err": err}).to_dict("records")
    script = """async (points) => {
        const { low, step, power } = await StarPeriodogram.compute(points, [0.4, 1000], () => true);
        return { low, step, power: JSON.stringify(Array.from(power)) };
    }"""
    found = page.evaluate(script, points)
    power = np.array(json.loads(found["power"]))
    frequency = found["low"] + found["step"] * np.arange(len(power))
    assert frequency[[0, -1]] == pytest.approx([0.001, 2.5])
    expected = LombScargle(hmjd, mag, err).power(frequency, method="cython")
    assert np.abs(power - expected).max() < 1e-6


def test_refolding_by_mouse_and_by_keyboard(stars, page):
    open_released(page, stars, "binary")
    drawn = trace(page, "#periodogram-plot", "Power")
    assert drawn["x"][np.argmax(drawn["y"])] == pytest.approx(PERIODS["binary"] / 2, rel=1e-4)
    own = fold_period(page)
    click(page, "Half")
    assert fold_period(page) == pytest.approx(own / 2)
    press(page, "w")
    press(page, "w")
    assert fold_period(page) == pytest.approx(own * 2)
    page.go_back()
    wait_until_drawn(page)
    assert fold_period(page) == pytest.approx(own)
    # A binary's aliases are those of its peak, which is at twice its frequency.
    press(page, "+")
    assert 2 / fold_period(page) == pytest.approx(2 / own + 1, abs=0.01)
    press(page, "o")
    assert "period=" not in page.url

    page.keyboard.press("f")
    page.keyboard.type("0.7 d")
    press(page, "Enter")
    expect(page.locator("#fold-status")).to_contain_text("worse than the catalogue's period")
    for bad in ("", "0", "-0.5", "half", "0x1", "1e999"):
        type_period(page, bad)
        expect(page.locator("#refold-problem")).to_contain_text("Give the period as a number")
        assert page.url.endswith("period=0.7")

    # The click is three pixels beside the peak, which is far more than the peak's width.
    plot = page.locator("#periodogram-plot")
    to_pixels = "(plot, days) => plot._fullLayout.xaxis._offset + plot._fullLayout.xaxis.d2p(days)"
    beside_peak = {"x": plot.evaluate(to_pixels, own / 2) + 3, "y": 100}
    plot.hover(position=beside_peak)
    expect(plot.locator(".hovertext")).to_be_visible()
    plot.click(position=beside_peak)
    expect(page.locator("#fold-status")).to_contain_text("half of the catalogue's period")
    assert fold_period(page) == pytest.approx(PERIODS["binary"] / 2, abs=2e-6)


def test_a_reviewer_mends_a_daily_alias(own_b278, page):
    with server_of(own_b278) as url:
        page.goto(f"{url}#star={ALIASED_STAR}")
        wait_until_drawn(page)
        expect(page.locator("#star-known")).to_contain_text("No loaded catalogue lists this star")
        type_period(page, "0.5127")
        expect(page.locator("#fold-status")).to_contain_text("a daily alias of")
        click(page, "Alias +1/day")
        mended = fold_period(page)
        assert mended == pytest.approx(OGLE_PERIOD, abs=5e-5)
        page.keyboard.press("c")
        expect(page.locator("#star-summary")).to_contain_text("reviewer's", timeout=PATIENCE_MS)
    assert own_b278.value("select period from verdict") == pytest.approx(mended)


def test_odd_stars_do_not_break_the_page(stars, page):
    status = page.locator("#fold-status")
    with server_of(stars) as url:
        page.goto(f"{url}#star={id_of(stars, 'one point')}")
        wait_until_drawn(page)
        expect(status).to_contain_text("This star has no period")
        expect(page.locator("#periodogram-note")).to_contain_text("only 1 visit")
        type_period(page, "0.55")
        assert len(trace(page, FOLD, "Points")["x"]) == 2

        open_star(page, id_of(stars, MARKUP))
        expect(page.locator("#star-name")).to_have_text(MARKUP)
        click_highest_peak(page)
        expect(page.locator("#star-folds figcaption").first).to_contain_text(f"{MARKUP}, folded")
        whole_range = mag_range(page)
        page.locator(FOLD).first.locator("[data-title='Zoom in']").click()
        assert mag_range(page) != whole_range
        page.locator(FOLD).first.locator("[data-title='Reset axes']").click()
        assert mag_range(page) == whole_range

        open_star(page, id_of(stars, "long"))
        expect(page.locator("#series-note")).to_contain_text("100,000 points")
        click_highest_peak(page)
        assert fold_period(page) == pytest.approx(0.55, abs=1e-5)

        open_star(page, 7)
        expect(page.locator("#star-problem")).to_contain_text("This star cannot be shown")
