"""Takes curves as a notebook has them: lists, arrays, columns, Quantities and Times."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd
from astropy import units
from astropy.time import Time
from numpy.typing import ArrayLike

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.tables.read import Table
from carpyncho_like.formats.tables.times import read_times
from carpyncho_like.science.core.curves import Curves, as_floats, require_one_length

# The id of the star of each point.
Ids: TypeAlias = Sequence[object] | np.ndarray | pd.Series


def in_unit(values: ArrayLike, unit: str) -> np.ndarray:
    """Float64, with NaN for missing values. Values that have a unit are converted."""
    try:
        scale = units.Unit(getattr(values, "unit", None) or unit).to(unit)
        return scale * as_floats(values.value if isinstance(values, units.Quantity) else values)
    except (TypeError, ValueError) as error:
        raise CarpynchoError(f"expected numbers in {unit}: {error}") from None


def as_curves(
    hmjd: ArrayLike | Time, mag: ArrayLike, err: ArrayLike, ids: Ids | None = None
) -> tuple[pd.Index, Curves]:
    """The stars' ids in order, and their curves. A point with no id is dropped."""
    names, points = as_points(hmjd, mag, err, ids)
    return names, Curves.from_points(
        points.star, points.hmjd, points.mag, points.err, stars=len(names)
    )


def as_points(
    hmjd: ArrayLike | Time, mag: ArrayLike, err: ArrayLike, ids: Ids | None = None
) -> tuple[pd.Index, pd.DataFrame]:
    """The stars' ids in order, and each point's `star` among them, `hmjd`, `mag` and `err`.

    A point with no id gets no time, which makes it unusable.
    """
    days = hmjd.mjd if isinstance(hmjd, Time) else hmjd
    # The type is kept, so that `read_times` can tell that the times have been rounded.
    is_float32 = getattr(days, "dtype", None) in (np.dtype("<f4"), np.dtype(">f4"))
    days = in_unit(days, "d").astype(np.float32 if is_float32 else np.float64)
    mag, err = _photometry(mag), _photometry(err)
    require_one_length(days, mag, err)
    if ids is None:
        ids = np.zeros(len(days), int)
    elif len(ids) != len(days):
        raise CarpynchoError(f"there are {len(ids)} ids for {len(days)} points")
    star, names = pd.factorize(pd.Series(_native(ids)), sort=True)
    days = read_times(Table(pd.DataFrame({"t": days})), "t", "hmjd")[0]
    days = np.where(star < 0, np.nan, days)
    names = names if len(names) else pd.Index([0])
    return names, pd.DataFrame({"star": np.maximum(star, 0), "hmjd": days, "mag": mag, "err": err})


def _photometry(values: ArrayLike) -> np.ndarray:
    """A column that holds a limit such as `>17.1` arrives as text, and is read as in a file."""
    array: np.ma.MaskedArray = np.ma.asarray(values)
    if array.dtype.kind not in "OUS" or array.ndim != 1:
        return in_unit(values, "mag")
    return Table(pd.DataFrame({"mag": array.tolist()})).measurements("mag")[0]


def _native(ids: Ids) -> np.ndarray | pd.api.extensions.ExtensionArray:
    """In a form that keeps long integers exact beside a missing one."""
    if isinstance(ids, np.ndarray) and not np.ma.is_masked(ids):
        return np.asarray(ids, ids.dtype.newbyteorder("="))
    return pd.array(ids.tolist() if isinstance(ids, np.ndarray) else ids)
