"""Files of other surveys and archives: every row is stored in its own band, or counted."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from astropy.table import Table

import carpyncho_like
from carpyncho_like import CarpynchoError
from tests.support.commands import cli, refusal
from tests.support.curves import wave

T, MAG, ERR = wave(points=60)
POINTS = pd.DataFrame({"hmjd": T.round(6), "mag": MAG.round(3), "err": ERR})
JD = POINTS.hmjd + 2_400_000.5


def saved(frame, name="star.csv", above="", **options):
    Path(name).write_text(above + frame.to_csv(index=False, **options))
    return name


def read(frame, above="", columns=None, **options):
    return carpyncho_like.read_light_curves(saved(frame, above=above, **options), columns=columns)


def bands(points):
    return points.to_pandas().band.value_counts().to_dict()


def notes(points):
    return "\n".join(points.meta["notes"])


def stored(survey):
    return survey.sql("select band, hmjd, raw_mag as mag, err from observation order by 1, 2")


@pytest.mark.parametrize("column", ["band", "filtercode", "FILT", "camera_setup"])
def test_each_band_keeps_its_name(column):
    names = np.resize(["V", "zg", "K", "i", "I", "Clear"], 60)
    found = bands(read(POINTS.assign(**{column: names})))
    assert found == dict.fromkeys(["V", "zg", "Ks", "i", "I", "Clear"], 10)


@pytest.mark.parametrize(
    ("mag", "err", "above", "band"),
    [
        ("Vmag", "e_Vmag", "", "V"),
        ("gmag", "e_gmag", "", "g"),
        ("I", "sigma", "", "I"),
        ("mag (R)", "err", "", "R"),
        ("mag", "err", "# Filter: V\n", "V"),
    ],
)
def test_a_band_named_in_the_header(mag, err, above, band):
    points = read(POINTS.rename(columns={"mag": mag, "err": err}), above)
    assert bands(points) == {band: 60}
    assert "assumed" not in notes(points)


def test_numbered_filters_are_those_of_their_archive():
    assert bands(read(POINTS.assign(filterid=3, catflags=0))) == {"zi": 60}
    assert bands(read(POINTS.assign(filterID=3))) == {"J": 60}
    assert bands(read(POINTS.assign(band=5))) == {"5": 60}


def test_a_star_without_ks_gets_no_ks_result(any_survey):
    said = any_survey("import", saved(POINTS), "--band", "I").err
    any_survey.run()
    star = any_survey.catalog().iloc[0]
    assert "assumed" not in said
    assert stored(any_survey).band.tolist() == ["I"] * 60
    assert star[["ks_mean", "feh", "subtype", "distance_kpc"]].isna().all()
    assert not star.is_candidate
    assert len(carpyncho_like.open_workspace(any_survey.root).light_curve("star", "I")) == 60
    visual = saved(POINTS.assign(filter="V"))
    assert "no Ks points, only V" in refusal("fit", visual, "--period", 0.55)
    cli("features", visual, "-o", "features.csv")
    assert pd.read_csv("features.csv").Mean.isna().all()


def test_every_command_says_that_it_assumed_ks(survey):
    for command in (["import"], ["features", "-o", "f.csv"], ["fit", "--period", 0.55]):
        assert "star.csv: assumed Ks" in survey(*command, saved(POINTS)).err


@pytest.mark.parametrize(
    ("column", "good", "bad", "reason"),
    [
        ("catflags", 0, 32768, "flagged"),
        ("ppErrBits", 16, 65536, "flagged"),
        ("phot_flag", "", "bad", "flagged"),
        ("l_mag", "", ">", "only a limit"),
        ("upper_limit", False, True, "only a limit"),
        ("mag", "14.5", ">17.100", "only a limit"),
        ("mag", "14.5", "<16.1", "only a limit"),
    ],
)
def test_flagged_points_and_limits_are_counted(column, good, bad, reason):
    points = read(POINTS.assign(**{column: [bad] * 3 + [good] * 57}))
    assert points["hmjd"].tolist() == POINTS.hmjd[3:].tolist()
    assert f"dropped 3 points: {reason}" in notes(points)


def test_a_file_of_limits_does_not_stop_the_others(survey):
    said = survey("import", saved(POINTS), saved(POINTS.assign(mag=">17"), "faint.csv")).err
    assert "60 new points" in said
    assert "dropped 60 points: only a limit" in said


def test_limits_in_arrays_are_dropped():
    mag = [">17.1", *POINTS.mag[1:].astype(str)]
    assert carpyncho_like.features(T, mag, ERR, CLIP=False)["cnt"][0] == 59


def test_empty_cells_of_other_bands_are_no_points():
    in_ks = POINTS.index < 50
    wide = {"mjd": T, "ks_mag": POINTS.mag.where(in_ks), "z_mag": POINTS.mag.mask(in_ks)}
    frame = pd.DataFrame(wide).assign(ks_err=0.02, z_err=0.02)
    frame.loc[0, "ks_mag"] = np.nan
    points = read(frame)
    assert bands(points) == {"Ks": 49, "Z": 10}
    assert points.meta["notes"][1:] == ["dropped 1 points: unusable"]


def test_errors_in_millimagnitudes():
    table = Table.from_pandas(POINTS.assign(err=2.0), units={"err": "mmag"})
    table.write("star.ecsv")
    assert set(carpyncho_like.read_light_curves("star.ecsv")["err"]) == {0.002}


@pytest.mark.parametrize(
    ("times", "above", "system"),
    [
        ({"hjd": JD - 2_450_000}, "", "hjd-2450000"),
        ({"HJD": JD - 2_400_000}, "#Column HJD Julian date (HJD-2400000)\n", "hjd-2400000"),
        ({"time": JD - 2_455_000}, "Times are HJD - 2455000\n", "hjd-2455000"),
        ({"hjd": POINTS.hmjd}, "# maximum at 5301.2 (HJD-2450000)\n", "hmjd"),
        ({"epoch": range(1, 61), "HJD_UTC": JD}, "", "hjd"),
        ({"epoch": range(1, 61), "date": JD}, "", "hjd"),
        ({"date": "2010-04-22", "JD": JD, "HJD": np.nan}, "", "mjd"),
        ({"JD": JD, "HJD": JD.where(JD.index % 2 == 0)}, "", "hjd and mjd"),
    ],
)
def test_the_best_time_of_each_row(times, above, system):
    points = read(pd.DataFrame(times | {"mag": POINTS.mag, "err": 0.02}), above)
    np.testing.assert_allclose(points["hmjd"], POINTS.hmjd, rtol=0, atol=1e-8)
    assert points.meta["notes"][0] == f"times were read as {system}"


def test_an_offset_in_a_columns_description():
    table = Table({"HJD": JD - 2_400_000, "Ksmag": POINTS.mag, "e_Ksmag": ERR})
    table["HJD"].description = "Heliocentric Julian date (HJD-2400000)"
    table.write("star.vot", format="votable")
    hmjd = carpyncho_like.read_light_curves("star.vot")["hmjd"]
    np.testing.assert_allclose(hmjd, POINTS.hmjd, rtol=0, atol=1e-8)


def test_times_from_an_unknown_zero_are_kept_and_marked():
    points = read(POINTS.assign(hmjd=POINTS.hmjd - 50_000), header=False, sep=" ")
    assert points["hmjd"][0] == POINTS.hmjd[0] - 50_000
    assert not points["is_heliocentric"].any()
    assert "unknown zero" in notes(points)


@pytest.mark.parametrize(
    ("frame", "cause", "columns"),
    [
        (POINTS.assign(id=range(1, 61)), "column id counts rows", {"id": ""}),
        (
            POINTS.rename(columns={"hmjd": "when"}).assign(epoch=range(60)),
            "column epoch counts rows",
            {"time": "when"},
        ),
        (POINTS.rename(columns={"mag": "psf"}), "no column mag", {"mag": "PSF"}),
        (POINTS.rename(columns={"err": "rms"}), "no column err", {"err": 3}),
    ],
)
def test_a_stated_column_settles_what_is_refused(frame, cause, columns):
    with pytest.raises(CarpynchoError, match=f"star.csv: .*{cause}"):
        read(frame)
    points = read(frame, columns=columns)
    assert set(points["id"]) == {"star"}
    pd.testing.assert_frame_equal(points["hmjd", "mag", "err"].to_pandas(), POINTS)


def test_columns_by_place_in_every_command(survey):
    frame = POINTS.assign(airmass=1.2)[["airmass", "err", "hmjd", "mag"]]
    options = [saved(frame, header=False), "--column=time=3", "--column=mag=4", "--column=err=2"]
    survey("import", *options)
    cli("features", *options, "-o", "features.csv")
    fit = json.loads(cli("fit", *options, "--period", 0.55, "--json").out)
    assert stored(survey).mag.tolist() == POINTS.mag.tolist()
    assert pd.read_csv("features.csv").period[0] == pytest.approx(0.55, rel=1e-4)
    assert fit["ks_mean"] == pytest.approx(14.5, abs=0.02)
    assert "ROLE=NAME" in survey.refusal("import", "star.csv", "--column", "flux=1")
    assert "no such column" in survey.refusal("import", "star.csv", "--column", "mag=9")


def test_a_counter_for_each_star_gives_way_to_its_name():
    both = pd.concat([POINTS.assign(id=range(60), name=name) for name in "AB"])
    assert sorted(set(read(both)["id"])) == ["A", "B"]


@pytest.mark.parametrize("between", ["# next star\n", "\n\n", "hmjd mag err\n"])
def test_stars_split_only_by_lines_are_not_merged(between):
    rows = [
        POINTS.assign(mag=POINTS.mag + n).to_csv(sep=" ", index=False, header=False)
        for n in (0, 0.1)
    ]
    Path("two.dat").write_text("hmjd mag err\n" + between.join(rows))
    with pytest.raises(CarpynchoError, match="curves that overlap in time"):
        carpyncho_like.read_light_curves("two.dat")


def test_seasons_split_by_comments_are_one_star():
    rows = [part.to_csv(index=False, header=False) for part in (POINTS[:30], POINTS[30:])]
    Path("one.csv").write_text("# next season\n".join(rows))
    assert len(carpyncho_like.read_light_curves("one.csv")) == 60


def test_an_unnamed_column_that_parts_two_stars_is_refused():
    both = pd.concat([POINTS.assign(mag=POINTS.mag + n, k2=n) for n in (0, 1)])
    with pytest.raises(CarpynchoError, match="column k2 may tell stars apart"):
        read(both)


def test_notes_are_neither_separators_nor_ids():
    nights = np.repeat(["night 1", "night 2", "night 3"], 20)
    assert len(read(POINTS.assign(note="clouds; seeing poor"))) == 60
    assert len(read(POINTS.assign(empty="", band="K", note=nights), header=False, sep="\t")) == 60


def test_a_stray_quote_swallows_no_rows():
    frame = POINTS.assign(note=["@cloudy", *["fine"] * 20, "at 3@", *["fine"] * 38])
    Path("star.csv").write_text(frame.to_csv(index=False).replace("@", '"'))
    with pytest.raises(CarpynchoError, match="a quote is not closed"):
        carpyncho_like.read_light_curves("star.csv")


IDS = ["#12", "-5", "007", "a b", "Total"]


@pytest.mark.parametrize("name", ["all.csv", "all.tsv", "all.parquet", "all.fits"])
def test_any_id_comes_back_through_an_export(new_survey, name):
    first, second = new_survey(), new_survey()
    first.add(pd.concat([POINTS.assign(id=star) for star in IDS]))
    query = "select name, hmjd, raw_mag, err from observation join catalog using (source_id)"
    first("sql", query, "-o", name)
    second("import", name)
    assert dict(second.sql("select name, n_obs from catalog").values) == dict.fromkeys(IDS, 60)


def test_commented_rows_and_totals_are_counted():
    stars = pd.concat([POINTS.assign(id=star) for star in ("A", "#12", "Total", "B")])
    sums = pd.DataFrame([stars[stars.id != "#12"][list(POINTS)].sum()]).assign(id="Total")
    points = read(pd.concat([stars, sums])[["id", *POINTS]])
    assert points.to_pandas().id.value_counts().to_dict() == {"A": 60, "B": 60, "Total": 60}
    assert "dropped 60 points: commented out" in notes(points)
    assert "dropped 1 points: a row of totals" in notes(points)


@pytest.mark.parametrize(
    ("star", "position", "sources"),
    [(8_000_000_001, {}, 1), (7, {}, 2), (7, {"ra": 270.0, "dec": -30.0}, 1)],
)
def test_a_star_seen_in_two_tiles_is_one_curve(survey, star, position, sources):
    survey.add(POINTS.assign(sourceid=star, tile=np.resize(["b278", "b279"], 60), **position))
    assert survey.catalog().n_obs.tolist() == [60 // sources] * sources


def test_a_survey_wide_id_joins_its_star_in_a_later_import(survey):
    survey.add(POINTS[:30].assign(sourceid=8_000_000_001, tile="b279"))
    survey.add(POINTS[30:].assign(sourceid=8_000_000_001, tile="b278"))
    assert survey.catalog().n_obs.tolist() == [60]


CORRECTIONS = {
    "zero point": POINTS.assign(mag=POINTS.mag + 0.25),
    "one point": POINTS.assign(mag=POINTS.mag.mask(POINTS.index == 9, 15)),
    "errors": POINTS.assign(err=0.03),
    "light time": POINTS.assign(hmjd=POINTS.hmjd - 0.003),
    "half a day": POINTS.assign(hmjd=POINTS.hmjd + 0.5),
    "another zero": POINTS.assign(hmjd=POINTS.hmjd - 50_000),
    "another archive": POINTS.assign(hmjd=T - 0.003, mag=MAG).rename(columns={"hmjd": "mjd"}),
}


@pytest.mark.parametrize("corrected", CORRECTIONS.values(), ids=CORRECTIONS)
def test_corrected_points_never_pile_up(survey, corrected):
    old, new = saved(POINTS.assign(id="A"), "old.csv"), saved(corrected.assign(id="A"), "new.csv")
    assert "old.csv" in survey.refusal("import", old, new)
    survey("import", old)
    assert "--replace" in survey.refusal("import", new)
    assert stored(survey).mag.tolist() == POINTS.mag.tolist()
    survey("import", new, "--replace")
    np.testing.assert_allclose(stored(survey).iloc[:, 1:], corrected, rtol=0, atol=1e-6)


def test_replacing_keeps_other_bands_and_stars_and_redoes_the_star(any_survey):
    any_survey.add(pd.concat([POINTS.assign(id=s, band=b) for s in "AB" for b in ("Ks", "J")]))
    any_survey.run()
    any_survey.add(POINTS[:50].assign(id="A", mag=POINTS.mag[:50] + 1), "--replace")
    any_survey.run()
    assert any_survey.catalog().n_obs.tolist() == [50, 60]
    assert any_survey.catalog().ks_mean.tolist() == pytest.approx([15.5, 14.5], abs=0.03)
    assert any_survey.value("select count(*) from observation where band = 'J'") == 120


def test_the_other_pawprints_of_the_same_visits_are_new_points(survey):
    survey.add(POINTS.assign(id="A"))
    others = POINTS.assign(id="A", hmjd=T + 0.0005, mag=wave(points=60, seed=1)[1].round(3))
    assert "60 new points" in survey.add(others).err


def test_the_shared_cases(data):
    """Stars and points by band, as their list gives them."""
    expected = {
        "ztf_filtercode.csv": (1, {"zg": 54}),
        "filt_V.csv": (1, {"V": 60}),
        "hash_ids.csv": (3, {"Ks": 342}),
        "semi_note.csv": (1, {"Ks": 114}),
        "jd_and_empty_hjd.csv": (1, {"Ks": 53, "J": 7}),
        "upper_limit.csv": (1, {"Ks": 59}),
        "aavso_no_header.tsv": (1, {"Ks": 60}),
        "virac_hfad.csv": (1, {"Ks": 60}),
        "virac_two_tiles.csv": (1, {"Ks": 50}),
        "vsa.csv": (1, {"Ks": 2}),
    }
    for name, (stars, counts) in expected.items():
        points = carpyncho_like.read_light_curves(data.parent / "cases" / name)
        assert len(set(points["id"])) == stars, name
        assert bands(points) == counts, name


@pytest.mark.parametrize("command", [["features"], ["fit", "--period", 0.55]])
def test_results_never_land_on_an_input(survey, command):
    kept = survey.root / "input/mine.csv"
    kept.write_text("kept")
    assert "is also an input" in survey.refusal(*command, saved(POINTS), "-o", "./star.csv")
    assert "would change" in refusal(*command, "star.csv", "-o", kept)
    assert kept.read_text() == "kept"
