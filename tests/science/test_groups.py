"""A star's result does not depend on strangers."""

from functools import reduce

import numpy as np
import pandas as pd
import pytest

import carpyncho_like
from carpyncho_like.config import load_settings
from carpyncho_like.repository.options import feature_options, trends_of
from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.core.visits import VISIT_DAYS
from carpyncho_like.science.features.measure import measure
from carpyncho_like.science.periods import groups, sampling
from carpyncho_like.science.periods.groups import best_cadence, find_groups, shared_cadence
from carpyncho_like.science.periods.sampling import choose_sample, sample_of_batches, sample_rank
from tests.support.commands import cli
from tests.support.curves import as_table, wave

MINUTE = 1 / 1440
HERE = wave(points=60, seed=1)[0]
THERE = wave(points=60, seed=2)[0]


def field(times, stars, seed=0, seen=0.95, drift=None):
    """Constant stars with 0.02 mag of noise and a shared drift, each up to a minute off."""
    rng = np.random.default_rng(seed)
    if drift is None:
        drift = rng.normal(0, 0.04, len(times))
    star, visit = np.nonzero(rng.random((stars, len(times))) < seen)
    hmjd = times[visit] + rng.uniform(-MINUTE, MINUTE, stars)[star]
    mag = 14 + drift[visit] + rng.normal(0, 0.02, len(star))
    return Curves.from_points(star, hmjd.round(6), mag.round(3), np.full(len(star), 0.02))


def together(*fields):
    return reduce(Curves.followed_by, fields)


def measured(curves):
    settings = load_settings()
    trends = trends_of(choose_sample(curves, settings.MIN_POINTS), settings)
    return measure(curves, trends, feature_options(settings)).table


def group_numbers(curves):
    found = find_groups(choose_sample(curves, 10), VISIT_DAYS)
    return best_cadence(curves, [shared_cadence(stars, VISIT_DAYS) for stars in found])


@pytest.mark.parametrize(
    "times",
    [THERE, HERE + 5 * MINUTE, HERE + 10 * MINUTE, np.r_[HERE[:30], THERE[30:]], HERE - 50_000],
    ids=["other nights", "5 minutes later", "10 minutes later", "half the visits", "another zero"],
)
def test_mixed_fields_give_what_each_gives_alone(times):
    first, second = field(HERE, 80), field(times, 40, seed=1)
    alone = pd.concat([measured(first), measured(second)], ignore_index=True)
    mixed = measured(together(first, second))
    pd.testing.assert_frame_equal(mixed, alone, check_exact=True)
    assert mixed.Std.median() < 0.0205


def odd_stars(usual):
    """Each has the photometry of the star that is first in the sample, or ranks before it."""
    first = usual.take(sample_rank(usual).argmin(keepdims=True))
    yield Curves.from_points(0, first.hmjd - 50_000, first.mag, first.err)
    yield Curves.from_points(0, np.r_[first.hmjd[:-1], HERE[-1] + 3650], first.mag, first.err)
    yield field(np.r_[HERE, wave(points=1540, seed=3)[0]], 1)


@pytest.mark.parametrize("sample_stars", [50, 3000])
def test_an_odd_star_changes_no_other(sample_stars, monkeypatch):
    monkeypatch.setattr(groups, "SAMPLE_STARS", sample_stars)
    usual = field(HERE, 80)
    alone = measured(usual)
    for odd in odd_stars(usual):
        with_odd = measured(together(usual, odd))[: len(usual)]
        pd.testing.assert_frame_equal(with_odd, alone, check_exact=True)


def test_a_small_field_keeps_its_sample_beside_a_huge_one():
    curves = together(field(HERE[:20], 3 * sampling.STARS_READ), field(THERE, 35, seed=1))
    sample = choose_sample(curves, 10)
    sizes = sorted(len(stars) for stars in find_groups(sample, VISIT_DAYS))
    assert len(sample) < len(curves)
    assert sizes == [35, sampling.SAMPLE_STARS]


def test_the_sample_depends_on_neither_order_nor_batches():
    curves = together(field(HERE[:12], 3 * sampling.STARS_READ), field(THERE, 35, seed=1))
    shuffled = np.random.default_rng(0).permutation(len(curves))
    batches = (curves.take(stars) for stars in np.array_split(shuffled, 7))
    np.testing.assert_array_equal(sample_of_batches(batches, 10).mag, choose_sample(curves, 10).mag)


def test_many_fields_get_a_group_each():
    fields = [field(wave(points=40, seed=seed)[0], 12, seed) for seed in range(100)]
    numbers = group_numbers(together(*fields)).reshape(100, 12)
    assert (numbers == numbers[:, :1]).all()
    assert sorted(numbers[:, 0]) == list(range(100))


@pytest.mark.parametrize("seen", [0.3, 0.6])
def test_stars_that_miss_many_visits_stay_in_their_field(seen):
    faint = field(HERE, 100, seed=1, seen=seen)
    assert set(group_numbers(faint)) == {0}
    assert set(group_numbers(together(field(HERE, 100), faint))) == {0}


@pytest.mark.parametrize("stars", [3, 15, 60])
def test_stars_of_two_overlapping_fields_lose_the_drifts_of_both(stars):
    drift = np.random.default_rng(5).normal(0, 0.04, 120)
    first = field(HERE, 200, seed=1, drift=drift[:60])
    second = field(THERE, 200, seed=2, drift=drift[60:])
    overlap = field(np.r_[HERE, THERE], stars, seed=3, drift=drift)
    assert measured(together(first, second, overlap)).Std.max() < 0.028


def test_run_features_and_python_agree_on_mixed_fields(survey):
    points = as_table(together(field(HERE, 40), field(THERE, 35, seed=1), field(HERE + 0.3, 1)))
    points.sample(frac=1, random_state=0).to_csv("in.csv", index=False)
    cli("features", "in.csv", "-o", "out.parquet")
    survey("import", "in.csv")
    survey.run()
    in_python = carpyncho_like.features(points.hmjd, points.mag, points.err, points.id)
    expected = np.sort(in_python["Std"])
    assert np.median(expected) < 0.0205
    np.testing.assert_allclose(np.sort(pd.read_parquet("out.parquet").Std), expected, rtol=1e-6)
    np.testing.assert_allclose(
        np.sort(survey.sql('select "Std" from feature').Std), expected, rtol=1e-6
    )


def test_real_tiles_under_one_name_give_their_candidates(data):
    b278 = pd.read_parquet(data / "b278/light_curves.parquet")
    b278 = b278.set_axis(["id", "hmjd", "mag", "err"], axis=1).assign(tile="b278")
    points = pd.concat([b278, pd.read_parquet(data / "rrlyrae-tiles/light_curves.parquet")])

    def candidates(rows):
        table = carpyncho_like.features(rows.hmjd, rows.mag, rows.err, rows.id)
        return set(table["id"][carpyncho_like.score(table)["is_candidate"]])

    by_tile = {tile: candidates(rows) for tile, rows in points.groupby("tile")}
    assert len(by_tile["b278"]) >= 336  # A ratchet at today's result.
    assert candidates(points) == set().union(*by_tile.values())
