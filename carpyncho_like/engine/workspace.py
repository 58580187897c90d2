"""A folder with `settings.py`, `input/`, `store/` and a database."""

import os
import pickle
import uuid
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Self

from carpyncho_like.catalog import schema
from carpyncho_like.catalog.database import Database
from carpyncho_like.config import SECRET_SETTINGS, Settings, load_settings, run_user_file
from carpyncho_like.engine.pipeline import Pipeline
from carpyncho_like.errors import CarpynchoError
from carpyncho_like.support.resources import PIPELINES


class Workspace:
    """The settings, folders, database and pipeline that a command works with."""

    def __init__(self, root: Path, settings: Settings | None = None) -> None:
        self.root = root.resolve()
        if not (self.root / "settings.py").is_file():
            raise CarpynchoError(
                f"{self.root} is not a workspace; run `carpyncho-like init`, or name one with -w"
            )
        self.settings = settings or workspace_settings(self.root)
        self.input = self.root / "input"
        self.store = self.root / "store"
        url = self.settings.DATABASE_URL
        self.database = Database(url.get_secret_value() if url else None, self.root)
        self._identity = uuid.uuid4()

    @classmethod
    def open(cls, root: Path) -> Self:
        """A workspace whose database is of this version."""
        workspace = cls(root)
        schema.require_current(workspace.database)
        return workspace

    def require_writable(self) -> None:
        store_is_read_only = self.store.exists() and not os.access(self.store, os.W_OK)
        if store_is_read_only or self.database.is_read_only:
            raise CarpynchoError(f"{self.root} is read-only, and this command writes")

    @cached_property
    def pipeline(self) -> Pipeline:
        """Read on first use, so that a mistake in it does not stop the commands that only query."""
        pipeline = _read_pipeline(self.root)
        self.settings = self.settings.with_defaults(pipeline.settings)
        return pipeline

    def __reduce__(self) -> tuple[object, ...]:
        """A pickle may cross a network, so it leaves out the settings that may be secret."""
        return self._pack(self.settings.model_dump(include=_NOT_SECRET))

    def _reduce_for_child(self) -> tuple[object, ...]:
        """Local workers get them all through a private pipe, and so outlast an edit of the file."""
        return self._pack(self.settings.model_dump())

    def _pack(self, settings: dict[str, object]) -> tuple[object, ...]:
        return _reopen, (self.root, pickle.dumps(settings), self._identity)


_NOT_SECRET = set(Settings.model_fields) - SECRET_SETTINGS


def workspace_settings(root: Path, **overrides: object) -> Settings:
    """Those of a workspace's `settings.py`, which may set what its own pipelines declare."""
    return load_settings(root / "settings.py", lambda: _read_pipeline(root).settings, **overrides)


def _read_pipeline(root: Path) -> Pipeline:
    """The default pipeline, then the one in each file of the workspace's `pipelines/`."""
    pipeline = Pipeline()
    for path in [PIPELINES / "default.py", *sorted(root.glob("pipelines/[!._]*.py"))]:
        addition = run_user_file(path).get("pipeline")
        if not isinstance(addition, Pipeline):
            raise CarpynchoError(f"{path} must define `pipeline = Pipeline(...)`")
        try:
            pipeline = pipeline.followed_by(addition)
        except CarpynchoError as error:
            raise CarpynchoError(f"{path}: {error}") from None
    pipeline.check()
    return pipeline


@lru_cache(1)
def _reopen(root: Path, packed_settings: bytes, identity: uuid.UUID) -> Workspace:
    """Once for each run in each worker, which reads for itself the settings that it is not sent."""
    given = pickle.loads(packed_settings)
    if given.keys() >= SECRET_SETTINGS:
        return Workspace(root, Settings(**given))
    return Workspace(root, workspace_settings(root, **given))
