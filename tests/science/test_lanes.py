"""Least squares on floats and on lanes, against NumPy; and that a star's lane has no say."""

import os
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest

from carpyncho_like.formats.store.model_files import FEATURE_MODELS
from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.core.fourier import fit_series
from carpyncho_like.science.core.lanes import LANES, as_lanes
from carpyncho_like.science.core.least_squares import normal_equations, solve
from carpyncho_like.science.core.visits import VISIT_DAYS, Cadence
from carpyncho_like.science.evidence.weigh import prepare, weigh_accounts
from carpyncho_like.science.features.measure import FeatureModels
from carpyncho_like.science.periods.grid import PeriodRange
from carpyncho_like.science.periods.search import Modes

OPERATIONS = """
import math, numba, numpy as np
from carpyncho_like.science.core.lanes import any_lane, as_lanes, look_up, where

@numba.njit
def fill(given, table, found):
    x, row, out = as_lanes(given)[0], as_lanes(given)[1], as_lanes(found)
    out[0] = where(x > 1, math.log(abs(x)), math.exp(-x) / 3)
    out[1] = min(max(np.floor(x), 0), 2) + np.rint(x) * math.sqrt(row)
    out[2], out[3], out[4], out[5] = look_up(table, row, 1)
    return any_lane(x <= -2), any_lane(x == 0.5)

x, row = given = np.array([[-1.7, 0.5, 2.5, 7.2], [3, 0, 4, 3]])
table = np.arange(24.0).reshape(6, 4)
found = np.empty((6, 4))
assert fill(given, table, found) == (False, True)
assert np.allclose(found[0], np.where(x > 1, np.log(abs(x)), np.exp(-x) / 3))
assert np.allclose(found[1], np.clip(np.floor(x), 0, 2) + np.rint(x) * np.sqrt(row))
assert (found[2:] == table[row.astype(int) + 1].T).all()
"""


@pytest.mark.parametrize("processor", [{}, {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}])
def test_lanes_compute_as_numpy_does_with_and_without_avx2(processor):
    root = Path(__file__).parents[2]
    subprocess.run(
        [sys.executable, "-c", OPERATIONS], env=os.environ | processor, cwd=root, check=True
    )


@numba.njit
def on_floats(design, y, weight, matrix, found):
    normal_equations(design, y, weight, matrix, found)
    return solve(matrix, found)


@numba.njit
def on_lanes(design, y, weight, matrix, found, log_determinant):
    system, vector = as_lanes(matrix), as_lanes(found)
    normal_equations(as_lanes(design), as_lanes(y), as_lanes(weight), system, vector)
    as_lanes(log_determinant)[0] = solve(system, vector)


@pytest.mark.parametrize("parameters", range(1, 12))
def test_least_squares_equal_numpy_s(parameters):
    rng = np.random.default_rng(parameters)
    design = rng.normal(size=(parameters, 37, LANES))
    design[0] = 1
    y, weight = rng.random((2, 37, LANES))
    matrix = np.empty((parameters, parameters, LANES))
    found, log_determinant = np.empty((parameters, LANES)), np.empty((1, LANES))
    on_lanes(design, y, weight, matrix, found, log_determinant)
    for lane in range(LANES):
        rows, values, weights = (each[..., lane].copy() for each in (design, y, weight))
        normal = rows * weights @ rows.T
        expected = np.linalg.solve(normal, rows @ (weights * values))
        alone = np.empty(parameters)
        log_alone = on_floats(rows, values, weights, np.empty_like(normal), alone)
        np.testing.assert_allclose(found[:, lane], expected)
        np.testing.assert_allclose(alone, expected)
        assert log_determinant[0, lane] == pytest.approx(np.linalg.slogdet(normal)[1])
        assert log_alone == pytest.approx(log_determinant[0, lane])


@pytest.fixture(scope="module")
def ragged():
    rng = np.random.default_rng(0)
    star = np.repeat(np.arange(6), [15, 90, 33, 16, 61, 48])
    days = rng.uniform(0, 200, len(star))
    mag = rng.normal(14 + 0.1 * np.sin(2 * np.pi * days / (0.4 + star / 10)), 0.02)
    return Curves.from_points(star, days, mag, rng.uniform(0.02, 0.04, len(star)))


def test_a_series_is_the_same_in_any_company(ragged):
    frequency = np.random.default_rng(1).uniform(1, 3, (len(ragged), 3))
    together = fit_series(ragged, frequency, np.ones((len(ragged), 3)), refinements=2)
    for star in np.arange(len(ragged))[:, None]:
        alone = fit_series(ragged.take(star), frequency[star], np.ones((1, 3)), refinements=2)
        np.testing.assert_array_equal(alone.frequency, together.frequency[star])
        np.testing.assert_array_equal(alone.chi2, together.chi2[star])
        np.testing.assert_array_equal(alone.residual, together.residual[ragged.points_of(star)])


def test_the_accounts_are_the_same_in_any_company(ragged):
    shapes = FEATURE_MODELS.load(FeatureModels).shapes
    stars = prepare(ragged, Cadence.none(VISIT_DAYS), Modes.none(0))
    periods = PeriodRange(0.1, 100)
    together = weigh_accounts(stars, periods, shapes)
    for star in np.arange(len(ragged))[:, None]:
        for name, alone in weigh_accounts(stars.take(star), periods, shapes).items():
            np.testing.assert_array_equal(alone, together[name][star], name)
