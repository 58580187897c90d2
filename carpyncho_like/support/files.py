"""Checksums, and writing a file so that nobody ever sees a part of it."""

import errno
import hashlib
import os
import uuid
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import xxhash

# Three times as fast as one by one, for small files. More gain nothing.
FILES_SYNCED_AT_ONCE = 8


def checksum(path: Path) -> str:
    """The XXH3-128 hash of a file, which is computed as fast as the disk gives the bytes."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()


def publish(draft: Path, path: Path) -> None:
    """Give a finished file its name, once it is safely on disk."""
    with draft.open("r+b") as file:
        os.fsync(file.fileno())
    draft.replace(path)


def publish_all(paths_by_draft: Mapping[Path, Path]) -> None:
    """As `publish`, for each. A disk serves the waits that come together in one go."""
    with ThreadPoolExecutor(FILES_SYNCED_AT_ONCE) as threads:
        list(threads.map(publish, paths_by_draft.keys(), paths_by_draft.values()))


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A hidden name to write to, which becomes `path` if the block ends well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex[:8]}.{path.name}")
    try:
        yield draft
        publish(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def is_out_of_space(error: BaseException) -> bool:
    """Whether the disk is full, or a quota or a limit on a file's size has been reached."""
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
