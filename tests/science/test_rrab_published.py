"""The published models: their download, and the authors' own results."""

import io
import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from carpyncho_like.formats.reference import hajdu2018
from tests.support.commands import Survey
from tests.support.servers import file_server, serving


@pytest.fixture(scope="module")
def published(data, tmp_path_factory):
    survey = Survey(tmp_path_factory.mktemp("published") / "survey")
    survey("models", "add", "hajdu2018", "--from", data / "hajdu2018")
    return survey


def test_the_authors_test_star(published, data):
    k, j, h = (data / f"hajdu2018/4779.{band}2" for band in "kjh")
    options = "--period", 0.591176, "--model", "hajdu2018", "--json", "--plot", "fit.png"
    found = json.loads(published("fit", k, "--j", j, "--h", h, *options).out)
    expected = {
        "ks_mag_mean": 15.166,
        "j_mag_mean": 16.472,
        "h_mag_mean": 15.579,
        "ks_mean": 15.164,
        "j_mean": 16.468,
        "h_mean": 15.577,
        "u1": 0.698841,
        "u2": 0.066634,
        "u3": -0.019603,
        "u4": -0.059386,
        "rmse": 0.0323,
        "cost": 0.0544,
        "n_final": 108,
        "period": 0.591176,
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=0.002)
    assert found["feh_scale"] == "J95"
    assert Path("fit.png").read_bytes()[1:4] == b"PNG"


def test_the_authors_metallicities(published, data):
    out = published(
        "metallicity", data / "hajdu2018/pymerlin_input.txt", "--model", "hajdu2018", "--json"
    ).out
    expected = [[-0.394, 0.035, -0.449], [-0.372, 0.034, -0.425], [-0.396, 0.038, -0.450]]
    np.testing.assert_allclose(
        pd.read_json(io.StringIO(out))[["feh", "feh_spread", "feh_c09"]], expected, atol=0.002
    )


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
    # Ratchets, set at today's results: they guard against change, and validate nothing.
    assert found.on_bound.mean() == pytest.approx(0.42, abs=0.02)
    assert found.feh[found.on_bound == 1].notna().mean() > 0.85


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
