"""Has a damaged stored file made again, and then lets the units that failed on it go on."""

from collections.abc import Iterator
from contextlib import contextmanager

import sqlalchemy as sa

from carpyncho_like.catalog.database import transaction
from carpyncho_like.catalog.models import Failure, Unit
from carpyncho_like.engine.ledger import ALL_TILES, LOST, Ledger, lock_tile
from carpyncho_like.engine.step import Job
from carpyncho_like.engine.stored_files import DamagedFileError, StoredFile
from carpyncho_like.engine.workspace import Workspace


def reopen_damaged(workspace: Workspace, db: sa.Connection, file: StoredFile) -> bool:
    """Make the file's unit pending, with any others of its step and tile that are damaged too.

    Says whether the file can be made again. A loaded one cannot, once its input is deleted.
    """
    step = workspace.pipeline[file.step]
    ledger = Ledger(db, file.tile)
    if ledger.digests[step.name].get(file.key) != file.digest:
        return True  # It was replaced or removed meanwhile.
    job = Job(workspace, step, file.tile, file.key, ledger.digests)
    damaged = {file.key}
    for key, inputs in ledger.fingerprints[step.name].items():
        if inputs != LOST and not job.file(step.name, key).is_whole():
            damaged.add(key)
    with transaction(db):
        lock_tile(db, file.tile)
        mark_lost(db, step.name, file.tile, damaged)
    return file.key in step.fingerprints(workspace, ledger)


def mark_lost(db: sa.Connection, step: str, tile: str, keys: set[str]) -> None:
    """Make these finished units pending, because their files must be made again."""
    units = sa.update(Unit).where(Unit.tile == tile, Unit.step == step, Unit.key.in_(keys))
    db.execute(units.values(fingerprint=LOST))


def retry_readers(db: sa.Connection, file: StoredFile) -> None:
    """Inside the transaction that commits the file anew: forget the failures that name it."""
    names_it = Failure.message.contains(file.path.name, autoescape=True)
    if db.execute(sa.delete(Failure).where(names_it)).rowcount:
        lock_tile(db, ALL_TILES)  # They may be of any tile.


@contextmanager
def noting_damage(workspace: Workspace) -> Iterator[None]:
    """For a command that reads stored files outside a run, so that the next run repairs them."""
    try:
        yield
    except DamagedFileError as error:
        with workspace.database.connect() as db:
            reopen_damaged(workspace, db, error.file)
        raise
