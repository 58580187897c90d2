"""Work is shared out among processes, so each keeps its libraries to one thread."""

import os
from contextlib import AbstractContextManager, nullcontext

from carpyncho_like.support import thread_limits

# For the environment, before NumPy is imported.
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def one_thread() -> AbstractContextManager[object]:
    """Keep the libraries to one thread inside a `with` block, as on a Dask worker."""
    # Our own processes have the limit in their environment, and need not load SciPy to set it.
    if ONE_THREAD.items() <= os.environ.items():
        return nullcontext()
    return thread_limits.limit_to_one()
