"""Compiled building blocks of the period search and the fits."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar, cast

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
    compiled = numba.njit(fastmath=FAST_MATH, error_model="numpy", nogil=True)(function)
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
    sin, cos = rows[0], rows[1]
    turn(times, frequency, phase, sin, cos)
    for row in range(2, len(rows), 2):
        last_sin = rows[row - 2]
        last_cos = rows[row - 1]
        next_sin = rows[row]
        next_cos = rows[row + 1]
        for i in range(len(sin)):
            next_sin[i] = last_sin[i] * cos[i] + last_cos[i] * sin[i]
            next_cos[i] = last_cos[i] * cos[i] - last_sin[i] * sin[i]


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
    """Fill `vector` and the lower triangle of `matrix`; `design` has a row for each parameter."""
    for row in range(len(design)):
        vector[row] = weighted_dot(weight, design[row], y)
        for column in range(row + 1):
            matrix[row, column] = weighted_dot(weight, design[row], design[column])


@kernel
def solve(matrix: np.ndarray, vector: np.ndarray) -> float:
    """Solve a positive definite system in place by Cholesky, and return its log determinant.

    `vector` becomes the solution. The lower triangle of `matrix` becomes the Cholesky factor, with
    its diagonal inverted.
    """
    size = len(vector)
    root_determinant = 1.0
    for row in range(size):
        for column in range(row + 1):
            value = matrix[row, column]
            for k in range(column):
                value -= matrix[row, k] * matrix[column, k]
            if column < row:
                matrix[row, column] = value * matrix[column, column]
            else:
                root = np.sqrt(max(value, MIN_RELATIVE_PIVOT * matrix[row, row], MIN_PIVOT))
                root_determinant *= root
                matrix[row, row] = 1 / root
        for k in range(row):
            vector[row] -= matrix[row, k] * vector[k]
        vector[row] *= matrix[row, row]
    for row in range(size - 1, -1, -1):
        for k in range(row + 1, size):
            vector[row] -= matrix[k, row] * vector[k]
        vector[row] *= matrix[row, row]
    return 2 * np.log(root_determinant)


@kernel
def add_rows(design: np.ndarray, coefficients: np.ndarray, scale: float, out: np.ndarray) -> None:
    """Add `scale * coefficients @ design` to `out`."""
    for row in range(len(design)):
        values, factor = design[row], scale * coefficients[row]
        for i in range(len(out)):
            out[i] += factor * values[i]
