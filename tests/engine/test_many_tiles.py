import pandas as pd
import pytest
import sqlalchemy as sa

from carpyncho_like.catalog.database import Database
from tests.support.curves import wave


def add_tiles(survey, positions):
    """A tile of one star at each RA and Dec."""
    t, mag, err = wave()
    curve = pd.DataFrame({"hmjd": t, "mag": mag, "err": err})
    for number, (ra, dec) in enumerate(positions):
        survey.add(curve.assign(id="s", ra=ra, dec=dec), "--tile", f"t{number}")


@pytest.mark.parametrize(
    "positions",
    [[(359.9999, -30.0), (0.0001, -30.0)], [(90.0, -89.9999), (270.0, -89.9999)]],
    ids=["across RA 0", "across the pole"],
)
def test_tiles_touch_wherever_they_are(any_survey, positions):
    add_tiles(any_survey, [*positions, (180.0, -30.0)])
    any_survey.run("--step", "positions", "--step", "overlaps")
    assert any_survey.value("select count(*) from twin") == 2


def test_units_share_a_connection_that_ends_with_the_run(survey):
    add_tiles(survey, [(270.0 + number, -30.0) for number in range(8)])
    opened = []

    def note(connection, _):
        opened.append(connection)

    sa.event.listen(sa.pool.Pool, "connect", note)
    try:
        done = survey.run("--step", "positions", "--step", "overlaps", "--step", "tag")
    finally:
        sa.event.remove(sa.pool.Pool, "connect", note)
    assert sum(done.values()) == 24
    assert len(opened) < 8
    assert not (survey.root / "catalog.db-wal").exists()


def test_workers_leave_everything_in_the_database_file(survey):
    add_tiles(survey, [(270.0, -30.0), (271.0, -30.0)])
    survey.run("--step", "positions", "--workers", 2)
    assert not (survey.root / "catalog.db-wal").exists()


def test_a_connection_is_not_kept_after_an_error(tmp_path):
    database = Database(None, tmp_path)
    with pytest.raises(KeyError), database.connect(keep=True) as db:
        raise KeyError
    assert db.closed
