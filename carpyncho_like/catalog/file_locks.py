"""Claims on SQLite, which has no locks of its own for them."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import filelock

# Claims share this many files. Two that fall on one merely take turns.
LOCK_FILES = 1024


@contextmanager
def file_locks(folder: Path, numbers: Sequence[int], wait: bool) -> Iterator[list[bool]]:
    """Whether this process now holds each lock, which the system frees if it dies."""
    names = [str(number % LOCK_FILES) for number in numbers]
    held = set()
    with ExitStack() as locks:
        for name in set(names):
            with suppress(filelock.Timeout):
                locks.enter_context(filelock.FileLock(folder / name).acquire(blocking=wait))
                held.add(name)
        yield [name in held for name in names]
