"""The explorer on 200,000 variables, in Chromium: from disk, from a static server, and in `review`.

The real variables of b278 are copied inside the database, and their positions, probabilities
and magnitudes are scattered. The site is then written, and `review` served, by the product itself.
"""

import os
import time
from pathlib import Path

import numpy as np
import sqlalchemy as sa
from playwright.sync_api import Page

from benchmarks.tools import show
from carpyncho_like.catalog.database import snapshot, transaction
from carpyncho_like.catalog.schema import refresh_statistics
from carpyncho_like.repository.candidates import read_variables
from carpyncho_like.repository.release_description import describe_release
from carpyncho_like.web.review import ReviewServer
from carpyncho_like.web.site import write_site
from tests.support.commands import Survey
from tests.support.servers import browser_tab, file_server, serving
from training import DATA

VARIABLES = 200_000
FIRST_COPY_ID = 32_780_002_000_000
REPEATS = 5
STEPS = 20
LOOK_MS = 500  # How long a reader stays on a star.
# SQLite's random() spans 64 bits. Two draws give a peaked scatter from -1 to 1.
SCATTER = "((random() / 1.8e19) + (random() / 1.8e19))"
# The tables of a star, with those columns in which a copy differs from its original.
CHANGES_OF_TABLES = {
    "source": {
        "id": "copy_id",
        "name": "copy_id",
        "ra": f"ra + 8 * {SCATTER}",
        "dec": f"dec + 8 * {SCATTER}",
    },
    "light_curve": {},
    "feature": {},
    "candidate": {"probability": f"probability * (0.99 + 0.01 * {SCATTER})"},
    "fit": {"ks_mean": f"ks_mean + {SCATTER}", "j_mean": f"ks_mean + 1.2 + {SCATTER}"},
    "distance": {},
    "known_variable": {"vs_id": f"'OGLE-BLG-RRLYR-' || (copy_id - {FIRST_COPY_ID})"},
}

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
    survey = Survey(folder / "survey")
    survey("import", DATA / "b278/light_curves.parquet", "--stars", DATA / "b278/stars.parquet")
    survey.run()
    copy_variables(survey)
    release = folder / "release"
    write_release_site(survey, release)
    measure_all(survey, release)


def copy_variables(survey: Survey) -> None:
    with survey.workspace.database.connect() as db:
        originals = read_variables(db, ["b278"]).source_id.to_numpy()
        copied = np.resize(originals, VARIABLES - len(originals)).tolist()
        with transaction(db):
            db.exec_driver_sql("CREATE TEMP TABLE copies (copy_id, original_id)")
            pairs = list(enumerate(copied, FIRST_COPY_ID))
            db.exec_driver_sql("INSERT INTO copies VALUES (?, ?)", pairs)
            for table, changes in CHANGES_OF_TABLES.items():
                _copy_rows(db, table, {"source_id": "copy_id"} | changes)
        refresh_statistics(db)


def _copy_rows(db: sa.Connection, table: str, changes: dict[str, str]) -> None:
    names = [column["name"] for column in sa.inspect(db).get_columns(table)]
    values = ", ".join(changes.get(name, f'"{name}"') for name in names)
    key = "id" if table == "source" else "source_id"
    db.exec_driver_sql(
        f"INSERT INTO {table} SELECT {values} FROM copies CROSS JOIN {table} ON {key} = original_id"
    )


def write_release_site(survey: Survey, release: Path) -> None:
    workspace = survey.workspace
    with workspace.database.connect() as db, snapshot(db):
        about = describe_release(workspace, db, "Benchmark", ["b278"])
        stars = read_variables(db, ["b278"])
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


def _show_times(what: str, milliseconds: list[float]) -> None:
    show(f"{what}: median; worst", f"{np.median(milliseconds):.0f}; {max(milliseconds):.0f} ms")
