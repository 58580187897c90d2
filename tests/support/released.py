"""The code of version 0.1.0, taken from git, for the test of upgrades and the benchmarks."""

import io
import subprocess
import tarfile
from pathlib import Path

import filelock

RELEASED_COMMIT = "2484830"
CHECKOUT = Path(__file__).parents[2]
# Its compiled kernels last here from one run to the next.
CACHE = CHECKOUT / ".released_cache"


def unpack_released() -> Path:
    """The folder that holds it. A clone without its history raises CalledProcessError."""
    folder = CACHE / RELEASED_COMMIT
    CACHE.mkdir(exist_ok=True)
    with filelock.FileLock(CACHE / "lock"):
        if not folder.exists():
            archive = subprocess.check_output(["git", "archive", RELEASED_COMMIT], cwd=CHECKOUT)
            with tarfile.open(fileobj=io.BytesIO(archive)) as files:
                files.extractall(CACHE / "partial", filter="data")
            (CACHE / "partial").rename(folder)
    return folder
