"""Makes a large catalogue in seconds, by copying the stars of a small one inside its database."""

from pathlib import Path

import numpy as np
import pandas as pd
import sqlalchemy as sa

from carpyncho_like.catalog import bulk
from carpyncho_like.catalog.database import now, transaction
from carpyncho_like.catalog.models import Source, Twin, Verdict
from carpyncho_like.catalog.queries import SOURCES_PER_BATCH
from carpyncho_like.catalog.schema import metadata, refresh_statistics
from tests.support.commands import Survey
from tests.support.curves import simulated
from training import DATA

TILE = "b278"
# Beyond the numbers of the tile's real sources.
FIRST_COPY_NUMBER = 2_000_000
FIRST_COPY_ID = 32_780_000_000_001 + FIRST_COPY_NUMBER
SIMULATED_STARS = 500
SIMULATED_VISITS = 30
# Of a whole tile's sources, one in so many has a type, a twin or a verdict.
TYPED_EVERY = 100
TWIN_EVERY = 10
VERDICT_EVERY = 500

_COPIES = sa.Table(
    "copies",
    sa.MetaData(),
    sa.Column("copy_id", sa.BigInteger),
    sa.Column("original_id", sa.BigInteger),
    sa.Column("copy_number", sa.Integer),
    sa.Column("copy_ra", sa.Double),
    sa.Column("copy_dec", sa.Double),
    sa.Column("scatter", sa.Double),
    prefixes=["TEMPORARY"],
)
# The tables of a star, with those columns in which a copy differs from its original.
_CHANGES_OF_TABLES = {
    "source": {
        "id": "copy_id",
        "name": "CAST(copy_id AS text) || 'c'",
        "batch": f"copy_number / {SOURCES_PER_BATCH}",
        "ra": "copy_ra",
        "dec": "copy_dec",
    },
    "light_curve": {},
    "feature": {},
    "candidate": {"probability": "probability * (0.99 + 0.01 * scatter)"},
    "fit": {"ks_mean": "ks_mean + scatter", "j_mean": "ks_mean + 1.2 - scatter"},
    "distance": {},
    "distance_note": {},
    "known_variable": {"vs_id": "'OGLE-BLG-RRLYR-' || copy_number"},
}


def real_stars(root: Path, url: str | None = None) -> Survey:
    """A finished workspace with the real RR Lyrae of the tile."""
    survey = Survey(root, url)
    survey("import", DATA / "b278/light_curves.parquet", "--stars", DATA / "b278/stars.parquet")
    survey.run()
    return survey


def whole_tile(root: Path, url: str | None, sources: int) -> Survey:
    """A finished workspace whose tile has this many copies, most of them of constant stars."""
    survey = real_stars(root, url)
    survey.add(simulated(SIMULATED_STARS, SIMULATED_VISITS)[1], "--tile", TILE)
    survey.run()
    stars = survey.sql("SELECT source_id, var_type, vs_type FROM catalog ORDER BY source_id")
    constant = stars.source_id[stars.var_type.isna() & stars.vs_type.isna()]
    typed = stars.source_id[stars.var_type.notna()].sample(frac=1, random_state=0)
    originals = np.resize(constant, sources)
    originals[::TYPED_EVERY] = np.resize(typed, len(originals[::TYPED_EVERY]))
    ids = copy_sources(survey, originals, width_deg=1.5)
    with survey.workspace.database.connect() as db:
        with transaction(db):
            _add_twins(db, ids[::TWIN_EVERY])
            verdict = {"number": 1, "verdict": "rejected", "reviewer": "x", "reviewed_at": now()}
            bulk.insert(db, Verdict, {"source_id": ids[::VERDICT_EVERY], **verdict})
        refresh_statistics(db)
    return survey


def copy_sources(survey: Survey, originals: np.ndarray, width_deg: float) -> np.ndarray:
    """Add a copy for each of these ids, in a square on the tile's centre. Returns their ids."""
    rng = np.random.default_rng(0)
    count = len(originals)
    ids = FIRST_COPY_ID + np.arange(count)
    copies = {
        "copy_id": ids,
        "original_id": originals,
        "copy_number": FIRST_COPY_NUMBER + np.arange(count),
        "copy_ra": 271.1 + width_deg * rng.uniform(-0.5, 0.5, count),
        "copy_dec": -30.2 + width_deg * rng.uniform(-0.5, 0.5, count),
        "scatter": rng.triangular(-1, 0, 1, count),
    }
    with survey.workspace.database.connect() as db:
        with transaction(db):
            _COPIES.create(db)
            bulk.insert(db, _COPIES, copies)
            for name, changes in _CHANGES_OF_TABLES.items():
                _copy_rows(db, metadata.tables[name], {"source_id": "copy_id"} | changes)
        refresh_statistics(db)
    return ids


def _copy_rows(db: sa.Connection, table: sa.Table, changes: dict[str, str]) -> None:
    quoted = {column.name: f'"{column.name}"' for column in table.c}
    values = [changes.get(name, quoted[name]) for name in quoted]
    key = "id" if table.name == Source.__tablename__ else "source_id"
    db.exec_driver_sql(
        f"INSERT INTO {table.name} ({', '.join(quoted.values())}) SELECT {', '.join(values)} "
        f"FROM copies CROSS JOIN {table.name} WHERE {key} = original_id"
    )


def _add_twins(db: sa.Connection, ids: np.ndarray) -> None:
    """Pair each of these sources with the next."""
    pairs = pd.DataFrame({"source_id": ids, "twin_id": ids + 1})
    bulk.insert(db, Twin, pairs)
    bulk.insert(db, Twin, pairs.set_axis(["twin_id", "source_id"], axis=1))
