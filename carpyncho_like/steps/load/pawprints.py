"""Loads CASU's pawprint catalogues into the store."""

import re
from pathlib import Path

import sqlalchemy as sa

from carpyncho_like.catalog.models import Pawprint, SkippedFile
from carpyncho_like.catalog.queries import ANY_TILE, ensure_tile, tile_id
from carpyncho_like.engine.step import Job, Loader, Rows
from carpyncho_like.engine.unit_records import UnitName, forget_unit
from carpyncho_like.formats.store import detections, old_detections
from carpyncho_like.formats.survey import casu
from carpyncho_like.support import memory

# `.fits` or `_cat.fit`, perhaps compressed. CASU's images end in `_st.fit`, and are passed over.
_CATALOGUE = re.compile(r"(?P<name>.+)\.(?:fits|(?<=_cat\.)fit)(\.gz|\.fz|\.bz2)?", re.IGNORECASE)

# Built once, as every file runs them. They take the `tile`, and the `file` that is being loaded.
_FILE = sa.bindparam("file", type_=sa.Text)
_OF_TILE = Pawprint.tile_id == tile_id(ANY_TILE)
_OTHER_WITH_CHECKSUM = sa.select(Pawprint.name).where(
    _OF_TILE, Pawprint.name != _FILE, Pawprint.checksum == sa.bindparam("checksum")
)
_OWN_NUMBER = sa.select(Pawprint.number).where(_OF_TILE, Pawprint.name == _FILE)
_LAST_NUMBER = sa.select(sa.func.max(Pawprint.number)).where(_OF_TILE)
_DELETE_PAWPRINT = sa.delete(Pawprint).where(_OF_TILE, Pawprint.name == _FILE)
_IS_COPY = (SkippedFile.tile == ANY_TILE) & (SkippedFile.copy_of == _FILE)
_COPIES = sa.select(SkippedFile.file).where(_IS_COPY)
_DELETE_COPIES = sa.delete(SkippedFile).where(_IS_COPY)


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
        if Pawprint not in rows:
            super().write(job, db, rows)
            return
        row = rows[Pawprint].to_pylist()[0]
        original = db.scalar(_OTHER_WITH_CHECKSUM, _names(job) | {"checksum": row["checksum"]})
        if original:
            super().write(job, db, _skipped(job, f"a copy of {original}", copy_of=original))
            return
        row.update(tile_id=tile.id, number=_number_in_tile(job, db), name=job.key)
        self.clear(job, db)
        db.execute(sa.insert(Pawprint), row)

    def clear(self, job: Job, db: sa.Connection) -> None:
        super().clear(job, db)
        db.execute(_DELETE_PAWPRINT, _names(job))
        # Its copies are now the only ones, and must be looked at again.
        for copy in db.scalars(_COPIES, _names(job)).all():
            forget_unit(db, UnitName(job.tile, self.name, copy))
        db.execute(_DELETE_COPIES, _names(job))


def _names(job: Job) -> dict[str, str]:
    return {"tile": job.tile, "file": job.key}


def _number_in_tile(job: Job, db: sa.Connection) -> int:
    """A pawprint that is loaded again keeps its number, and a new one gets the next."""
    own = db.scalar(_OWN_NUMBER, _names(job))
    if own is not None:
        return own
    return (db.scalar(_LAST_NUMBER, _names(job)) or 0) + 1


def _skipped(job: Job, reason: str, copy_of: str | None = None) -> Rows:
    row = {"tile": job.tile, "file": job.key, "reason": reason, "copy_of": copy_of}
    return {SkippedFile: [row]}
