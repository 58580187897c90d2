"""Loads lists of known variables."""

from pathlib import Path

from carpyncho_like.engine.step import Job, Rows
from carpyncho_like.steps.load.table_loader import TableLoader


class LoadKnown(TableLoader):
    name = folder = "known"
    version = 2
    shared = True
    suffix = ".parquet"

    def load(self, job: Job, path: Path) -> Rows:
        from carpyncho_like.formats.reference.known import read_known
        from carpyncho_like.formats.tables.write import write_parquet

        known = read_known(path, self.say_about(job, path.name))
        write_parquet([known.sort_values("dec", kind="stable")], job.draft)
        return {}
