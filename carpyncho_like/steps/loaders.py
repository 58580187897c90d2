"""Loaders of the tables that come with the survey's files."""

import sys
from functools import partial
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from carpyncho_like.catalog.survey import InputFile, ZeroPoint
from carpyncho_like.engine.step import Job, Loader, Rows
from carpyncho_like.files import checksum
from carpyncho_like.formats.notes import Say
from carpyncho_like.steps.exposures import unused_zero_points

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

    def say_about(self, job: Job, filename: str) -> Say:
        """Prints notes on a file to standard error, which local workers share with the command."""
        path = self.place(job.workspace, job.tile) / filename
        return partial(_print_note, path.relative_to(job.workspace.input))

    def clear(self, job: Job, db: sa.Connection) -> None:
        super().clear(job, db)
        own = InputFile.tile == job.tile, InputFile.step == self.name, InputFile.key == job.key
        db.execute(sa.delete(InputFile).where(*own))


class LoadKnown(TableLoader):
    name = folder = "known"
    version = 2
    shared = True
    suffix = ".parquet"

    def load(self, job: Job, path: Path) -> Rows:
        from carpyncho_like.formats.known import read_known

        known = read_known(path, self.say_about(job, path.name))
        _store([known.sort_values("dec", kind="stable")], job)
        return {}


class LoadExtinction(TableLoader):
    name = folder = "extinction"
    version = 2
    shared = True
    suffix = ".parquet"

    def load(self, job: Job, path: Path) -> Rows:
        from carpyncho_like.formats.reddening import read_map

        _store(read_map(path, self.say_about(job, path.name)), job)
        return {}


class LoadZeroPoints(TableLoader):
    name = folder = "zero_points"
    tables = (ZeroPoint,)

    def load(self, job: Job, path: Path) -> Rows:
        from carpyncho_like.formats.zero_points import read_zero_points

        return {ZeroPoint: read_zero_points(path, self.say_about(job, path.name))}

    def write(self, job: Job, db: sa.Connection, rows: Rows) -> None:
        super().write(job, db, rows)
        if note := unused_zero_points(job.workspace, db, job.tile, job.key):
            self.say_about(job, job.key)(note)


def _print_note(file: Path, note: str) -> None:
    sys.stderr.write(f"{file}: {note}\n")  # One write, so that workers' lines do not mix.


def _store(frames: Any, job: Job) -> None:
    from carpyncho_like.formats.output import write_parquet

    write_parquet(frames, job.draft)
