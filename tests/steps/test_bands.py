import pandas as pd
import pytest

from tests.support.bands import contact, is_right, observed, sawtooth
from tests.support.commands import cli

PERIOD = 0.5731
OF_KS = ["var_type", "probability", "subtype", "ks_mean", "amplitude", "feh", "distance_kpc"]


def test_a_star_without_ks_gets_its_period_and_nothing_of_ks(any_survey):
    points = observed(sawtooth, PERIOD, {"g": 0.5, "r": 0.35, "J": 0.15}, 20)
    any_survey.add(points)
    any_survey.run()
    star = any_survey.catalog().iloc[0]
    assert is_right(star.period, PERIOD)
    assert not star.period_is_doubtful
    assert star[OF_KS].isna().all()

    points.to_parquet("points.parquet")
    cli("features", "points.parquet", "-o", "features.parquet", "--workers", 1)
    of_file = pd.read_parquet("features.parquet").iloc[0]
    assert of_file.period == pytest.approx(star.period, rel=1e-6)
    assert pd.isna(of_file.Mean)


def test_classify_gives_a_binary_in_v_its_orbit():
    observed(contact, 0.61, {"V": 0.2}, 90).to_csv("star.csv", index=False)
    cli("classify", "star.csv", "-o", "types.csv", "--workers", 1)
    star = pd.read_csv("types.csv").iloc[0]
    assert is_right(star.period, 0.61)
    assert star[OF_KS].isna().all()


def test_a_new_band_redoes_the_period(survey):
    survey.add(observed(sawtooth, PERIOD, {"Ks": 0.1}, 8))
    survey.run()
    assert survey.value("select period from catalog") is None
    survey.add(observed(sawtooth, PERIOD, {"V": 0.4}, 40, seed=1).assign(id=0))
    survey.run()
    assert is_right(survey.value("select period from catalog"), PERIOD)
