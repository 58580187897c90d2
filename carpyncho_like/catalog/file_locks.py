"""Claims on SQLite, which has no locks of its own for them."""

import fcntl
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

# Claims share this many files. Two that fall on one merely take turns.
LOCK_FILES = 1024


@contextmanager
def file_locks(folder: Path, numbers: Sequence[int], wait: bool) -> Iterator[list[bool]]:
    """Whether this process now holds each lock, which the system frees if it dies."""
    folder.mkdir(exist_ok=True)
    names = [str(number % LOCK_FILES) for number in numbers]
    held = set()
    with ExitStack() as open_files:
        for name in set(names):
            file = open_files.enter_context((folder / name).open("ab", buffering=0))
            try:
                fcntl.flock(file, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                continue
            held.add(name)
        yield [name in held for name in names]
