"""What a tile has finished. Pending work is whatever a step plans and the ledger lacks."""

from collections import defaultdict
from pathlib import Path
from urllib.parse import quote

import sqlalchemy as sa
import xxhash

from carpyncho_like.catalog.bookkeeping import Exclusion, Failure, Revision, Unit
from carpyncho_like.catalog.queries import upsert

# The "tile" of whatever serves every tile, and the key of a unit that covers a whole tile.
SHARED = WHOLE = ""


def fingerprint(*parts: object) -> str:
    return xxhash.xxh3_64_hexdigest(repr(parts).encode())


def batch_key(batch: int) -> str:
    return f"{batch:04d}"


def safe_name(name: str) -> str:
    """Any name, as a file name without dots."""
    return quote(name, safe="").replace(".", "%2E") or "%"


def store_folder(store: Path, step: str, tile: str) -> Path:
    return store / "tiles" / safe_name(tile) / safe_name(step)


def lock_tile(db: sa.Connection, tile: str) -> None:
    """Inside a transaction: keep other writers out of the tile, and note that it has changed."""
    upsert(db, Revision, {"tile": tile, "number": 1}, number=Revision.number + 1)


class Ledger:
    """The finished and failed units of one tile, and the results that all tiles share."""

    def __init__(self, db: sa.Connection, tile: str) -> None:
        self.db, self.tile = db, tile
        self.digests: dict[str, dict[str, str]] = defaultdict(dict)
        self.fingerprints: dict[str, dict[str, str]] = defaultdict(dict)
        self.failures: dict[str, dict[str, str]] = defaultdict(dict)
        units = sa.select(Unit.tile, Unit.step, Unit.key, Unit.fingerprint, Unit.digest)
        for owner, step, key, inputs, digest in sorted(
            db.execute(units.where(Unit.tile.in_([tile, SHARED])))
        ):
            self.digests[step][key] = digest
            if inputs is not None and owner == tile:
                self.fingerprints[step][key] = inputs
        failed = sa.select(Failure.step, Failure.key, Failure.fingerprint)
        for step, key, inputs in db.execute(failed.where(Failure.tile == tile)):
            self.failures[step][key] = inputs
        removed = sa.select(Exclusion.step, Exclusion.key).where(Exclusion.tile == tile)
        self._removed = set(map(tuple, db.execute(removed)))

    def is_removed(self, step: str, key: str) -> bool:
        return (step, key) in self._removed or ("", WHOLE) in self._removed

    def is_pending(self, step: str, key: str, inputs: str) -> bool:
        return inputs not in (self.fingerprints[step].get(key), self.failures[step].get(key))
