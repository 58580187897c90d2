"""Loads reddening maps."""

from pathlib import Path

from carpyncho_like.engine.step import Job, Rows
from carpyncho_like.formats.reference import reddening
from carpyncho_like.formats.tables import write
from carpyncho_like.steps.load.table_loader import TableLoader


class LoadExtinction(TableLoader):
    """Copies the nodes of each map in `input/extinction/` into the store."""

    name = "extinction"
    folder = "extinction"
    version = 2
    shared = True
    suffix = ".parquet"

    def load(self, job: Job, path: Path) -> Rows:
        nodes = reddening.read_map(path, self.say_about(job, path.name))
        write.write_parquet(nodes, job.draft)
        return {}
