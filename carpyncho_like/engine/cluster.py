"""A Dask cluster in place of local workers.

Its scheduler sees the names of units, and the settings that are no secret. Workers read the
others for themselves, so each must show that it has reached the same database as the run.
"""

import logging
import pickle
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import lru_cache, partial
from pathlib import Path

import distributed

from carpyncho_like import __version__
from carpyncho_like.engine.pools import Answer, Item, Pool
from carpyncho_like.engine.worker import outage_cause
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.errors import CarpynchoError, OutageError
from carpyncho_like.support.pandas_modes import pandas_3_modes

# How long to wait for the scheduler, and then for its first worker.
TIMEOUT_SECONDS = 10


class Cluster(Pool):
    """A pool whose workers are those of a Dask scheduler."""

    is_private = False

    def __init__(self, address: str, workspace: Workspace) -> None:
        """Refuses a cluster whose workers cannot do the work."""
        if workspace.database.is_sqlite:
            raise CarpynchoError("a cluster needs PostgreSQL; see `carpyncho-like db copy`")
        logging.getLogger("distributed").setLevel(logging.ERROR)
        try:
            self._client = distributed.Client(
                address, timeout=TIMEOUT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError) as error:
            raise CarpynchoError(f"no Dask scheduler answers at {address}") from error
        with ExitStack() as resources:
            resources.callback(self._client.close)
            # A worker knows the run's database by the claim on this token, which lasts the run.
            self._token = uuid.uuid4().hex
            db = resources.enter_context(workspace.database.connect())
            resources.enter_context(workspace.database.claim(db, self._token, wait=True))
            self._packed_workspace = pickle.dumps(workspace)
            self._check(workspace)
            self.workers = sum(self._client.nthreads().values())
            self._resources = resources.pop_all()

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    def map(
        self, function: Callable[[Item], Answer], items: Sequence[Item]
    ) -> Iterator[tuple[Item, Answer]]:
        """Each item with its answer, as they finish. Dask gives a lost worker's to the others."""
        # As bytes, which the scheduler passes on unopened: it need not see the workspace.
        call = partial(_call, self._packed_workspace, self._token, pickle.dumps(function))
        futures = self._client.map(call, items, key=f"unit-{uuid.uuid4().hex}", pure=False)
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
        """Have every worker show that it sees this run's store and database."""
        try:
            self._client.wait_for_workers(1, TIMEOUT_SECONDS)
        except TimeoutError:
            raise CarpynchoError("the Dask scheduler has no workers") from None
        with workspace.database.connect() as db, workspace.database.claim(db, "probe", wait=True):
            probe = workspace.store / "cluster-probe"
            try:
                probe.write_text(self._token)
                answers = self._client.run(
                    _inspect, self._packed_workspace, probe, self._token, __version__
                )
            except ImportError:
                raise CarpynchoError(
                    "the cluster's workers lack carpyncho-like; install it"
                ) from None
            finally:
                probe.unlink(missing_ok=True)
        for worker, problem in answers.items():
            if problem:
                raise CarpynchoError(f"worker {worker} {problem}")


def _inspect(packed_workspace: bytes, probe: Path, token: str, version: str) -> str | None:
    """Runs on a worker, and says what it lacks."""
    if version != __version__:
        return f"has carpyncho-like {__version__}, not {version}"
    try:
        if probe.read_text() != token:
            return f"sees another {probe.parent}"
        # This shows that it may write, without emptying the file under another worker's read.
        probe.open("a").close()
    except OSError as error:
        return f"cannot use the store {probe.parent}: {error.strerror}; share it under that path"
    try:
        _require_same_database(packed_workspace, token)
    except Exception as error:
        return f"cannot open the workspace's database: {outage_cause(error) or error}"
    return None


def _call(packed_workspace: bytes, token: str, packed_function: bytes, item: object) -> object:
    """Runs on a worker, which may have joined since the cluster was checked."""
    _require_same_database(packed_workspace, token)
    with pandas_3_modes():
        return pickle.loads(packed_function)(item)


@lru_cache(1)
def _require_same_database(packed_workspace: bytes, token: str) -> None:
    """The run holds the claim on `token`, so a worker that finds it free is somewhere else."""
    database = pickle.loads(packed_workspace).database
    if not database.is_sqlite:
        with database.connect() as db, database.claim(db, token, wait=False) as was_free:
            if not was_free:
                return
    raise CarpynchoError(
        "a worker's DATABASE_URL is not the run's; workers read it from settings.py, "
        "or from CARPYNCHO_DATABASE_URL in their own environment"
    )
