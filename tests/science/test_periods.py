import numpy as np
import pandas as pd
import pytest
from astropy.timeseries import LombScargle

from carpyncho_like import features
from carpyncho_like.config import load_settings
from carpyncho_like.errors import CarpynchoError
from carpyncho_like.repository.options import period_range
from carpyncho_like.science.core import kernels
from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.core.visits import VISIT_DAYS, Cadence, find_cadence, visit_means
from carpyncho_like.science.periods.grid import PeriodRange
from carpyncho_like.science.periods.group_trends import GroupTrends, find_group_trends
from carpyncho_like.science.periods.periodogram import periodogram
from carpyncho_like.science.periods.search import search_periods, strongest_frequency
from tests.support.commands import cli
from tests.support.curves import read_b278, wave

RANGE = period_range(load_settings())
NO_CADENCE = Cadence.none(RANGE.visit_days)


def search(curves, periods=RANGE, shared=True):
    cadence = find_cadence(curves, periods.visit_days) if shared else NO_CADENCE
    return search_periods(curves, cadence, GroupTrends.none(cadence).modes, periods)


def one(*points):
    return Curves.from_points(0, *points)


def exact(means, star):
    curve = means.take(np.array([star]))
    return LombScargle(curve.hmjd - curve.hmjd[0], curve.mag, curve.err)


def test_own_sines_equal_numpy():
    times = np.linspace(-900, 900, 10_001)
    sin, cos = np.empty((2, 10_001))
    kernels.turn(times, 1.0007, 0.3, sin, cos)
    np.testing.assert_allclose(
        cos + 1j * sin, np.exp(2j * np.pi * (times * 1.0007 + 0.3)), atol=1e-11
    )


@pytest.mark.parametrize("shared", [True, False])
@pytest.mark.parametrize("period", [0.1021, 0.3317, 0.55, 3.1, 170])
def test_period_is_refined_beyond_the_grid(period, shared):
    found = search(one(*wave(period, noise=0.002)), shared=shared)
    assert 1 / found.period[0] == pytest.approx(1 / period, abs=6e-6)
    assert found.shared[0] == shared
    assert not found.on_edge[0]


@pytest.mark.parametrize("points", [8, 60, 300, 301])
def test_a_whole_periodogram_equals_astropy(points):
    curve = one(*wave(points=points))
    expected = exact(curve, 0).power(0.005 + 0.002 * np.arange(5001), method="cython")
    np.testing.assert_allclose(periodogram(curve, 0.005, 0.002, 5001), expected, atol=2e-3)


def test_power_and_false_alarms_equal_astropy():
    found = search(one(*wave(amplitude=0.025, seed=3)))
    reference = exact(found.means, 0)
    power = reference.power(1 / found.period, method="slow")
    np.testing.assert_allclose(found.power, power, rtol=1e-6)
    probability = reference.false_alarm_probability(power, maximum_frequency=10, method="baluev")
    np.testing.assert_allclose(found.log_fap, np.log10(probability), atol=1e-3)


@pytest.mark.parametrize("shared", [True, False])
def test_top_of_the_exact_periodogram_is_found_for_real_stars(data, shared):
    curves = read_b278(data)[1]
    cadence = find_cadence(curves, RANGE.visit_days) if shared else NO_CADENCE
    curves = curves.take(np.arange(0, 424, 20))
    found = strongest_frequency(curves, cadence, RANGE)
    means = visit_means(curves, RANGE.visit_days)
    grid = np.arange(0.005, 10, 1e-4)
    for star, frequency in enumerate(found):
        reference = exact(means, star)
        top = reference.power(grid, method="cython").max()
        assert reference.power([frequency], method="slow")[0] > 0.97 * top


def test_false_alarm_probability_is_true_of_noise():
    t, _, err = wave()
    noise = np.random.default_rng(1).normal(14, 0.02, (2000, len(t)))
    star = np.repeat(np.arange(2000), len(t))
    found = search(Curves.from_points(star, np.tile(t, 2000), noise.ravel(), np.tile(err, 2000)))
    assert 0.03 < np.mean(found.log_fap < -1) < 0.12
    assert 0.002 < np.mean(found.log_fap < -2) < 0.018


def test_a_certain_period_has_a_finite_logarithm():
    assert -5000 < search(one(*wave(points=600, noise=0.001))).log_fap[0] < -400


def test_evenly_spaced_noise():
    noise = np.random.default_rng(0).normal(14, 0.02, 100)
    found = search(one(55_000.0 + np.arange(100), noise, np.full(100, 0.02)))
    assert 0 <= found.power[0] <= 1
    assert -3 < found.log_fap[0] <= 0


def test_a_clump_and_one_late_point():
    t = np.append(55_000 + np.linspace(0, 1.5, 50), 57_000.3)
    mag = 14 + 0.1 * np.sin(2 * np.pi * t / 0.5) + np.random.default_rng(0).normal(0, 0.01, 51)
    found = search(one(t, mag, np.full(51, 0.01)))
    assert found.period[0] == pytest.approx(0.5, rel=0.02)
    assert found.power[0] > 0.99 * exact(found.means, 0).power(np.arange(1.8, 2.2, 5e-5)).max()
    assert found.rival_margin[0] < 3


def test_a_peak_beyond_the_range_stays_in_range_and_is_flagged():
    found = search(one(*wave(0.199, points=200, days=10)), PeriodRange(0.2, 1.2))
    assert found.period[0] == 0.2
    assert found.on_edge[0]


def test_the_daily_alias_is_the_rival():
    rng = np.random.default_rng(0)
    t = 55_000 + np.arange(80) + rng.normal(0, 0.01, 80)
    mag = 14 + 0.1 * np.sin(2 * np.pi * t / 0.55) + rng.normal(0, 0.02, 80)
    found = search(one(t, mag, np.full(80, 0.02)), PeriodRange(0.3, 0.8))
    assert sorted([found.period[0], found.rival_period[0]]) == pytest.approx(
        [0.355, 0.55], abs=1e-3
    )


def test_too_many_frequencies_are_refused():
    with pytest.raises(CarpynchoError, match="raise MIN_PERIOD_DAYS"):
        search(one(*wave()), PeriodRange(1e-5, 1))


@pytest.mark.parametrize("period", [310.0, 569.0, 900.0])
def test_a_mira_gets_its_period_and_not_the_daily_alias(period):
    t, mag, err = wave(period, amplitude=0.4)
    assert features(t, mag, err)["PeriodLS"][0] == pytest.approx(period, rel=0.01)


def test_visits_are_shorter_for_shorter_periods():
    assert PeriodRange(0.2, 1).visit_days == VISIT_DAYS
    assert PeriodRange(0.02, 1).visit_days == pytest.approx(0.001)


def test_a_longer_range_moves_no_trial_frequency():
    grids = [PeriodRange(0.1, max_days).grid(1500) for max_days in (200, 1000)]
    shorter, longer = (low + step * np.arange(count) for low, step, count in grids)
    np.testing.assert_allclose(longer[-len(shorter) :], shorter)


def test_a_star_does_not_depend_on_its_batch(data):
    curves = read_b278(data)[1]
    trends = find_group_trends(curves, RANGE)
    some = np.array([400, 3, 97])
    whole, part = (
        search_periods(c, trends.cadence, trends.modes, RANGE) for c in (curves, curves.take(some))
    )
    np.testing.assert_array_equal(whole.period[some], part.period)


def test_periods_of_b278_agree_with_ogle(data):
    cli("features", data / "b278/light_curves.parquet", "-o", "out.parquet")
    ratio = pd.read_parquet("out.parquet").period.to_numpy(float) / read_b278(data)[0].ogle_period
    # A ratchet at today's result, and no validation: the search's constants were chosen on b278.
    assert (abs(ratio - 1) < 1e-3).sum() >= 382


def test_periods_of_rrc_stars_agree_with_ogle(data):
    folder = data / "rrlyrae-tiles"
    cli("features", folder / "light_curves.parquet", "-o", "out.csv", "--workers", 1)
    stars = pd.read_csv("out.csv").merge(pd.read_parquet(folder / "stars.parquet"))
    pairs = stars[stars.vs_type == "RRLyr-RRc"].merge(
        pd.read_csv(folder / "ogle_rrc_periods.csv"), on="tile"
    )
    # A ratchet at today's result, and no validation.
    assert pairs.id[abs(1 / pairs.period_x - 1 / pairs.period_y) < 1.5e-4].nunique() >= 205
