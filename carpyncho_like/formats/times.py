"""Tells which system a time column is in, and turns it into modified Julian dates."""

import numpy as np

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.tables import Table
from carpyncho_like.formats.text import plain_name
from carpyncho_like.science.curves import BARYCENTRIC, GEOCENTRIC
from carpyncho_like.science.sky import MJD_ZERO

# What to add to get a modified date, and the correction that it then still needs.
SYSTEMS = {
    "hmjd": (0.0, 0),
    "hjd": (0.0, 0),
    "hjd-2400000": (-0.5, 0),
    "hjd-2450000": (49_999.5, 0),
    "mjd": (0.0, GEOCENTRIC),
    "bjd": (0.0, BARYCENTRIC),
}
TIME_COLUMNS = {
    **dict.fromkeys(["hmjd", "mhjd", "pwpstacksrchjd", "hjd"], "hmjd"),
    "hjd2400000": "hjd-2400000",
    "hjd2450000": "hjd-2450000",
    **dict.fromkeys(["bjd", "bjdtdb", "bmjd"], "bjd"),
    **dict.fromkeys(["mjd", "mjdobs", "jd"], "mjd"),
    **dict.fromkeys(["time", "t", "epoch", "date"], "hmjd"),
}


def check_system(system: str | None) -> None:
    if system is not None and system not in SYSTEMS:
        raise CarpynchoError(f"no time system {system}; use one of {', '.join(SYSTEMS)}")


def read_times(table: Table, column: object, system: str | None) -> tuple[np.ndarray, str]:
    """Modified dates, and the system that they were read in."""
    offset_name = "".join(filter(str.isalnum, str(column).lower()))  # As in `HJD (-2450000)`.
    system = system or TIME_COLUMNS.get(offset_name) or TIME_COLUMNS.get(plain_name(column), "hmjd")
    times = table.numbers(column)
    known = times[np.isfinite(times) & (times > -1e6) & (times != -9999)]
    julian = known > 2_400_000
    if known.max(initial=0) > 3e6:
        raise CarpynchoError(
            f"time column {column} reaches {known.max():.0f}, which looks like seconds; "
            "give days, as JD or MJD"
        )
    if julian.any() and not julian.all():
        raise CarpynchoError(f"time column {column} mixes JD with MJD; give one or the other")
    if not julian.any():
        shifted = np.where(times == -9999, np.nan, times + SYSTEMS[system][0])
        if system == "hjd" and len(known):
            raise CarpynchoError(f"time column {column} is no full HJD; try --time hjd-2400000")
        return shifted, system
    is_float32 = table.frame[column].dtype.name.lower() == "float32"
    if is_float32 or (len(known) > 9 and np.all(known % 0.25 == 0)):
        raise CarpynchoError(
            f"time column {column} holds Julian dates in float32, good only to 6 hours; "
            "export it again as float64"
        )
    return times - MJD_ZERO, "hjd" if SYSTEMS[system][1] == 0 else system
