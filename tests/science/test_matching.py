import erfa
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from carpyncho_like.science.core.sky import enclosing_circle, sky_positions, unit_vectors
from carpyncho_like.science.detections.matching import SkyIndex

ARCSEC = 1 / 3600


def match(first, second):
    first, second = (np.array(points, float).reshape(-1, 2).T for points in (first, second))
    return sorted(zip(*SkyIndex.of(*first).match(*second), strict=True))


@given(
    st.sampled_from([0, 359.9995, 270.8]),
    st.sampled_from([0, -29, -63, 89.9999, -90]),
    st.integers(0, 99),
)
def test_equals_comparing_every_pair(ra, dec, seed):
    scatter = np.random.default_rng(seed).normal(0, np.radians(3 * ARCSEC), (2, 40, 3))
    first, second = unit_vectors(ra, dec) + scatter
    apart = np.degrees(erfa.sepp(first[:, None], second))
    expected = [
        (i, j)
        for i, j in enumerate(apart.argmin(1))
        if apart[:, j].argmin() == i and apart[i, j] < ARCSEC
    ]
    assert match(*(np.transpose(sky_positions(v.T)) for v in (first, second))) == expected


def test_a_missing_position_is_set_aside():
    assert match([(np.nan, 0), (1, 1)], [(1, np.nan), (5, 5), (1, 1)]) == [(1, 2)]


@pytest.mark.parametrize(
    ("first", "second"), [([], [(1, 1)]), ([(1, 1)], []), ([(1, 1)], [(2, 2)])]
)
def test_no_pair_gives_empty_integer_indices(first, second):
    index = SkyIndex.of(*np.array(first, float).reshape(-1, 2).T)
    for rows in index.match(*np.reshape(second, (-1, 2)).T):
        assert len(rows) == 0
        assert rows.dtype.kind == "i"


def test_of_two_equally_near_detections_the_same_one_wins_in_any_order():
    east, west = (8 + 2**-13, 0), (8 - 2**-13, 0)
    assert match([(8, 0)], [east, west]) == [(0, 1)]
    assert match([(8, 0)], [west, east]) == [(0, 0)]


def test_right_ascension_wraps_and_shrinks():
    assert match([(359.9999, 0)], [(0.0001, 0)]) == [(0, 0)]
    assert match([(10, -29)], [(10 + 1.1 * ARCSEC, -29)]) == [(0, 0)]
    assert match([(10, 0)], [(10 + 1.1 * ARCSEC, 0)]) == []
    ra, _, radius = enclosing_circle(np.array([359.9999, 0.0001]), np.zeros(2))
    assert min(ra, 360 - ra) == pytest.approx(0, abs=1e-6)
    assert 2 * radius / ARCSEC == pytest.approx(0.72, abs=1e-6)
