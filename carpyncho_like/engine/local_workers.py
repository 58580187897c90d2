"""Starts worker processes on this machine, with loky."""

import math
import multiprocessing
import os
import signal
import sys
import threading

import loky
from loky import process_executor

from carpyncho_like.engine import workspace
from carpyncho_like.support import thread_limits
from carpyncho_like.support.pandas_modes import PANDAS_3_MODES
from carpyncho_like.support.threads import ONE_THREAD


def start(workers: int) -> loky.ProcessPoolExecutor:
    """An executor whose workers use one thread each, and end when this process does."""
    # Functions travel by name, as in `multiprocessing`, and not as copies of their code.
    loky.set_loky_pickler("pickle")
    return loky.ProcessPoolExecutor(
        workers,
        # The pipe to a local worker is private, so the secret settings may pass through it.
        job_reducers={workspace.Workspace: workspace.Workspace._reduce_for_child},
        # Unlike loky's own way to start a process, this one lets a worker wait on its parent.
        context=multiprocessing.get_context("spawn"),
        initializer=_prepare_worker,
    )


def _prepare_worker() -> None:
    if "numpy" in sys.modules:  # A script's own imports come first, and start the threads.
        thread_limits.limit_to_one()
    os.environ.update(ONE_THREAD | PANDAS_3_MODES)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides what Ctrl-C means.
    threading.Thread(target=_die_with_parent, daemon=True).start()
    # loky takes a growth of 300 MB for a leak, and restarts the worker with a warning. Ours may
    # grow that much just by loading a later step's libraries. There is no public option for it.
    process_executor._MAX_MEMORY_LEAK_SIZE = math.inf


def _die_with_parent() -> None:
    """A parent that is killed outright cannot end its workers, and loky's would wait for ever."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)
