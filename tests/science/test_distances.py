"""Distances from files and in Python: against published relations, and against real stars."""

import json

import numpy as np
import pandas as pd
import pytest

import carpyncho_like as cl
from benchmarks.distances import OMEGA_CEN_GIVEN, omega_centauri
from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.properties.forms import form_of
from carpyncho_like.science.properties.series import fit_form
from tests.support.commands import cli, refusal
from tests.support.curves import as_table, wave
from tests.support.rrab import MODEL, TRUE_U, rrab

# In 2MASS, with [Fe/H] on Carretta's scale: the abstract of Bhardwaj et al. (2023).
BHARDWAJ = {"Ks": (-0.80, -2.37, 0.18), "H": (-0.74, -2.29, 0.19), "J": (-0.44, -1.83, 0.20)}
CATELAN = {
    "LUMINOSITY_KS": (-0.6365, -2.347, 0.1747),
    "LUMINOSITY_H": (-0.5539, -2.302, 0.1781),
    "LUMINOSITY_J": (-0.2361, -1.830, 0.1886),
}


def absolute(band, period, feh):
    """Bhardwaj's magnitude, in the VISTA system by CASU's colour terms."""
    in_2mass = {name: a + b * np.log10(period) + c * feh for name, (a, b, c) in BHARDWAJ.items()}
    term = {"J": -0.031, "H": 0.015, "Ks": -0.006}[band]
    return in_2mass[band] + term * (in_2mass["J"] - in_2mass["Ks"])


def kpc(modulus):
    return 10 ** (modulus / 5 - 2)


def fit_rrab(period=0.55, **given):
    curves = rrab(noise=0.005, period=period)
    return cl.fit(curves.hmjd, curves.mag, curves.err, period, **given)[0]


def fit_wave(period, amplitude=0.05, **given):
    return cl.fit(*wave(period, amplitude=amplitude, noise=0.005), period, **given)[0]


def test_an_rrab_follows_the_published_relation():
    star = fit_rrab(feh=-1.5, e_jk=0.5)
    modulus = star["ks_mean"] - absolute("Ks", 0.55, -1.5) - 0.428 * 0.5
    assert star["distance_kpc"] == pytest.approx(kpc(modulus), rel=1e-4)
    assert star["given"] == "feh, e_jk"
    assert star["reddening_origin"] == "given"
    assert star["distance_reason"] is np.ma.masked


def test_the_stars_own_abundance_is_taken_on_carrettas_scale():
    own = fit_rrab(e_jk=0.5)
    given = fit_rrab(e_jk=0.5, feh=own["feh_c09"])
    assert own["distance_kpc"] == pytest.approx(given["distance_kpc"], rel=1e-9)
    assert own["oosterhoff"] in ("I", "II")


def test_j_and_h_give_one_reddening_and_h_the_larger_systematic_error():
    ks = fit_rrab()["ks_mean"]
    a_ks = 0.4
    j = ks + absolute("J", 0.55, -1) - absolute("Ks", 0.55, -1) + a_ks / 0.428
    h = ks + absolute("H", 0.55, -1) - absolute("Ks", 0.55, -1) + a_ks / 1.104
    from_j = fit_rrab(feh=-1, j_mean=j)
    from_h = fit_rrab(feh=-1, h_mean=h)
    assert from_j["a_ks"] == pytest.approx(a_ks, abs=1e-3)
    assert from_h["a_ks"] == pytest.approx(a_ks, abs=1e-3)
    assert from_j["distance_systematic_kpc"] / from_j["distance_kpc"] == pytest.approx(0.031, 0.05)
    assert from_h["distance_systematic_kpc"] > 1.5 * from_j["distance_systematic_kpc"]


@pytest.mark.parametrize(("scale", "offset"), [("DG22", 0), ("J95", 0.38)])
def test_a_users_own_relation_keeps_its_meaning(scale, offset):
    star = fit_rrab(e_jk=0, **CATELAN, LUMINOSITY_FEH_SCALE=scale)
    log_z = star["feh"] + offset - 1.5515
    modulus = star["ks_mean"] - (-0.6365 - 2.347 * np.log10(0.55) + 0.1747 * log_z)
    assert star["distance_kpc"] == pytest.approx(kpc(modulus), rel=1e-4)


@pytest.mark.parametrize(
    ("var_type", "period", "absolute_ks"),
    [
        ("RRc", 0.33, absolute("Ks", 0.33 * 10**0.127, -1.4)),
        ("RRd", 0.36, absolute("Ks", 0.36 * 10**0.127, -1.4)),
        ("RRd", 0.49, absolute("Ks", 0.49, -1.4)),
        ("EW", 0.4, -6.394 * np.log10(0.4 / 0.5) + 1.580),
        ("CWB", 2.0, -2.41 * (np.log10(2.0) - 1.2) - 4.00),
    ],
)
def test_each_type_has_its_relation(var_type, period, absolute_ks):
    waves_per_period = 2 if var_type == "EW" else 1
    points = wave(period / waves_per_period, amplitude=0.05, noise=0.005)
    star = cl.fit(*points, period, type=var_type, e_jk=0)[0]
    assert star["distance_kpc"] == pytest.approx(kpc(14.5 - absolute_ks), rel=0.003)
    assert star["distance_reason"].startswith(("assumes [Fe/H] = -1.4", "the relation of"))


def test_an_assumed_abundance_widens_the_error():
    assumed = fit_wave(0.3, type="RRc", e_jk=0)
    known = fit_wave(0.3, type="RRc", e_jk=0, feh=-1.4, feh_err=0)
    added = np.sqrt(assumed["distance_err_kpc"] ** 2 - known["distance_err_kpc"] ** 2)
    assert added / known["distance_kpc"] == pytest.approx(0.4 * 0.18 * np.log(10) / 5, rel=0.01)


@pytest.mark.parametrize(
    ("period", "given", "reason"),
    [
        (0.3, {"type": "RRc"}, "it has no reddening"),
        (0.3, {"type": "RRc", "j_mean": 13.5}, "it is too blue"),
        (0.3, {"type": "RRc", "e_jk": 0.2, "amplitude": 0.01}, "it is blended"),
        (0.3, {"type": "RRc", "e_jk": 0.2, "amplitude": 0}, "no signal"),
        (0.9, {"type": "RRc", "e_jk": 0.2}, "its type's relation holds from"),
        (5.0, {"type": "DCEP", "e_jk": 0.2}, "its type has no period-luminosity relation"),
    ],
)
def test_a_missing_distance_has_its_reason(period, given, reason):
    star = fit_wave(period, **given)
    assert star["distance_kpc"] is np.ma.masked
    assert star["distance_reason"].startswith(reason)


def test_constant_light_makes_a_blend_and_so_does_a_second_level():
    curves = rrab(noise=0.01, period=0.5)
    diluted = -2.5 * np.log10(10 ** (-0.4 * curves.mag) + 10 ** (-0.4 * 14.3))
    jumping = curves.mag - 0.15 * (np.arange(120) % 3 == 0)
    stars = [cl.fit(curves.hmjd, mag, curves.err, 0.5, e_jk=0.2)[0] for mag in (diluted, jumping)]
    assert [star["is_blended"] for star in stars] == [True, True]
    assert [star["distance_kpc"] is np.ma.masked for star in stars] == [True, True]
    assert not fit_rrab(0.5, e_jk=0.2)["is_blended"]


def test_a_dozen_epochs_give_means_whose_errors_are_true():
    rng = np.random.default_rng(0)
    star = np.repeat(np.arange(300), 12)
    days = rng.uniform(0, 300, len(star))
    mag = 14.5 + MODEL.shapes.curves(TRUE_U, "Ks", days / 0.55) + rng.normal(0, 0.04, len(star))
    curves = Curves.from_points(star, days, mag, np.full(len(star), 0.04))
    fits, _ = fit_form(curves, np.full(300, 0.55), form_of("RRLyr-RRab"))
    assert np.std((fits.ks_mag_mean - 14.5) / fits.ks_mean_err) == pytest.approx(1, abs=0.2)
    assert np.std(fits.ks_mag_mean) < 0.7 * np.std(curves.mean(curves.mag))


def test_a_series_has_true_errors_of_its_period_and_its_minimum_at_the_epoch():
    stars = [wave(0.3, amplitude=0.05, noise=0.03, seed=seed) for seed in range(200)]
    curves = Curves.from_points(np.repeat(np.arange(200), 80), *np.hstack(stars))
    fits, _ = fit_form(curves, np.full(200, 0.3), form_of("RRLyr-RRc"))
    assert np.std((fits.period - 0.3) / fits.period_err) == pytest.approx(1, abs=0.25)
    assert np.median(fits.epoch / 0.3 % 1) == pytest.approx(0.25, abs=0.02)


@pytest.mark.parametrize("var_type", ["RRab", "RRc"])
def test_a_fixed_period_stays_as_it_is_given(var_type):
    as_table(rrab(noise=0.005)).to_csv("star.csv", index=False)
    command = ["fit", "star.csv", "--period", 0.550003, "--type", var_type, "--json"]
    held = json.loads(cli(*command, "--fix-period").out)
    assert held["period"] == 0.550003
    assert held["period_err"] is None
    assert held["given"] == "period, type"
    assert json.loads(cli(*command).out)["period"] == pytest.approx(0.55, abs=1e-6)


@pytest.mark.parametrize(
    ("header", "cell", "words"),
    [
        ("type", "RRx", "star V2: column type is 'RRx', which is no type that we know"),
        ("[Fe/H]", "3.2", "star V2: column [Fe/H] is 3.2, but must be from -4 to 1"),
        ("feh", "poor", "star V2: column feh has 'poor', not a number"),
        ("E(J-Ks)", "-0.2", "star V2: column E(J-Ks) is -0.2, but must be from 0 to 20"),
        ("EBV", "-0.1", "star V2: column EBV is -0.1"),
        ("feh_scale", "ZW", "star V2: column feh_scale is 'ZW', but must be one of"),
    ],
)
def test_a_bad_given_value_names_its_star_and_column(tmp_path, header, cell, words):
    as_table(rrab()).assign(id="V2").to_csv("points.csv", index=False)
    (tmp_path / "stars.csv").write_text(f"id,period,{header}\nV1,0.5,\nV2,0.55,{cell}\n")
    assert f"stars.csv: {words}" in refusal("fit", "points.csv", "--stars", tmp_path / "stars.csv")


def test_python_refuses_the_same():
    with pytest.raises(cl.CarpynchoError, match=r"^e_jk is -1, but must be from 0"):
        fit_rrab(e_jk=-1)
    with pytest.raises(cl.CarpynchoError, match=r"^type is 'quasar'"):
        fit_rrab(type="quasar")


def test_a_table_gives_values_star_by_star():
    stars = pd.DataFrame(
        {
            "id": [0, 1, 2],
            "period": 0.55,
            "feh": [-1.0, np.nan, -1.0],
            "feh_scale": ["J95", None, None],
            "ebv": [1.0, np.nan, np.nan],
            "J": [np.nan, 15.3, np.nan],
            "h_mean": [np.nan, np.nan, 14.7],
        }
    )
    fits = cl.fit_stars(as_table(rrab(3)), stars)
    assert fits["given"].tolist() == ["feh, e_jk", "j_mean", "feh, h_mean"]
    assert fits["reddening_origin"].tolist() == ["given", "J", "H"]
    assert fits["feh_c09"][[0, 2]].tolist() == pytest.approx([-1.081, -1.0])
    assert fits["e_jk"][0] == 0.52


@pytest.mark.parametrize("given", [{}, OMEGA_CEN_GIVEN])
def test_omega_centauri(data, given):
    results = omega_centauri(data, given)
    for result in results.values():
        assert result.share_with_distance >= 0.9
        assert 5.2 < result.median_kpc < 5.55
        assert 1 / 1.5 < result.scatter_over_error < 1.5
    assert results["RRab"].median_kpc == pytest.approx(results["RRc"].median_kpc, rel=0.02)
