"""Converts the pawprints that version 0.1.0 stored, which may be the only copies.

The files are converted one by one, and each old one goes once its successor is safely on disk.
The ledger changes last, in one transaction. A successor's name starts with the old digest, so
an upgrade that was stopped at any moment finds the work that it had done.
"""

import math
import sys
from collections import defaultdict
from pathlib import Path
from typing import Protocol, cast

import sqlalchemy as sa

from carpyncho_like.catalog.models import SkippedFile, Unit
from carpyncho_like.engine.ledger import safe_name, store_folder
from carpyncho_like.engine.step import Job
from carpyncho_like.engine.stored_files import digest_with_file
from carpyncho_like.engine.unit_records import UnitName
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.support.files import publish

STEP = "pawprints"
OLD_SUFFIX = ".parquet"
# In a digest, in place of the checksum of a file that could not be converted. No file has it.
DAMAGED = "damaged"
LINES_OF_PROGRESS = 20


class Converter(Protocol):
    """What the step offers to the upgrade."""

    def convert(self, old: Path, new: Path) -> bool:
        """Write the old file's content in today's form. Says whether it could be read."""


def old_digests(db: sa.Connection) -> dict[UnitName, str]:
    """The units that still have a digest of 0.1.0, which has no dash."""
    is_old = (Unit.step == STEP) & ~Unit.digest.contains("-")
    units = db.execute(sa.select(Unit).where(is_old).order_by(Unit.tile, Unit.key))
    return {UnitName(unit.tile, STEP, unit.key): unit.digest for unit in units}


def convert_files(workspace: Workspace, db: sa.Connection) -> dict[UnitName, str]:
    """Convert what is left to convert, and return the new digest of every old unit."""
    units = old_digests(db)
    tiles = {unit.tile for unit in units}
    skipped = {UnitName(row.tile, STEP, row.file) for row in db.execute(sa.select(SkippedFile))}
    # The matches go first, which makes room. The next run makes them again.
    for tile in tiles:
        for path in store_folder(workspace.store, "match", tile).glob("*.bin"):
            path.unlink()

    units_per_line = math.ceil(len(units) / LINES_OF_PROGRESS)
    for done, (unit, digest) in enumerate(units.items(), 1):
        job = Job(workspace, workspace.pipeline[STEP], unit.tile, unit.key)
        _convert_file(job, digest, is_skipped=unit in skipped)
        if done % units_per_line == 0 or done == len(units):
            print(f"store: converted {done:,} of {len(units):,} pawprints", file=sys.stderr)
    return _new_digests(workspace, units)


def record_digests(db: sa.Connection, digests: dict[UnitName, str]) -> None:
    """Inside a transaction: let the ledger name the converted files."""
    for unit, digest in digests.items():
        own_row = sa.update(Unit).filter_by(tile=unit.tile, step=unit.step, key=unit.key)
        db.execute(own_row.values(digest=digest))


def _convert_file(job: Job, digest: str, is_skipped: bool) -> None:
    old = job.file(STEP, job.key, digest).path.with_suffix(OLD_SUFFIX)
    if not old.exists():
        return
    try:
        if is_skipped:  # Nothing reads its file.
            job.draft.write_bytes(b"")
        elif not cast(Converter, job.step).convert(old, job.draft):
            kept = old.replace(job.file(STEP, job.key, f"{digest}-{DAMAGED}").path)
            print(f"{kept} is damaged; put its pawprint under input/ again", file=sys.stderr)
            return
        publish(job.draft, job.file(STEP, job.key, digest_with_file(digest, job.draft)).path)
    finally:
        job.draft.unlink(missing_ok=True)
    old.unlink()


def _new_digests(workspace: Workspace, units: dict[UnitName, str]) -> dict[UnitName, str]:
    """Read from the names of the files, since an earlier attempt may have made some."""
    checksums: dict[str, dict[str, str]] = defaultdict(dict)
    for tile in {unit.tile for unit in units}:
        for path in store_folder(workspace.store, STEP, tile).glob("*.*-*.*"):
            old_stem, _, checksum = path.stem.rpartition("-")
            checksums[tile][old_stem] = checksum
    digests = {}
    for unit, digest in units.items():
        checksum = checksums[unit.tile].get(f"{safe_name(unit.key)}.{digest}", DAMAGED)
        digests[unit] = f"{digest}-{checksum}"
    return digests
