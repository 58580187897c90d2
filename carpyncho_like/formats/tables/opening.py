"""Opens a user's file, compressed or not, and names it in any error."""

import bz2
import gzip
import stat
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.support.files import is_out_of_space

MAX_UNPACKED_BYTES = 32 * 2**30
# Real tables shrink 3 to 20 times.
MAX_COMPRESSION_RATIO = 200
# A small file may shrink further, so this much is allowed beyond that ratio.
SPARE_BYTES = 2**28
BLOCK_BYTES = 2**22
# By the first three bytes of a compressed file.
_UNPACKERS: dict[bytes, Callable] = {b"\x1f\x8b\x08": gzip.open, b"BZh": bz2.open}


class FileError(CarpynchoError):
    """Something is wrong with a file. The arguments are its path and the cause."""

    def __str__(self) -> str:
        path, cause = self.args
        return f"{path}: {' '.join(str(cause).split())}"


@contextmanager
def naming_file(path: Path) -> Iterator[None]:
    """Put the file's name on whatever goes wrong with its content."""
    try:
        yield
    except FileError:
        raise
    except OSError as error:
        if is_out_of_space(error):
            raise
        raise FileError(path, error.strerror or error) from error
    except (EOFError, zlib.error) as error:
        raise FileError(path, f"it is cut short, or still being copied ({error})") from error
    except (CarpynchoError, ValueError) as error:
        raise FileError(path, error) from error


@contextmanager
def unpacked(path: Path) -> Iterator[IO[bytes]]:
    """The file's content, in a form that can seek."""
    with path.open("rb") as file:
        unpacker = _UNPACKERS.get(file.read(3))
        file.seek(0)
        if unpacker is None:
            yield file
            return
        limit = min(MAX_UNPACKED_BYTES, MAX_COMPRESSION_RATIO * path.stat().st_size + SPARE_BYTES)
        with unpacker(file) as packed, tempfile.TemporaryFile() as plain:
            while True:
                block = packed.read(BLOCK_BYTES)
                if not block:
                    break
                plain.write(block)
                if plain.tell() > limit:
                    raise CarpynchoError(f"it unpacks to over {limit:,} bytes; unpack it yourself")
            plain.seek(0)
            with open(plain.fileno(), "rb", closefd=False) as readable:
                yield readable


def read_if_small(path: Path, max_bytes: int) -> bytes | None:
    """The file's content, or None if it is longer than that."""
    about = path.stat()
    if about.st_size > max_bytes or not stat.S_ISREG(about.st_mode):
        return None
    content = path.read_bytes()
    if content[:3] in _UNPACKERS:
        content = read_start(path, max_bytes + 1)
    return content if len(content) <= max_bytes else None


def read_start(path: Path, size: int) -> bytes:
    """The first bytes of the file's content, without unpacking the rest."""
    with path.open("rb") as file:
        unpacker = _UNPACKERS.get(file.read(3))
    with (unpacker or open)(path, "rb") as content:
        return content.read(size)


def stem(path: Path) -> str:
    """The file's name without its endings: `star` for `star.dat.gz`."""
    return Path(path.stem).stem if path.suffix.lower() in (".gz", ".bz2") else path.stem
