"""The Oosterhoff group of an RRab star from its Ks curve."""

import numpy as np
import pandas as pd

from carpyncho_like.science.rrlyrae.metallicity import has_rrab_period

# The period at which a star is as likely to be of either group in the I band, as a line in the
# amplitude of the second Ks harmonic. `python -m benchmarks.oosterhoff` fits and checks it.
BORDER_DAYS = 0.706
BORDER_DAYS_PER_MAG = -2.95


def oosterhoff_group(fits: pd.DataFrame) -> pd.Series:
    """Each star's group, "I" or "II", from the `period` and `a2` of its Ks fit.

    A star is of group II if P > 0.706 - 2.95 A2. The total amplitude, which parts the groups in the
    optical, changes little with the period in Ks; A2 follows the steepness of the rise, and parts
    them better. A fit with a `reason`, or with a period that no RRab has, gets no group.

    >>> fits = pd.DataFrame({"period": [0.55, 0.62, 1.7], "a2": 0.045})
    >>> oosterhoff_group(fits).tolist()
    ['I', 'II', nan]
    """
    groups = group_of_arrays(fits.period.to_numpy(float), fits.a2.to_numpy(float))
    has_no_reason = np.asarray(pd.isna(fits.get("reason")))
    return pd.Series(np.where(has_no_reason, groups, np.array(None)), fits.index, "str")


def group_of_arrays(period: np.ndarray, a2: np.ndarray) -> np.ndarray:
    """As `oosterhoff_group`, for sound fits. A star that has no group gets None."""
    border_days = BORDER_DAYS + BORDER_DAYS_PER_MAG * a2
    groups = np.where(period > border_days, "II", "I").astype(object)
    groups[np.isnan(a2) | ~has_rrab_period(period)] = None
    return groups
