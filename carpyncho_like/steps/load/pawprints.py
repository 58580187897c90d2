"""Loads CASU's pawprint catalogues into the store."""

import re
from pathlib import Path

import sqlalchemy as sa

from carpyncho_like.catalog.models import Pawprint, SkippedFile
from carpyncho_like.catalog.queries import ensure_tile, tile_id
from carpyncho_like.engine.step import Job, Loader, Rows
from carpyncho_like.engine.unit_records import UnitName, forget_unit
from carpyncho_like.formats.store import detections, old_detections
from carpyncho_like.formats.survey import casu
from carpyncho_like.support import memory

# `.fits` or `_cat.fit`, perhaps compressed. CASU's images end in `_st.fit`, and are passed over.
_CATALOGUE = re.compile(r"(?P<name>.+)\.(?:fits|(?<=_cat\.)fit)(\.gz|\.fz|\.bz2)?", re.IGNORECASE)


class LoadPawprints(Loader):
    """Stores each catalogue's calibrated detections, and gives it a row in `pawprint`.

    A sound file that is no exposure of its own gets a row in `skipped_file` instead.
    """

    name = "pawprints"
    folder = "pawprints"
    version = 2
    tables = (SkippedFile,)
    suffix = ".bin"

    def key(self, filename: str) -> str | None:
        catalogue = _CATALOGUE.fullmatch(filename)
        return catalogue["name"] if catalogue else None

    def load(self, job: Job, path: Path) -> Rows:
        memory.keep_freed_memory()
        try:
            pawprint = casu.read_pawprint(path)
        except casu.NotAnEpochError as reason:
            job.draft.touch()
            return _skipped(job, str(reason))
        detections.write_detections(pawprint.detections, job.draft)
        row = {
            "band": pawprint.band,
            "mjd": pawprint.mjd,
            "casu_version": pawprint.casu_version,
            "grade": pawprint.grade,
            "checksum": pawprint.checksum,
            "detections": len(pawprint.detections["ra"]),
        }
        return {Pawprint: [row]}

    def convert(self, old: Path, new: Path) -> bool:
        """Write a file of version 0.1.0 in today's form. Says whether it could be read."""
        found = old_detections.read_old_detections(old)
        if found is None:
            return False
        detections.write_detections(found, new)
        return True

    def write(self, job: Job, db: sa.Connection, rows: Rows) -> None:
        """Number the pawprint, or skip it as a copy. Both need the tile to be locked."""
        tile = ensure_tile(db, job.tile, imported=False)
        if Pawprint in rows:
            row = rows[Pawprint].to_pylist()[0]
            original = _other_with_checksum(job, db, row["checksum"])
            if original:
                rows = _skipped(job, f"a copy of {original}", copy_of=original)
            else:
                row.update(tile_id=tile.id, number=_number_in_tile(job, db), name=job.key)
                rows = {Pawprint: [row]}
        super().write(job, db, rows)

    def clear(self, job: Job, db: sa.Connection) -> None:
        super().clear(job, db)
        db.execute(sa.delete(Pawprint).where(_is_of_tile(job), Pawprint.name == job.key))
        # Its copies are now the only ones, and must be looked at again.
        is_copy = (SkippedFile.tile == job.tile) & (SkippedFile.copy_of == job.key)
        for copy in db.scalars(sa.select(SkippedFile.file).where(is_copy)).all():
            forget_unit(db, UnitName(job.tile, self.name, copy))
        db.execute(sa.delete(SkippedFile).where(is_copy))


def _is_of_tile(job: Job) -> sa.ColumnElement[bool]:
    return Pawprint.tile_id == tile_id(job.tile)


def _other_with_checksum(job: Job, db: sa.Connection, checksum: str) -> str | None:
    others = sa.select(Pawprint.name).where(_is_of_tile(job), Pawprint.name != job.key)
    return db.scalar(others.where(Pawprint.checksum == checksum))


def _number_in_tile(job: Job, db: sa.Connection) -> int:
    """A pawprint that is loaded again keeps its number, and a new one gets the next."""
    own = db.scalar(sa.select(Pawprint.number).where(_is_of_tile(job), Pawprint.name == job.key))
    if own is not None:
        return own
    last = db.scalar(sa.select(sa.func.max(Pawprint.number)).where(_is_of_tile(job)))
    return (last or 0) + 1


def _skipped(job: Job, reason: str, copy_of: str | None = None) -> Rows:
    row = {"tile": job.tile, "file": job.key, "reason": reason, "copy_of": copy_of}
    return {SkippedFile: [row]}
