"""Weighted linear least squares inside kernels, on floats or on `Lanes`.

A `design` has a row for each parameter and a column for each point. Its first parameter is a
constant, so its first row is taken to be all ones, and is never read.
"""

import math

import numpy as np

from carpyncho_like.science.core.kernels import inner, ordered_inner

# Floors for a Cholesky pivot, so that a singular system still has a finite answer.
MIN_RELATIVE_PIVOT = 1e-14
MIN_PIVOT = 1e-30


@inner
def weighted_dot(weight: np.ndarray, a: np.ndarray, b: np.ndarray) -> float:
    """The sum of `weight * a * b`."""
    total = 0.0
    for i in range(len(weight)):
        total += weight[i] * a[i] * b[i]
    return total


@inner
def normal_equations(
    design: np.ndarray, y: np.ndarray, weight: np.ndarray, matrix: np.ndarray, vector: np.ndarray
) -> None:
    """Fill `vector` and the lower triangle of `matrix`.

    Three rows meet three others in each pass over the points, which spares most of the loads; more
    would not fit the registers. Past the last row, that one stands in again.
    """
    total = weighted_y = 0.0
    for i in range(len(y)):
        total += weight[i]
        weighted_y += weight[i] * y[i]
    matrix[0, 0], vector[0] = total, weighted_y

    last = len(design) - 1
    for top in range(1, last + 1, 3):
        r0, r1, r2 = np.uint32(top), np.uint32(min(top + 1, last)), np.uint32(min(top + 2, last))
        y0 = y1 = y2 = s0 = s1 = s2 = 0.0
        for i in range(len(y)):
            weight_times_y = weight[i] * y[i]
            y0 += weight_times_y * design[r0, i]
            y1 += weight_times_y * design[r1, i]
            y2 += weight_times_y * design[r2, i]
            s0 += weight[i] * design[r0, i]
            s1 += weight[i] * design[r1, i]
            s2 += weight[i] * design[r2, i]
        vector[r0], vector[r1], vector[r2] = y0, y1, y2
        matrix[r0, 0], matrix[r1, 0], matrix[r2, 0] = s0, s1, s2

        s00 = s10 = s11 = s20 = s21 = s22 = 0.0
        for i in range(len(y)):
            a0, a1, a2 = design[r0, i], design[r1, i], design[r2, i]
            w0, w1, w2 = weight[i] * a0, weight[i] * a1, weight[i] * a2
            s00 += w0 * a0
            s10 += w1 * a0
            s11 += w1 * a1
            s20 += w2 * a0
            s21 += w2 * a1
            s22 += w2 * a2
        matrix[r0, r0] = s00
        matrix[r1, r0], matrix[r1, r1] = s10, s11
        matrix[r2, r0], matrix[r2, r1], matrix[r2, r2] = s20, s21, s22

        for left in range(1, top, 3):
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


@ordered_inner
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
        pivot = max(pivot, max(MIN_PIVOT, MIN_RELATIVE_PIVOT * matrix[column, column]))
        inverse = 1 / pivot
        determinant *= math.sqrt(pivot)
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
    return 2 * math.log(determinant)


@inner
def subtract_rows(rows: np.ndarray, coefficients: np.ndarray, out: np.ndarray) -> None:
    """Take `coefficients @ rows` from `out`."""
    # Two rows in each pass halve the stores.
    for row in range(1, len(rows), 2):
        first, second = rows[row - 1], rows[row]
        first_factor, second_factor = coefficients[row - 1], coefficients[row]
        for i in range(len(out)):
            out[i] = out[i] - first_factor * first[i] - second_factor * second[i]
    if len(rows) % 2:
        last, last_factor = rows[-1], coefficients[len(rows) - 1]
        for i in range(len(out)):
            out[i] -= last_factor * last[i]


@inner
def fill_residuals(
    design: np.ndarray, y: np.ndarray, coefficients: np.ndarray, residual: np.ndarray
) -> None:
    """Fill `residual` with `y` less the model."""
    constant = coefficients[0]
    for i in range(len(y)):
        residual[i] = y[i] - constant
    subtract_rows(design[1:], coefficients[1:], residual)
