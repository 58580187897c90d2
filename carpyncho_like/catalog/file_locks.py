"""Claims on SQLite, which has no locks of its own for them."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import filelock

# Claims share this many files. Two that fall on one merely take turns.
LOCK_FILES = 1024


@contextmanager
def file_lock(folder: Path, number: int, wait: bool) -> Iterator[bool]:
    """Whether this process now holds the lock, which the system frees if it dies."""
    lock = filelock.FileLock(folder / str(number % LOCK_FILES))
    with suppress(filelock.Timeout):
        lock.acquire(blocking=wait)
    try:
        yield lock.is_locked
    finally:
        lock.release()
