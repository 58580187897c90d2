"""Builds a tile's list of sources from its own detections."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from carpyncho_like.science.core.sky import sky_positions, unit_vectors
from carpyncho_like.science.detections.matching import SkyIndex

# Each source is a row of sums over its detections: of their unit vectors, magnitudes and number.
_DIRECTION = slice(0, 3)
_MAG = 3
_COUNT = 4
_SUMS_PER_SOURCE = 5


def find_sources(pawprints: Iterable[pd.DataFrame], min_detections: int) -> pd.DataFrame:
    """Return each source's mean position and magnitude, from tables of `ra`, `dec` and `mag`.

    A detection with no source within 1" starts a new one. A source with fewer than
    `min_detections` in the end is taken for noise.

    >>> first = pd.DataFrame({"ra": [270.0, 271.0], "dec": -30.0, "mag": 14.0})
    >>> second = pd.DataFrame({"ra": [270.0], "dec": -30.0, "mag": 15.0})
    >>> find_sources([first, second], min_detections=2).round(3)
          ra   dec  ks_mag
    0  270.0 -30.0    14.5
    """
    sums = np.empty((0, _SUMS_PER_SOURCE))
    for detections in pawprints:
        ra = detections.ra.to_numpy()
        dec = detections.dec.to_numpy()
        mag = detections.mag.to_numpy()
        terms = np.column_stack([unit_vectors(ra, dec), mag, np.ones(len(detections))])
        source_ra, source_dec = sky_positions(sums[:, _DIRECTION].T)
        sources = SkyIndex.of(source_ra, source_dec)
        source, detection = sources.match(ra, dec, rank=mag)
        sums[source] += terms[detection]
        is_new = ~sources.reaches(ra, dec)
        sums = np.vstack([sums, terms[is_new]])
    sums = sums[sums[:, _COUNT] >= min_detections]
    ra, dec = sky_positions(sums[:, _DIRECTION].T)
    return pd.DataFrame({"ra": ra, "dec": dec, "ks_mag": sums[:, _MAG] / sums[:, _COUNT]})
