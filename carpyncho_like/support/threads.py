"""Work is shared out among processes, so each keeps its libraries to one thread."""

import os
from contextlib import AbstractContextManager, nullcontext

# For the environment, before NumPy is imported.
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def one_thread() -> AbstractContextManager[object]:
    """For a process that someone else has started, such as a Dask worker."""
    if ONE_THREAD.items() <= os.environ.items():
        return nullcontext()
    import scipy.linalg  # noqa: F401  # Only a library that is loaded can be limited.
    from threadpoolctl import threadpool_limits

    return threadpool_limits(1)
