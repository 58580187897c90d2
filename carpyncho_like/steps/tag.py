"""Tags a tile's sources with the known variables that they are."""

from __future__ import annotations

from collections.abc import Sequence

import sqlalchemy as sa

from carpyncho_like.catalog import bulk
from carpyncho_like.catalog.models import KnownVariable, Source
from carpyncho_like.catalog.queries import ANY_TILE, in_tile
from carpyncho_like.engine.ledger import WHOLE_TILE, Ledger
from carpyncho_like.engine.recorded import GIVEN_TYPES
from carpyncho_like.engine.step import Job, Rows, Step
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.repository import known_entries
from carpyncho_like.science.classify import known_types

_GIVEN_TYPES = sa.select(Source.id, Source.vs_type).where(
    in_tile(ANY_TILE), Source.vs_type.is_not(None)
)


class Tag(Step[Sequence[sa.Row]]):
    """Matches the loaded lists to the sources, and chooses the best type for each."""

    name = "tag"
    version = 2
    needs = ("positions", GIVEN_TYPES, "known")
    settings = ("KNOWN_PRIORITY", "KNOWN_TYPES")
    per_batch = False
    tables = (KnownVariable,)

    def plan(self, workspace: Workspace, ledger: Ledger) -> dict[str, object]:
        """It runs with no list too, for the types that were given with the stars."""
        if not ledger.digests["positions"]:
            return {}
        return {WHOLE_TILE: [ledger.digests[name] for name in self.needs]}

    def read(self, job: Job, db: sa.Connection) -> Sequence[sa.Row]:
        # Sorted here, or SQLite would read the sources of all tiles in the order of their ids.
        return sorted(db.execute(_GIVEN_TYPES, job.parameters))

    def compute(self, job: Job, inputs: Sequence[sa.Row]) -> Rows:
        if not (inputs or job.digests["known"]):
            return {KnownVariable: bulk.no_rows()}
        given_types = bulk.to_frame(inputs, list(_GIVEN_TYPES.selected_columns))
        entries = known_entries.find_entries(job, given_types)
        priority = job.workspace.settings.KNOWN_PRIORITY
        return {KnownVariable: known_types.choose_among_catalogues(entries, priority)}
