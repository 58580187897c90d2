"""Limits the threads of numerical libraries that have started already."""

from contextlib import AbstractContextManager

import scipy.linalg  # noqa: F401  # Only a library that is loaded can be limited.
from threadpoolctl import threadpool_limits


def limit_to_one() -> AbstractContextManager[object]:
    """Keep BLAS and OpenMP to one thread inside a `with` block."""
    return threadpool_limits(1)
