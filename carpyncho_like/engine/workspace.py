"""A folder with `settings.py`, `input/`, `store/` and a database."""

import os
import pickle
import uuid
from functools import cached_property, lru_cache
from multiprocessing.reduction import ForkingPickler
from pathlib import Path
from typing import Any, Self

from carpyncho_like.catalog import schema
from carpyncho_like.catalog.database import Database
from carpyncho_like.config import SECRET_SETTINGS, Settings, load_settings, run_user_file
from carpyncho_like.engine.pipeline import Pipeline
from carpyncho_like.errors import CarpynchoError
from carpyncho_like.support.resources import PIPELINES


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

    def require_writable(self) -> None:
        store_is_read_only = self.store.exists() and not os.access(self.store, os.W_OK)
        if store_is_read_only or self.database.is_read_only:
            raise CarpynchoError(f"{self.root} is read-only, and this command writes")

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
        """A pickle may cross a network, so it has the run's settings without the secret ones."""
        return self._pack(self.settings.model_dump(exclude=SECRET_SETTINGS))

    def _reduce_for_child(self) -> tuple[Any, ...]:
        """Local workers get them all through a private pipe, and so outlast an edit of the file."""
        return self._pack(self.settings.model_dump())

    def _pack(self, settings: dict[str, Any]) -> tuple[Any, ...]:
        return _reopen, (self.root, pickle.dumps(settings), self._identity)


ForkingPickler.register(Workspace, Workspace._reduce_for_child)


@lru_cache(1)
def _reopen(root: Path, packed_settings: bytes, identity: uuid.UUID) -> Workspace:
    """Once for each run in each worker, which reads for itself the settings that it is not sent."""
    given = pickle.loads(packed_settings)
    if given.keys() >= SECRET_SETTINGS:
        return Workspace(root, Settings(**given))
    return Workspace(root, load_settings(root / "settings.py", **given))
