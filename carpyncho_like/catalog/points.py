"""Packs and unpacks light curves with NumPy, in the layout of `point_layout.py`."""

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from carpyncho_like.catalog.point_layout import (
    OFFSET_BYTES,
    POINT_FIELD_BYTES,
    TICKS_PER_DAY,
    TICKS_PER_MAG,
    TICKS_PER_OFFSET_MAG,
)

PACKED_POINT = np.dtype([(name, f">i{size}") for name, size in POINT_FIELD_BYTES.items()])
PACKED_OFFSET = np.dtype(f">i{OFFSET_BYTES}")
_MAX_OFFSET_TICKS = np.iinfo(PACKED_OFFSET).max


class UnpackedPoints(NamedTuple):
    """The points of many curves. Curve `i` owns those from `starts[i]` to `starts[i + 1]`."""

    starts: np.ndarray
    hmjd: np.ndarray
    mag: np.ndarray
    err: np.ndarray
    origin: np.ndarray


def pack_points(
    starts: np.ndarray, hmjd: np.ndarray, mag: np.ndarray, err: np.ndarray, origin: np.ndarray
) -> list[bytes]:
    """Return the value of `light_curve.points` for each curve.

    >>> one = np.ones(1)
    >>> packed = pack_points(np.array([0, 1]), 55000.5 * one, 14.25 * one, 0.02 * one, 0 * one)
    >>> len(packed[0])
    20
    >>> unpack_points(packed).mag.tolist()
    [14.25]
    """
    points = np.empty(len(hmjd), PACKED_POINT)
    points["hmjd"] = np.rint(hmjd * TICKS_PER_DAY)
    points["mag"] = np.rint(mag * TICKS_PER_MAG)
    # An error that rounded to zero would give its point an infinite weight.
    points["err"] = np.maximum(np.rint(err * TICKS_PER_MAG), 1)
    points["origin"] = origin
    return _bytes_of_each_curve(points, starts)


def unpack_points(packed: Iterable[bytes]) -> UnpackedPoints:
    """Join values of `light_curve.points` into arrays, in days and magnitudes."""
    blobs = list(packed)
    points = np.frombuffer(b"".join(blobs), PACKED_POINT)
    first_bytes = np.cumsum([0, *map(len, blobs)])
    return UnpackedPoints(
        starts=first_bytes // PACKED_POINT.itemsize,
        hmjd=points["hmjd"] / TICKS_PER_DAY,
        mag=points["mag"] / TICKS_PER_MAG,
        err=points["err"] / TICKS_PER_MAG,
        origin=points["origin"].astype(np.int32),
    )


def pack_offsets(starts: np.ndarray, offset_mag: np.ndarray) -> list[bytes]:
    """Return the value of `trend.offsets` for each curve."""
    ticks = np.rint(offset_mag * TICKS_PER_OFFSET_MAG)
    ticks = np.clip(ticks, -_MAX_OFFSET_TICKS, _MAX_OFFSET_TICKS)
    return _bytes_of_each_curve(ticks.astype(PACKED_OFFSET), starts)


def unpack_offsets(packed: Iterable[bytes | None], counts: np.ndarray) -> np.ndarray:
    """Join values of `trend.offsets`, in magnitudes. A curve that has none gets zeros."""
    blobs = [
        blob or bytes(OFFSET_BYTES * count)
        for blob, count in zip(packed, counts.tolist(), strict=True)
    ]
    return np.frombuffer(b"".join(blobs), PACKED_OFFSET) / TICKS_PER_OFFSET_MAG


def _bytes_of_each_curve(values: np.ndarray, starts: np.ndarray) -> list[bytes]:
    data = values.tobytes()
    bounds = (starts * values.itemsize).tolist()
    return [data[first:stop] for first, stop in pairwise(bounds)]
