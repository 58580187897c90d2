import csv
import io
import subprocess
from pathlib import Path

import numpy as np
import pytest

import carpyncho_like
from carpyncho_like.plots.catalogue import PLOTS
from tests.support import code_blocks, simulated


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
    assert len(queries) == 7
    for query in queries:
        ours = cells(survey("sql", query, "--format", "csv").out)
        assert len(ours) > 1
        assert ours == cells(subprocess.check_output([*client, query], text=True))


def test_sqlite_answers_the_cookbook_from_indexes(b278):
    for query in code_blocks("docs/cookbook.md", "sql")[:4]:
        plan = b278.sql(f"EXPLAIN QUERY PLAN {query}").detail
        assert not plan.str.contains(r"^SCAN [slcf]$|BLOOM|AUTOMATIC|ix_source_tile").any()


def test_the_python_examples(any_b278, monkeypatch):
    monkeypatch.chdir(any_b278.root)
    exec("".join(code_blocks("docs/python.md", "python")), {})


def test_a_cone_wraps_round_and_may_be_empty(survey):
    survey.add(simulated(2)[1].assign(ra=lambda p: np.where(p.id, 359.9999, 0.0002), dec=0.0))
    catalogue = carpyncho_like.open_workspace(survey.root)
    assert catalogue.cone(0, 0, 1)["separation"].tolist() == pytest.approx([0.36, 0.72])
    assert len(catalogue.cone(0, 0, 0.1)) == len(catalogue.cone(10, 89.9, 3600)) == 0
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
