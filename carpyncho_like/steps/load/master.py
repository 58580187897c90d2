"""Loads a tile's source list."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import sqlalchemy as sa

from carpyncho_like.catalog.models import InputFile, Source
from carpyncho_like.catalog.queries import ensure_tile
from carpyncho_like.engine.ledger import Ledger
from carpyncho_like.engine.step import Job, Rows
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.survey import master
from carpyncho_like.repository import master_check, sources
from carpyncho_like.repository.exposures import PAWPRINTS_TO_COVER_A_TILE, TilePawprints
from carpyncho_like.steps.load.table_loader import TableLoader

# A tile has one master, so its unit has this key, whatever the file's name.
MASTER_KEY = "master"


@dataclass(frozen=True)
class MasterInputs:
    """The files that could be the master, and the field that it must show."""

    paths: list[Path]
    field: master_check.TileField


class LoadMaster(TableLoader):
    """Makes the table in `input/<tile>/` the tile's sources, if it is of the tile's field.

    Unlike other loaders, it hands `compute` more than the paths of its files.
    """

    name = "master"

    def key(self, filename: str) -> str | None:
        return MASTER_KEY if super().key(filename) else None

    def plan(self, workspace: Workspace, ledger: Ledger) -> dict[str, object]:
        """A master is judged again as pawprints arrive, until they cover the tile."""
        masters = super().plan(workspace, ledger)
        if not masters:
            return {}
        pawprints = TilePawprints.find(workspace, ledger).names[:PAWPRINTS_TO_COVER_A_TILE]
        return {key: (files, pawprints) for key, files in masters.items()}

    def read(self, job: Job, db: sa.Connection) -> MasterInputs:  # type: ignore[override]
        return MasterInputs(super().read(job, db), master_check.TileField.read(job, db))

    def compute(self, job: Job, inputs: MasterInputs) -> Rows:  # type: ignore[override]
        path = inputs.paths[0]
        if len(inputs.paths) > 1:
            raise CarpynchoError(
                f"{path.parent} holds {path.name} and {inputs.paths[1].name}, but a tile has "
                "one source list; pawprints belong in pawprints/"
            )
        rows = super().compute(job, inputs.paths)
        inputs.field.check(rows[Source], path)
        return rows

    def load(self, job: Job, path: Path) -> Rows:
        return {Source: master.read_master(path, self.say_about(job, path.name))}

    def write(self, job: Job, db: sa.Connection, rows: Rows) -> None:
        ensure_tile(db, job.tile, imported=False)
        sources.replace_sources(job.workspace, db, job.tile, rows[Source].to_pandas())
        super().write(job, db, {InputFile: rows[InputFile]})
