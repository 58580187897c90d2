"""What the loaders of tables share."""

import sys
from functools import partial
from pathlib import Path

import sqlalchemy as sa

from carpyncho_like.catalog.models import InputFile
from carpyncho_like.engine.step import Job, Loader, Rows
from carpyncho_like.formats.tables.notes import Say
from carpyncho_like.support.files import checksum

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


def _print_note(file: Path, note: str) -> None:
    sys.stderr.write(f"{file}: {note}\n")  # One write, so that workers' lines do not mix.
