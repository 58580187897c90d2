"""Loads reddening maps."""

from pathlib import Path

from carpyncho_like.engine.step import Job, Rows
from carpyncho_like.steps.load.table_loader import TableLoader


class LoadExtinction(TableLoader):
    name = folder = "extinction"
    version = 2
    shared = True
    suffix = ".parquet"

    def load(self, job: Job, path: Path) -> Rows:
        from carpyncho_like.formats.reference.reddening import read_map
        from carpyncho_like.formats.tables.write import write_parquet

        write_parquet(read_map(path, self.say_about(job, path.name)), job.draft)
        return {}
