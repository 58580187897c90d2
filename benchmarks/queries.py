"""The cookbook, the Python methods, the ORM and `review`, on a tile and one ten times as large.

Work that returns a fixed number of stars should take the same time on both.
"""

from functools import partial
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import sqlalchemy as sa
from werkzeug.test import Client

import carpyncho_like
from benchmarks.copied_stars import FIRST_COPY_ID, TILE, whole_tile
from benchmarks.growth import Growth, Trial, on_both_databases
from carpyncho_like import Catalogue
from carpyncho_like.catalog import readonly
from carpyncho_like.orm import Candidate, Source, Verdict
from carpyncho_like.web.review import ANY_FREE_PORT, ReviewServer
from tests.support.commands import Survey, code_blocks

USUAL_SOURCES = 50_000
STAR = "32780000005228"
KNOWN_NAME = "ogle-blg-rrlyr-2000100"
CENTRE_DEG = {"ra": 270.753, "dec": -30.864}
COOKBOOK = (
    "a tile's candidates",
    "one type",
    "one star",
    "its curve",
    "a cone of 1'",
    "periods and amplitudes",
    "distances",
    "metallicity by tile",
    "completeness",
    "types against the known",
)
# One source in so many is read, or judged, star by star.
LOOPED_EVERY = 10
JUDGED_EVERY = 500


def main(folder: Path) -> None:
    on_both_databases(folder, USUAL_SOURCES, _measure)


def _measure(growth: Growth, trial: Trial) -> None:
    survey = whole_tile(trial.root, trial.url, trial.size)
    catalogue = carpyncho_like.open_workspace(survey.root)
    _time_cookbook(growth, survey)
    _time_python(growth, catalogue)
    _time_review(growth, survey)
    _time_orm(growth, catalogue, trial.size)


def _time_cookbook(growth: Growth, survey: Survey) -> None:
    database = survey.workspace.database

    def fetch(query: str) -> object:
        return list(readonly.stream(database, query))

    for title, query in zip(COOKBOOK, code_blocks("docs/cookbook.md", "sql"), strict=True):
        growth.time_call(f"SQL: {title}", partial(fetch, query))


def _time_python(growth: Growth, catalogue: Catalogue) -> None:
    calls = {
        "candidates": partial(catalogue.candidates),
        "candidates of a tile": partial(catalogue.candidates, TILE),
        "variables": partial(catalogue.variables),
        "variables of one type": partial(catalogue.variables, "ECL-C", TILE),
        "light_curve, by name": partial(catalogue.light_curve, STAR),
        "light_curve, by OGLE's id": partial(catalogue.light_curve, KNOWN_NAME),
        "cone of 1'": partial(catalogue.cone, CENTRE_DEG["ra"], CENTRE_DEG["dec"], 60),
        "query of every position": partial(catalogue.query, "SELECT name, ra, dec FROM catalog"),
        "plot_star": partial(catalogue.plot_star, STAR),
        "plot": partial(catalogue.plot, "period-amplitude"),
    }
    catalogue.plot_star(STAR)  # The first plot loads Matplotlib.
    for title, call in calls.items():
        growth.time_call(f"Python: {title}", call)


def _time_review(growth: Growth, survey: Survey) -> None:
    """The server's share of each action. `benchmarks/explorer.py` times the browser's."""
    start = partial(ReviewServer, survey.workspace, [], "x", ANY_FREE_PORT)
    growth.time_call("review: starting", lambda: start().server_close())
    with start() as server:
        client = Client(server.app)
        token = dict(parse_qsl(urlsplit(server.url).query))

        def ask(route: str, body: object = None, **parameters: object) -> None:
            method = "POST" if body else "GET"
            answer = client.open(route, method=method, json=body, query_string=token | parameters)
            if answer.status_code != 200:
                raise RuntimeError(answer.text)

        star = f"/stars/{FIRST_COPY_ID}"
        requests = {
            "the page": partial(ask, "/"),
            "a star": partial(ask, star),
            "a verdict": partial(ask, star, {"action": "accept", "subtype": "RRab"}),
            "others' verdicts": partial(ask, "/verdicts"),
            "search for a name that no star has": partial(ask, "/find", name="V1"),
            "search within 5''": partial(ask, "/find", **CENTRE_DEG, radius=5),
            "search within a degree": partial(ask, "/find", **CENTRE_DEG, radius=3600),
        }
        for title, request in requests.items():
            growth.time_call(f"review: {title}", request)


def _time_orm(growth: Growth, catalogue: Catalogue, size: int) -> None:
    def read(query: sa.Select) -> object:
        with catalogue.session() as session:
            stars = session.scalars(query)
            return [(star.light_curves["Ks"].mag.mean(), star.fit, star.verdict) for star in stars]

    def judge() -> None:
        with catalogue.session() as session:
            for star in session.scalars(sa.select(Source).where(Source.id % JUDGED_EVERY == 7)):
                star.verdicts.append(Verdict(verdict="accepted", subtype="RRab"))
            session.commit()

    def edit() -> None:
        with catalogue.session() as session:
            session.get_one(Source, FIRST_COPY_ID).j_mag = 15.12
            session.commit()

    sources = sa.select(Source)
    candidates = sources.join(Source.candidate).where(Candidate.is_candidate)
    growth.time_call("ORM: one star", partial(read, sources.where(Source.name == STAR)))
    growth.time_call("ORM: a loop over the candidates", partial(read, candidates))
    tenth = sources.limit(size // LOOPED_EVERY)
    growth.time_once(f"ORM: a loop over 1 source in {LOOPED_EVERY}", partial(read, tenth))
    growth.time_once(f"ORM: a verdict on 1 source in {JUDGED_EVERY}", judge)
    growth.time_once("ORM: editing one source", edit)
