"""The processes that work is handed to."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, as_completed
from typing import TYPE_CHECKING, Self, TypeVar

from carpyncho_like.engine import local_workers
from carpyncho_like.errors import OutageError

if TYPE_CHECKING:
    import loky

Item = TypeVar("Item")
Answer = TypeVar("Answer")
# How often one `map` starts new workers after a death, before it gives up.
RESTARTS = 2


def available_cores() -> int:
    """The number of cores that this process may use, which a batch system may have limited."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class Pool:
    """Local worker processes, started when there is first more than one thing to do.

    >>> with Pool(workers=1) as pool:
    ...     dict(pool.map(abs, [-1, -2]))
    {-1: 1, -2: 2}
    """

    # Whether the workers serve this command alone, and so may keep a connection between units.
    is_private = True

    def __init__(self, workers: int | None) -> None:
        self.workers = workers or available_cores()
        self._executor: loky.ProcessPoolExecutor | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        if self._executor:
            # Killing is safe at any moment, because a unit commits all or nothing.
            self._executor.shutdown(kill_workers=error_type is not None)

    def map(
        self, function: Callable[[Item], Answer], items: Sequence[Item]
    ) -> Iterator[tuple[Item, Answer]]:
        """Each item with its answer, as they finish. If a worker dies, the rest starts again."""
        is_worth_workers = len(items) > 1 or self._executor is not None
        if self.workers == 1 or not is_worth_workers:
            for item in items:
                yield item, function(item)
            return
        unanswered = dict(enumerate(items))
        for _ in range(RESTARTS + 1):
            self._executor = self._executor or local_workers.start(self.workers)
            try:
                places = {
                    self._executor.submit(function, item): place
                    for place, item in unanswered.items()
                }
                for future in as_completed(places):
                    answer = future.result()
                    place = places.pop(future)  # Lets go of the answer, which may be large.
                    yield unanswered.pop(place), answer
                return
            except BrokenExecutor:
                self._executor.shutdown()
                self._executor = None
        raise OutageError("workers keep dying; if memory is short, run with fewer --workers")
