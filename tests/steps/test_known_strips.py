"""A tile reads only its own strips of a list of known variables."""

import pandas as pd

ARCSEC = 1 / 3600


def test_stars_just_beyond_a_tile_match_and_get_periods_from_afar(survey, monkeypatch):
    monkeypatch.setattr("carpyncho_like.steps.load.known.STARS_PER_STRIP", 1)
    stars = pd.DataFrame({"id": ["south", "north"], "ra": 270.0, "dec": [-30.5, -30.0]})
    survey.add(stars.assign(hmjd=55000.1, mag=14.0, err=0.1))
    known = {
        "id": ["OGLE-1", "OGLE-2", "OGLE-3"],
        "ra": 270.0,
        "dec": [-30.5 - 0.9 * ARCSEC, -30.0 + 0.9 * ARCSEC, -60.0],
        "type": "RRab",
    }
    folder = survey.root / "input/known"
    folder.mkdir(exist_ok=True)
    pd.DataFrame(known).to_csv(folder / "near.csv", index=False)
    (folder / "far.csv").write_text("id,ra,dec,type,period\nOGLE-2,100.5,40.5,RRab,0.55\n")

    survey.run()

    rows = survey.sql("SELECT vs_id, vs_period FROM catalog ORDER BY dec")
    assert rows.vs_id.tolist() == ["OGLE-1", "OGLE-2"]
    assert rows.vs_period.fillna(0).tolist() == [0, 0.55]
