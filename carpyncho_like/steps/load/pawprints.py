"""Loads CASU's pawprint catalogues into the store."""

import re
from pathlib import Path

import sqlalchemy as sa

from carpyncho_like.catalog.models import Pawprint, SkippedFile, Unit
from carpyncho_like.catalog.queries import ensure_tile, tile_id
from carpyncho_like.engine.step import Job, Loader, Rows

_CATALOGUE = re.compile(r"(.+)\.(?:fits|(?<=_cat\.)fit)(\.gz|\.fz|\.bz2)?", re.IGNORECASE)


class LoadPawprints(Loader):
    name = folder = "pawprints"
    version = 2
    tables = (SkippedFile,)
    suffix = ".parquet"

    def key(self, filename: str) -> str | None:
        """Images, which end in _st.fit, are passed over."""
        found = _CATALOGUE.fullmatch(filename)
        return found and found[1]

    def load(self, job: Job, path: Path) -> Rows:
        from carpyncho_like.formats.store.detections import write_detections
        from carpyncho_like.formats.survey.casu import NotAnEpochError, read_pawprint

        try:
            found = read_pawprint(path)
        except NotAnEpochError as reason:
            job.draft.touch()
            return _skipped(job, str(reason))
        write_detections(found.detections, job.draft)
        return {Pawprint: [vars(found) | {"detections": len(found.detections["ra"])}]}

    def write(self, job: Job, db: sa.Connection, rows: Rows) -> None:
        tile = ensure_tile(db, job.tile, imported=False)
        if Pawprint in rows:
            (row,) = rows[Pawprint].to_pylist()
            of_tile, is_this = Pawprint.tile_id == tile.id, Pawprint.name == job.key
            number = db.scalar(sa.select(Pawprint.number).where(of_tile, is_this))
            last = db.scalar(sa.select(sa.func.max(Pawprint.number)).where(of_tile)) or 0
            same = Pawprint.checksum == row["checksum"]
            original = db.scalar(sa.select(Pawprint.name).where(of_tile, same, ~is_this))
            own = {"tile_id": tile.id, "number": number or last + 1, "name": job.key}
            rows = _skipped(job, f"a copy of {original}") if original else {Pawprint: [row | own]}
        super().write(job, db, rows)

    def clear(self, job: Job, db: sa.Connection) -> None:
        super().clear(job, db)
        own = Pawprint.tile_id == tile_id(job.tile), Pawprint.name == job.key
        db.execute(sa.delete(Pawprint).where(*own))
        # Its copies are now the only ones, and must be looked at again.
        copies = SkippedFile.tile == job.tile, SkippedFile.reason == f"a copy of {job.key}"
        theirs = Unit.key.in_(sa.select(SkippedFile.file).where(*copies))
        db.execute(sa.delete(Unit).where(Unit.tile == job.tile, Unit.step == self.name, theirs))
        db.execute(sa.delete(SkippedFile).where(*copies))


def _skipped(job: Job, reason: str) -> Rows:
    return {SkippedFile: [{"tile": job.tile, "file": job.key, "reason": reason}]}
