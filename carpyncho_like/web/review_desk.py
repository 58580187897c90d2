"""All that the review server reads from a workspace and writes to it, for one reviewer."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

import sqlalchemy as sa

from carpyncho_like.catalog.database import snapshot
from carpyncho_like.catalog.models import Source
from carpyncho_like.engine.worker import outage_cause
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.errors import CarpynchoError, OutageError
from carpyncho_like.repository import vetting
from carpyncho_like.repository.cones import Cone, nearest_sources
from carpyncho_like.repository.star_names import sources_named
from carpyncho_like.repository.verdicts import Judgement, read_histories, version_of
from carpyncho_like.web.review_protocol import VerdictRequest, carry_out, judgement_id
from carpyncho_like.web.review_table import ReviewTable
from carpyncho_like.web.star_data import Json, stars_data

# A run may hold the database for long. The page says so after this wait, and tries again.
LOCK_WAIT_MS = 2000
UNDO_DEPTH = 500
MAX_FOUND_SOURCES = 1000


class UnknownSource(CarpynchoError):
    """The catalogue has no source with that id."""


@dataclass(frozen=True)
class Found:
    """What a search gives. `limit` is the number of sources at which it stopped, if it did."""

    rows: list[Json]
    limit: int | None = None


class Desk:
    """Each method raises `OutageError` if the database is locked or out of reach."""

    def __init__(self, workspace: Workspace, tiles: list[str], reviewer: str) -> None:
        self.workspace = workspace
        self.tiles = tiles
        self.reviewer = reviewer
        self._table_lock = threading.Lock()
        with self._reading() as db:
            self.table = ReviewTable(db, tiles)

    def refresh_table(self) -> None:
        """Read the table anew if a run has changed it."""
        with self._table_lock, self._reading() as db:
            if self.table.is_outdated(db):
                self.table = ReviewTable(db, self.tiles)

    def changed_rows(self) -> list[Json]:
        """The rows that verdicts have changed since the table was read."""
        with self._reading() as db:
            return self.table.changed_rows(db)

    def rows_named(self, name: str) -> Found:
        """The rows of the sources with this name, be they in the table or not."""
        with self._reading() as db:
            return Found(self.table.rows(db, set(sources_named(db, name, self.tiles))))

    def rows_near(self, cone: Cone) -> Found:
        """The rows of the nearest sources within a circle, be they in the table or not."""
        with self._reading() as db:
            ids = nearest_sources(db, self.tiles, cone, MAX_FOUND_SOURCES + 1)
            rows = self.table.rows(db, set(ids[:MAX_FOUND_SOURCES]))
        return Found(rows, limit=MAX_FOUND_SOURCES if len(ids) > MAX_FOUND_SOURCES else None)

    def star(self, source: int) -> Json:
        """All that the page shows of one source, with its history, the oldest first."""
        with self._reading() as db:
            _require_source(db, source)
            history = read_histories(db, [source])[source]
            return stars_data(self.workspace, db, [source])[source] | {
                "history": [_for_page(judgement) for judgement in history],
                "version": version_of(history),
            }

    def undoable(self) -> list[Json]:
        """This reviewer's latest judgements, the oldest first. One on twins is listed once."""
        with self._reading() as db:
            rows = vetting.latest_by(db, self.reviewer, UNDO_DEPTH)
            primaries = vetting.primary_sources(db, self.tiles, {row.source_id for row in rows})
        return [
            {"id": judgement_id(row), "source": str(row.source_id), "name": row.name}
            for row in reversed(rows)
            if row.source_id in primaries
        ]

    def judge(self, source: int, request: VerdictRequest) -> None:
        """Give or undo a judgement."""
        with self._connect() as db:
            _require_source(db, source)
            carry_out(db, source, self.reviewer, request)

    @contextmanager
    def _reading(self) -> Iterator[sa.Connection]:
        with self._connect() as db, snapshot(db):
            yield db

    @contextmanager
    def _connect(self) -> Iterator[sa.Connection]:
        database = self.workspace.database
        # SQLite would put an empty database in the place of a lost one.
        if database.is_sqlite and not Path(str(database)).exists():
            raise OutageError(f"the database {database} is missing")
        wait_setting = "PRAGMA busy_timeout" if database.is_sqlite else "SET lock_timeout"
        try:
            with database.connect() as db:
                db.exec_driver_sql(f"{wait_setting} = {LOCK_WAIT_MS}")
                yield db
        except Exception as error:
            cause = outage_cause(error)
            if cause:
                raise OutageError(f"the database is busy or out of reach ({cause})") from None
            raise


def _require_source(db: sa.Connection, source: int) -> None:
    if db.scalar(sa.select(Source.id).where(Source.id == source)) is None:
        raise UnknownSource(f"the catalogue has no source {source}")


def _for_page(judgement: Judgement) -> Json:
    time = judgement.reviewed_at.isoformat()
    return asdict(judgement) | {"id": judgement_id(judgement), "reviewed_at": time}
