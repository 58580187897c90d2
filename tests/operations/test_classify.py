"""The command and the function `classify`."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from astropy import units as u
from astropy.table import QTable
from astropy.time import Time

import carpyncho_like
from carpyncho_like import CarpynchoError
from carpyncho_like.catalog.views import catalog
from tests.support.commands import cli, refusal
from tests.support.curves import wave
from tests.support.typed import PERIODS, typed_points

STARS = pd.DataFrame({"id": ["rrab"], "j": [15.3]})


@pytest.fixture(autouse=True)
def files():
    typed_points().to_csv("points.csv", index=False)
    STARS.to_csv("stars.csv", index=False)


def plain(frame):
    """Rows with None for what is missing. SQLite's 0 and 1 equal False and True."""
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


def test_the_command_gives_what_import_and_run_give(survey):
    cli("classify", "points.csv", "--stars", "stars.csv", "-o", "types.parquet")
    survey("import", "points.csv", "--stars", "stars.csv")
    survey.run()
    survey("sql", "select * from catalog order by source_id", "-o", "stored.parquet")
    found = pd.read_parquet("types.parquet")
    assert found.columns.tolist() == catalog.c.keys()
    assert plain(found) == plain(pd.read_parquet("stored.parquet"))
    assert found.distance_kpc.notna().sum() == 1


def test_a_workspace_lends_its_settings_and_models_and_stays_empty(any_survey, data):
    any_survey("models", "add", "hajdu2018", "--from", data / "hajdu2018")
    any_survey("models", "use", "hajdu2018")
    any_survey.set(MAX_PERIOD_DAYS=10)
    any_survey("classify", "points.csv", "-o", "types.csv")
    found = pd.read_csv("types.csv").set_index("name")
    assert found.feh_scale.rrab == "J95"
    assert found.period.mira < PERIODS["mira"] / 10
    assert any_survey.value("select count(*) from source") == 0


def test_a_database_named_in_the_environment_is_left_alone(monkeypatch, tmp_path):
    monkeypatch.setenv("CARPYNCHO_DATABASE_URL", f"sqlite:///{tmp_path}/mine.db")
    cli("classify", "points.csv", "-o", "types.csv")
    assert not Path("mine.db").exists()


def test_python_takes_files_tables_and_arrays_alike():
    expected = carpyncho_like.classify("points.csv", stars="stars.csv")
    assert expected["period"].unit == "d"
    assert "assumed Ks" in " ".join(expected.meta["notes"])
    points = typed_points()
    with_units = QTable.from_pandas(points, units={"mag": u.mag, "err": u.mag})
    with_units["err"] = with_units["err"].to(u.mmag)
    with_units["hmjd"] = Time(points.hmjd, format="mjd")
    arrays = points.hmjd, points.mag, points.err, points.id
    for given in ([[Path("points.csv")]], [points], [with_units], arrays):
        found = carpyncho_like.classify(*given, stars=STARS)
        assert found["name"].tolist() == expected["name"].tolist()
        assert found["var_type"].tolist() == expected["var_type"].tolist()
        np.testing.assert_allclose(found["period"], expected["period"], rtol=1e-8)
        assert found["distance_kpc"].count() == 1


def test_a_star_with_no_ks_curve_gets_its_period_and_nothing_of_ks():
    points = typed_points().query("id == 'rrab'")
    bands = np.resize(["g", "r"], len(points))
    found = carpyncho_like.classify(points.hmjd, points.mag, points.err, band=bands)
    star = found.to_pandas().iloc[0]
    assert star.period == pytest.approx(PERIODS["rrab"], rel=1e-3)
    assert star[["var_type", "ks_mean", "amplitude", "feh", "distance_kpc"]].isna().all()
    assert not star.is_candidate


def test_a_curve_that_is_too_short_gets_a_reason():
    hmjd, mag, err = wave(points=5)
    star = carpyncho_like.classify(hmjd, mag, err)[0]
    assert star["period"] is np.ma.masked
    assert "5" in star["reason"]


def test_the_command_refuses_in_one_line():
    Path("empty.csv").write_text("id,hmjd,mag,err\n")
    assert "empty.csv: it has no usable points" in refusal("classify", "empty.csv", "-o", "x.csv")
    assert "must end in" in refusal("classify", "points.csv", "-o", "x.doc")
    assert "points.csv" in refusal("classify", "points.csv", "-o", "points.csv")
    assert not Path("x.csv").exists()


@pytest.mark.parametrize(
    ("arguments", "options", "cause"),
    [
        (([1.0, 2.0],), {}, "give times with magnitudes and errors"),
        (([1.0, 2.0], [14, 15]), {}, "give times with magnitudes and errors"),
        (([1, 2], [14, 15], [0.1, 0.1]), {"band": ["J"]}, "1 bands for 2 points"),
        (([1, 2], [np.nan, np.nan], [0.1, 0.1]), {}, "^curves.parquet: it has no usable points"),
        (("absent.csv",), {}, "absent.csv: No such file"),
    ],
)
def test_python_refuses_what_is_no_curve(arguments, options, cause):
    with pytest.raises(CarpynchoError, match=cause):
        carpyncho_like.classify(*arguments, **options)
