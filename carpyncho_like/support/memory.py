"""Spares the system from handing the same memory to a process again and again."""

from functools import cache

import numpy as np

# Just under the 32 MiB at which glibc stops raising its thresholds.
BLOCK_BYTES = 31 * 2**20


@cache
def keep_freed_memory() -> None:
    """Let later arrays of a few megabytes use the memory of earlier ones.

    glibc returns freed memory to the system, and each page of the next array then costs a fault:
    a fifth of the time to load a pawprint. Once it has freed a large block, it keeps up to twice
    as much (see `M_MMAP_THRESHOLD` in `man mallopt`). This block is never touched.
    """
    np.empty(BLOCK_BYTES, np.uint8)
