"""What parts the missed RR Lyrae from the found."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest, norm

from carpyncho_like.plots import evaluation as figures
from carpyncho_like.science.classify.missed_stars import missed_stars
from carpyncho_like.science.classify.shares import share_interval

NOISE = [f"noise{number}" for number in range(10)]
FEATURES = {name: f"The {name}" for name in ["signal", *NOISE]}


def sources(rr_lyrae, weak_share=0.1):
    """RR Lyrae have a high `signal`, but for some RRc that look like the other sources."""
    rng = np.random.default_rng(0)
    place = np.arange(3 * rr_lyrae)
    table = pd.DataFrame(rng.normal(size=(len(place), len(FEATURES))), columns=list(FEATURES))
    is_rr_lyrae = place < rr_lyrae
    table["signal"] += 8 * (is_rr_lyrae & (place >= weak_share * rr_lyrae))
    subtype = pd.Series(np.where(place < 0.3 * rr_lyrae, "RRc", "RRab")).where(is_rr_lyrae)
    return table.assign(is_rr_lyrae=is_rr_lyrae, subtype=subtype, vs_type=subtype)


@pytest.fixture(scope="module")
def study():
    return missed_stars(sources(300), FEATURES, trees=60)


def test_the_feature_that_hides_stars_stands_out(study):
    first = study["features"][0]
    assert study["missed"] == pytest.approx(30, abs=2)
    assert study["beats_chance"]
    assert first["feature"] == "signal"
    assert first["stands_out"]
    assert first["median_missed"] < first["median_found"] - 6
    assert sum(feature["importance"] for feature in study["features"]) == pytest.approx(1)


def test_distributions_count_every_star_of_a_subtype_that_has_enough(study):
    (rrc,) = [row for row in study["by_subtype"] if row["bin"] == "RRc"]
    bins = study["distributions"][0]["bins"]
    assert [distribution["subtype"] for distribution in study["distributions"]] == ["RRc"] * 3
    assert sum(row["found"] for row in bins) == rrc["found"]
    assert sum(row["missed"] for row in bins) == rrc["stars"] - rrc["found"]
    assert bins[0]["found"] < bins[0]["missed"]
    assert bins[-1]["missed"] == 0


def test_stars_that_lack_a_feature_have_a_bin_of_their_own():
    table = sources(300)
    table["signal"] = table.signal.where(table.signal > 4)
    last = missed_stars(table, FEATURES, trees=60)["distributions"][0]["bins"][-1]
    assert last["bin"] == "no value"
    assert last["missed"] > 20


def test_too_few_missed_stars_are_only_counted():
    few = missed_stars(sources(60), FEATURES, trees=60)
    assert 0 < few["missed"] < 10
    assert "features" not in few


@pytest.mark.parametrize(("count", "total"), [(0, 5), (3, 13), (200, 200)])
def test_the_interval_of_a_share_is_wilsons(count, total):
    expected = binomtest(count, total).proportion_ci(2 * norm.cdf(1) - 1, "wilson")
    assert share_interval(count, total) == pytest.approx(expected)


def test_each_bar_of_a_distribution_has_its_count(study):
    distribution = study["distributions"][0]
    (axes,) = figures.distribution_figure(distribution).axes
    counts = [row[name] for name in ("found", "missed") for row in distribution["bins"]]
    assert [int(text.get_text()) for text in axes.texts] == counts
    assert len(axes.patches) == len(counts)
