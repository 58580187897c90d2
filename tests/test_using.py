import csv
import io
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from astropy import units as u
from astropy.time import Time

import carpyncho_like
from carpyncho_like.plots.catalogue import PLOTS
from tests.support.commands import code_blocks
from tests.support.curves import as_table, read_b278, simulated, wave


def cells(text):
    """Rows of CSV, with numbers and truth values spelled one way."""

    def plain(cell):
        try:
            return round(float({"t": 1, "f": 0}.get(cell, cell)), 6)
        except ValueError:
            return cell

    return [list(map(plain, row)) for row in csv.reader(io.StringIO(text))]


def test_the_cookbook_runs_alike_in_our_command_and_the_plain_client(any_b278):
    survey = any_b278
    queries = code_blocks("docs/cookbook.md", "sql")
    client = (
        ["psql", survey.url, "--csv", "-c"]
        if survey.url
        else ["sqlite3", "-csv", "-header", survey.root / "catalog.db"]
    )
    assert len(queries) == 10
    for query in queries:
        ours = cells(survey("sql", query, "--format", "csv").out)
        assert len(ours) > 1
        assert ours == cells(subprocess.check_output([*client, query], text=True))


def test_sqlite_answers_the_cookbook_from_indexes(b278):
    for query in code_blocks("docs/cookbook.md", "sql")[:5]:
        plan = b278.sql(f"EXPLAIN QUERY PLAN {query}").detail
        assert not plan.str.contains(
            r"^SCAN (?:source|light_curve|l|candidate|feature)$|BLOOM|AUTOMATIC|ix_source_tile"
        ).any()


def test_the_python_examples(any_b278, monkeypatch):
    monkeypatch.chdir(any_b278.root)
    exec("".join(code_blocks("docs/python.md", "python")), {})


def test_a_cone_wraps_round_and_may_be_empty(survey):
    survey.add(simulated(2)[1].assign(ra=lambda p: np.where(p.id, 359.9999, 0.0002), dec=0.0))
    catalogue = carpyncho_like.open_workspace(survey.root)
    assert catalogue.cone(0, 0, 1)["separation"].tolist() == pytest.approx([0.36, 0.72])
    assert len(catalogue.cone(0, 0, 0.1)) == 0
    assert len(catalogue.cone(10, 89.9, 3600)) == 0
    with pytest.raises(carpyncho_like.CarpynchoError, match="no source nobody"):
        catalogue.light_curve("nobody")


def test_arrays_give_what_the_catalogue_holds(survey):
    points = simulated(60, 50)[1]
    survey.add(points)
    survey.run()
    features = carpyncho_like.features(points.hmjd, points.mag, points.err, points.id)
    stored = survey.sql(
        "select period, probability from catalog join feature using (source_id) order by source_id"
    )
    np.testing.assert_allclose(carpyncho_like.score(features)["probability"], stored.probability)
    assert (
        carpyncho_like.fit([1, 2], [14, 14], [0.1, 0.1], 0.5)["reason"][0]
        == "2 usable points; a fit needs 10"
    )


@pytest.mark.parametrize("kind", [*PLOTS, "star 32780000005228"])
def test_plots(b278, kind):
    b278("plot", *kind.split(), "-o", "figure.svg")
    assert Path("figure.svg").read_text().count("<use") > 50


def test_plots_without_their_data(survey):
    survey.add(simulated(1)[1][:5].assign(id="$a_$"))
    survey.run()
    assert "no candidate has the values" in survey.refusal("plot", "distance")
    survey("plot", "star", "$a_$")
    assert Path("star.png").exists()


def test_arrays_are_taken_as_a_notebook_has_them():
    t, mag, err = wave()
    expected = carpyncho_like.features(t, mag, err)
    for times in (Time(t, format="mjd"), t * 24 * u.h, t + 2_400_000.5, pd.Series(t)):
        found = carpyncho_like.features(times, mag * u.mag, 1000 * err * u.mmag)
        assert found["period"][0] == pytest.approx(expected["period"][0], rel=1e-8)
    ids = pd.array([None] + [4611686018427387905] * (len(t) - 1), "Int64")
    found = carpyncho_like.features(t, mag, err, ids, FEETS_FEATURES=["AndersonDarling"])
    assert found["id"].tolist() == [4611686018427387905]
    assert found["cnt"][0] == len(t) - 1
    assert np.isfinite(found["AndersonDarling"][0])
    scores = [carpyncho_like.score(rows) for rows in (expected, expected[0], expected.to_pandas())]
    assert len({score["probability"][0] for score in scores}) == 1
    fit = carpyncho_like.fit(t, mag, err, expected["period"])
    again = carpyncho_like.metallicity(fit["period"], fit["u1", "u2", "u3", "u4"])
    assert again["feh"][0] == pytest.approx(fit["feh"][0])


def test_arrays_that_would_give_a_wrong_result_are_refused():
    t, mag, err = wave()
    with pytest.raises(carpyncho_like.CarpynchoError, match="float32"):
        carpyncho_like.features(np.float32(t + 2_400_000.5), mag, err)
    with pytest.raises(carpyncho_like.CarpynchoError, match="numbers in mag"):
        carpyncho_like.features(t, mag * u.Jy, err)
    with pytest.raises(carpyncho_like.CarpynchoError, match="give both in one system"):
        carpyncho_like.fit(t - 50_000, mag, err, 0.55, j=(t[:1], [15], [0.03]))


def test_a_star_that_only_one_tile_finds_is_still_listed(any_survey, data):
    points = as_table(read_b278(data)[1].take(np.array([1]))).assign(ra=270.0, dec=-30.0)
    any_survey.add(points[2:], "--tile", "clear")
    any_survey.add(
        points.assign(mag=points.mag.sample(frac=1, random_state=0).values), "--tile", "noisy"
    )
    any_survey.run()
    assert carpyncho_like.open_workspace(any_survey.root).candidates()["tile"].tolist() == ["clear"]
    any_survey("release", "create", "x", "-o", "x")
    assert pd.read_csv("x/candidates.csv").tile.tolist() == ["clear"]
