"""Compiled building blocks of the period search and the fits."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import register_jitable

from carpyncho_like.science.core.lanes import LANES

Function = TypeVar("Function", bound=Callable[..., object])

# All of LLVM's fast-math flags that leave NaN and infinity their meaning.
FAST_MATH = {"reassoc", "contract", "nsz", "arcp"}

# No kernel is passed as a value, so none needs the wrapper for that, which is slow to compile.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}
# What only kernels call needs no wrapper for Python, and what allocates nothing need not count the
# references to its arrays.
_INNER_OPTIONS = _OPTIONS | {"no_cpython_wrapper": True, "_nrt": False}


def kernel(function: Function) -> Function:
    """Compile on first use and cache on disk. Sums may be reordered, but NaN keeps its meaning."""
    compiled = numba.njit(fastmath=FAST_MATH, nogil=True, **_OPTIONS)(function)
    with suppress(RuntimeError):  # No folder can hold the cache, so each process compiles anew.
        compiled.enable_caching()
    return cast(Function, compiled)


def inner(function: Function) -> Function:
    """A part of kernels that makes no array. It is compiled and cached with them."""
    return cast(Function, register_jitable(fastmath=FAST_MATH, **_INNER_OPTIONS)(function))


def ordered_inner(function: Function) -> Function:
    """As `inner`, for sums of a few terms. They keep their order, and so are not vectorised."""
    return cast(Function, register_jitable(fastmath={"contract"}, **_INNER_OPTIONS)(function))


def exact_inner(function: Function) -> Function:
    """As `inner`, with every operation rounded as NumPy rounds it."""
    return cast(Function, register_jitable(fastmath=False, **_INNER_OPTIONS)(function))


@inner
def turn(
    times: np.ndarray, frequency: float, phase: float, sin: np.ndarray, cos: np.ndarray
) -> None:
    """Sine and cosine of `times * frequency + phase` cycles, good to 1e-10.

    It sums the Taylor series at a quarter of the angle, whose divisors are the factorials, and
    doubles the angle twice. Unlike calls to libm, this vectorises.
    """
    for i in range(len(sin)):
        cycles = times[i] * frequency + phase
        x = (cycles - np.rint(cycles)) * (np.pi / 2)
        q = x * x
        s = 1 / 5040 - q * (1 / 362_880 - q * (1 / 39_916_800))
        s = x * (1 - q * (1 / 6 - q * (1 / 120 - q * s)))
        c = 1 / 40_320 - q * (1 / 3_628_800 - q * (1 / 479_001_600))
        c = 1 - q * (1 / 2 - q * (1 / 24 - q * (1 / 720 - q * c)))
        sin[i], cos[i] = s, c
    # A loop of its own, as the processor overlaps short chains of steps better than a long one.
    for i in range(len(sin)):
        s, c = sin[i], cos[i]
        s, c = (s + s) * c, 1 - (s + s) * s
        sin[i], cos[i] = (s + s) * c, 1 - (s + s) * s


@inner
def fill_harmonics(times: np.ndarray, frequency: float, phase: float, rows: np.ndarray) -> None:
    """Fill `rows` with sin 1, cos 1, sin 2, cos 2 and so on."""
    if len(rows) == 0:
        return
    turn(times, frequency, phase, rows[0], rows[1])
    for row in range(2, len(rows), 2):
        for i in range(len(times)):
            sin, cos = rows[0, i], rows[1, i]
            last_sin, last_cos = rows[row - 2, i], rows[row - 1, i]
            rows[row, i] = last_sin * cos + last_cos * sin
            rows[row + 1, i] = last_cos * cos - last_sin * sin


@inner
def fill_lane(row: np.ndarray, lane: int, values: np.ndarray) -> None:
    """Put a star's values into one lane of a row, and zeros after them."""
    for i in range(len(values)):
        row[i, lane] = values[i]
    for i in range(len(values), len(row)):
        row[i, lane] = 0


@inner
def most_points(starts: np.ndarray, first_star: int) -> int:
    """The length of the longest curve among the stars that share the lanes from this one on."""
    most = 0
    for star in range(first_star, min(first_star + LANES, len(starts) - 1)):
        most = max(most, starts[star + 1] - starts[star])
    return most


@kernel
def ascending_order(values: np.ndarray) -> np.ndarray:
    """As `np.argsort`, by Shell's method. Each of Numba's own sorts takes seconds to compile."""
    order = np.empty(len(values), np.int64)
    for i in range(len(values)):
        order[i] = i
    gap = len(values)
    while gap > 1:
        gap = gap // 3 + 1
        for i in range(gap, len(values)):
            moving = order[i]
            place = i
            while place >= gap and values[order[place - gap]] > values[moving]:
                order[place] = order[place - gap]
                place -= gap
            order[place] = moving
    return order
