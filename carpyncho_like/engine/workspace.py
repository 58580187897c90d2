"""A folder with `settings.py`, `input/`, `store/` and a database."""

import pickle
import shutil
import uuid
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Self

from carpyncho_like.catalog import schema
from carpyncho_like.catalog.database import Database
from carpyncho_like.config import Settings, load_settings, run_user_file
from carpyncho_like.engine.pipeline import Pipeline
from carpyncho_like.errors import CarpynchoError
from carpyncho_like.resources import DEFAULT_SETTINGS, PIPELINES


class Workspace:
    def __init__(self, root: Path, settings: Settings | None = None) -> None:
        self.root = root.resolve()
        if not (self.root / "settings.py").is_file():
            raise CarpynchoError(
                f"{self.root} is not a workspace; run `carpyncho-like init`, or name one with -w"
            )
        self.settings = settings or load_settings(self.root / "settings.py")
        self.input, self.store = self.root / "input", self.root / "store"
        url = self.settings.DATABASE_URL
        self.database = Database(url.get_secret_value() if url else None, self.root)
        self._identity = uuid.uuid4()

    @classmethod
    def open(cls, root: Path) -> Self:
        workspace = cls(root)
        schema.require_current(workspace.database)
        return workspace

    @classmethod
    def create(cls, root: Path) -> Self:
        """Make what is missing, and keep what is there."""
        for folder in ("input", "store", "pipelines"):
            (root / folder).mkdir(parents=True, exist_ok=True)
        if not (root / "settings.py").exists():
            shutil.copyfile(DEFAULT_SETTINGS, root / "settings.py")
        workspace = cls(root)
        schema.upgrade(workspace.database)
        return workspace

    @cached_property
    def pipeline(self) -> Pipeline:
        """The default pipeline, then the one in each file of the workspace's `pipelines/`."""
        pipeline = Pipeline()
        for path in [PIPELINES / "default.py", *sorted(self.root.glob("pipelines/[!._]*.py"))]:
            part = run_user_file(path).get("pipeline")
            if not isinstance(part, Pipeline):
                raise CarpynchoError(f"{path} must define `pipeline = Pipeline(...)`")
            pipeline = Pipeline(*pipeline.parts, *part.parts)
        pipeline.check_order()
        return pipeline

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker gets the settings that the run started with, and opens its own connections."""
        return _reopen, (self.root, pickle.dumps(self.settings), self._identity)


@lru_cache(1)
def _reopen(root: Path, settings: bytes, identity: uuid.UUID) -> Workspace:
    return Workspace(root, pickle.loads(settings))
