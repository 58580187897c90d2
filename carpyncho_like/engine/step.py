"""The two kinds of work: a Loader takes in files, and a Step works on what is in the catalogue."""

import os
import stat
from collections.abc import Hashable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar, cast

import sqlalchemy as sa

from carpyncho_like.catalog import bulk
from carpyncho_like.catalog.models import Source, Tile
from carpyncho_like.catalog.models.base import TableLike, as_table
from carpyncho_like.catalog.queries import ANY_TILE, IN_ANY_BATCH, in_tile, tile_id
from carpyncho_like.engine.ledger import (
    ALL_TILES,
    WHOLE_TILE,
    Ledger,
    fingerprint,
    safe_name,
    store_folder,
)
from carpyncho_like.engine.recorded import MAGNITUDES, VERDICTS
from carpyncho_like.engine.stored_files import DamagedFileError, StoredFile

if TYPE_CHECKING:
    from carpyncho_like.engine.workspace import Workspace

# Rows for each table, as anything that makes a pandas DataFrame.
Rows = Mapping[TableLike, Any]
# What a step's `read` hands to its `compute`.
Inputs = TypeVar("Inputs")


@dataclass(frozen=True)
class Job:
    """One unit of a step's work: a file, a batch of a tile's sources, or a whole tile."""

    workspace: "Workspace"
    step: "Step"
    tile: str
    key: str
    digests: Mapping[str, Mapping[str, str]] = field(default_factory=dict, repr=False)
    # The small tiles whose units of this key are computed along with it: see `Step.joins`.
    further_tiles: tuple[str, ...] = ()

    @property
    def tiles(self) -> list[str]:
        return [self.tile, *self.further_tiles]

    @property
    def sources(self) -> sa.ColumnElement[bool]:
        """A condition on the table `source` that picks this unit's stars."""
        if self.further_tiles:
            tile_ids = sa.select(Tile.id).where(Tile.name.in_(self.tiles)).correlate(None)
            of_batches = Source.tile_id.in_(tile_ids) & (Source.batch == int(self.key))
            # By id, or SQLite would read all sources to spare itself the sorting of these few.
            return Source.id.in_(sa.select(Source.id).where(of_batches).correlate(None))
        return in_tile(self.tile, int(self.key) if self.step.per_batch else None)

    @property
    def parameters(self) -> dict[str, object]:
        """The values for a statement that was built with `ANY_TILE` or `IN_ANY_BATCH`."""
        return {"tile": self.tile, "batch": int(self.key) if self.step.per_batch else None}

    @cached_property
    def draft(self) -> Path:
        """Where to write the unit's file, if it makes one. It enters the store on commit."""
        folder = store_folder(self.workspace.store, self.step.name, self.tile)
        folder.mkdir(parents=True, exist_ok=True)
        return folder / f"{safe_name(self.key)}.draft"

    def stored(self, name: str, key: str = WHOLE_TILE, digest: str | None = None) -> Path:
        """The file that a unit of the step `name` has made, checked for damage."""
        file = self.file(name, key, digest)
        if not file.is_whole():
            raise DamagedFileError(file)
        return file.path

    def file(self, name: str, key: str, digest: str | None = None) -> StoredFile:
        """That file, whatever its state."""
        step = self.workspace.pipeline[name]
        tile = ALL_TILES if step.shared else self.tile
        digest = digest or self.digests[name][key]
        folder = store_folder(self.workspace.store, name, tile)
        path = folder / f"{safe_name(key)}.{digest}{step.suffix}"
        has_rows = bool(step.tables) or isinstance(step, Loader)
        return StoredFile(name, tile, key, digest, path, has_rows)


class Step(Generic[Inputs]):
    """Reads in one snapshot, computes outside any transaction, and returns rows for its tables.

    A unit is redone when the results that it `needs`, its `settings` or its `version` change.
    """

    name: ClassVar[str]
    version: ClassVar[int] = 1
    needs: ClassVar[tuple[str, ...]] = ()
    settings: ClassVar[tuple[str, ...]] = ()
    tables: ClassVar[tuple[TableLike, ...]] = ()
    # A unit is a batch of sources, or else a whole tile.
    per_batch: ClassVar[bool] = True
    # Whether a unit needs only results of its own key and of whole tiles, which is quick to check.
    narrow: ClassVar[bool] = False
    # Whether it runs once for the workspace, and not for each tile.
    shared: ClassVar[bool] = False
    # The ending of the file that each unit writes to `job.draft`, if it writes one.
    suffix: ClassVar[str] = ""
    # For a default step: whether one job may hold the batches of several small tiles. It must pick
    # its sources by `job.sources`, and the rows of each must not depend on the others.
    joins: ClassVar[bool] = False

    @property
    def is_default(self) -> bool:
        """Whether it is one of this package's steps, and not a user's, or a subclass of theirs."""
        return type(self).__module__.startswith("carpyncho_like.steps.")

    def signature(self, workspace: "Workspace", db: sa.Connection) -> object:
        """Everything that its results depend on, apart from the units that it needs."""
        own = self.version, [getattr(workspace.settings, name) for name in self.settings]
        departure = workspace.pipeline.departure(self.name)
        return own if departure is None else (own, departure)

    def plan(self, workspace: "Workspace", ledger: Ledger) -> dict[str, object]:
        """The inputs of each unit that the tile should have, by key."""
        needs = [name for name in self.needs if name != VERDICTS]
        by_batch = [name for name in needs if workspace.pipeline.is_per_batch(name)]
        if (self.per_batch and not by_batch) or not (needs or self.shared):
            # It still depends on which sources there are.
            needs.append(MAGNITUDES)
            by_batch = [MAGNITUDES]
        results = ledger.digests
        if not all(results[name] for name in needs):
            return {}
        verdicts = [ledger.verdicts] if VERDICTS in self.needs else []
        if not self.per_batch:
            return {WHOLE_TILE: [*(results[name] for name in needs), *verdicts]}

        # What is not by batch is one result for the whole tile, or one for each of some files.
        common = {name: results[name].get(WHOLE_TILE, results[name]) for name in needs}
        units: dict[str, object] = {}
        for key in results[by_batch[0]]:
            if all(key in results[name] for name in by_batch):
                needed = [results[n][key] if n in by_batch else common[n] for n in needs]
                units[key] = needed + [by_key.get(key) for by_key in verdicts]
        return units

    def joins_on(self, ledger: Ledger, key: str) -> Hashable:
        """For a default step that `joins`: what two units must share to be computed as one."""
        return None

    def read(self, job: Job, db: sa.Connection) -> Inputs:
        """What `compute` needs from the database. A `Step[None]` needs nothing."""
        return cast(Inputs, None)

    def compute(self, job: Job, inputs: Inputs) -> Rows:
        """The unit's rows, for each of its tables."""
        raise NotImplementedError

    def write(self, job: Job, db: sa.Connection, rows: Rows) -> None:
        """Replace the unit's rows."""
        self.clear(job, db)
        for table, values in rows.items():
            bulk.insert(db, table, values)

    def clear(self, job: Job, db: sa.Connection) -> None:
        """Delete the unit's rows, which are told by their `source_id` or their `tile_id`."""
        of_each_tile = [job.parameters | {"tile": tile} for tile in job.tiles]
        for table in map(as_table, reversed(self.tables)):
            db.execute(_delete_rows_of_unit(table, self.per_batch), of_each_tile)

    def fingerprints(
        self, workspace: "Workspace", ledger: Ledger, signature: object = None
    ) -> dict[str, str]:
        """For each planned unit, a hash of the signature, a colon, and a hash of its inputs.

        Whoever looks at many tiles may give the `signature`, which they all share.
        """
        if self.shared != (ledger.tile == ALL_TILES) or self.name in workspace.pipeline.left_out:
            return {}
        of_step = fingerprint(signature or self.signature(workspace, ledger.db))
        return {
            key: f"{of_step}:{fingerprint(at)}" for key, at in self.plan(workspace, ledger).items()
        }


@lru_cache
def _delete_rows_of_unit(table: sa.Table, per_batch: bool) -> sa.Delete:
    """Takes a `tile`, and perhaps a `batch`."""
    if "source_id" not in table.c:
        return table.delete().where(table.c.tile_id == tile_id(ANY_TILE))
    sources = sa.select(Source.id).where(IN_ANY_BATCH if per_batch else in_tile(ANY_TILE))
    return table.delete().where(table.c.source_id.in_(sources))


class Loader(Step[list[Path]]):
    """A step with a unit for each file in `input/<tile>/<folder>`, or `input/<folder>` if shared.

    A file is read again when its size or time changes. Once loaded, it may be deleted.
    """

    folder: ClassVar[str] = ""
    per_batch = False
    narrow = True

    def key(self, filename: str) -> str | None:
        """The unit that a file belongs to, or None to pass it over."""
        return filename

    def load(self, job: Job, path: Path) -> Rows:
        """The file's rows, for each of the loader's tables."""
        raise NotImplementedError

    def files(
        self, workspace: "Workspace", tile: str, only: str | None = None
    ) -> dict[str, list[tuple[str, int, int]]]:
        """The name, size and time of the files of each unit, or of `only` one."""
        found: dict[str, list[tuple[str, int, int]]] = {}
        serves_tile = tile == ALL_TILES if self.shared else workspace.pipeline.can_have_folder(tile)
        if not serves_tile:
            return found
        folder = self.place(workspace, tile)
        if not folder.is_dir():
            return found
        # Plain strings, since an idle run looks at every file, and Path is slower.
        for name in sorted(os.listdir(folder)):  # noqa: PTH208
            key = self.key(name)
            if not key or only not in (None, key) or name.startswith("."):
                continue
            with suppress(FileNotFoundError):  # Renamed meanwhile, or a broken link.
                about = os.stat(f"{folder}/{name}")  # noqa: PTH116
                if stat.S_ISREG(about.st_mode):
                    found.setdefault(key, []).append((name, about.st_size, about.st_mtime_ns))
        return found

    def place(self, workspace: "Workspace", tile: str) -> Path:
        return workspace.input / tile / self.folder

    def plan(self, workspace: "Workspace", ledger: Ledger) -> dict[str, object]:
        files = self.files(workspace, ledger.tile, ledger.only)
        return {key: at for key, at in files.items() if not ledger.is_removed(self.name, key)}

    def read(self, job: Job, db: sa.Connection) -> list[Path]:
        folder = self.place(job.workspace, job.tile)
        return [folder / name for name, *_ in self.files(job.workspace, job.tile, job.key)[job.key]]

    def compute(self, job: Job, inputs: list[Path]) -> Rows:
        rows = dict(self.load(job, inputs[0]))
        for table in rows.keys() & set(self.tables):
            rows[table] = bulk.with_constants(rows[table], tile=job.tile, file=job.key)
        return rows

    def clear(self, job: Job, db: sa.Connection) -> None:
        """Delete the unit's rows, which are told by their `tile` and `file`."""
        for table in map(as_table, reversed(self.tables)):
            db.execute(table.delete().where(table.c.tile == job.tile, table.c.file == job.key))
