"""What the loaders of tables share."""

import sys
from functools import partial
from pathlib import Path

import sqlalchemy as sa

from carpyncho_like.catalog.models import InputFile
from carpyncho_like.engine.step import Job, Loader, Rows
from carpyncho_like.formats.tables.notes import Say
from carpyncho_like.support.files import checksum

# Notes, pictures, backups and unfinished downloads often lie beside the data.
_NOT_DATA_STARTS = ("readme", "license")
_NOT_DATA_ENDINGS = (".md", ".part", ".tmp", ".crdownload", ".log", ".png", ".pdf", "~")


class TableLoader(Loader):
    """A loader that notes each of its files in `input_file`, for the manifests of releases."""

    def key(self, filename: str) -> str | None:
        name = filename.lower()
        if name.startswith(_NOT_DATA_STARTS) or name.endswith(_NOT_DATA_ENDINGS):
            return None
        return filename

    def compute(self, job: Job, inputs: list[Path]) -> Rows:
        path = inputs[0]
        input_file = {
            "tile": job.tile,
            "step": self.name,
            "key": job.key,
            "name": path.name,
            "checksum": checksum(path),
        }
        return {**super().compute(job, inputs), InputFile: [input_file]}

    def say_about(self, job: Job, filename: str) -> Say:
        """Return a function that prints notes on a file to standard error."""
        path = self.place(job.workspace, job.tile) / filename
        return partial(_print_note, path.relative_to(job.workspace.input))

    def clear(self, job: Job, db: sa.Connection) -> None:
        super().clear(job, db)
        db.execute(sa.delete(InputFile).filter_by(tile=job.tile, step=self.name, key=job.key))


def _print_note(file: Path, note: str) -> None:
    sys.stderr.write(f"{file}: {note}\n")  # One write, so that workers' lines do not mix.
