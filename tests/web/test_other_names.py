"""The names by which the explorer finds a star."""

import pandas as pd

from carpyncho_like.repository.other_names import read_other_names


def test_twins_share_their_names_and_only_the_wanted_sources_are_read(survey):
    stars = pd.DataFrame({"id": ["A", "B", "far"], "ra": [270.0, 270.00001, 271.0], "dec": -30.0})
    survey.add(stars.assign(hmjd=55000.1, mag=14.0, err=0.1))
    folder = survey.root / "input/known"
    folder.mkdir(exist_ok=True)
    (folder / "list.csv").write_text("id,ra,dec,type\nV1,270.0,-30.0,RRab\nV2,271.0,-30.0,RRc\n")
    survey.run()
    a, b = survey.sql("SELECT id FROM source WHERE name IN ('A', 'B') ORDER BY name").id.tolist()

    with survey.workspace.database.connect() as db:
        names = read_other_names(db, [a, b])

    assert names == {a: {"V1", "B"}, b: {"V1", "A"}}
