"""The explorer's table while reviewing: read once, with later verdicts laid over it."""

import math

import sqlalchemy as sa
import xxhash

from carpyncho_like.catalog import bulk
from carpyncho_like.repository import vetting
from carpyncho_like.repository.candidates import COLUMNS
from carpyncho_like.web.helper_columns import helper_columns
from carpyncho_like.web.star_data import Json
from carpyncho_like.web.table_data import table_data

# With more changed stars than this, the table is read anew instead of being mended by the page.
MAX_CHANGED_STARS = 2000


class ReviewTable:
    """The stars of some tiles, as they stood at one moment."""

    def __init__(self, db: sa.Connection, tiles: list[str]) -> None:
        self._tiles = tiles
        self._work_done = vetting.work_done(db, tiles)
        self._verdict_times = vetting.verdict_times(db, tiles)
        stars = vetting.read_reviewable(db, tiles)
        self._ids = set(stars.source_id.tolist())
        self._rows_digest = xxhash.xxh3_64_hexdigest(stars.source_id.sort_values().to_numpy())
        self.scripts = table_data(db, stars)

    def script(self, name: str) -> str:
        """A script of the table, which a tab that holds another table's rows will not take."""
        return f'if (TableRows.are("{self._rows_digest}")) {self.scripts[name]}'

    def is_outdated(self, db: sa.Connection) -> bool:
        """Whether to read the table anew."""
        has_run = vetting.work_done(db, self._tiles) != self._work_done
        return has_run or len(self._changed_ids(db)) > MAX_CHANGED_STARS

    def changed_rows(self, db: sa.Connection) -> list[Json]:
        """The present rows of the stars that have been judged, or undone, since that moment."""
        return self.rows(db, self._changed_ids(db))

    def rows(self, db: sa.Connection, ids: set[int]) -> list[Json]:
        """The present rows of these sources. Of twins that the table lacks, only the primary's."""
        added_ids = vetting.primary_sources(db, self._tiles, ids - self._ids)
        stars = vetting.read_sources(db, self._tiles, (ids & self._ids) | added_ids)
        rows = bulk.described(stars, COLUMNS).to_pylist()
        if added_ids:
            for row, helpers in zip(rows, helper_columns(db, stars).to_pylist(), strict=True):
                row.update(helpers)
        return [_for_json(row) for row in rows]

    def _changed_ids(self, db: sa.Connection) -> set[int]:
        changes = vetting.verdict_times(db, self._tiles).items() ^ self._verdict_times.items()
        return {source for source, _ in changes}


def _for_json(row: Json) -> Json:
    """JSON has no infinity, and JavaScript would round a number as long as an id."""
    infinite = {name: None for name, value in row.items() if value in (math.inf, -math.inf)}
    return row | infinite | {"source_id": str(row["source_id"])}
