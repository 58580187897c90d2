"""From files of light curves to the rows of `catalog`, for a user who has no workspace.

The files are imported into a scratch workspace, which is run, read and thrown away. So the rows
are those of `import` and `run` by construction, and no rule of the pipeline is written twice.
"""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import sqlalchemy as sa

from carpyncho_like.catalog import bulk
from carpyncho_like.catalog.models import Source, Tile
from carpyncho_like.catalog.queries import in_tile
from carpyncho_like.catalog.views import catalog
from carpyncho_like.config import Settings
from carpyncho_like.engine.pools import Pool
from carpyncho_like.engine.runner import Progress, Runner
from carpyncho_like.engine.upgrading import create_workspace
from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.curves.read import ReadNotes, ReadOptions
from carpyncho_like.formats.store.model_files import BUNDLED, Model
from carpyncho_like.operations.import_curves import import_files
from carpyncho_like.repository.model_store import add_model, load_any, use_model

# The user's own database stays untouched, and `catalog` shows none of the features of feets.
_SCRATCH_SETTINGS = {"DATABASE_URL": None, "FEETS_FEATURES": ()}


@dataclass(frozen=True)
class CurveFiles:
    """Files of points and how to read them, with any table that describes their stars."""

    paths: Sequence[Path]
    options: ReadOptions
    stars: Path | None = None


@dataclass(frozen=True)
class Classified:
    """What was dropped or assumed, and the rows: by tile and id, a batch at a time."""

    notes: ReadNotes
    batches: Iterator[pa.Table]


@contextmanager
def classified(
    files: CurveFiles, settings: Settings, models: Sequence[Model], progress: Progress | None = None
) -> Iterator[Classified]:
    """Classify the files' stars with these models. The rows can be read until the block ends."""
    with tempfile.TemporaryDirectory(prefix="carpyncho-like-") as folder:
        workspace = create_workspace(Path(folder), settings.model_copy(update=_SCRATCH_SETTINGS))
        for model in models:
            if model not in BUNDLED.values():
                use_model(workspace, add_model(workspace, model.name, load_any(model), model.card))
        imported = import_files(workspace, files.paths, files.options, files.stars)
        with Pool(settings.WORKERS) as pool:
            failures = Runner(workspace, pool, progress).run().failures
        if failures:
            first = failures[0]
            raise CarpynchoError(f"{files.paths[0]}: the step {first.step} failed: {first.message}")
        with workspace.database.connect() as db:
            yield Classified(imported.notes, _catalog_in_batches(db))


def _catalog_in_batches(db: sa.Connection) -> Iterator[pa.Table]:
    batches = sa.select(Tile.name, Source.batch).join_from(Tile, Source).distinct()
    for tile, batch in sorted(db.execute(batches)):
        sources = sa.select(Source.id).where(in_tile(tile, batch))
        rows = bulk.read(db, catalog.select().where(catalog.c.source_id.in_(sources)))
        yield bulk.described(rows.sort_values("source_id"), catalog.c)
