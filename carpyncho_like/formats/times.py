"""Tells which system a time column is in, and turns it into modified Julian dates."""

import re

import numpy as np

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.names import plain_name
from carpyncho_like.formats.tables import Table
from carpyncho_like.science.curves import BARYCENTRIC, GEOCENTRIC, is_dated
from carpyncho_like.science.sky import MJD_ZERO

SYSTEMS = ("hmjd", "hjd", "hjd-2400000", "hjd-2450000", "mjd", "bjd")
_SYSTEM_OF_COLUMN = {
    **dict.fromkeys(["hmjd", "mhjd", "pwpstacksrchjd", "hjd"], "hmjd"),
    **dict.fromkeys(["bjd", "bjdtdb", "bmjd"], "bjd"),
    **dict.fromkeys(["mjd", "mjdobs", "jd"], "mjd"),
    **dict.fromkeys(["time", "t", "epoch", "date"], "hmjd"),
}
TIME = tuple(_SYSTEM_OF_COLUMN)
_OFFSET = re.compile(r"24\d{5}(\.\d+)?")
# Times around this are dates. Smaller ones count from a zero of the user's, and may be negative.
_EARLIEST_MJD = 15_000


def check_system(system: str | None) -> None:
    if system is not None and system not in SYSTEMS:
        raise CarpynchoError(f"no time system {system}; use one of {', '.join(SYSTEMS)}")


def correction_needed(system: str) -> int:
    """The `origin` that marks the points read in this system."""
    return {"mjd": GEOCENTRIC, "jd": GEOCENTRIC, "bjd": BARYCENTRIC}.get(system.split("-")[0], 0)


def read_times(table: Table, column: object, system: str | None) -> tuple[np.ndarray, str]:
    """Modified dates, NaN where there is none, and the system that they were read in."""
    system = system or _named_system(column)
    times = table.numbers(column)
    dated = is_dated(times)
    if 2 * np.sum(times > _EARLIEST_MJD) > dated.sum():
        dated &= times > 0
    times, known = np.where(dated, times, np.nan), times[dated]
    julian = known > 2_400_000
    if known.max(initial=0) > 3e6:
        raise CarpynchoError(
            f"time column {column} reaches {known.max():.0f}, which looks like seconds; "
            "give days, as JD or MJD"
        )
    if julian.any() and not julian.all():
        raise CarpynchoError(f"time column {column} mixes JD with MJD; give one or the other")
    if not julian.any():
        if system == "hjd" and len(known):
            raise CarpynchoError(f"time column {column} is no full HJD; try --time hjd-2400000")
        offset = _OFFSET.search(system)
        return times + (float(offset[0]) - MJD_ZERO if offset else 0), system
    is_float32 = table.frame[column].dtype.name.lower() == "float32"
    if is_float32 or (len(known) > 9 and np.all(known % 0.25 == 0)):
        raise CarpynchoError(
            f"time column {column} holds Julian dates in float32, good only to 6 hours; "
            "export it again as float64"
        )
    return times - MJD_ZERO, system if correction_needed(system) else "hjd"


def _named_system(column: object) -> str:
    """A name may state an offset, as `HJD - 2450000` does."""
    system = _SYSTEM_OF_COLUMN.get(plain_name(column), "hmjd")
    offset = _OFFSET.search(str(column))
    return f"{system.replace('m', '')}-{offset[0]}" if offset else system
