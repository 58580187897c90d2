"""The Ks fit, and the J and H means."""

import json

import numpy as np
import pandas as pd
import pytest

from benchmarks.scipy_fit import scipy_fit
from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.properties.means import band_means
from carpyncho_like.science.rrlyrae.fit import fit_rrab, fit_shapes
from carpyncho_like.science.rrlyrae.results import U
from tests.support.commands import cli, refusal
from tests.support.curves import as_table, wave
from tests.support.rrab import MODEL, TRUE_U, rrab


def fit_file(curves, period, *args):
    as_table(curves).to_csv("star.csv", index=False)
    return json.loads(cli("fit", "star.csv", "--period", period, "--json", *args).out)


def test_the_fit_equals_scipy():
    curves = rrab(noise=0.06)
    ours = fit_rrab(curves, np.array([0.55]), MODEL.shapes)[0].first_pass_cost[0]
    assert ours == pytest.approx(scipy_fit(curves.hmjd, curves.mag, 0.55, MODEL.shapes), rel=1e-3)


def test_outliers_are_clipped_and_a_rough_period_is_enough():
    curves = rrab(noise=0.002)
    curves.mag[[3, 50, 70]] += [0.3, -0.25, 2]
    found = fit_file(curves, 0.5504)
    assert [found[name] for name in U] == pytest.approx(TRUE_U, abs=0.01)
    assert found["n_final"] == 117
    assert found["period"] == pytest.approx(0.55, abs=1e-6)
    assert found["j_mean"] is None


def test_one_j_point_is_moved_by_its_phase_and_an_undated_one_is_not():
    fits = fit_shapes(rrab(2, 0.001), np.full(2, 0.55), MODEL.shapes)[0]
    point = Curves.from_points(
        0, [56_000], 15 + MODEL.shapes.curves(TRUE_U, "J", np.zeros(1)), [0.02], stars=2
    )
    means = band_means(fits, "J", point, MODEL.shapes, np.array([[99, 1], [15.2, 0.02]]))
    assert means["j_mag_mean"].tolist() == pytest.approx([15, 15.2], abs=0.003)
    assert means["j_mean_err"][1] > 3 * means["j_mean_err"][0]


def test_no_made_up_numbers():
    wrong = fit_file(rrab(), 0.61)
    long = fit_file(rrab(period=1.7), 1.7)
    assert wrong["feh"] is None
    assert wrong["reason"] == "no RRab signal at this period"
    assert long["feh"] is None
    assert long["reason"] == "no RRab has this period"
    as_table(rrab())[:9].to_csv("short.csv")
    assert "short.csv: 9 usable points; a fit needs 10" in refusal(
        "fit", "short.csv", "--period", 0.55
    )
    assert "--period must" in refusal("fit", "short.csv", "--period", "nan")


def test_a_real_blend_is_best_in_a_small_aperture(data):
    path = data / "casu/b12700_five_apertures.dat"
    cli("features", path, "-o", "f.csv")
    found = json.loads(cli("fit", path, "--period", pd.read_csv("f.csv").period[0], "--json").out)
    assert found["aperture"] in (1, 2)
    assert found["reason"] is None


def test_the_bundled_j_shape_helps_on_real_stars(data):
    points, stars = (
        pd.read_parquet(data / f"omega-cen/{name}.parquet") for name in ("light_curves", "stars")
    )
    stars = stars[stars.type == "RRab"].set_index("id")
    ks, j = (
        Curves.from_points(stars.index.get_indexer(p.id), p.mjd, p.mag, p.err, stars=len(stars))
        for p in (
            points[points.id.isin(stars.index) & (points.band.str[0] == band)] for band in "KJ"
        )
    )
    fits = fit_rrab(ks, stars.period.to_numpy(), MODEL.shapes)[0]
    phase = (j.hmjd - j.spread(fits.epoch.to_numpy())) / j.spread(fits.period.to_numpy())
    corrected = j.mag - np.sum(
        fits[U].to_numpy()[j.star] * MODEL.shapes.components("J", phase).T, axis=1
    )
    before, after = (np.nanstd(mag - j.spread(j.mean(mag))) for mag in (j.mag, corrected))
    assert after < 0.7 * before


def test_a_star_of_another_type_gets_no_metallicity(data):
    stars = pd.read_parquet(data / "b278/stars.parquet")
    cli(
        "fit",
        data / "b278/light_curves.parquet",
        "--stars",
        data / "b278/stars.parquet",
        "-o",
        "f.csv",
    )
    fits = pd.read_csv("f.csv")
    is_rrab = stars.vs_type == "RRLyr-RRab"
    assert fits.feh[~is_rrab].isna().all()
    assert fits.reason[~is_rrab].notna().all()
    assert fits.feh[is_rrab].notna().mean() > 0.9


def test_a_fit_counts_the_points_that_it_cannot_use():
    t, mag, err = wave()
    pd.DataFrame({"t": t, "mag": np.r_[99.999, mag[1:]], "err": err}).to_csv("a.csv", index=False)
    assert "dropped 1 points: unusable\n" in cli("fit", "a.csv", "--period", 0.55).err
