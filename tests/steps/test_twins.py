import pandas as pd
import pytest

from tests.support.curves import wave

ARCSEC = 1 / 3600


def stars_at(*offsets_arcsec):
    """One variable under several ids, each so far north of the first."""
    t, mag, err = wave()
    curve = pd.DataFrame({"hmjd": t, "mag": mag, "err": err, "ra": 270.0})
    return pd.concat(
        curve.assign(id=f"s{number}", dec=-30 + offset * ARCSEC)
        for number, offset in enumerate(offsets_arcsec)
    )


def primaries(survey):
    survey.run()
    return survey.value("select count(*) from catalog where is_primary")


@pytest.mark.parametrize(
    ("offsets", "stars"),
    [([0, 0], 1), ([0, 0.2, 0.1], 1), ([0, 0.6], 2), ([0] * 8, 8)],
    ids=["same", "three catalogues", "close pair", "placeholder"],
)
def test_sources_of_one_tile_at_one_place_are_one_star(survey, offsets, stars):
    survey.add(stars_at(*offsets), "--tile", "a")
    assert primaries(survey) == stars


def test_copies_share_their_twins_in_other_tiles(any_survey):
    any_survey.add(stars_at(0, 0.1), "--tile", "a")
    any_survey.add(stars_at(0.5, 0.6), "--tile", "b")
    assert primaries(any_survey) == 1
    assert any_survey.value("select count(*) from twin") == 4 * 3
