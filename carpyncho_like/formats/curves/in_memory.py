"""Takes curves as a notebook has them: lists, arrays, columns, Quantities and Times."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pandas as pd
from astropy import units
from astropy.time import Time
from numpy.typing import ArrayLike

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.tables.read import Table
from carpyncho_like.formats.tables.times import FIRST_JULIAN_DATE, read_times
from carpyncho_like.science.core.curves import Curves, as_floats, require_one_length

# The id of the star of each point.
Ids: TypeAlias = Sequence[object] | np.ndarray | pd.Series
# Points that come with no ids are of one star, which has the id 0.
LONE_STAR_IDS = pd.Index([0])


@dataclass(frozen=True)
class Points:
    """The stars' `ids` in order; and each point's `star` among them, time, magnitude and error."""

    ids: pd.Index
    star: np.ndarray
    hmjd: np.ndarray
    mag: np.ndarray
    err: np.ndarray

    def curves(self, chosen: np.ndarray | slice = slice(None)) -> Curves:
        """A curve for each star, of the chosen points."""
        return Curves.from_points(
            self.star[chosen],
            self.hmjd[chosen],
            self.mag[chosen],
            self.err[chosen],
            stars=len(self.ids),
        )


def in_unit(values: ArrayLike, unit: str) -> np.ndarray:
    """Float64, with NaN for missing values. Values that have a unit are converted."""
    try:
        own_unit = getattr(values, "unit", None)
        scale = units.Unit(own_unit).to(unit) if own_unit else 1
        return scale * as_floats(values.value if isinstance(values, units.Quantity) else values)
    except (TypeError, ValueError) as error:
        raise CarpynchoError(f"expected numbers in {unit}: {error}") from None


def as_points(
    hmjd: ArrayLike | Time, mag: ArrayLike, err: ArrayLike, ids: Ids | None = None
) -> Points:
    """The points as plain arrays. One with no id gets no time, which makes it unusable."""
    days = hmjd.mjd if isinstance(hmjd, Time) else hmjd
    # The type is kept, so that `read_times` can tell that the times have been rounded.
    is_float32 = getattr(days, "dtype", None) in (np.dtype("<f4"), np.dtype(">f4"))
    days = in_unit(days, "d").astype(np.float32 if is_float32 else np.float64)
    mag, err = _photometry(mag), _photometry(err)
    require_one_length(days, mag, err)
    if ids is None:
        return Points(LONE_STAR_IDS, np.zeros(len(days), int), _modified_dates(days), mag, err)
    if len(ids) != len(days):
        raise CarpynchoError(f"there are {len(ids)} ids for {len(days)} points")
    star, names = pd.factorize(pd.Series(_native(ids)), sort=True)
    days = np.where(star < 0, np.nan, _modified_dates(days))
    return Points(names if len(names) else LONE_STAR_IDS, np.maximum(star, 0), days, mag, err)


def _modified_dates(days: np.ndarray) -> np.ndarray:
    """Julian dates and sentinels are read as in a file. Other times need no reading."""
    if np.all((days > 0) & (days < FIRST_JULIAN_DATE)):
        return days.astype(np.float64)
    return read_times(Table(pd.DataFrame({"t": days})), "t", "hmjd")[0]


def _photometry(values: ArrayLike) -> np.ndarray:
    """A column that holds a limit such as `>17.1` arrives as text, and is read as in a file."""
    if isinstance(values, np.ndarray) and values.dtype.kind == "f":
        return in_unit(values, "mag")
    array: np.ma.MaskedArray = np.ma.asarray(values)
    if array.dtype.kind not in "OUS" or array.ndim != 1:
        return in_unit(values, "mag")
    return Table(pd.DataFrame({"mag": array.tolist()})).measurements("mag")[0]


def _native(ids: Ids) -> np.ndarray | pd.api.extensions.ExtensionArray:
    """In a form that keeps long integers exact beside a missing one."""
    if isinstance(ids, np.ndarray) and not np.ma.is_masked(ids):
        return np.asarray(ids, ids.dtype.newbyteorder("="))
    return pd.array(ids.tolist() if isinstance(ids, np.ndarray) else ids)
