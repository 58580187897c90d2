import numpy as np
import pandas as pd
import pytest

from carpyncho_like import features
from carpyncho_like.errors import CarpynchoError
from tests.support.bands import (
    contact,
    is_right,
    observed,
    periods_of,
    read_survey,
    sawtooth,
    thinned,
)

UGRIZ = {"u": 0.5, "g": 0.5, "r": 0.36, "i": 0.28, "z": 0.24}


def is_doubtful(found):
    return (found.log_fap > -3) | (found.rival_margin < 3)


def test_bands_that_are_each_too_short_give_the_period_together():
    points = pd.concat(observed(sawtooth, 0.5731, UGRIZ, 7, seed=star) for star in range(10))
    assert is_right(periods_of(points).period, 0.5731).sum() >= 9


def test_a_star_may_have_dozens_of_bands():
    points = observed(sawtooth, 0.5731, {f"narrow{number}": 0.3 for number in range(24)}, 5)
    found = periods_of(points)
    assert is_right(found.period, 0.5731).all()
    assert not is_doubtful(found).any()


def test_neither_a_band_s_level_nor_its_name_matters():
    points = observed(sawtooth, 0.5731, UGRIZ, 15)
    moved = points.assign(mag=points.mag + 3 * (points.band == "g"))
    moved["band"] = moved.band.replace({"u": "F606W"})
    assert periods_of(moved).period.item() == pytest.approx(periods_of(points).period.item())


def test_bands_may_be_out_of_phase():
    blue = observed(np.sin, 0.3127, {"B": 0.3}, 16)
    red = observed(lambda angle: -np.sin(angle), 0.3127, {"W1": 0.1}, 16, seed=1)
    found = periods_of(pd.concat([blue, red]).assign(id=0))
    assert is_right(found.period, 0.3127).all()
    assert not is_doubtful(found).any()


def test_outliers_do_not_move_the_period():
    points = observed(sawtooth, 0.5731, UGRIZ, 15)
    points.loc[::15, "mag"] += 5
    assert is_right(periods_of(points).period, 0.5731).all()


@pytest.mark.parametrize("ks_points", [8, 20])
def test_other_bands_give_the_period_that_a_short_ks_curve_cannot(ks_points):
    ks = observed(sawtooth, 0.5731, {"Ks": 0.03}, ks_points, noise=0.05)
    visual = observed(sawtooth, 0.5731, {"V": 0.4}, 40, seed=1)
    found = periods_of(pd.concat([ks, visual]).assign(id=0))
    assert not is_right(periods_of(ks).period, 0.5731).any()
    assert is_right(found.period, 0.5731).all()
    assert found.period_method.item() == "all bands"
    assert found.Mean.notna().item() == (ks_points == 20)


def test_the_ks_features_are_measured_at_the_period_of_all_bands():
    ks = observed(np.sin, 0.5731, {"Ks": 0.1}, 14, noise=0.01)
    visual = observed(np.sin, 0.5731, {"V": 0.4}, 40, seed=1)
    found = periods_of(pd.concat([ks, visual]).assign(id=0))
    assert found.Freq1_harmonics_amplitude_0.item() == pytest.approx(0.1, abs=0.02)
    assert found.power.item() > 0.9


def test_a_band_of_noise_does_not_spoil_the_period_of_ks():
    ks = observed(sawtooth, 0.5731, {"Ks": 0.12}, 40)
    noise = observed(np.sin, 1, {"V": 0}, 200, noise=0.1, seed=1)
    assert is_right(periods_of(pd.concat([ks, noise]).assign(id=0)).period, 0.5731).all()


@pytest.mark.parametrize("bands", [{"V": 0}, dict.fromkeys("gri", 0)])
def test_the_period_of_a_constant_star_is_doubtful(bands):
    points = pd.concat(observed(np.sin, 1, bands, 30, seed=star) for star in range(20))
    assert (periods_of(points).log_fap > -3).all()


def test_errors_that_a_night_s_bands_share_make_no_period():
    nights = pd.concat(observed(np.sin, 1, {"g": 0}, 30, 0.1, seed=star) for star in range(20))
    rng = np.random.default_rng(0)
    points = pd.concat(
        nights.assign(band=band, mag=rng.normal(nights.mag, 0.01), err=0.01) for band in UGRIZ
    )
    assert (periods_of(points).log_fap > -3).all()


def test_a_period_is_doubtful_if_its_daily_alias_fits_as_well():
    days = 55_300 + np.random.default_rng(0).choice(1000, 40, replace=False) / 1.0027379
    mag = 15 + 0.3 * np.sin(2 * np.pi * days / 0.31)
    found = features(days, mag, np.full(40, 0.02), band="V").to_pandas()
    assert found.log_fap.item() < -3
    assert found.rival_margin.item() < 3


def test_a_binary_gets_twice_its_peak():
    points = observed(contact, 0.61, {"V": 0.2}, 90)
    found = periods_of(points)
    assert is_right(found.period, 0.61).all()
    assert is_right(found.PeriodLS, 0.305).all()


@pytest.mark.parametrize("mag", [[15.0] * 30, [15.0, 15.2] * 3], ids=["flat", "short"])
def test_a_curve_that_cannot_be_searched_gets_a_reason(mag):
    found = features(55_300 + 1.7 * np.arange(len(mag)), mag, [0.02] * len(mag), band="V")
    assert found.to_pandas().period.isna().all()
    assert "0 points" in found["reason"][0]


def test_there_must_be_a_band_for_each_point():
    with pytest.raises(CarpynchoError, match="2 bands for 3 points"):
        features([1, 2, 3], [15, 15, 15], [0.1, 0.1, 0.1], band=["V", "I"])


@pytest.mark.parametrize(("points_in_band", "share"), [(1000, 0.92), (15, 0.85)])
def test_the_rr_lyrae_of_the_sdss(data, points_in_band, share):
    stars, points = read_survey(data / "sdss-rrlyrae", every=3)
    found = periods_of(thinned(points, points_in_band))
    assert is_right(found.period, stars.period).mean() >= share


def test_the_binaries_and_miras_of_asas(data):
    stars, points = read_survey(data / "asas", every=45)
    found = periods_of(points)
    right = is_right(found.period, stars.period)
    assert right[stars.type == "contact"].mean() >= 0.9
    assert right[stars.type == "detached"].mean() >= 0.55
    assert found.period[stars.type == "Mira"].between(80, 1000).all()


def test_the_few_colours_of_vvv_leave_the_periods_of_ks_alone(data):
    _, points = read_survey(data / "virac2")
    of_ks = periods_of(points[points.band == "Ks"])
    few = pd.concat([points[points.band == "Ks"], thinned(points[points.band != "Ks"], 5)])
    pd.testing.assert_frame_equal(periods_of(few), of_ks)
