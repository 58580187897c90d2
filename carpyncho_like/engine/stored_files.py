"""Tells whether a file under `store/` is still as its unit wrote it.

The digest of a unit with a file is that of its rows, a dash, and the file's checksum. It stands in
the ledger and in the file's name. Version 0.1.0 hashed the two parts into one.
"""

import zipfile
import zlib
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import xxhash

from carpyncho_like.engine import parquet_check
from carpyncho_like.engine.ledger import fingerprint
from carpyncho_like.errors import CarpynchoError
from carpyncho_like.support.files import checksum

# The digest of a unit's rows, if it has none.
NO_ROWS = xxhash.xxh3_64().hexdigest()
# Several tiles' worth. Every batch reads all its tile's matches, and a process checks each once.
FILES_REMEMBERED = 16_384


@dataclass(frozen=True)
class StoredFile:
    """The file of a finished unit."""

    step: str
    tile: str
    key: str
    digest: str
    path: Path
    # Whether the unit stores rows, too.
    has_rows: bool

    def is_whole(self) -> bool:
        """Whether the file is there, with the content that its unit wrote."""
        try:
            about = self.path.stat()
        except FileNotFoundError:
            return False
        state = (about.st_ino, about.st_size, about.st_mtime_ns, about.st_ctime_ns)
        return _is_whole(self, state)


class DamagedFileError(CarpynchoError):
    """A file under `store/` is missing, or is not as its unit wrote it."""

    def __init__(self, file: StoredFile) -> None:
        self.file = file
        super().__init__(
            f"{file.path} is {'damaged' if file.path.exists() else 'missing'}; "
            "`carpyncho-like run` makes it again, once the file that it came from is under input/"
        )


def digest_with_file(rows_digest: str, path: Path) -> str:
    """The digest of a unit that has written both these rows and this file."""
    return f"{rows_digest}-{checksum(path)}"


@lru_cache(FILES_REMEMBERED)
def _is_whole(file: StoredFile, state: tuple[int, ...]) -> bool:
    """`state` serves the cache alone: a file that has been touched is read again."""
    if "-" in file.digest:
        return file.digest.endswith(f"-{checksum(file.path)}")
    if not file.has_rows:
        return file.digest == fingerprint(NO_ROWS, checksum(file.path))
    # In a digest of 0.1.0, the rows hide the checksum. Only the file's own format can tell.
    if file.path.suffix == ".npz":
        return _is_sound_archive(file.path)
    if file.path.suffix == ".parquet":
        return parquet_check.is_sound(file.path)
    return True


def _is_sound_archive(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.testzip() is None
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OSError):
        return False
