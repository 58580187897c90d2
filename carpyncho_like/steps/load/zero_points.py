"""Loads a user's corrections of the zero points."""

from pathlib import Path

import sqlalchemy as sa

from carpyncho_like.catalog.models import ZeroPoint
from carpyncho_like.engine.step import Job, Rows
from carpyncho_like.repository.exposures import unused_zero_points
from carpyncho_like.steps.load.table_loader import TableLoader


class LoadZeroPoints(TableLoader):
    name = folder = "zero_points"
    tables = (ZeroPoint,)

    def load(self, job: Job, path: Path) -> Rows:
        from carpyncho_like.formats.survey.zero_points import read_zero_points

        return {ZeroPoint: read_zero_points(path, self.say_about(job, path.name))}

    def write(self, job: Job, db: sa.Connection, rows: Rows) -> None:
        super().write(job, db, rows)
        if note := unused_zero_points(job.workspace, db, job.tile, job.key):
            self.say_about(job, job.key)(note)
