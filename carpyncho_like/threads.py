"""Work is shared out among processes, so each keeps its libraries to one thread."""

# For the environment, before NumPy is imported.
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
