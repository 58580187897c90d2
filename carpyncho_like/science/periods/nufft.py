"""The periodogram of a long curve, from nifty-ls, which is slow to import and seldom needed."""

import nifty_ls
import numpy as np

from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.periods.grid import Grid

# The quickest settings that still rank the peaks, which are then measured exactly.
FINUFFT_OPTIONS = {"eps": 1e-4, "upsampfac": 1.25}
# A power cannot pass 1. Beyond this it is rounding error, where all points share one phase.
MAX_POWER = 1.01


def periodogram(curve: Curves, grid: Grid) -> np.ndarray:
    """The power at each frequency of the grid, by a non-uniform fast Fourier transform."""
    power = nifty_ls.lombscargle(
        curve.hmjd - curve.hmjd[0],
        curve.mag,
        curve.err,
        fmin=grid.low,
        fmax=grid.low + grid.step * (grid.size - 1),
        Nf=grid.size,
        nthreads=1,
        backend="finufft",
        finufft_kwargs=dict(FINUFFT_OPTIONS),
    ).power
    return np.where(power <= MAX_POWER, power, 0).astype(np.float32)
