"""The explorer on 200,000 variables, in Chromium: from disk, from a static server, and in `review`.

The real variables of b278 are copied inside the database, and their positions, probabilities
and magnitudes are scattered. The site is then written, and `review` served, by the product itself.
"""

import os
import time
from pathlib import Path

import numpy as np
from playwright.sync_api import Page

from benchmarks.copied_stars import TILE, copy_sources, real_stars
from benchmarks.tools import show
from carpyncho_like.catalog.database import snapshot
from carpyncho_like.repository.candidates import read_variables
from carpyncho_like.repository.release_description import describe_release
from carpyncho_like.web.review import ReviewServer
from carpyncho_like.web.site import write_site
from tests.support.commands import Survey
from tests.support.servers import browser_tab, file_server, serving

VARIABLES = 200_000
FIELD_WIDTH_DEG = 12
REPEATS = 5
STEPS = 20
LOOK_MS = 500  # How long a reader stays on a star.

# Each script gives milliseconds until the browser has painted the result.
HELPERS = """
window.paintedWhen = async (isDone) => {
  while (!isDone()) await new Promise(requestAnimationFrame);
  await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  return performance.now();
};
window.textOf = (selector) => document.querySelector(selector)?.textContent;
window.hasPlots = () => document.querySelector("#plots").ariaBusy === "false";
window.hasTable = () => textOf("#table [data-row]") && textOf("#filter-cards .check");
window.hasStar = () => Explorer.state.star === null || textOf("#star-folds .js-plotly-plot");
window.usable = paintedWhen(() => hasTable() && hasStar());
"""
CHANGE = """async ([selector, text]) => {
  const control = document.querySelector(selector);
  const shown = () => textOf("#count") + textOf("#table tbody");
  const before = shown();
  const started = performance.now();
  if (text === null) control.click();
  else {
    control.value = text;
    control.dispatchEvent(new Event("input"));
    control.dispatchEvent(new Event("change"));
  }
  const table = await paintedWhen(() => shown() !== before);
  return [table - started, await paintedWhen(hasPlots) - started];
}"""
NEXT_STAR = """async () => {
  const shown = () => String(document.querySelector("#star-folds .js-plotly-plot").data[0].x);
  const before = shown();
  const started = performance.now();
  document.querySelector("#next-star").click();
  return await paintedWhen(() => shown() !== before) - started;
}"""
VERDICT = """async () => {
  const status = document.getElementById("saving-status"), started = performance.now();
  document.body.dispatchEvent(new KeyboardEvent("keydown", {key: "a", bubbles: true}));
  do await new Promise(requestAnimationFrame);
  while (!status.textContent.startsWith("All saved"));
  return performance.now() - started;
}"""
# What is timed, with the control and the text typed into it, or None for a click.
ACTIONS = {
    "filter by range": ('[aria-label="period min"]', "0.5"),
    "filter by type": ("#filter-cards input[type=checkbox]", None),
    "sort by number": ("#table th:nth-child(7) button", None),
    "sort by name": ("#table th:nth-child(1) button", None),
    "search by name": ("#search", "ogle-blg-rrlyr-12345"),
    "search by position": ("#search", "18:03:00 -30:00:00"),
}


def main(folder: Path) -> None:
    survey = real_stars(folder / "survey")
    with survey.workspace.database.connect() as db:
        originals = read_variables(db, [TILE]).source_id.to_numpy()
    copy_sources(survey, np.resize(originals, VARIABLES - len(originals)), FIELD_WIDTH_DEG)
    release = folder / "release"
    write_release_site(survey, release)
    measure_all(survey, release)


def write_release_site(survey: Survey, release: Path) -> None:
    workspace = survey.workspace
    with workspace.database.connect() as db, snapshot(db):
        about = describe_release(workspace, db, "Benchmark", [TILE])
        stars = read_variables(db, [TILE])
        started = time.perf_counter()
        write_site(workspace, db, release, about, stars, {})
    seconds = time.perf_counter() - started
    megabytes = sum(path.stat().st_size for path in release.rglob("*.js")) / 1e6
    show(f"writing the site of {len(stars):,} variables", f"{seconds:.0f} s, {megabytes:.0f} MB")


def measure_all(survey: Survey, release: Path) -> None:
    _measure("from disk", (release / "index.html").as_uri())
    with serving(file_server(release)) as url:
        _measure("static server", url)
    started = time.perf_counter()
    server = ReviewServer(survey.workspace, [], "benchmark", 0)
    show("review: starting the server", f"{time.perf_counter() - started:.1f} s")
    with serving(server):
        _measure("review", server.url)
    show("load average, on this many cores", f"{os.getloadavg()[0]:.1f} on {os.cpu_count()}")


def _measure(mode: str, url: str) -> None:
    with browser_tab() as tab:
        tab.add_init_script(HELPERS)
        _show_times(f"{mode}: usable", [_open(tab, url) for _ in range(REPEATS)])
        for action, control in ACTIONS.items():
            times = [_change(tab, control) for _ in range(REPEATS)]
            _show_times(f"{mode}: {action}", [table for table, _ in times])
            _show_times(f"{mode}: {action}, with all plots", [plots for _, plots in times])
        _show_times(f"{mode}: the next star", _step_through_stars(tab))
        if mode == "review":
            _show_times("review: from a key to a saved verdict", _give_verdicts(tab))


def _open(tab: Page, url: str) -> float:
    tab.goto("about:blank")
    tab.goto(url)
    milliseconds = tab.evaluate("usable")
    tab.evaluate("paintedWhen(hasPlots)")
    return milliseconds


def _change(tab: Page, control: tuple[str, str | None]) -> list[float]:
    times = tab.evaluate(CHANGE, control)
    tab.go_back()
    tab.wait_for_timeout(LOOK_MS)
    tab.evaluate("paintedWhen(hasPlots)")
    return times


def _step_through_stars(tab: Page) -> list[float]:
    tab.locator("#table a").first.click()
    tab.wait_for_selector("#star-folds .js-plotly-plot")
    tab.evaluate("paintedWhen(hasPlots)")
    times = []
    for _ in range(STEPS):
        tab.wait_for_timeout(LOOK_MS)
        times.append(tab.evaluate(NEXT_STAR))
    return times


def _give_verdicts(tab: Page) -> list[float]:
    times = []
    for _ in range(STEPS):
        tab.wait_for_timeout(LOOK_MS)
        times.append(tab.evaluate(VERDICT))
    return times


def _show_times(what: str, milliseconds: list[float]) -> None:
    show(f"{what}: median; worst", f"{np.median(milliseconds):.0f}; {max(milliseconds):.0f} ms")
