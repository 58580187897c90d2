import bz2
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from astropy import units as u
from astropy.coordinates import EarthLocation, SkyCoord
from astropy.table import Table
from astropy.time import Time

from carpyncho_like.formats.curves import staging
from carpyncho_like.formats.tables import read as tables
from tests.support.curves import simulated

POINTS = pd.DataFrame(
    {
        "id": [4611686018427387905, 4611686018427387905, 7],
        "hmjd": [55500.123456, 55501.2, 55309.237298314159],
        "mag": [14.5, 14.623, -0.25],
        "err": [0.02, 0.031, 0.1],
    }
)
STORED = (
    "select name as id, hmjd, raw_mag as mag, err from observation join catalog using (source_id)"
)


def stored(survey):
    return survey.sql(f"{STORED} order by 1, 2").astype({"id": "int64"})


def written(name, text):
    Path(name).write_text(text)
    return name


def test_points_come_back_exactly(any_survey):
    any_survey.add(POINTS)
    pd.testing.assert_frame_equal(stored(any_survey), POINTS, check_exact=True)


@pytest.mark.parametrize(
    "name", ["a.fits", "a.fits.gz", "a.xml", "a.ecsv", "a.csv", "a.parquet.bz2"]
)
def test_every_format(survey, name):
    if name.endswith(".bz2"):
        Path(name).write_bytes(bz2.compress(POINTS.to_parquet()))
    else:
        Table.from_pandas(POINTS).write(name, format="votable" if name.endswith("xml") else None)
    survey("import", name)
    pd.testing.assert_frame_equal(stored(survey), POINTS, check_exact=True)


def test_real_release_file_keeps_its_ids_and_finds_its_tile(survey, data):
    survey("import", data / "b278/light_curves.parquet", "--stars", data / "b278/stars.parquet")
    survey.run()
    catalog = survey.catalog()
    stars = pd.read_parquet(data / "b278/stars.parquet")
    assert catalog.source_id.tolist() == sorted(stars.id)
    assert set(catalog.tile) == {"b278"}
    assert catalog.n_obs.sum() == 49_102
    assert catalog.is_candidate[catalog.vs_type == "RRLyr-RRab"].mean() > 0.85


def test_importing_again_adds_only_new_points(any_survey):
    any_survey.add(POINTS[:2])
    any_survey.run()
    as_jd = POINTS.assign(hmjd=POINTS.hmjd + 2_400_000.5)
    assert "0 new points" in any_survey.add(as_jd[:2]).err
    assert any_survey.run() == {}
    assert "1 new points, 1 new sources" in any_survey.add(POINTS).err
    pd.testing.assert_frame_equal(stored(any_survey), POINTS)


def test_parts_in_any_order_give_the_same_results(new_survey, monkeypatch):
    points = simulated()[1]
    whole, parts = new_survey(), new_survey()
    whole.add(points)
    whole.run()
    monkeypatch.setattr(tables, "ROWS_PER_CHUNK", 500)
    monkeypatch.setattr(staging, "POINTS_PER_BLOCK", 500)
    monkeypatch.setattr("carpyncho_like.repository.sources.SOURCES_PER_BATCH", 25)
    for part in (points[points.id > 40], points.sample(frac=0.5, random_state=0), points[::-1]):
        parts.add(part)
        parts.run()
    expected, found = (survey.catalog().drop(columns="source_id") for survey in (whole, parts))
    pd.testing.assert_frame_equal(found, expected, check_exact=True)


def test_unusable_points_are_dropped_and_counted(survey):
    text = "t,mag,err\n1,nan,.1\n2,99.999,.1\n3,-9999,.1\n4,14,0\n5,14,-1\n,14,.1\n7,14,.1\n"
    assert "dropped 6 points: unusable" in survey("import", written("a.csv", text)).err
    assert survey.sql("select name, n_obs from catalog").values.tolist() == [["a", 1]]


def test_virac_export(survey):
    rows = [
        (0, 0, 1, "Ks"),
        (0, 0, 1, "J"),
        (1, 0, 1, "Ks"),
        (0, 1, 1, "Ks"),
        (0, 0, 29, "Ks"),
        (0, 0, 1, "Z"),
    ]
    points = pd.DataFrame(rows, columns=["phot_flag", "ambiguous_match", "ast_res_chisq", "filter"])
    survey.add(
        points.assign(sourceid=5, catid=range(6), mjdobs=55_000.0 + points.index, mag=14, emag=0.1)
    )
    found = survey.sql("select band, hmjd from observation order by 2")
    assert found.values.tolist() == [["Ks", 55_000], ["J", 55_001], ["Z", 55_005]]


def test_vsa_export(survey):
    text = """# a query
sourceID,mjd,filterID,aperMag3,aperMag3Err,ppErrBits,flag
9,55000.5,5,14.1,0.02,16,0
9,55001.5,4,14.2,0.02,0,0
9,55002.5,5,14.3,0.02,0,1
9,55003.5,5,-9.999995E8,-9.999995E8,0,0
"""
    survey("import", written("vsa.csv", text))
    assert survey.sql("select band, mag from observation order by 2").values.tolist() == [
        ["Ks", 14.1],
        ["H", 14.2],
    ]


def test_a_curve_in_each_cell(survey):
    cells = {"mjdobs": [[1.0, 2.0]], "mag": [[14.0, 14.1]], "emag": [[0.1, 0.1]]}
    Table({"sourceid": [5], **cells}).write("a.fits")
    survey("import", "a.fits")
    assert stored(survey).mag.tolist() == [14.0, 14.1]


def test_an_unused_column_of_lists_is_passed_over(any_survey):
    any_survey.add(POINTS.assign(neighbours=[None, [1, 2], [3]]))
    pd.testing.assert_frame_equal(stored(any_survey), POINTS)


def test_mjd_is_corrected_once_the_star_has_a_position(survey):
    curve = written("a.csv", "id,mjd,mag,err\n1,55309.2345,14,0.1\n")
    assert "not heliocentric" in survey("import", curve).err
    assert stored(survey).hmjd[0] == 55309.2345
    survey("import", "--stars", written("s.csv", "id,ra,dec\n1,270.797167,-30.889167\n"))
    survey("import", curve)
    assert stored(survey).hmjd.tolist() == [pytest.approx(55309.237563, abs=1e-6)]


@pytest.mark.parametrize("system", ["mjd", "bjd"])
def test_a_new_position_redoes_the_correction(new_survey, system):
    curve = written("a.csv", f"id,{system},mag,err\n1,55309.2345,14,0.1\n")
    right, mended = new_survey(), new_survey()
    mended("import", curve, "--stars", written("s.csv", "id,ra,dec\n1,90,30\n"))
    mended("import", "--stars", written("s.csv", "id,ra,dec\n1,270.8,-30.9\n"))
    right("import", curve, "--stars", "s.csv")
    assert stored(mended).hmjd[0] == pytest.approx(stored(right).hmjd[0], abs=1e-10)
    assert "0 new points" in mended("import", curve).err


def test_times_rounded_to_four_decimals_are_repeats(survey):
    points = simulated(3)[1]
    survey.add(points)
    assert "0 new points" in survey.add(points.round({"hmjd": 4})).err


def test_files_of_one_name_are_not_merged_into_one_curve(survey, data):
    ks, j = (data / f"hajdu2018/4779.{band}2" for band in "kj")
    assert "each with its --band" in survey.refusal("import", ks, j)
    survey("import", ks)
    survey("import", j, "--band", "J")
    assert survey.sql("select band from light_curve order by 1").band.tolist() == ["J", "Ks"]


@pytest.mark.parametrize("system", ["mjd", "hmjd", "hjd", "bjd", "hjd-2400000", "hjd-2450000"])
def test_one_exposure_in_every_time_system(survey, system):
    star = SkyCoord(270.8 * u.deg, -30.9 * u.deg)
    centre = EarthLocation(0 * u.m, 0 * u.m, 0 * u.m)
    time = Time(55309.2345, format="mjd", location=centre)
    hjd = time + time.light_travel_time(star, "heliocentric")
    value = {
        "mjd": time.mjd,
        "hmjd": hjd.mjd,
        "hjd": hjd.jd,
        "bjd": (time.tdb + time.light_travel_time(star)).jd,
        "hjd-2400000": hjd.jd - 2_400_000,
        "hjd-2450000": hjd.jd - 2_450_000,
    }[system]
    point = {"id": [1], "time": value, "mag": 14, "err": 0.1, "ra": 270.8, "dec": -30.9}
    survey.add(pd.DataFrame(point), "--time", system)
    assert stored(survey).hmjd[0] == pytest.approx(hjd.mjd, abs=0.02 / 86_400)
    assert survey.value("select time_system from imported_file") == system


@pytest.mark.parametrize(
    ("times", "cause"),
    [
        (np.array([1.3e9, 1.4e9, 1.5e9]), "looks like seconds"),
        (np.array([55_000, 2_455_001, 55_002.0]), "mixes JD with MJD"),
        (np.float32([2_455_000, 2_455_001, 2_455_002]), "float32"),
        (np.array([0, 86_400, 5.0]), "give times in days"),
    ],
)
def test_a_bad_file_changes_nothing(any_survey, times, cause):
    POINTS.to_parquet("good.parquet")
    POINTS.assign(id=1, hmjd=times).to_parquet("bad.parquet")
    assert cause in any_survey.refusal("import", "good.parquet", "bad.parquet")
    assert "bad.parquet" in any_survey.refusal("import", "bad.parquet")
    assert any_survey.value("select count(*) from tile") == 0


@pytest.mark.parametrize("name", ["a.fits", "a.parquet", "a.fits.gz"])
@pytest.mark.parametrize("kept", [0.02, 0.7])
def test_a_file_cut_short_is_named(survey, name, kept):
    Table.from_pandas(simulated()[1]).write(name)
    content = Path(name).read_bytes()
    Path(name).write_bytes(content[: int(kept * len(content))])
    assert name in survey.refusal("import", name)


def test_missing_files_columns_and_stars_are_named(survey):
    assert "gone.csv: No such file" in survey.refusal("import", "gone.csv")
    assert "no column err" in survey.refusal("import", written("a.csv", "t,mag\n1,14\n"))
    survey.add(POINTS)
    assert "none of its ids" in survey.refusal(
        "import", "--stars", written("s.csv", "id,ra,dec\n1,2,3\n")
    )


def test_stars_add_types_and_colours_and_redo_only_what_uses_them(survey):
    survey.add(simulated(5)[1])
    survey.run()
    survey("import", "--stars", written("s.csv", "id,vs_type\n0,RRLyr-RRc\n"))
    assert "features" not in survey.run()
    survey("import", "--stars", written("s.csv", "ID,Jmag,Hmag\n0,15.2,14.75\n1,-9999,14\n"))
    assert survey.run()["features"] == 1
    assert survey.sql("select c89_c3 from feature order by source_id").c89_c3.notna().tolist()[
        :2
    ] == [True, False]
    assert survey.catalog().vs_type[0] == "RRLyr-RRc"


def test_any_text_stays_text(any_survey):
    name = '=1+1\'; drop table source; "é" %s \\N'
    any_survey.add(POINTS[:1].assign(id=name), "--tile", "<b>my/tile")
    any_survey.run()
    assert any_survey.sql("select tile, name from catalog").values.tolist() == [
        ["<b>my/tile", name]
    ]
    assert any_survey("sql", "select name from catalog", "--format", "csv").out.startswith(
        "name\n\"'=1"
    )
    assert [path.name for path in (any_survey.root / "store").iterdir()] == ["tiles"]


def test_new_stars_and_colours_never_cost_imported_points(any_survey):
    points = simulated(4)[1]
    any_survey.add(points[points.id < 2])
    any_survey.run()
    any_survey.add(points[points.id >= 2])
    any_survey("import", "--stars", written("s.csv", "id,j\n0,15\n"))
    any_survey.run()
    assert any_survey.catalog().n_obs.sum() == len(points)


def test_a_table_of_stars_gives_each_tile_its_own_rows_and_no_numbers_as_types(survey):
    survey.add(
        POINTS,
        "--tile",
        "B",
        "--stars",
        written("s.csv", "tile,id,ra,dec,class\nA,7,1,1,-1\nB,7,2,2,-1\n"),
    )
    assert survey.sql("select ra, vs_type from catalog where name = '7'").values.tolist() == [
        [2, None]
    ]


@pytest.mark.parametrize("tile", ["..", ".", "../b278", "/etc", "a/../.."])
def test_a_path_cannot_name_a_tile(survey, tile):
    POINTS.to_parquet("a.parquet")
    assert "cannot name a tile" in survey.refusal("import", "a.parquet", "--tile", tile)
