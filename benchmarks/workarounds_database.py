"""What each of the database's workarounds is worth, on a tile of 200,000 sources."""

from pathlib import Path

import numpy as np
import pandas as pd
import sqlalchemy as sa

from benchmarks.tools import seconds, show
from carpyncho_like.catalog import bulk, database
from carpyncho_like.catalog.models import Candidate, LightCurve, Source
from carpyncho_like.catalog.queries import in_tile
from tests.support.commands import Survey
from tests.support.servers import PostgresServer

SOURCES = 200_000
SOURCES_PER_CANDIDATE = 2000
CANDIDATES = sa.text("SELECT name FROM catalog WHERE tile = 'b278' AND is_candidate")


def main(folder: Path) -> None:
    with _filled(Survey(folder / "sqlite")).workspace.database.connect() as db:
        _compare_statistics(db)
        _time_plain_values(db)
    with PostgresServer() as server:
        survey = _filled(Survey(folder / "postgres", server.new_database()))
        with survey.workspace.database.connect() as db:
            _compare_plans(db)


def _filled(survey: Survey) -> Survey:
    ids = np.repeat(np.arange(SOURCES), 2)
    points = {"id": ids, "hmjd": np.resize([55_000.1, 55_001.1], len(ids)), "mag": 14, "err": 0.1}
    survey.add(pd.DataFrame(points), "--tile", "b278")
    with survey.workspace.database.connect() as db, database.transaction(db):
        sources = np.array(db.scalars(sa.select(Source.id)).all())
        passes = sources % SOURCES_PER_CANDIDATE == 0
        bulk.insert(db, Candidate, {"source_id": sources, "model": "", "is_candidate": passes})
    return survey


def _compare_statistics(db: sa.Connection) -> None:
    def candidates() -> object:
        return db.execute(CANDIDATES).all()

    show("SQLite, a tile's candidates, with our statistics", _ms(seconds(candidates)))
    db.exec_driver_sql("DELETE FROM sqlite_stat1")
    db.exec_driver_sql("ANALYZE sqlite_schema")
    show("SQLite, a tile's candidates, with none", _ms(seconds(candidates)))
    show("SQLite, ANALYZE after every run", _ms(seconds(lambda: db.exec_driver_sql("ANALYZE"))))


def _time_plain_values(db: sa.Connection) -> None:
    values = (np.int64(1), "b278", 5)
    each = seconds(lambda: [database._plain_values(db, None, "", values) for _ in range(1000)])
    show("making a statement's values plain", f"{each * 1e3:.1f} us")


def _compare_plans(db: sa.Connection) -> None:
    query = sa.select(Source.id, LightCurve.points).outerjoin(LightCurve).where(in_tile("b278", 7))

    def batch() -> object:
        return db.execute(query).all()

    show("PostgreSQL, a batch's curves after a load, as planned", _ms(seconds(batch)))
    database.prefer_indexes(db)
    show("PostgreSQL, a batch's curves after a load, by indexes", _ms(seconds(batch)))


def _ms(time_s: float) -> str:
    return f"{time_s * 1e3:.1f} ms"
