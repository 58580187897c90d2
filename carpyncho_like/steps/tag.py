"""Tags a tile's sources with the known variables that they are."""

from __future__ import annotations

from typing import TYPE_CHECKING

import sqlalchemy as sa

from carpyncho_like.catalog.models import KnownVariable, Source
from carpyncho_like.engine.ledger import WHOLE_TILE, Ledger
from carpyncho_like.engine.recorded import GIVEN_TYPES
from carpyncho_like.engine.step import Job, Rows, Step
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.repository import known_entries, sources
from carpyncho_like.science.classify import known_types

if TYPE_CHECKING:
    import pandas as pd


class Tag(Step["pd.DataFrame"]):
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

    def read(self, job: Job, db: sa.Connection) -> pd.DataFrame:
        has_given_type = job.sources & Source.vs_type.is_not(None)
        return sources.read_sources(db, has_given_type, "id", "vs_type")

    def compute(self, job: Job, inputs: pd.DataFrame) -> Rows:
        entries = known_entries.find_entries(job, given_types=inputs)
        priority = job.workspace.settings.KNOWN_PRIORITY
        return {KnownVariable: known_types.choose_among_catalogues(entries, priority)}
