"""A Dask cluster in place of local workers. Only the names of units pass through its scheduler."""

import logging
import pickle
import uuid
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from carpyncho_like import __version__
from carpyncho_like.catalog import schema
from carpyncho_like.catalog.database import Database
from carpyncho_like.engine.pools import Answer, Item, Pool
from carpyncho_like.engine.worker import outage_cause
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.errors import CarpynchoError, OutageError

TIMEOUT_SECONDS = 10


class Cluster(Pool):
    def __init__(self, address: str, workspace: Workspace) -> None:
        """Refuses a cluster whose workers cannot do the work."""
        if workspace.database.is_sqlite:
            raise CarpynchoError("a cluster needs PostgreSQL; see `carpyncho-like db copy`")
        import distributed

        logging.getLogger("distributed").setLevel(logging.ERROR)
        try:
            self._client = distributed.Client(
                address, timeout=TIMEOUT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError) as error:
            raise CarpynchoError(f"no Dask scheduler answers at {address}") from error
        try:
            self._check(workspace)
        except BaseException:
            self._client.close()
            raise

    def __exit__(self, *_: object) -> None:
        self._client.close()

    def map(
        self, function: Callable[[Item], Answer], items: Sequence[Item]
    ) -> Iterator[tuple[Item, Answer]]:
        """Dask gives a lost worker's units to the others."""
        import distributed

        futures = self._client.map(function, items, key=f"unit-{uuid.uuid4().hex}", pure=False)
        by_future = dict(zip(futures, items, strict=True))
        try:
            for future, answer in distributed.as_completed(
                futures, self._client.loop, with_results=True
            ):
                if future.cancelled():
                    raise OutageError("the connection to the scheduler was lost")
                yield by_future[future], answer
        except distributed.KilledWorker:
            raise OutageError("the cluster's workers keep dying; give them more memory") from None

    def _check(self, workspace: Workspace) -> None:
        try:
            self._client.wait_for_workers(1, TIMEOUT_SECONDS)
        except TimeoutError:
            raise CarpynchoError("the Dask scheduler has no workers") from None
        with workspace.database.connect() as db, workspace.database.claim(db, "probe", wait=True):
            probe = workspace.store / "cluster-probe"
            token = uuid.uuid4().hex
            try:
                probe.write_text(token)
                packed = pickle.dumps(workspace)
                answers = self._client.run(_inspect, packed, probe, token, __version__)
            except ImportError:
                raise CarpynchoError(
                    "the cluster's workers lack carpyncho-like; install it"
                ) from None
            finally:
                probe.unlink(missing_ok=True)
        for worker, problem in answers.items():
            if problem:
                raise CarpynchoError(f"worker {worker} {problem}")


def _inspect(packed_workspace: bytes, probe: Path, token: str, version: str) -> Any:
    """Runs on a worker, and says what it lacks."""
    if version != __version__:
        return f"has carpyncho-like {__version__}, not {version}"
    try:
        if probe.read_text() != token:
            return f"sees another {probe.parent}"
        probe.write_text(token)
    except OSError as error:
        return f"cannot use the store {probe.parent}: {error.strerror}; share it under that path"
    try:
        database: Database = pickle.loads(packed_workspace).database
        schema.require_current(database)
    except Exception as error:
        return f"cannot open the workspace's database: {outage_cause(error) or error}"
    return None
