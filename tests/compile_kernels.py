"""Fills Numba's cache, so that the workers of a test run need not each compile the kernels."""

import carpyncho_like
from tests.support.curves import simulated

if __name__ == "__main__":
    _, points = simulated()
    carpyncho_like.classify(points, WORKERS=1)
