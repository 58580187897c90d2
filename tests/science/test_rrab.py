import io
import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from benchmarks.peers import scipy_fit
from carpyncho_like.formats.reference import hajdu2018
from carpyncho_like.formats.store.model_files import BUNDLED
from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.rrlyrae import train_shapes as shape_training
from carpyncho_like.science.rrlyrae.distance import Relations, distances
from carpyncho_like.science.rrlyrae.fit import U, band_means, fit_rrab
from carpyncho_like.science.rrlyrae.metallicity import RRabModel, metallicity
from tests.support.commands import Survey, cli, refusal
from tests.support.curves import as_table, read_b278, wave
from tests.support.servers import file_server, serving

MODEL = BUNDLED["rrab"].load(RRabModel)
TRUE_U = np.array([0.8, 0.1, 0.01, -0.02])


@pytest.fixture(scope="module")
def published(data, tmp_path_factory):
    survey = Survey(tmp_path_factory.mktemp("published") / "survey")
    survey("models", "add", "hajdu2018", "--from", data / "hajdu2018")
    return survey


def rrab(stars=1, noise=0.02, period=0.55, u=TRUE_U):
    t = np.tile(wave(points=120)[0], stars)
    mag = 14.5 + MODEL.shapes.curves(u, "Ks", (t - 56_000) / period)
    mag += np.random.default_rng(1).normal(0, noise, len(t))
    return Curves.from_points(np.arange(len(t)) // 120, t, mag, np.full(len(t), 0.02))


def fit_file(curves, period, *args):
    as_table(curves).to_csv("star.csv", index=False)
    return json.loads(cli("fit", "star.csv", "--period", period, "--json", *args).out)


def test_the_authors_test_star(published, data):
    k, j, h = (data / f"hajdu2018/4779.{band}2" for band in "kjh")
    options = "--period", 0.591176, "--model", "hajdu2018", "--json", "--plot", "fit.png"
    found = json.loads(published("fit", k, "--j", j, "--h", h, *options).out)
    expected = {
        **{"ks_mag_mean": 15.166, "j_mag_mean": 16.472, "h_mag_mean": 15.579, "ks_mean": 15.164},
        **{"j_mean": 16.468, "h_mean": 15.577, "u1": 0.698841, "u2": 0.066634, "u3": -0.019603},
        **{"u4": -0.059386, "rmse": 0.0323, "cost": 0.0544, "n_final": 108, "period": 0.591176},
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=0.002)
    assert (found["feh_scale"], Path("fit.png").read_bytes()[1:4]) == ("J95", b"PNG")


def test_the_authors_metallicities(published, data):
    out = published(
        "metallicity", data / "hajdu2018/pymerlin_input.txt", "--model", "hajdu2018", "--json"
    ).out
    expected = [[-0.394, 0.035, -0.449], [-0.372, 0.034, -0.425], [-0.396, 0.038, -0.450]]
    np.testing.assert_allclose(
        pd.read_json(io.StringIO(out))[["feh", "feh_spread", "feh_c09"]], expected, atol=0.002
    )


def test_the_authors_optical_metallicities(data):
    cli("metallicity", data / "hajdu2018/pyrime_input.txt", "-o", "out.csv")
    found = pd.read_csv("out.csv")
    expected = """-1.415 II -1.094 I -1.016 I -0.898 I -0.955 I -1.041 I -1.032 II -1.025 I -1.083 I -1.269 II
    -0.981 I -1.312 I -0.840 II -0.981 I -1.094 II -0.901 I -1.200 II -1.025 I -1.177 I -1.412 II""".split()  # noqa: SIM905
    assert found.feh.tolist() == pytest.approx(list(map(float, expected[::2])), abs=0.002)
    assert found.oosterhoff.tolist() == expected[1::2]
    found.assign(phi31=found.phi31 - np.pi).to_csv("ogle.csv", index=False)
    assert "add --cosine" in refusal("metallicity", "ogle.csv")
    assert (
        "stars 20, median difference"
        in cli("metallicity", "ogle.csv", "--cosine", "--compare", "out.csv", "-o", "b.csv").err
    )
    np.testing.assert_allclose(pd.read_csv("b.csv").feh, found.feh)


def test_an_optical_curve_from_a_rough_period(data):
    t = wave(points=500)[0]
    angle = 2 * np.pi * t / 0.604163
    mag = (
        16
        + 0.2556 * np.sin(angle)
        + 0.1301 * np.sin(2 * angle + 2.4)
        + 0.08 * np.sin(3 * angle + 5.5733)
    )
    pd.DataFrame({"hjd": t, "Imag": mag.round(4), "e_Imag": 0.005, "band": "I"}).to_csv("i.dat")
    found = json.loads(cli("metallicity", "i.dat", "--period", 0.604, "--json").out)
    assert (found["feh"], found["oosterhoff"]) == (pytest.approx(-1.415, abs=0.003), "II")
    real = data / "ogle/OGLE-BLG-RRLYR-02950.dat"
    assert -2 < json.loads(cli("metallicity", real, "--period", 0.4952, "--json").out)["feh"] < 0
    assert json.loads(cli("metallicity", real, "--period", 0.57, "--json").out)["feh"] is None


def test_real_stars_fit_at_least_as_well_as_published(published, data):
    expected = pd.read_csv(data / "hajdu2018/b278_expected.csv")
    expected[["id", "start_period"]].rename(columns={"start_period": "period"}).to_csv(
        "s.csv", index=False
    )
    published(
        "fit",
        data / "b278/light_curves.parquet",
        "--stars",
        "s.csv",
        "--model",
        "hajdu2018",
        "-o",
        "o.csv",
    )
    found = pd.read_csv("o.csv")
    assert (found.first_pass_cost <= 1.001 * expected.first_pass_cost).mean() >= 0.98
    assert (found.feh - expected.feh_j95).abs().median() < 0.002
    assert found.on_bound.mean() == pytest.approx(0.42, abs=0.02)
    assert found.feh[found.on_bound == 1].notna().mean() > 0.85


def test_the_fit_equals_scipy():
    curves = rrab(noise=0.06)
    ours = fit_rrab(curves, np.array([0.55]), MODEL.shapes)[0].first_pass_cost[0]
    assert ours == pytest.approx(scipy_fit(curves.hmjd, curves.mag, 0.55, MODEL.shapes), rel=1e-3)


def test_outliers_are_clipped_and_a_rough_period_is_enough():
    curves = rrab(noise=0.002)
    curves.mag[[3, 50, 70]] += [0.3, -0.25, 2]
    found = fit_file(curves, 0.5504)
    assert [found[name] for name in U] == pytest.approx(TRUE_U, abs=0.01)
    assert (found["n_final"], found["period"], found["j_mean"]) == (
        117,
        pytest.approx(0.55, abs=1e-6),
        None,
    )


def test_errors_match_the_scatter():
    fits = fit_rrab(rrab(300, 0.03), np.full(300, 0.55), MODEL.shapes)[0]
    found = metallicity(fits, MODEL)
    assert found.feh_noise.median() == pytest.approx(found.feh.std(), rel=0.25)
    assert fits.ks_mean_err.median() == pytest.approx(fits.ks_mean.std(), rel=0.2)
    assert (found.feh_err > np.hypot(0.2, found.feh_noise)).all()


def test_one_j_point_is_moved_by_its_phase_and_an_undated_one_is_not():
    fits = fit_rrab(rrab(2, 0.001), np.full(2, 0.55), MODEL.shapes)[0]
    point = Curves.from_points(
        0, [56_000], 15 + MODEL.shapes.curves(TRUE_U, "J", np.zeros(1)), [0.02], stars=2
    )
    means = band_means(fits, "J", point, MODEL.shapes, np.array([[99, 1], [15.2, 0.02]]))
    assert means.j_mag_mean.tolist() == pytest.approx([15, 15.2], abs=0.003)
    assert means.j_mean_err[1] > 3 * means.j_mean_err[0]


def test_no_made_up_numbers():
    wrong = fit_file(rrab(), 0.61)
    long = fit_file(rrab(period=1.7), 1.7)
    assert (wrong["feh"], wrong["reason"]) == (None, "no RRab signal at this period")
    assert (long["feh"], long["reason"]) == (None, "no RRab has this period")
    as_table(rrab())[:9].to_csv("short.csv")
    assert "short.csv: 9 usable points; a fit needs 10" in refusal(
        "fit", "short.csv", "--period", 0.55
    )
    assert "--period must" in refusal("fit", "short.csv", "--period", "nan")


def test_a_real_blend_is_best_in_a_small_aperture(data):
    path = data / "casu/b12700_five_apertures.dat"
    cli("features", path, "-o", "f.csv")
    found = json.loads(cli("fit", path, "--period", pd.read_csv("f.csv").period[0], "--json").out)
    assert (found["aperture"] in (1, 2), found["reason"]) == (True, None)


def test_distance_of_a_worked_example():
    luminosity = {
        "Ks": (-0.6365, -2.347, 0.1747),
        "H": (-0.5539, -2.302, 0.1781),
        "J": (-0.2361, -1.83, 0.1886),
    }
    # At P = 0.5 and log Z = -3, M is -0.4541, -0.3952 and -0.2510. 8 kpc is 14.5154 mag.
    star = {
        "period": 0.5,
        "feh": -1.0685,
        "feh_err": 0.2,
        "ks_mean": 14.5154 - 0.4541 + 0.214,
        "ks_mean_err": 0.01,
    }
    stars = pd.DataFrame(
        {
            "j_mean": [14.5154 - 0.2510 + 0.714, np.nan, np.nan, np.nan],
            "h_mean": [0, 14.5154 - 0.3952 + 0.408, np.nan, np.nan],
        }
    )
    stars = stars.assign(
        **star, j_mean_err=0.03, h_mean_err=0.03, e_jk=[9, 9, 0.5, np.nan], on_vista_system=True
    )
    found = distances(stars, Relations(luminosity, 0.428, 1.104), -0.38)
    np.testing.assert_allclose(found[["e_jk", "distance_kpc"]][:3], [[0.5, 8]] * 3, rtol=2e-3)
    assert found.reddening_origin.fillna("").tolist() == ["J", "H", "map", ""]


def test_the_pipeline_on_real_stars_with_both_sets_of_models(survey, data):
    stars = read_b278(data)[0]
    stars.assign(j=15.3).to_csv("stars.csv", index=False)
    survey("import", data / "b278/light_curves.parquet", "--stars", "stars.csv")
    survey.run()
    blind = survey.catalog()
    scores = survey.sql("select * from candidate")
    is_rrab = stars.vs_type == "RRLyr-RRab"
    assert blind.feh[is_rrab].notna().mean() > 0.9
    assert blind[~is_rrab][["feh", "distance_kpc"]].isna().all(axis=None)
    assert survey.value("select count(*) from fit") == 424

    survey("models", "add", "hajdu2018", "--from", data / "hajdu2018")
    assert survey.run() == {}
    survey("models", "use", "hajdu2018")
    assert survey.run() == {"fit": 1, "distance": 1}
    other = survey.catalog()
    assert (set(blind.feh_scale.dropna()), set(other.feh_scale.dropna())) == ({"DG22"}, {"J95"})
    assert other.distance_kpc.median() == pytest.approx(blind.distance_kpc.median(), rel=0.01)

    (survey.root / "input/known").mkdir()
    shutil.copy(data / "b278/stars.parquet", survey.root / "input/known")
    survey.run()
    listed = survey.catalog().query("period_origin == 'catalogue'")
    assert 0 < len(listed) < 20
    np.testing.assert_allclose(listed.period, stars.ogle_period[listed.index], rtol=2e-3)
    pd.testing.assert_frame_equal(survey.sql("select * from candidate"), scores)


def test_the_download_is_checked_and_mended(survey, data, tmp_path):
    for name, (place, _) in hajdu2018.FILES.items():
        (tmp_path / place).mkdir(parents=True, exist_ok=True)
        served = Path(shutil.copyfile(data / "hajdu2018" / name, tmp_path / place / name))
    whole = served.read_bytes()
    served.write_bytes(whole[:-1])
    with serving(file_server(tmp_path)) as url:
        add = "models", "add", "hajdu2018", "--url", url
        assert "checksum is wrong" in survey.refusal(*add)
        served.write_bytes(whole)
        (survey.root / "store/downloads/pyfiner_coefs.npz").write_bytes(b"damaged")
        survey(*add)
    assert "hajdu2018" in survey("models", "list").out


def test_a_changed_pickle_is_never_opened(survey, data):
    folder = shutil.copytree(data / "hajdu2018", "copy", copy_function=shutil.copyfile)
    Path(folder, "pymerlin_regressors_py3.pkl").write_bytes(b"changed")
    assert "checksum" in survey.refusal("models", "add", "hajdu2018", "--from", folder)


def test_training_recovers_known_shapes(survey):
    rng = np.random.default_rng(0)
    phase = np.arange(60) / 60
    ratios = rng.uniform(MODEL.shapes.lower, MODEL.shapes.upper, (120, 4)) / 2
    u = rng.uniform(0.5, 1, (120, 1)) * np.c_[np.ones(120), ratios[:, 1:]]
    stars = pd.DataFrame({"id": range(120), "period": rng.uniform(0.45, 0.7, 120)})
    stars.assign(feh=-1.3 - 4 * (stars.period - 0.55)).to_csv("stars.csv", index=False)
    parts = [
        pd.DataFrame(
            {
                "id": i,
                "band": band,
                "phase": phase + i / 7,
                "mag": 14 + MODEL.shapes.curves(u[i], band, phase),
            }
        )
        for i in range(120)
        for band in ("Ks", "J")
    ]
    pd.concat(parts).to_csv("points.csv", index=False)
    Path("blazhko.txt").write_text("3\n4\n")
    command = (
        "train",
        "rrab",
        "points.csv",
        "--stars",
        "stars.csv",
        "--name",
        "mine",
        "--exclude",
        "blazhko.txt",
    )
    assert "--feh-scale" in survey.refusal(*command)
    options = "--feh-scale", "J95", "--networks", 2, "--best", 14, "--cross-validate", "--search", 1
    card = json.loads(survey(*command, *options).out)
    assert (card["shapes"]["j_stars"], card["metallicity"]["stars"]) == (14, 118)
    assert sum(card["shapes"]["explained_variance"][:4]) > 0.998
    assert card["shapes"]["j_leave_one_out_rmse"] < 0.012
    assert "U1" in card["shapes"]["j_terms"][3]["terms"]
    assert card["metallicity"]["cross_validated_mean_error_dex"] < 0.05
    assert len(card["metallicity"]["search"][0]["r2_by_bin"]) == 10
    assert "never changes" in survey.refusal(*command, *options)


def test_left_out_error_equals_refitting():
    u = np.random.default_rng(0).normal(size=(12, 4))
    targets = np.random.default_rng(1).normal(size=(12, 100))
    misses = [
        targets[i] - u[i] @ np.linalg.lstsq(np.delete(u, i, 0), np.delete(targets, i, 0))[0]
        for i in range(12)
    ]
    assert shape_training.j_regression(u, targets)[1] == pytest.approx(
        np.sqrt(np.mean(np.square(misses)))
    )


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
    assert (fits.feh[~is_rrab].count(), fits.reason[~is_rrab].isna().sum()) == (0, 0)
    assert fits.feh[is_rrab].notna().mean() > 0.9


@pytest.mark.parametrize(
    "row", ["0.6,0.25,-99.99,5.6", "0.6,0.25,0.13,-99.99", "0.6,0.006,0.2,5.6"]
)
def test_impossible_fourier_parameters_give_a_reason(row):
    Path("stars.csv").write_text(f"id,period,A1,A2,phi31\n1,{row}\n")
    (star,) = json.loads(cli("metallicity", "stars.csv", "--json").out)
    assert (star["feh"], star["reason"]) == (None, "no RRab has this period and shape")


def test_a_fit_counts_the_points_that_it_cannot_use():
    t, mag, err = wave()
    pd.DataFrame({"t": t, "mag": np.r_[99.999, mag[1:]], "err": err}).to_csv("a.csv", index=False)
    assert "dropped 1 points: unusable\n" in cli("fit", "a.csv", "--period", 0.55).err
