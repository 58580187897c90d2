"""The cookbook on a million sources, and a verdict among them.

The real stars of b278 are joined by filler sources of ten points each, none of them a candidate.
"""

from functools import partial
from pathlib import Path

import numpy as np

import carpyncho_like
from benchmarks.tools import seconds, show
from carpyncho_like.catalog import bulk, readonly
from carpyncho_like.catalog.database import transaction
from carpyncho_like.catalog.models import Candidate, KnownVariable, LightCurve, Source
from carpyncho_like.catalog.models.features import feature
from carpyncho_like.catalog.point_layout import POINT_BYTES
from carpyncho_like.catalog.queries import SOURCES_PER_BATCH
from carpyncho_like.catalog.schema import refresh_statistics
from carpyncho_like.web.review import ReviewServer
from tests.support.commands import Survey, code_blocks
from tests.support.servers import PostgresServer, browser_tab, serving
from training import DATA

FILLERS = 1_000_000
# One filler in so many is a known variable, with an id to look up.
KNOWN_EVERY = 50
# One filler in so many has a type of our own, and these take turns.
TYPED_EVERY = 100
FILLER_TYPES = ("ECL-NC", "ECL-C", "ECL-ELL", "LPV", "other")
QUERIES = (
    "candidates",
    "one_type",
    "star",
    "curve",
    "cone",
    "amplitudes",
    "distances",
    "metallicity",
    "completeness",
    "known_types",
)
VERDICT = """async () => {
  const status = document.getElementById("saving-status"), started = performance.now();
  document.body.dispatchEvent(new KeyboardEvent("keydown", {key: "a", bubbles: true}));
  do await new Promise(requestAnimationFrame);
  while (!status.textContent.startsWith("All saved"));
  return performance.now() - started;
}"""


def main(folder: Path) -> None:
    with PostgresServer() as server:
        for name, url in (("SQLite", None), ("PostgreSQL", server.new_database())):
            survey = Survey(folder / name, url)
            survey(
                "import", DATA / "b278/light_curves.parquet", "--stars", DATA / "b278/stars.parquet"
            )
            survey.run()
            _fill(survey)
            _queries(survey, name)
            _review(survey, name)


def _fill(survey: Survey) -> None:
    rng = np.random.default_rng(0)
    ids = 32_780_002_000_000 + np.arange(FILLERS)
    sky = {"ra": rng.uniform(270, 271.8, FILLERS), "dec": rng.uniform(-31, -29.6, FILLERS)}
    curve = {
        "band": "Ks",
        "n_points": 10,
        "sample_rank": 0,
        "points": [bytes(10 * POINT_BYTES)] * FILLERS,
    }
    with survey.workspace.database.connect() as db:
        with transaction(db):
            sources = {
                "id": ids,
                "tile_id": 3278,
                "batch": ids % 10**7 // SOURCES_PER_BATCH,
                "name": ids.astype(str),
            }
            bulk.insert(db, Source, sources | sky)
            bulk.insert(db, LightCurve, {"source_id": ids} | curve)
            bulk.insert(db, feature, {"source_id": ids, "PeriodLS": 0.3})
            var_types = np.full(FILLERS, None)
            var_types[::TYPED_EVERY] = np.resize(FILLER_TYPES, FILLERS // TYPED_EVERY)
            scores = {"source_id": ids, "model": "x", "is_candidate": False, "period": 0.3}
            bulk.insert(db, Candidate, scores | {"var_type": var_types})
            known_ids = ids[::KNOWN_EVERY]
            known = {"source_id": known_ids, "catalog": "x", "vs_type": "EW", "is_best": True}
            names = [f"OGLE-BLG-ECL-{number}" for number in range(len(known_ids))]
            bulk.insert(db, KnownVariable, known | {"vs_id": names})
        refresh_statistics(db)


def _queries(survey: Survey, name: str) -> None:
    database = survey.workspace.database
    catalogue = carpyncho_like.open_workspace(survey.root)
    sql = {
        title: partial(lambda query: list(readonly.stream(database, query)), query)
        for title, query in zip(QUERIES, code_blocks("docs/cookbook.md", "sql"), strict=True)
    }
    python = {
        "candidates": partial(catalogue.candidates, "b278"),
        "variables": partial(catalogue.variables, "ECL-C"),
        "light_curve": partial(catalogue.light_curve, "32780000005228"),
        "known_name": partial(catalogue.light_curve, "ogle-blg-ecl-12345"),
        "cone": partial(catalogue.cone, 270.753, -30.864, 60),
        "query": partial(catalogue.query, "select * from catalog where source_id = 32780000005228"),
    }
    for interface, calls in (("SQL", sql), ("Python", python)):
        show(
            f"{name}, {interface} (ms)",
            " ".join(f"{k} {seconds(call, 5) * 1e3:.0f}" for k, call in calls.items()),
        )


def _review(survey: Survey, name: str) -> None:
    server = ReviewServer(survey.workspace, [], "x", 0)
    with browser_tab() as tab, serving(server):
        tab.goto(server.url)
        tab.wait_for_selector("#star-details")
        times = []
        for _ in range(20):
            tab.wait_for_timeout(1000)
            times.append(tab.evaluate(VERDICT))
    show(
        f"{name}, from a key to a saved verdict: median; worst",
        f"{np.median(times):.0f}; {max(times):.0f} ms",
    )
