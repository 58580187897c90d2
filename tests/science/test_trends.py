import numpy as np
import pytest

from carpyncho_like.config import load_settings
from carpyncho_like.repository.options import feature_options, trends_of
from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.features.measure import measure
from tests.support.curves import wave

TIMES = wave(points=60)[0]


def tile(signal, origin=0, seed=0):
    """Stars with these signals, a row each, and 0.02 mag of noise."""
    stars = len(signal)
    mag = 14 + signal + np.random.default_rng(seed).normal(0, 0.02, signal.shape)
    star = np.repeat(np.arange(stars), len(TIMES))
    origin = np.broadcast_to(origin, signal.shape).ravel()
    return Curves.from_points(
        star, np.tile(TIMES, stars), mag.ravel(), 0 * mag.ravel() + 0.02, origin
    )


def cleaned(curves):
    return measure(curves, trends_of(curves, load_settings()), feature_options(load_settings()))


def variables(stars, rng):
    period = np.exp(rng.uniform(np.log(0.2), np.log(150), stars))
    return period, 0.1 * np.sin(2 * np.pi * (TIMES / period[:, None] + rng.random((stars, 1))))


@pytest.mark.parametrize(
    "drift",
    [
        np.random.default_rng(1).normal(0, 0.04, 60),
        0.05 * np.sin(2 * np.pi * TIMES / 29.5),
        np.where(np.arange(60) == 9, 0.1, 0),
    ],
    ids=["random", "periodic", "one bad night"],
)
def test_a_shared_drift_is_removed(drift):
    found = cleaned(tile(np.tile(drift, (300, 1))))
    assert found.table.Std.median() < 0.0205
    assert np.mean(found.table.log_fap < -2) < 0.03
    assert np.std(found.trend_mag.reshape(300, 60) - drift, axis=1).max() < 0.01


def test_seeing_that_each_star_follows_in_its_own_way_is_removed():
    rng = np.random.default_rng(2)
    strength = rng.normal(0, 0.04, 300)
    seeing = rng.normal(0, 1, 60)
    assert cleaned(tile(np.outer(strength, seeing))).table.Std.max() < 0.028


def test_drifts_of_single_chips_are_removed():
    origin = 100 * np.arange(1, 61) + np.arange(640)[:, None] % 16 + 1
    drift = np.random.default_rng(3).normal(0, 0.04, origin.max() + 1)[origin]
    assert cleaned(tile(drift, origin)).table.Std.median() < 0.021


@pytest.mark.parametrize("stars", [40, 300])
def test_real_variability_is_kept(stars):
    rng = np.random.default_rng(4)
    period, signal = variables(stars, rng)
    table = cleaned(tile(signal + rng.normal(0, 0.04, 60))).table
    np.testing.assert_allclose(1 / table.PeriodLS, 1 / period, atol=1e-4)
    assert table.Freq1_harmonics_amplitude_0.mean() == pytest.approx(0.1, rel=0.02)


def test_variability_without_a_period_is_kept():
    rng = np.random.default_rng(5)
    signal = np.outer(rng.normal(0.02, 0.02, 300), rng.normal(0, 1, 60))
    walks = np.cumsum(rng.normal(0, 0.05, (30, 60)), axis=1)
    signal[:30] = walks
    kept = cleaned(tile(signal)).table.Std[:30] / walks.std(axis=1)
    assert kept.median() > 0.95


def test_a_handful_of_curves_is_left_alone():
    same_star = np.tile(0.1 * np.sin(2 * np.pi * TIMES / 0.55), (10, 1))
    assert not cleaned(tile(same_star)).trend_mag.any()


def slow_signals(kind, stars, rng):
    if kind == "random walks":
        return np.cumsum(rng.normal(0, 0.05, (stars, 60)), axis=1)
    if kind == "slopes":
        return np.outer(rng.normal(0, 2e-4, stars), TIMES - TIMES.mean())
    period = rng.uniform(*kind, (stars, 1))
    return 0.3 * np.sin(2 * np.pi * (TIMES / period + rng.random((stars, 1))))


@pytest.mark.parametrize("stars", [35, 60, 300])
@pytest.mark.parametrize("kind", [(30, 120), (200, 600), (1000, 5000), "random walks", "slopes"])
def test_slow_variables_are_left_untouched(kind, stars):
    signal = slow_signals(kind, stars, np.random.default_rng(6))
    assert not cleaned(tile(signal)).trend_mag.any()


def test_slow_variables_lose_a_drift_that_they_do_share():
    rng = np.random.default_rng(7)
    drift = rng.normal(0, 0.04, 60)
    found = cleaned(tile(slow_signals((200, 600), 200, rng) + drift))
    assert np.std(found.trend_mag.reshape(200, 60) - drift, axis=1).max() < 0.015


def test_seeing_is_removed_among_a_majority_of_slow_variables():
    rng = np.random.default_rng(8)
    signal = np.outer(rng.normal(0, 0.04, 300), rng.normal(0, 1, 60))
    signal[100:] += slow_signals("random walks", 200, rng)
    assert cleaned(tile(signal)).table.Std[:100].median() < 0.022


def test_a_slow_drift_that_each_star_follows_in_its_own_strength_is_removed():
    strength = np.random.default_rng(9).normal(0.05, 0.025, 300)
    assert cleaned(tile(np.outer(strength, np.sin(TIMES / 150)))).table.Std.max() < 0.028


def test_noise_makes_no_trend():
    assert np.std(cleaned(tile(np.zeros((300, 60)))).trend_mag) < 0.002
