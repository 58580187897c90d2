"""Compiled building blocks of the period search and the fits."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np

Function = TypeVar("Function", bound=Callable[..., object])

# All of LLVM's fast-math flags that leave NaN and infinity their meaning.
FAST_MATH = {"reassoc", "contract", "nsz", "arcp"}
# Floors for a Cholesky pivot, so that a singular system still has a finite answer.
MIN_RELATIVE_PIVOT = 1e-14
MIN_PIVOT = 1e-30


def kernel(function: Function) -> Function:
    """Compile on first use and cache on disk. Sums may be reordered, but NaN keeps its meaning."""
    return _compiled(function, FAST_MATH)


def scalar_kernel(function: Function) -> Function:
    """As `kernel`, for sums of a few terms. They keep their order, and so are not vectorised."""
    return _compiled(function, {"contract"})


def _compiled(function: Function, fast_math: set[str]) -> Function:
    # No kernel is passed as a value, so none needs the wrapper for that, which is slow to compile.
    options: dict[str, Any] = {"error_model": "numpy", "nogil": True, "no_cfunc_wrapper": True}
    compiled = numba.njit(fastmath=fast_math, **options)(function)
    with suppress(RuntimeError):  # No folder can hold the cache, so each process compiles anew.
        compiled.enable_caching()
    return cast(Function, compiled)


@kernel
def turn(
    times: np.ndarray, frequency: float, phase: float, sin: np.ndarray, cos: np.ndarray
) -> None:
    """Sine and cosine of `times * frequency + phase` cycles, good to 1e-12.

    It sums the Taylor series at a quarter of the angle, and doubles the angle twice. Unlike calls
    to libm, this vectorises. Each term is the last times -x^2 / (k (k + 1)), so the divisors are
    2 * 3, 4 * 5, ... for the sine and 1 * 2, 3 * 4, ... for the cosine.
    """
    for i in range(len(sin)):
        cycles = times[i] * frequency + phase
        x = (cycles - np.rint(cycles)) * (np.pi / 2)
        q = x * x
        s = 1 - q / 72 * (1 - q / 110 * (1 - q / 156))
        s = x * (1 - q / 6 * (1 - q / 20 * (1 - q / 42 * s)))
        c = 1 - q / 56 * (1 - q / 90 * (1 - q / 132 * (1 - q / 182)))
        c = 1 - q / 2 * (1 - q / 12 * (1 - q / 30 * c))
        s, c = 2 * s * c, c * c - s * s
        sin[i], cos[i] = 2 * s * c, c * c - s * s


@kernel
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


@kernel
def weighted_dot(weight: np.ndarray, a: np.ndarray, b: np.ndarray) -> float:
    """The sum of `weight * a * b`."""
    total = 0.0
    for i in range(len(weight)):
        total += weight[i] * a[i] * b[i]
    return total


@kernel
def normal_equations(
    design: np.ndarray, y: np.ndarray, weight: np.ndarray, matrix: np.ndarray, vector: np.ndarray
) -> None:
    """Fill `vector` and the lower triangle of `matrix`; `design` has a row for each parameter.

    Three rows meet three others in each pass over the points, which spares most of the loads. Past
    the last row, that one stands in again.
    """
    last = len(design) - 1
    for top in range(0, last + 1, 3):
        r0, r1, r2 = np.uint32(top), np.uint32(min(top + 1, last)), np.uint32(min(top + 2, last))
        s00 = s10 = s11 = s20 = s21 = s22 = y0 = y1 = y2 = 0.0
        for i in range(len(y)):
            a0, a1, a2 = design[r0, i], design[r1, i], design[r2, i]
            w0, w1, w2 = weight[i] * a0, weight[i] * a1, weight[i] * a2
            s00 += w0 * a0
            s10 += w1 * a0
            s11 += w1 * a1
            s20 += w2 * a0
            s21 += w2 * a1
            s22 += w2 * a2
            y0 += w0 * y[i]
            y1 += w1 * y[i]
            y2 += w2 * y[i]
        vector[r0], vector[r1], vector[r2] = y0, y1, y2
        matrix[r0, r0] = s00
        matrix[r1, r0], matrix[r1, r1] = s10, s11
        matrix[r2, r0], matrix[r2, r1], matrix[r2, r2] = s20, s21, s22

        for left in range(0, top, 3):
            c0, c1, c2 = np.uint32(left), np.uint32(left + 1), np.uint32(left + 2)
            s00 = s01 = s02 = s10 = s11 = s12 = s20 = s21 = s22 = 0.0
            for i in range(len(y)):
                w0, w1, w2 = (
                    weight[i] * design[r0, i],
                    weight[i] * design[r1, i],
                    weight[i] * design[r2, i],
                )
                b0, b1, b2 = design[c0, i], design[c1, i], design[c2, i]
                s00 += w0 * b0
                s01 += w0 * b1
                s02 += w0 * b2
                s10 += w1 * b0
                s11 += w1 * b1
                s12 += w1 * b2
                s20 += w2 * b0
                s21 += w2 * b1
                s22 += w2 * b2
            matrix[r0, c0], matrix[r0, c1], matrix[r0, c2] = s00, s01, s02
            matrix[r1, c0], matrix[r1, c1], matrix[r1, c2] = s10, s11, s12
            matrix[r2, c0], matrix[r2, c1], matrix[r2, c2] = s20, s21, s22


@scalar_kernel
def solve(matrix: np.ndarray, vector: np.ndarray) -> float:
    """Solve a positive definite system in place, and return its log determinant.

    `vector` becomes the solution. `matrix`, of which the lower triangle is read, is used up: it is
    factored as L D L', with 1 / D on its diagonal and L' above it.
    """
    # Unsigned indices spare Numba's test for negative ones.
    size = np.uint64(len(vector))
    one = np.uint64(1)
    determinant = 1.0
    for column in range(size):
        pivot = matrix[column, column]
        for k in range(column):
            pivot -= matrix[column, k] * matrix[k, column]
            vector[column] -= matrix[k, column] * vector[k]
        pivot = max(pivot, MIN_RELATIVE_PIVOT * matrix[column, column], MIN_PIVOT)
        inverse = 1 / pivot
        determinant *= np.sqrt(pivot)
        matrix[column, column] = inverse
        for row in range(column + one, size):
            value = matrix[row, column]
            for k in range(column):
                value -= matrix[row, k] * matrix[k, column]
            matrix[row, column] = value
            matrix[column, row] = value * inverse
    for done in range(size):
        unknown = size - one - done
        value = vector[unknown] * matrix[unknown, unknown]
        for k in range(unknown + one, size):
            value -= matrix[unknown, k] * vector[k]
        vector[unknown] = value
    return 2 * np.log(determinant)


@kernel
def add_rows(design: np.ndarray, coefficients: np.ndarray, scale: float, out: np.ndarray) -> None:
    """Add `scale * coefficients @ design` to `out`."""
    for row in range(len(design)):
        factor = scale * coefficients[row]
        for i in range(len(out)):
            out[i] += factor * design[row, i]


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
