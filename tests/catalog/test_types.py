"""Types and true periods in the catalogue, and what verdicts and known types do to them."""

import json

import pandas as pd
import pytest

import carpyncho_like
from carpyncho_like.repository.verdicts import undo_verdict
from tests.support.typed import PERIODS, typed_points
from tests.support.verdicts import give_verdict

RIGHT_PERIOD = 1e-3


def run_typed(survey):
    survey.add(typed_points())
    survey.run()
    return survey


@pytest.fixture
def typed(survey):
    return run_typed(survey)


@pytest.fixture
def any_typed(any_survey):
    return run_typed(any_survey)


def star(survey, name, table="catalog"):
    rows = f"select * from {table} where source_id = (select id from source where name = '{name}')"
    return survey.sql(rows).iloc[0]


def judge(survey, name, subtype):
    with survey.workspace.database.connect() as db:
        give_verdict(db, int(star(survey, name).source_id), "someone", subtype, "")


def test_each_variable_has_its_type_and_true_period(any_typed):
    stars = any_typed.catalog().set_index("name")
    types = stars.var_type.dropna().to_dict()
    assert types == {"rrab": "RRLyr-RRab", "binary": "ECL-C", "mira": "LPV"}
    assert stars.var_type_probability.notna().equals(stars.var_type.notna())
    assert stars.period.rrab == pytest.approx(PERIODS["rrab"], rel=RIGHT_PERIOD)
    assert stars.period.binary == pytest.approx(PERIODS["binary"], rel=RIGHT_PERIOD)
    assert stars.period.mira == pytest.approx(PERIODS["mira"], rel=0.01)
    assert stars.period_is_doubtful.astype(bool).equals(stars.var_type.isna())
    assert stars.feh.dropna().index.tolist() == ["rrab"]


def test_a_verdict_changes_the_type_and_the_period_together(any_typed):
    survey = any_typed
    before = star(survey, "binary")
    accounts = star(survey, "binary", "feature")
    for subtype in ("RRc", "RRd"):
        judge(survey, "binary", subtype)
        after = star(survey, "binary")
        assert after.subtype == subtype
        assert after.var_type == "RRLyr-RRc"
        assert pd.isna(after.var_type_probability)
        assert after.period == accounts.period_rrc
        assert after.rival_margin == accounts.margin_rrc
    with survey.workspace.database.connect() as db:
        undo_verdict(db, int(before.source_id))
        undo_verdict(db, int(before.source_id))
    pd.testing.assert_series_equal(star(survey, "binary"), before)


def test_a_star_accepted_as_an_rrab_is_fitted_from_its_period_as_one(typed):
    period_as_rrab = star(typed, "binary", "feature").period_rrab
    assert period_as_rrab != pytest.approx(PERIODS["binary"], rel=RIGHT_PERIOD)
    judge(typed, "binary", "RRab")
    typed.run()
    assert star(typed, "binary").var_type == "RRLyr-RRab"
    assert star(typed, "binary").period == pytest.approx(period_as_rrab, rel=RIGHT_PERIOD)
    assert star(typed, "binary", "fit").period == pytest.approx(period_as_rrab, rel=RIGHT_PERIOD)


@pytest.mark.parametrize("subtype", ["RRab", None])
def test_a_verdict_that_names_no_other_type_leaves_the_classifier_s(typed, subtype):
    columns = ["var_type", "var_type_probability", "subtype", "rival_period", "period_is_doubtful"]
    before = star(typed, "rrab")
    judge(typed, "rrab", subtype)
    pd.testing.assert_series_equal(star(typed, "rrab")[columns], before[columns])
    assert typed.run() == {}


@pytest.mark.parametrize("threshold", [1e-6, 0.9, 1])
def test_types_agree_with_the_candidates_at_any_threshold(own_b278, threshold):
    own_b278.set(THRESHOLD=threshold)
    own_b278.run()
    stars = own_b278.catalog()
    is_rr_lyrae = stars.var_type.fillna("").str.startswith("RRLyr")
    assert is_rr_lyrae.tolist() == stars.is_candidate.astype(bool).tolist()
    assert is_rr_lyrae.tolist() == (stars.probability >= threshold).tolist()
    candidates = stars[is_rr_lyrae]
    assert candidates.var_type.tolist() == [f"RRLyr-{name}" for name in candidates.subtype]


def test_every_rrab_candidate_is_fitted_however_weak_its_sine_wave(typed):
    typed.set(FIT_BELOW_FAP=0)
    typed.run()
    assert sorted(typed.sql("select fit_type from fit").fit_type) == ["ECL-C", "RRLyr-RRab"]
    assert star(typed, "rrab").period == star(typed, "rrab", "fit").period


def test_variables_are_listed_by_type(any_typed):
    catalogue = carpyncho_like.open_workspace(any_typed.root)
    assert sorted(catalogue.variables()["name"]) == ["binary", "mira", "rrab"]
    assert catalogue.variables("LPV", "imported")["name"].tolist() == ["mira"]
    judge(any_typed, "mira", "RRc")
    assert len(catalogue.variables("LPV")) == 0
    assert catalogue.variables("RRLyr-RRc")["name"].tolist() == ["mira"]
    with pytest.raises(carpyncho_like.CarpynchoError, match="no type Mira; there are"):
        catalogue.variables("Mira")


def test_a_plot_names_the_type_and_keeps_the_eclipses(typed):
    folded = carpyncho_like.open_workspace(typed.root).plot_star("binary").axes[0]
    assert folded.get_title().startswith("binary, ECL-C,  P = 0.812")
    assert folded.get_legend() is None  # It would count the clipped points.


def test_new_variables_are_reported_once(any_typed):
    survey = any_typed
    survey.set(ALERT_TO=["alerts.log"], ALERTS=["new_candidates", "new_variables"])
    survey.run()
    survey.run()
    sent = survey.sql("select name, content from alert")
    reported = [(row.name, json.loads(row.content)["var_type"]) for row in sent.itertuples()]
    assert sorted(reported) == [
        ("new_candidates", "RRLyr-RRab"),
        ("new_variables", "ECL-C"),
        ("new_variables", "LPV"),
    ]


def test_a_release_has_every_source_s_type_and_true_period(typed):
    typed("release", "create", "r", "-o", "r")
    released = pd.read_parquet("r/tiles/imported/features.parquet").set_index("name")
    assert released.var_type.binary == "ECL-C"
    assert released.period.binary == pytest.approx(PERIODS["binary"], rel=RIGHT_PERIOD)
    assert pd.read_csv("r/candidates.csv").var_type.tolist() == ["RRLyr-RRab"]
