"""What figures and releases say of the data."""

import numpy as np
import pandas as pd
import pytest

from carpyncho_like.plots.catalogue import catalogue_figure
from carpyncho_like.plots.star import star_figure
from carpyncho_like.repository.star_view import read_stars
from tests.support.curves import wave
from tests.support.verdicts import give_verdict


def one_star(survey, time_column="hmjd"):
    t, mag, err = wave()
    survey.add(pd.DataFrame({"id": "s", time_column: t, "mag": mag, "err": err}), "--tile", "a")
    return int(survey.value("select id from source"))


def shown(survey, source):
    with survey.workspace.database.connect() as db:
        return read_stars(survey.workspace, db, [source])[source]


def test_a_histogram_holds_every_star():
    feh = np.r_[-3, np.linspace(-1.5, -0.5, 998), 1]
    stars = pd.DataFrame({"feh": feh, "feh_scale": "J95", "verdict": None})
    (axes,) = catalogue_figure("metallicity", stars).axes
    assert sum(bar.get_height() for bar in axes.patches) == 1000


@pytest.mark.parametrize(("column", "label"), [("hmjd", "Heliocentric MJD"), ("mjd", "MJD")])
def test_only_heliocentric_times_are_called_so(survey, column, label):
    star = shown(survey, one_star(survey, column))
    assert star_figure(star).axes[0].get_xlabel() == label
    assert star.time_label == label


def test_a_star_with_no_ks_curve_is_shown_in_its_own_band(survey, tmp_path):
    source = one_star(survey)
    with survey.workspace.database.connect() as db:
        db.exec_driver_sql("update light_curve set band = 'zg'")
        give_verdict(db, source, "someone", "RRab", "")
    survey.run()
    star = shown(survey, source)
    assert star_figure(star).axes[0].get_ylabel() == "zg (mag)"
    assert len(star.main.curve.mag) == 80
    survey("release", "create", "r", "-o", tmp_path / "r", "--base-url", "https://example.org")
    points = pd.read_parquet(tmp_path / "r/tiles/a/light_curves.parquet")
    assert set(points.band) == {"zg"}


def test_names_stay_text_in_a_readme(survey, tmp_path):
    one_star(survey)
    with survey.workspace.database.connect() as db:
        for table, column in (("tile", "name"), ("unit", "tile"), ("revision", "tile")):
            db.exec_driver_sql(f"update {table} set {column} = '<b>x' where {column} = 'a'")
    survey.run()
    survey("release", "create", "[a](b)\n# *c* d_e", "-o", tmp_path / "r")
    lines = (tmp_path / "r/README.md").read_text().splitlines()
    assert lines[0] == r"# \[a\](b) \# \*c\* d_e"
    assert "in &lt;b&gt;x," in lines[2]
