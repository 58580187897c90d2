"""The steps `fit` and `distance`."""

import shutil

import numpy as np
import pandas as pd
import pytest

from benchmarks.distances import GALACTIC_CENTRE_KPC, galactic_centre
from tests.support.curves import read_b278


def test_the_pipeline_on_real_stars_with_both_sets_of_models(survey, data):
    stars = read_b278(data)[0]
    stars.assign(j=15.3).to_csv("stars.csv", index=False)
    survey("import", data / "b278/light_curves.parquet", "--stars", "stars.csv")
    survey.run()
    blind = survey.catalog()
    scores = survey.sql("select * from candidate")
    is_rrab = stars.vs_type == "RRLyr-RRab"
    assert blind.feh[is_rrab].notna().mean() > 0.9
    assert blind.feh[~is_rrab].isna().all()
    assert survey.value("select count(*) from fit") == 424

    survey("models", "add", "hajdu2018", "--from", data / "hajdu2018")
    assert survey.run() == {}
    survey("models", "use", "hajdu2018")
    assert survey.run() == {"fit": 1, "distance": 1}
    other = survey.catalog()
    assert set(blind.feh_scale.dropna()) == {"DG22"}
    assert set(other.feh_scale.dropna()) == {"J95"}
    assert other.distance_kpc.median() == pytest.approx(blind.distance_kpc.median(), rel=0.01)

    (survey.root / "input/known").mkdir()
    shutil.copy(data / "b278/stars.parquet", survey.root / "input/known")
    survey.run()
    listed = survey.catalog().query("period_origin == 'catalogue'")
    assert 0 < (listed.fit_type == "RRLyr-RRab").sum() < 20
    np.testing.assert_allclose(listed.period, stars.ogle_period[listed.index], rtol=2e-3)
    pd.testing.assert_frame_equal(survey.sql("select * from candidate"), scores)


def test_the_galactic_centre_and_the_blends_of_b278(survey, data):
    survey("import", data / "b278/light_curves.parquet", "--stars", data / "b278/stars.parquet")
    (survey.root / "input/extinction").mkdir()
    shutil.copy(data / "reddening/b278_ejk.csv", survey.root / "input/extinction")
    survey.run()
    stars = survey.catalog()
    rrab = stars[stars.fit_type == "RRLyr-RRab"]
    centre_kpc, count = galactic_centre(rrab)
    assert count >= 240
    assert centre_kpc == pytest.approx(GALACTIC_CENTRE_KPC, rel=0.02)
    assert stars.set_index("name").is_blended["32780000738339"]
    assert rrab.query("period < 0.56 and amplitude < 0.15").distance_kpc.isna().all()
    assert stars.distance_kpc[stars.is_blended == 1].isna().all()
    assert stars.distance_reason[stars.distance_kpc.isna()].notna().all()
    assert stars.distance_kpc[stars.vs_type == "RRLyr-RRc"].notna().mean() > 0.8
    share_of_error = stars.distance_err_kpc / stars.distance_kpc
    assert share_of_error[rrab.index[rrab.period_is_doubtful == 0]].max() < 0.06
    assert rrab[["feh_c09", "oosterhoff"]].notna().mean().min() > 0.95
