"""Loads a tile's source list."""

from pathlib import Path

import sqlalchemy as sa

from carpyncho_like.catalog.queries import ensure_tile
from carpyncho_like.catalog.survey import InputFile, Source
from carpyncho_like.engine.step import Job, Rows
from carpyncho_like.errors import CarpynchoError
from carpyncho_like.steps.loaders import TableLoader


class LoadMaster(TableLoader):
    name = "master"
    records = ("coordinates", "types", "photometry")

    def key(self, filename: str) -> str | None:
        return super().key(filename) and "master"

    def compute(self, job: Job, inputs: list[Path]) -> Rows:
        if len(inputs) > 1:
            raise CarpynchoError(
                f"{inputs[0].parent} holds {inputs[0].name} and {inputs[1].name}, but a tile has "
                "one source list; pawprints belong in pawprints/"
            )
        return super().compute(job, inputs)

    def load(self, job: Job, path: Path) -> Rows:
        from carpyncho_like.formats.master import read_master

        return {Source: read_master(path)}

    def write(self, job: Job, db: sa.Connection, rows: Rows) -> None:
        from carpyncho_like.steps.source_rows import replace_sources

        ensure_tile(db, job.tile, imported=False)
        replace_sources(job.workspace, db, job.tile, rows[Source].to_pandas())
        super().write(job, db, {InputFile: rows[InputFile]})
