"""The Oosterhoff group from Ks, and the I-band ridge refitted."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import carpyncho_like
from benchmarks.oosterhoff import b278_fits, bulge_rrab, fitted_border, left_out_fits
from carpyncho_like.science.rrlyrae import oosterhoff
from carpyncho_like.science.rrlyrae.optical_metallicity import (
    a1_from_amplitude,
    optical_metallicity,
)
from carpyncho_like.science.rrlyrae.optical_refit import refit
from carpyncho_like.science.rrlyrae.optical_ridge import PUBLISHED_RIDGE
from tests.support.commands import cli, refusal

A1_MAG = np.linspace(0.1, 0.26, 9)
PARAMETERS = ["period", "a1", "a2", "phi31"]


def true_ridge_days(a1):
    return 0.68 - 0.2 * a1 - 2.2 * a1**2


def true_border_days(raw_dex):
    return 0.05 - 0.06 * (raw_dex + 1.4)


def simulated_sample(stars=4000, share_of_group_two=0.3):
    """Both groups have [Fe/H] near -1.4, but that of group I reads high at low amplitudes."""
    rng = np.random.default_rng(0)
    a1 = rng.uniform(0.08, 0.28, stars)
    is_two = rng.random(stars) < share_of_group_two
    feh = rng.normal(-1.4, 0.12, stars)
    raw = np.where(is_two, feh, feh + 0.3 - a1)
    above_ridge = np.where(is_two, 2 * true_border_days(raw), 0) + rng.normal(0, 0.012, stars)
    period = true_ridge_days(a1) + above_ridge
    a2 = a1 / 2
    phi31 = (raw + 6.125 + 4.795 * period - 7.876 * a2) / 1.181
    columns = {"period": period, "a1": a1, "a2": a2, "phi31": phi31, "true_feh": feh}
    return pd.DataFrame(columns).assign(true_group=np.where(is_two, "II", "I")).rename_axis("id")


def test_the_ks_border_is_the_one_that_b278_gives(data):
    intercept, slope = fitted_border(b278_fits(data))
    assert intercept == pytest.approx(oosterhoff.BORDER_DAYS, abs=0.005)
    assert slope == pytest.approx(oosterhoff.BORDER_DAYS_PER_MAG, abs=0.1)


def test_the_ks_group_agrees_with_the_optical_one_in_other_tiles(data):
    fits = left_out_fits(data)
    agrees = oosterhoff.oosterhoff_group(fits) == fits.optical
    assert len(fits) > 300
    assert agrees.mean() > 0.9
    assert agrees[fits.optical == "II"].mean() > 0.75


def test_a_failed_fit_or_an_impossible_period_has_no_group():
    fits = pd.DataFrame(
        {
            "period": [0.55, 0.55, 0.55, 0.2, np.nan],
            "a2": [0.04, 0.04, np.nan, 0.04, 0.04],
            "reason": [None, "no signal", None, None, None],
        },
        index=[7, 5, 3, 2, 1],
    )
    assert oosterhoff.oosterhoff_group(fits).dropna().to_dict() == {7: "I"}


def test_the_bulge_gives_back_the_published_ridge():
    published = bulge_rrab().dropna(subset="feh")
    ridge = refit(published).ridge
    refitted = optical_metallicity(published, ridge)
    assert ridge.period_days(A1_MAG) == pytest.approx(PUBLISHED_RIDGE.period_days(A1_MAG), abs=0.01)
    assert np.sqrt(np.mean((refitted.feh - published.feh) ** 2)) < 0.05
    assert ridge.level_dex == pytest.approx(PUBLISHED_RIDGE.level_dex, abs=0.03)
    assert ridge.border_at(-1.2) == pytest.approx(PUBLISHED_RIDGE.border_at(-1.2), abs=0.025)
    assert (refitted.oosterhoff == published.oosterhoff).mean() > 0.94


def test_a_simulated_ridge_is_recovered():
    stars = simulated_sample()
    fitted = refit(stars)
    ridge = fitted.ridge
    found = optical_metallicity(stars, ridge)
    raw_dex = np.array([-1.5, -1.2])
    assert fitted.has_own_border
    assert ridge.period_days(A1_MAG) == pytest.approx(true_ridge_days(A1_MAG), abs=0.003)
    assert ridge.border_at(raw_dex) == pytest.approx(true_border_days(raw_dex), abs=0.01)
    assert ridge.level_dex == pytest.approx(-1.4, abs=0.03)
    assert (found.oosterhoff == stars.true_group).mean() > 0.99
    assert (found.feh - stars.true_feh).abs().mean() < 0.03


def test_beyond_its_stars_a_ridge_runs_parallel_to_the_published_one():
    ridge = refit(simulated_sample(600).query("a1 < 0.2")).ridge
    a1 = np.array([0.22, 0.35])
    offset_days = ridge.period_days(a1) - PUBLISHED_RIDGE.period_days(a1)
    assert offset_days[0] == pytest.approx(offset_days[1])


def test_a_refit_is_drawn_saved_and_applied_to_other_stars():
    stars = simulated_sample(1000)
    stars.to_csv("sample.csv")
    stars[:20].to_csv("few.csv")
    options = ["--refit", "--plot", "ridge.png", "--save-ridge", "ridge.json"]
    said = cli("metallicity", "sample.csv", *options, "-o", "all.csv").err
    cli("metallicity", "few.csv", "--ridge", "ridge.json", "-o", "applied.csv")
    cli("metallicity", "few.csv", "-o", "published.csv")
    refitted = pd.read_csv("all.csv").feh[:20].tolist()
    assert "refitted to 1000 stars" in said
    assert Path("ridge.png").read_bytes().startswith(b"\x89PNG")
    assert pd.read_csv("applied.csv").feh.tolist() == refitted
    assert pd.read_csv("published.csv").feh.tolist() != pytest.approx(refitted, abs=0.05)

    columns = [stars[name] for name in PARAMETERS]
    ridge = carpyncho_like.refit_ridge(*columns, save="python.json")
    for given in (ridge, "python.json"):
        found = carpyncho_like.optical_metallicity(*columns, ridge=given)
        assert found["feh"][:20].tolist() == pytest.approx(refitted)


@pytest.mark.parametrize(
    ("stars", "cause"),
    [
        (simulated_sample(299), "needs 300 RRab stars with usable parameters, and has 299"),
        (simulated_sample().query("0.2 < a1 < 0.24"), "span 0.06 mag in A1"),
        (simulated_sample(400, share_of_group_two=0), "30 stars of Oosterhoff group II"),
        (simulated_sample(400, share_of_group_two=1), "mostly of group I"),
    ],
)
def test_a_sample_that_cannot_give_a_ridge_is_refused(stars, cause):
    stars.to_csv("sample.csv")
    message = refusal("metallicity", "sample.csv", "--refit", "--save-ridge", "ridge.json")
    assert "sample.csv: " in message
    assert cause in message
    assert not Path("ridge.json").exists()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--plot", "a.png"], "need --refit"),
        (["--refit", "--period", 0.5], "a table of many stars"),
        (["--refit", "--save-ridge", "a.json", "-o", "a.json"], "a file of its own"),
        (["--refit", "--save-ridge", "sample.csv"], "sample.csv"),
        (["--ridge", "sample.csv"], "sample.csv: it is no saved ridge"),
        (["--ridge", "absent.json"], "absent.json: No such file"),
    ],
)
def test_options_that_do_not_go_together_are_refused(options, cause):
    simulated_sample(400).to_csv("sample.csv")
    assert cause in refusal("metallicity", "sample.csv", *options)


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"nodes": []}, "2 nodes"), ({"level_dex": np.nan}, "finite"), ({"period_cubic": 1}, "cubic")],
)
def test_a_damaged_ridge_is_refused(change, cause):
    simulated_sample(5).to_csv("sample.csv")
    Path("ridge.json").write_text(json.dumps(vars(PUBLISHED_RIDGE) | change))
    message = refusal("metallicity", "sample.csv", "--ridge", "ridge.json")
    assert "ridge.json: " in message
    assert cause in message


def test_ogles_own_catalogue_is_read(data):
    cli("metallicity", data / "ogle/gd_RRab.dat", "--cosine", "-o", "out.csv")
    found = pd.read_csv("out.csv")
    assert len(found) == 7819
    assert found.feh.notna().mean() > 0.9
    assert -1.4 < found.feh.median() < -1
    assert "too short for RRab" in refusal("metallicity", data / "ogle/gd_RRc.dat")


def test_a1_follows_from_the_whole_amplitude(data):
    stars = pd.read_parquet(data / "rrlyrae-jhk/stars.parquet").query("type == 'RRab'")
    points = pd.read_parquet(data / "rrlyrae-jhk/smoothed_curves.parquet").query("band == 'I'")
    mag = points.pivot(index="id", columns="phase", values="mag").loc[stars.id].to_numpy()
    harmonics = 2 * np.abs(np.fft.rfft(mag)) / mag.shape[1]
    a1 = a1_from_amplitude(np.ptp(mag, axis=1), harmonics[:, 3] / harmonics[:, 1])
    assert np.sqrt(np.mean((a1 / harmonics[:, 1] - 1) ** 2)) < 0.025
