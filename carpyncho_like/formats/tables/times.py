"""Tells which system a time column is in, and turns it into modified Julian dates."""

import re
from dataclasses import dataclass

import numpy as np

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.tables.column_names import plain_name
from carpyncho_like.formats.tables.read import Column, Table
from carpyncho_like.science.core.curves import BARYCENTRIC, GEOCENTRIC, UNKNOWN_ZERO, is_dated
from carpyncho_like.science.core.sky import MJD_ZERO

SYSTEMS = ("hmjd", "hjd", "hjd-2400000", "hjd-2450000", "mjd", "bjd")
UNKNOWN_SYSTEM = "days from an unknown zero"
# The best first.
_SYSTEM_OF_COLUMN = {
    **dict.fromkeys(["hmjd", "mhjd", "hmjdutc", "pwpstacksrchjd"], "hmjd"),
    **dict.fromkeys(["hjd", "hjdutc", "jdhel", "heljd", "heliocentricjd"], "hjd"),
    **dict.fromkeys(["bjd", "bjdtdb", "bmjd", "bmjdtdb"], "bjd"),
    **dict.fromkeys(["mjd", "mjdobs", "mjdutc", "obsmjd"], "mjd"),
    **dict.fromkeys(["jd", "jdutc", "obsjd", "juliandate"], "jd"),
}
# These name no system, and may hold a counter or a calendar date.
_VAGUE = ("time", "t", "epoch", "date")
TIME = (*_SYSTEM_OF_COLUMN, *_VAGUE)

_OFFSET = re.compile(r"24\d{5}(\.\d+)?")
_STATED_OFFSET = re.compile(
    r"(?i)\b([hb]?jd)(?:_?(?:utc|tdb))?\s*[-\u2212\u2013]\s*(24\d{5}(?:\.\d+)?)"
)
FIRST_JULIAN_DATE = 2_400_000
# The years 1900 and 2050. Smaller times count from another zero, and may be negative.
EARLIEST_MJD, LATEST_MJD = 15_000, 70_000
# No date in days is this large.
MAX_DAYS = 3e6
FLOAT32_STEP_DAYS = 0.25
MIN_ROWS_TO_JUDGE = 8


@dataclass(frozen=True)
class Times:
    """Modified dates, NaN where there is none; each one's `origin`; and the systems met."""

    hmjd: np.ndarray
    origin: np.ndarray
    systems: list[str]


def check_system(system: str | None) -> None:
    """Refuse a --time that names no system that we know."""
    if system is not None and system not in SYSTEMS:
        raise CarpynchoError(f"no time system {system}; use one of {', '.join(SYSTEMS)}")


def is_counter(values: np.ndarray) -> bool:
    """Whether these are whole numbers that fill most of their range, as those of rows do."""
    known = values[np.isfinite(values)]
    if len(known) < MIN_ROWS_TO_JUDGE or (known % 1).any():
        return False
    distinct = np.unique(known)
    return len(distinct) >= MIN_ROWS_TO_JUDGE and len(distinct) > np.ptp(distinct) / 2


def median(values: np.ndarray) -> float:
    """Of some values, none of them NaN. On few, `np.median` takes five times as long."""
    middle = [(len(values) - 1) // 2, len(values) // 2]
    lower, upper = np.partition(values, middle)[middle].tolist()
    return (lower + upper) / 2


def time_columns(table: Table, system: str | None) -> list[Column]:
    """The columns that hold times, the best first. A stated `system` is that of one column."""
    named = _present(table, tuple(_SYSTEM_OF_COLUMN))
    if named and system:
        matching = [column for column in named if _system_in_name(column) == system]
        return (matching or named)[:1]
    if named:
        return named
    vague = _present(table, _VAGUE) or [table.require(TIME)]
    numeric = [column for column in vague if table.dtype(column).kind in "fiu"] or vague
    for column in numeric:
        days = table.numbers(column)
        if not is_counter(days) or np.nanmin(days) > EARLIEST_MJD:
            return [column]
    raise CarpynchoError(
        f"column {numeric[0]} counts rows, and is no time; name the times with --column time=NAME"
    )


def read_best_times(table: Table, columns: list[Column], system: str | None) -> Times:
    """Each row's time, from the first of the columns that has one for it."""
    times = Times(np.full(len(table), np.nan), np.zeros(len(table), np.int8), [])
    for column in columns:
        lacking = np.isnan(times.hmjd)
        if not lacking.any():
            break
        hmjd, found_system = read_times(table, column, system)
        filled = lacking & np.isfinite(hmjd)
        if filled.any():
            times.hmjd[filled] = hmjd[filled]
            times.origin[filled] = _origin(found_system)
            times.systems.append(found_system)
    return times


def read_times(table: Table, column: Column, system: str | None) -> tuple[np.ndarray, str]:
    """Modified dates, NaN where there is none, and the system that they were read in."""
    times = _dated(table.numbers(column))
    known = times[np.isfinite(times)]
    is_julian = known > FIRST_JULIAN_DATE
    if known.max(initial=0) > MAX_DAYS:
        raise CarpynchoError(
            f"time column {column} reaches {known.max():.0f}, which looks like seconds; "
            "give days, as JD or MJD"
        )
    if is_julian.any() and not is_julian.all():
        raise CarpynchoError(f"time column {column} mixes JD with MJD; give one or the other")
    if is_julian.any():
        _require_precision(table, column, known)
        system = system or _system_in_name(column)
        if system.startswith(("mjd", "jd", "bjd")):
            return times - MJD_ZERO, "bjd" if system.startswith("bjd") else "mjd"
        return times - MJD_ZERO, "hjd"
    if system == "hjd" and len(known):
        raise CarpynchoError(f"time column {column} is no full HJD; try --time hjd-2400000")
    system = system or _system_of_short_dates(table, column, known)
    offset = _OFFSET.search(system)
    return times + (float(offset[0]) - MJD_ZERO if offset else 0), system


def _present(table: Table, names: tuple[str, ...]) -> list[Column]:
    columns = (table.find([name]) for name in names)
    return [column for column in columns if column is not None]


def _dated(times: np.ndarray) -> np.ndarray:
    """With NaN for sentinels. Among dates, zero and negative times are sentinels too."""
    dated = is_dated(times)
    if np.count_nonzero(times > EARLIEST_MJD) >= np.count_nonzero(dated & (times != 0)) / 2:
        dated &= times > 0
    return np.where(dated, times, np.nan)


def _require_precision(table: Table, column: Column, julian_dates: np.ndarray) -> None:
    is_float32 = table.dtype(column).name.lower() == "float32"
    on_its_steps = not np.any(julian_dates % FLOAT32_STEP_DAYS)
    if is_float32 or (on_its_steps and len(julian_dates) > MIN_ROWS_TO_JUDGE):
        raise CarpynchoError(
            f"time column {column} holds Julian dates in float32, good only to 6 hours; "
            "export it again as float64"
        )


def _system_in_name(column: Column) -> str:
    return _SYSTEM_OF_COLUMN.get(plain_name(column), "")


def _system_of_short_dates(table: Table, column: Column, known: np.ndarray) -> str:
    """For times that are no full Julian dates. An offset in the name or the comments leads."""
    named = _system_in_name(column)
    typical = median(known) if len(known) else EARLIEST_MJD
    offset = _OFFSET.search(str(column))
    if offset:
        return f"{named.replace('m', '') or 'hjd'}-{offset[0]}"
    if "mjd" not in named:
        stated = _offset_in_comments(table, named, typical)
        if stated:
            return stated
    if typical < EARLIEST_MJD:
        # No survey of variables is that old, and OGLE and ASAS both leave out 2,450,000.
        return "hjd-2450000" if named == "hjd" and typical > 0 else UNKNOWN_SYSTEM
    # Carpyncho's `hjd` is HJD - 2400000.5.
    return {"bjd": "bjd", "mjd": "mjd", "jd": "mjd"}.get(named, "hmjd")


def _offset_in_comments(table: Table, named: str, typical: float) -> str | None:
    """One that makes dates of these times; others may be of an epoch that the comments quote."""
    stated = {
        f"{named or kind.lower()}-{offset}"
        for kind, offset in _STATED_OFFSET.findall("\n".join(table.comments))
        if EARLIEST_MJD < typical + float(offset) - MJD_ZERO < LATEST_MJD
    }
    if len(stated) > 1:
        raise CarpynchoError(
            f"its comments give the times as {' and as '.join(sorted(stated))}; choose with --time"
        )
    return stated.pop() if stated else None


def _origin(system: str) -> int:
    """The `origin` that marks the points read in this system."""
    marks = {"mjd": GEOCENTRIC, "jd": GEOCENTRIC, "bjd": BARYCENTRIC, UNKNOWN_SYSTEM: UNKNOWN_ZERO}
    return marks.get(system.split("-")[0], 0)
