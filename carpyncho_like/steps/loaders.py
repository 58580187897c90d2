"""Loaders of the tables that come with the survey's files."""

from pathlib import Path
from typing import Any

import sqlalchemy as sa

from carpyncho_like.catalog.survey import InputFile, ZeroPoint
from carpyncho_like.engine.step import Job, Loader, Rows
from carpyncho_like.files import checksum

_NOT_DATA = (".md", ".part", ".tmp", ".crdownload", ".log", ".png", ".pdf", "~")


class TableLoader(Loader):
    """Notes each file in `input_file`, for the manifests of releases."""

    def key(self, filename: str) -> str | None:
        name = filename.lower()
        return (
            None if name.startswith(("readme", "license")) or name.endswith(_NOT_DATA) else filename
        )

    def compute(self, job: Job, inputs: list[Path]) -> Rows:
        unit = {"tile": job.tile, "step": self.name, "key": job.key}
        file = unit | {"name": inputs[0].name, "checksum": checksum(inputs[0])}
        return {**super().compute(job, inputs), InputFile: [file]}

    def clear(self, job: Job, db: sa.Connection) -> None:
        super().clear(job, db)
        own = InputFile.tile == job.tile, InputFile.step == self.name, InputFile.key == job.key
        db.execute(sa.delete(InputFile).where(*own))


class LoadKnown(TableLoader):
    name = folder = "known"
    shared = True
    suffix = ".parquet"

    def load(self, job: Job, path: Path) -> Rows:
        from carpyncho_like.formats.known import read_known

        _store([read_known(path).sort_values("dec", kind="stable")], job)
        return {}


class LoadExtinction(TableLoader):
    name = folder = "extinction"
    shared = True
    suffix = ".parquet"

    def load(self, job: Job, path: Path) -> Rows:
        from carpyncho_like.formats.reddening import read_map

        _store(read_map(path), job)
        return {}


class LoadZeroPoints(TableLoader):
    name = folder = "zero_points"
    tables = (ZeroPoint,)

    def load(self, job: Job, path: Path) -> Rows:
        from carpyncho_like.formats.zero_points import read_zero_points

        return {ZeroPoint: read_zero_points(path)}


def _store(frames: Any, job: Job) -> None:
    from carpyncho_like.formats.output import write_parquet

    write_parquet(frames, job.draft)
