"""The processes that work is handed to."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor, as_completed
from typing import Self, TypeVar

from carpyncho_like.errors import OutageError
from carpyncho_like.support.pandas_modes import PANDAS_3_MODES
from carpyncho_like.support.threads import ONE_THREAD

Item = TypeVar("Item")
Answer = TypeVar("Answer")
RESTARTS = 2


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):  # Respects what a batch system has granted.
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class Pool:
    """Local worker processes, started when there is first more than one thing to do."""

    def __init__(self, workers: int | None) -> None:
        self.workers = workers or available_cores()
        self._executor: Executor | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        if self._executor and error_type:
            for process in multiprocessing.active_children():
                process.kill()  # Safe at any moment: a unit commits all or nothing.
        if self._executor:
            self._executor.shutdown(cancel_futures=True)

    def map(
        self, function: Callable[[Item], Answer], items: Sequence[Item]
    ) -> Iterator[tuple[Item, Answer]]:
        """Each item with its answer, as they finish. If a worker dies, the rest starts again."""
        if self.workers == 1 or (len(items) <= 1 and self._executor is None):
            yield from ((item, function(item)) for item in items)
            return
        waiting = dict(enumerate(items))
        for _ in range(RESTARTS + 1):
            self._executor = self._executor or self._start()
            try:
                futures = {self._executor.submit(function, item): i for i, item in waiting.items()}
                # The executor watches a worker only from the submission after the one that
                # started it, and would otherwise miss the death of the last.
                self._executor.submit(int)
                for future in as_completed(futures):
                    answer = future.result()
                    yield waiting.pop(futures.pop(future)), answer
                return
            except BrokenExecutor:
                self._executor.shutdown()
                self._executor = None
        raise OutageError("workers keep dying; if memory is short, run with fewer --workers")

    def _start(self) -> Executor:
        spawn = multiprocessing.get_context("spawn")
        return ProcessPoolExecutor(self.workers, spawn, initializer=_start_worker)


def _start_worker() -> None:
    os.environ.update(ONE_THREAD | PANDAS_3_MODES)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides what Ctrl-C means.
    threading.Thread(target=_die_with_parent, daemon=True).start()


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
