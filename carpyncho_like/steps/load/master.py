"""Loads a tile's source list."""

from pathlib import Path
from typing import Any

import sqlalchemy as sa

from carpyncho_like.catalog.models import InputFile, Source
from carpyncho_like.catalog.queries import ensure_tile
from carpyncho_like.engine.ledger import Ledger
from carpyncho_like.engine.step import Job, Rows
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.errors import CarpynchoError
from carpyncho_like.repository.exposures import PAWPRINTS_TO_COVER_A_TILE, TilePawprints
from carpyncho_like.steps.load.table_loader import TableLoader


class LoadMaster(TableLoader):
    name = "master"
    records = ("coordinates", "types", "photometry")

    def key(self, filename: str) -> str | None:
        return super().key(filename) and "master"

    def plan(self, workspace: Workspace, ledger: Ledger) -> dict[str, object]:
        """A master is judged again as pawprints arrive, until they cover the tile."""
        pawprints = TilePawprints.find(workspace, ledger).names[:PAWPRINTS_TO_COVER_A_TILE]
        return {key: (files, pawprints) for key, files in super().plan(workspace, ledger).items()}

    def read(self, job: Job, db: sa.Connection) -> Any:
        from carpyncho_like.repository.master_check import TileField

        return super().read(job, db), TileField.read(job, db)

    def compute(self, job: Job, inputs: Any) -> Rows:
        paths, field = inputs
        if len(paths) > 1:
            raise CarpynchoError(
                f"{paths[0].parent} holds {paths[0].name} and {paths[1].name}, but a tile has "
                "one source list; pawprints belong in pawprints/"
            )
        rows = super().compute(job, paths)
        field.check(rows[Source], paths[0])
        return rows

    def load(self, job: Job, path: Path) -> Rows:
        from carpyncho_like.formats.survey.master import read_master

        return {Source: read_master(path, self.say_about(job, path.name))}

    def write(self, job: Job, db: sa.Connection, rows: Rows) -> None:
        from carpyncho_like.repository.sources import replace_sources

        ensure_tile(db, job.tile, imported=False)
        replace_sources(job.workspace, db, job.tile, rows[Source].to_pandas())
        super().write(job, db, {InputFile: rows[InputFile]})
