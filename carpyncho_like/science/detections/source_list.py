"""Builds a tile's list of sources from its own detections."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from carpyncho_like.science.core.sky import sky_positions, unit_vectors
from carpyncho_like.science.detections.matching import SkyIndex


def find_sources(pawprints: Iterable[pd.DataFrame], min_detections: int) -> pd.DataFrame:
    """Mean positions and magnitudes, from tables of `ra`, `dec` and `mag`.

    A detection with no source within 1" starts a new one; those that recur too seldom are noise.
    """
    sums = np.empty((0, 5))  # Of unit vectors, magnitudes and ones.
    for found in pawprints:
        ra, dec = found.ra.to_numpy(), found.dec.to_numpy()
        index = SkyIndex.of(*sky_positions(sums[:, :3].T))
        values = np.c_[unit_vectors(ra, dec), found.mag, np.ones(len(found))]
        source, detection = index.match(ra, dec, found.mag.to_numpy())
        sums[source] += values[detection]
        sums = np.vstack([sums, values[~index.reaches(ra, dec)]])
    sums = sums[sums[:, 4] >= min_detections]
    ra, dec = sky_positions(sums[:, :3].T)
    return pd.DataFrame({"ra": ra, "dec": dec, "ks_mag": sums[:, 3] / sums[:, 4]})
