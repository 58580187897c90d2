"""What a tile has finished. Pending work is whatever a step plans and the ledger lacks."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property, lru_cache
from operator import itemgetter
from pathlib import Path
from urllib.parse import quote

import sqlalchemy as sa
import xxhash

from carpyncho_like.catalog.models import Exclusion, Failure, Revision, Unit
from carpyncho_like.catalog.queries import ANY_TILE, latest_verdicts, upsert_all

# The "tile" of a unit that serves every tile, such as a list of known variables.
ALL_TILES = ""
# The key of a unit that covers a whole tile.
WHOLE_TILE = ""
# In place of the fingerprint of a unit that must make its file again.
LOST = "lost"

# One statement for all three tables, built once, as every unit runs it twice.
_TILES = sa.bindparam("tiles", type_=sa.Text, expanding=True)
_UNITS = sa.select(
    sa.literal("unit").label("kind"), Unit.key, Unit.step, Unit.tile, Unit.fingerprint, Unit.digest
).where(Unit.tile.in_(_TILES))
_SOME_UNITS = _UNITS.where((Unit.key == sa.bindparam("key")) | (Unit.key == WHOLE_TILE))
_FAILURES = sa.select(
    sa.literal("failure"), Failure.key, Failure.step, Failure.tile, Failure.fingerprint, sa.null()
).where(Failure.tile.in_(_TILES))
_REMOVED = sa.select(
    sa.literal("removed"), Exclusion.key, Exclusion.step, Exclusion.tile, sa.null(), sa.null()
).where(Exclusion.tile.in_(_TILES))
_ENTRIES: sa.Executable = sa.union_all(_UNITS, _FAILURES, _REMOVED)
_SOME_ENTRIES: sa.Executable = sa.union_all(_SOME_UNITS, _FAILURES, _REMOVED)
_COUNT_UP = sa.update(Revision).where(Revision.tile.in_(_TILES)).values(number=Revision.number + 1)
# Far fewer than the values that a statement may hold.
TILES_PER_QUERY = 500
_VERDICTS = latest_verdicts(ANY_TILE)
# Every batch builds the path of each of its tile's pawprints.
NAMES_REMEMBERED = 4096


def fingerprint(*parts: object) -> str:
    """A short hash of values whose `repr` is the same in every process."""
    return xxhash.xxh3_64_hexdigest(repr(parts).encode())


def signature_in(inputs: str) -> str:
    """A unit's fingerprint is the hash of its step's signature, a colon, and that of its inputs."""
    return inputs.partition(":")[0]


def batch_key(batch: int) -> str:
    """The key of the units that work on this batch of sources."""
    return f"{batch:04d}"


@lru_cache(NAMES_REMEMBERED)
def safe_name(name: str) -> str:
    """Any name, as a file name without dots."""
    return quote(name, safe="").replace(".", "%2E") or "%"


def tile_folder(store: Path, tile: str) -> Path:
    return store.joinpath("tiles", safe_name(tile))


@lru_cache(NAMES_REMEMBERED)
def store_folder(store: Path, step: str, tile: str) -> Path:
    return tile_folder(store, tile) / safe_name(step)


def lock_tile(db: sa.Connection, tile: str) -> None:
    """Inside a transaction: keep other writers out of the tile, and note that it has changed."""
    lock_tiles(db, [tile])


def lock_tiles(db: sa.Connection, tiles: Collection[str]) -> None:
    """As `lock_tile`. All writers take them in one order, so that no two wait for each other."""
    for some in _in_queries(sorted(tiles)):
        upsert_all(db, Revision, [{"tile": tile, "number": 0} for tile in some], changing=("tile",))
        db.execute(_COUNT_UP, {"tiles": some})


def _in_queries(tiles: Sequence[str]) -> list[Sequence[str]]:
    """As many at a time as a query takes."""
    starts = range(0, len(tiles), TILES_PER_QUERY)
    return [tiles[first : first + TILES_PER_QUERY] for first in starts]


class Ledger:
    """The finished and failed units of one tile, and the results that all tiles share.

    By step and key, `fingerprints` holds the hash of each finished unit's inputs, `digests` that
    of its result, and `failures` that of the inputs on which a unit failed.

    With `only`, it holds just the units of that key and those of whole tiles.
    """

    def __init__(
        self,
        db: sa.Connection,
        tile: str,
        only: str | None = None,
        entries: list[sa.Row] | None = None,
    ) -> None:
        self.db, self.tile, self.only = db, tile, only
        self.digests: dict[str, dict[str, str]] = defaultdict(dict)
        self.fingerprints: dict[str, dict[str, str]] = defaultdict(dict)
        self.failures: dict[str, dict[str, str]] = defaultdict(dict)
        self._removed: set[tuple[str, str]] = set()
        if entries is None:
            entries = _read_entries(db, [tile], only)[tile]
        for kind, key, step, owner, inputs, digest in sorted(entries, key=itemgetter(1)):
            if kind == "failure":
                self.failures[step][key] = inputs
            elif kind == "removed":
                self._removed.add((step, key))
            else:
                self.digests[step][key] = digest
                if inputs is not None and owner == tile:
                    self.fingerprints[step][key] = inputs

    @cached_property
    def verdicts(self) -> dict[str, str]:
        """For each batch that has any, a hash of the verdicts that count."""
        by_batch = defaultdict(list)
        for row in self.db.execute(_VERDICTS, {"tile": self.tile}):
            by_batch[batch_key(row.batch)].append(tuple(row))
        return {key: fingerprint(rows) for key, rows in by_batch.items()}

    def is_removed(self, step: str, key: str) -> bool:
        return (step, key) in self._removed or ("", WHOLE_TILE) in self._removed

    def is_pending(self, step: str, key: str, inputs: str) -> bool:
        return inputs not in (self.fingerprints[step].get(key), self.failures[step].get(key))


def read_ledgers(
    db: sa.Connection, tiles: Sequence[str], only: str | None = None
) -> dict[str, Ledger]:
    """The ledger of each tile, with few queries."""
    ledgers = {}
    for some in _in_queries(tiles):
        for tile, entries in _read_entries(db, some, only).items():
            ledgers[tile] = Ledger(db, tile, only, entries)
    return ledgers


def _read_entries(
    db: sa.Connection, tiles: Sequence[str], only: str | None
) -> dict[str, list[sa.Row]]:
    """Each tile's own entries, and the finished units that all tiles share."""
    query = _ENTRIES if only is None else _SOME_ENTRIES
    own: dict[str, list[sa.Row]] = {tile: [] for tile in (ALL_TILES, *tiles)}
    for entry in db.execute(query, {"tiles": list(own), "key": only}).all():
        _, _, _, tile, _, _ = entry
        own[tile].append(entry)
    shared = [entry for entry in own[ALL_TILES] if entry.kind == "unit"]
    return {tile: own[tile] if tile == ALL_TILES else shared + own[tile] for tile in tiles}
