"""The packed form of light curves. Integers, so that plain SQL can unpack them exactly."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from carpyncho_like.catalog.views import TICKS_PER_DAY, TICKS_PER_MAG, TICKS_PER_OFFSET_MAG

POINT = np.dtype([("hmjd", ">i8"), ("mag", ">i4"), ("err", ">i4"), ("origin", ">i4")])
OFFSET = np.dtype(">i2")


def pack_points(
    starts: np.ndarray, hmjd: np.ndarray, mag: np.ndarray, err: np.ndarray, origin: np.ndarray
) -> list[bytes]:
    points = np.empty(len(hmjd), POINT)
    points["hmjd"] = np.rint(hmjd * TICKS_PER_DAY)
    points["mag"] = np.rint(mag * TICKS_PER_MAG)
    points["err"] = np.maximum(np.rint(err * TICKS_PER_MAG), 1)
    points["origin"] = origin
    return _split(points, starts)


def unpack_points(packed: Iterable[bytes]) -> tuple[np.ndarray, ...]:
    """Where each curve starts, then times, magnitudes, errors and origins."""
    blobs = list(packed)
    points = np.frombuffer(b"".join(blobs), POINT)
    return (
        np.cumsum([0, *map(len, blobs)]) // POINT.itemsize,
        points["hmjd"] / TICKS_PER_DAY,
        points["mag"] / TICKS_PER_MAG,
        points["err"] / TICKS_PER_MAG,
        points["origin"].astype(np.int32),
    )


def pack_offsets(starts: np.ndarray, offset_mag: np.ndarray) -> list[bytes]:
    ticks = np.clip(np.rint(offset_mag * TICKS_PER_OFFSET_MAG), -32767, 32767)
    return _split(ticks.astype(OFFSET), starts)


def unpack_offsets(packed: Iterable[bytes | None], counts: np.ndarray) -> np.ndarray:
    """Zero for a curve that has no offsets."""
    blobs = [b or bytes(OFFSET.itemsize * n) for b, n in zip(packed, counts.tolist(), strict=True)]
    return np.frombuffer(b"".join(blobs), OFFSET) / TICKS_PER_OFFSET_MAG


def _split(values: np.ndarray, starts: np.ndarray) -> list[bytes]:
    data = values.tobytes()
    bounds = (starts * values.itemsize).tolist()
    return [data[first:stop] for first, stop in pairwise(bounds)]
