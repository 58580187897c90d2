"""The reports of `evaluate`, in the terminal, as JSON and in Chromium."""

import io
import json
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_rgb
from matplotlib.image import imread

from carpyncho_like.plots import evaluation as figures
from carpyncho_like.plots.style import as_png
from carpyncho_like.science.classify.missed_stars import missed_stars
from carpyncho_like.web.report import write_report
from tests.science.test_missed_stars import FEATURES, sources
from tests.support.commands import Survey
from tests.support.curves import simulated

# Python's way to print an interval, a dictionary or a missing value.
RAW_VALUE = re.compile(r"\[[\d.]+, [\d.]+\)|\{'|\b(nan|None)\b")
BAR_TEXT = re.compile(r"[\d.]+%, [\d,]+ of [\d,]+ \([\d.]+% to [\d.]+%\)")
MARKUP = "<img src=x onerror=alert(1)>"


@dataclass
class Report:
    printed: str
    saved: dict
    html: Path


def evaluate(survey, folder, *options):
    printed = survey("evaluate", "-o", folder / "r.html", *options).out
    saved = json.loads((folder / "r.json").read_text())
    return Report(" ".join(printed.split()), saved, folder / "r.html")


def kinds(report):
    return [caveat["kind"] for caveat in report.saved["caveats"]]


@pytest.fixture(scope="module")
def tiles(tmp_path_factory):
    """Simulated tiles, mostly of constant stars. One has too few visits for the model."""
    survey = Survey(tmp_path_factory.mktemp("tiles") / "survey")
    for seed, (tile, stars, visits) in enumerate([("a", 400, 45), ("sparse", 60, 12)]):
        truth, points = simulated(stars, visits, seed, 0.06)
        known = np.where(np.arange(stars) % 4, truth.kind, "")
        path = survey.root / "stars.csv"
        pd.DataFrame({"id": range(stars), "vs_type": known}).to_csv(path, index=False)
        survey.add(points, "--tile", tile, "--stars", path)
    survey.run()
    return survey


@pytest.fixture(scope="module")
def known(tiles, tmp_path_factory):
    return evaluate(tiles, tmp_path_factory.mktemp("known"), "--trees", 3)


@pytest.fixture(scope="module")
def injected(tiles, tmp_path_factory):
    return evaluate(tiles, tmp_path_factory.mktemp("injected"), "--inject", "--count", 80)


def test_real_rr_lyrae_alone_give_no_precision_and_no_independent_recall(data, survey, page):
    stars = pd.read_parquet(data / "b278/stars.parquet").head(30)
    points = pd.read_parquet(data / "b278/light_curves.parquet")
    stars.to_parquet("stars.parquet")
    chosen = points[points.iloc[:, 0].isin(stars.id)]
    survey.add(chosen, "--tile", "renamed", "--stars", "stars.parquet")
    survey.set(THRESHOLD=0.35)
    survey.run()
    report = evaluate(survey, Path.cwd())
    page.goto(report.html.as_uri())
    assert report.saved["overall"]["precision"] is None
    assert {row["precision"] for row in report.saved["by_type"]} == {None}
    assert report.saved["by_tile"] == {}
    assert report.saved["threshold"] == 0.35
    for text in (report.printed, page.inner_text("body"), json.dumps(report.saved)):
        assert "there can be no false alarm" in text
        assert "trained on the real RR Lyrae of b278, where 30 of these 30 lie" in text
    assert "%" not in page.get_by_role("group", name="Precision").inner_text()


def test_the_answer_agrees_with_the_catalogue(tiles, known):
    catalog = tiles.catalog()
    candidates = catalog[catalog.is_candidate == 1]
    right = candidates.vs_type.str.startswith("RRLyr", na=False).sum()
    summary, alarms = known.saved["summary"], known.saved["false_alarms"]
    assert summary["recall"]["count"] == right
    assert summary["recall"]["total"] == catalog.vs_type.str.startswith("RRLyr", na=False).sum()
    assert summary["precision"]["value"] == right / len(candidates)
    assert alarms["unlisted"] == candidates.vs_type.isna().sum() > 0
    assert alarms["known_other_type"] == candidates.vs_type.notna().sum() - right
    assert kinds(known) == ["out_of_domain", "unlisted_candidates", "rich_in_rr_lyrae"]


def test_completeness_counts_the_injected_rr_lyrae(injected):
    summary = injected.saved["summary"]
    rows = {name: row for name, row in injected.saved["confusion"].items() if "RRLyr" in name}
    assert summary["completeness"]["count"] == sum(row[name] for name, row in rows.items())
    assert summary["completeness"]["total"] == sum(sum(row.values()) for row in rows.values())
    assert summary["precision"]["value"] is None
    assert kinds(injected) == ["out_of_domain", "hosts_reused", "simulated"]


def test_each_tile_gets_other_injected_stars(injected):
    first, second = injected.saved["completeness"].values()
    assert [row["stars"] for row in first["kind"]] != [row["stars"] for row in second["kind"]]


@pytest.mark.parametrize("name", ["known", "injected"])
def test_a_report_opens_with_the_answer_and_hides_nothing(name, request, page):
    report = request.getfixturevalue(name)
    recall = report.saved["summary"]["recall"]
    messages = []
    page.on("console", lambda message: messages.append(message.text))
    page.goto(report.html.as_uri())
    page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
    shown = " ".join(page.inner_text("body").split())

    for text in (report.printed, shown):
        opening = text[: text.index(report.saved["caveats"][0]["text"])]
        assert f"{recall['count']} of {recall['total']}" in opening
        assert f"{recall['low']:.1%} to {recall['high']:.1%}" in opening
        assert "0.2 (the model's own)" in opening
        assert "a, sparse" in opening
        assert report.saved["date"] in opening
        assert not RAW_VALUE.search(text)

    bars = page.locator("td:has(.bar)").all_inner_texts()
    assert len(bars) == page.locator(".interval").count() > 10
    assert all(BAR_TEXT.search(text) for text in bars)
    assert any(text.strip().startswith("0%, 0 of") for text in bars)
    assert page.get_by_role("cell", name="no stars", exact=True).count() > 0
    assert page.locator(".empty .bar").count() == 0

    for width in (1280, 390):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") == width
    assert messages == []


def test_names_stay_text_and_missed_stars_fit_a_phone(tiles, known, page):
    name = MARKUP + "x" * 80
    star = known.saved["mistakes"]["false positives"][0] | {"vs_type": name}
    study = missed_stars(sources(300), FEATURES, trees=30)
    changes = {"model": name, "tiles": [name], "mistakes": {"false positives": [star]}}
    report = known.saved | changes | {"missed_stars": study, "undersampling": {}}
    write_report(tiles.workspace, report, Path("r.html"), Path("r.json"))
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(Path("r.html").resolve().as_uri())
    assert name in page.inner_text("h1")
    assert f"known as {name}" in page.inner_text("figcaption")
    assert page.locator("img[src=x]").count() == 0
    assert page.get_by_alt_text("The importance of each feature").count() == 1
    assert page.get_by_alt_text("of found and missed RRc").count() == 3
    assert "RRab has too few" in page.inner_text("body")
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_lines_that_coincide_all_show():
    full, rest = figures.precision_figures("t", {name: [0.5] * 50 for name in "abcde"})
    pixels = imread(io.BytesIO(as_png(full)))[:, :, :3]
    height, width, _ = pixels.shape
    x, y = full.axes[0].transData.transform((0.5, 0.5)) / full.bbox.size
    row = round(height * (1 - y))
    across_lines = pixels[row - 8 : row + 8, round(width * x)]
    assert len(rest.axes[0].lines) == 1
    for line in full.axes[0].lines:
        assert np.abs(across_lines - to_rgb(line.get_color())).max(axis=1).min() < 0.25
