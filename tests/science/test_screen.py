"""The screen's whole-number products, against plain arithmetic and on another processor."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.core.visits import VISIT_DAYS, Cadence, find_cadence
from carpyncho_like.science.periods.grid import PeriodRange
from carpyncho_like.science.periods.screen import highest_peaks, peaks_in_parts

PRODUCTS = """
import numba, numpy as np
from carpyncho_like.science.periods.byte_products import tile_powers

rng = np.random.default_rng(0)
signal = rng.integers(-63, 64, (4, 6)).astype(np.int8)
waves = rng.integers(-70, 71, (6, 2, 16))
stored = (waves + 128).astype(np.uint16)
power = np.zeros((4, 16), np.int16)
above = numba.njit(lambda *values: tile_powers(*values))(
    signal.view(np.uint16).repeat(2, axis=1).view(np.uint32),
    (-128 * signal.sum(axis=1, dtype=int)).astype(np.int16),
    np.full(4, 300, np.int16),
    0,
    stored[::2] + 256 * stored[1::2],
    0,
    power,
)
expected = (np.einsum("sv,vwf->swf", signal.astype(int), waves) ** 2 >> 16).sum(axis=1)
assert (power == expected).all()
assert above == sum(1 << int(bit) for bit in np.flatnonzero(expected > 300))
"""


@pytest.mark.parametrize("processor", [{}, {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}])
def test_the_products_are_exact_with_and_without_avx2(processor):
    root = Path(__file__).parents[2]
    subprocess.run(
        [sys.executable, "-c", PRODUCTS], env=os.environ | processor, cwd=root, check=True
    )


@pytest.mark.parametrize("visits", [13, 70, 1400])
def test_the_true_frequency_is_among_the_peaks_whatever_the_visits_and_the_batch(visits):
    rng = np.random.default_rng(visits)
    days = np.sort(rng.uniform(0, 200, visits))
    frequency = rng.uniform(0.5, 4, 7)
    mag = np.sin(2 * np.pi * np.outer(frequency, days)) + rng.normal(0, 0.01, (7, visits))
    curves = Curves.from_points(
        np.repeat(np.arange(7), visits), np.tile(days, 7), mag.ravel(), np.full(mag.size, 0.01)
    )
    cadence = find_cadence(curves, VISIT_DAYS / 100)
    peaks = highest_peaks(curves, cadence, PeriodRange(0.2, 10), 20)
    in_peak_widths = np.abs(peaks - frequency[:, None]) * np.ptp(days)
    assert in_peak_widths.min(axis=1).max() < 0.15
    alone = highest_peaks(curves.take(np.array([5])), cadence, PeriodRange(0.2, 10), 20)
    np.testing.assert_array_equal(alone[0], peaks[5])


@pytest.mark.parametrize("is_shared", [True, False])
def test_each_part_of_the_range_keeps_its_own_peaks(is_shared):
    days = np.sort(np.random.default_rng(0).uniform(0, 300, 200))
    periods = np.array([0.15, 0.7, 23.0])
    mag = np.array([0.3, 0.1, 0.2]) @ np.sin(2 * np.pi * days / periods[:, None])
    curve = Curves.from_points(0, days, mag, np.full(200, 0.01))
    cadence = find_cadence(curve, 1e-5) if is_shared else Cadence.none(1e-5)
    counts = {PeriodRange(0.1, 0.3): 4, PeriodRange(0.3, 5): 3, PeriodRange(5, 100): 2}
    found = 1 / peaks_in_parts(curve, cadence, counts)[0]
    for part, peaks, period in zip(counts, np.split(found, [4, 7]), periods, strict=True):
        assert peaks[0] == pytest.approx(period, rel=0.02)
        assert peaks.min() > 0.99 * part.min_days
        assert peaks.max() < 1.01 * part.max_days
