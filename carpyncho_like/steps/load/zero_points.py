"""Loads a user's corrections of the zero points."""

from pathlib import Path

import sqlalchemy as sa

from carpyncho_like.catalog.models import ZeroPoint
from carpyncho_like.engine.step import Job, Rows
from carpyncho_like.formats.survey import zero_points
from carpyncho_like.repository.exposures import unused_zero_points
from carpyncho_like.steps.load.table_loader import TableLoader


class LoadZeroPoints(TableLoader):
    """Copies each table in `input/<tile>/zero_points/` into `zero_point`."""

    name = "zero_points"
    folder = "zero_points"
    tables = (ZeroPoint,)

    def load(self, job: Job, path: Path) -> Rows:
        return {ZeroPoint: zero_points.read_zero_points(path, self.say_about(job, path.name))}

    def write(self, job: Job, db: sa.Connection, rows: Rows) -> None:
        super().write(job, db, rows)
        note = unused_zero_points(job.workspace, db, job.tile, job.key)
        if note:
            say = self.say_about(job, job.key)
            say(note)
