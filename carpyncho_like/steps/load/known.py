"""Loads lists of known variables."""

from pathlib import Path

from carpyncho_like.engine.step import Job, Rows
from carpyncho_like.formats.reference import known
from carpyncho_like.formats.tables import write
from carpyncho_like.steps.load.table_loader import TableLoader

# A list is stored in strips of declination, so that a tile reads only those that it lies in.
STARS_PER_STRIP = 20_000


class LoadKnown(TableLoader):
    """Copies the stars of each list in `input/known/` into the store."""

    name = "known"
    folder = "known"
    version = 2
    shared = True
    suffix = ".parquet"

    def load(self, job: Job, path: Path) -> Rows:
        stars = known.read_known(path, self.say_about(job, path.name))
        stars = stars.sort_values("dec", kind="stable")
        starts = range(0, max(len(stars), 1), STARS_PER_STRIP)
        write.write_parquet((stars[start : start + STARS_PER_STRIP] for start in starts), job.draft)
        return {}
