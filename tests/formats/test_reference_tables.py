import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from astropy.coordinates import SkyCoord

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.reference.known import read_known
from carpyncho_like.formats.survey.master import read_master
from carpyncho_like.science.core.star_types import rr_lyrae_subtype
from tests.support.curves import simulated


def put(survey, name, text):
    path = survey.root / "input" / name
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)


def test_real_master_and_its_missing_bands(data):
    lines = (data / "casu/band_merged_sample.dat").read_text().splitlines()
    rows = np.loadtxt(lines[3:])
    stars = read_master(data / "casu/band_merged_sample.dat")
    np.testing.assert_array_equal(stars[["ra", "dec", "h_mag", "j_mag", "ks_mag"]], rows[:, 4:9])
    assert (stars.j_hmjd - stars.h_hmjd).to_numpy() == pytest.approx(
        float(lines[1]) - float(lines[0]), abs=1e-6
    )
    rows[0, [4, 5, 8]] = rows[1, [2, 3, 7]] = -9999
    np.savetxt("master.dat", rows, header="\n".join(lines[:3]), comments="")
    stars = read_master(Path("master.dat"))
    assert len(stars) == 11
    assert stars.j_mag.isna().tolist()[:2] == [True, False]
    epochs = [f"{float(line) + 2_400_000.5:.8f};;;" for line in lines[:3]]
    saved = ["Tile b278", *epochs, *(";".join(line.split()) for line in lines[3:])]
    Path("master.dat").write_text("\r\n".join(saved).replace(".", ","))
    pd.testing.assert_frame_equal(
        read_master(Path("master.dat")),
        read_master(data / "casu/band_merged_sample.dat"),
        rtol=1e-12,
    )
    Path("master.dat").write_text("\n".join(lines)[:-300])
    with pytest.raises(CarpynchoError, match=r"master\.dat: a row is cut short"):
        read_master(Path("master.dat"))


def test_every_ogle_file_is_read_whole(data):
    disk = read_known(data / "ogle/gd_ident.dat")
    assert len(disk) == 10_202
    assert disk.dec.between(-1, 0).sum() == 88
    assert read_known(data / "ogle/gd_RRab.dat").period[0] == 0.55556356
    third = read_known(data / "ogle/ogleIII_all.csv.bz2")
    assert len(third) == 399_679
    assert third.ra[0] == pytest.approx(15 * (4 + 37 / 60 + 18.96 / 3600))
    assert not third.vs_type.str.contains("99").any()


def test_a_master_has_no_repeated_rows_and_no_image_class_as_a_type():
    Path("master.csv").write_text("ra,dec,class\n270,-30,star\n270,-30,star\n271,-30,RRab\n")
    assert read_master(Path("master.csv")).vs_type.fillna("").tolist() == ["", "RRab"]


@pytest.mark.parametrize(
    "text",
    [
        "# A list\nOGLE-BLG-RRLYR-1  RRab  18:03:00.00 -30:30:00.0  BLG1.2\n",
        "OGLE-BLG-RRLYR-1  RRab  18 03 00.00 -30 30 00.0\n",
        "OGLE-BLG-RRLYR-1  BLG100.1  123  RRab  270.75 -30.5\n",
        "# ID\tRA[h]\tDecl\tType\tSubtype\nOGLE-BLG-RRLYR-1\t18.05\t-30.5\tRRab\tRRab\n",
        "# ID RAJ2000 DEJ2000 Type\nOGLE-BLG-RRLYR-1 270.75 -30.5 RRab\n",
        "name,ra,dec,type,PF\nOGLE-BLG-RRLYR-1,270.75,-30.5,ab,0.5\n",
    ],
)
def test_lists_of_known_stars_as_they_are_saved(text):
    Path("list.dat").write_text(text)
    known = read_known(Path("list.dat"))
    assert known.vs_id[0] == "OGLE-BLG-RRLYR-1"
    assert rr_lyrae_subtype(known.vs_type)[0] == "RRab"
    assert known.ra[0] == pytest.approx(270.75)
    assert known.dec[0] == pytest.approx(-30.5)


@pytest.mark.parametrize(("given", "leads"), [("RRLyr-RRab", "mine"), ("ECL-C", "(given)")])
def test_a_catalogue_that_agrees_with_a_given_type_shows_its_id(survey, given, leads):
    Path("stars.csv").write_text(f"id,ra,dec,type\n0,270,-30,{given}\n")
    survey.add(simulated(1)[1], "--stars", "stars.csv")
    put(survey, "known/mine.csv", "name,ra,dec,type\nV1,270,-30,RRab\n")
    survey.run()
    assert survey.sql("select vs_type, vs_catalog from catalog").values.tolist() == [[given, leads]]


def test_files_that_no_loader_reads_are_named(survey):
    put(survey, "known", "a file where a folder should be")
    (survey.root / "input/extinction/mine").mkdir(parents=True)
    (survey.root / "input/b278/pawprints/20110101").mkdir(parents=True)
    (survey.root / "input/b278/zero_points/old").mkdir(parents=True)
    hints = survey("status").out
    assert "input/known is not read" in hints
    assert "input/extinction/mine is not read" in hints
    assert "input/b278/pawprints/20110101 is not read" in hints
    assert "input/b278/zero_points/old is not read" in hints
    assert hints.count("is not read") == 4


def test_real_stars_are_tagged_without_redoing_features(survey, data):
    stars = pd.read_parquet(data / "b278/stars.parquet").sort_values("id", ignore_index=True)
    stars[["id", "ra", "dec"]].to_csv("stars.csv", index=False)
    survey("import", data / "b278/light_curves.parquet", "--stars", "stars.csv")
    survey.run()
    folder = survey.root / "input/known"
    folder.mkdir()
    for name in ("blg_ident_short.dat", "blg_RRc.dat", "ogle4.csv.bz2"):
        shutil.copy(data / "ogle" / name, folder)
    assert "features" not in survey.run()
    catalog = survey.catalog()
    assert catalog.vs_id.count() == 423
    assert (catalog.vs_id == stars.ogle_id).sum() == 423
    assert (catalog.vs_type == stars.vs_type).mean() > 0.99
    overtone = catalog.vs_type == "RRLyr-RRc"
    listed = pd.read_csv(data / "ogle/blg_RRc.dat", sep=r"\s+", header=None, index_col=0)[3]
    assert catalog.vs_period[overtone].tolist() == listed[catalog.vs_id[overtone]].tolist()


def test_priority_settles_duplicates_and_each_catalogue_is_kept(any_survey):
    any_survey.add(simulated(1)[1].assign(ra=270.0, dec=-30.0))
    put(
        any_survey,
        "known/mine.csv",
        "Name;RAJ2000;DEJ2000;Type;Per\nV1;18 00 00.0;-30 00 00;EW;0,6\n",
    )
    put(
        any_survey,
        "known/g.csv",
        "source_id,ra,dec,pf,p1_o,best_classification\n4611686018427387905,270.0002,-30,,0.3,RRc\n",
    )
    any_survey.run()
    known = "select vs_catalog, vs_id, vs_type, vs_period from catalog"
    assert any_survey.sql(known).values.tolist() == [
        ["Gaia-DR3", "4611686018427387905", "RRLyr-RRc", 0.3]
    ]
    any_survey.set(KNOWN_PRIORITY=["mine"])
    any_survey.run()
    assert any_survey.sql(known).values.tolist() == [["mine", "V1", "EW", 0.6]]
    assert any_survey.value("select count(*) from known_variable") == 2
    any_survey("remove", "mine.csv")
    any_survey.run()
    assert any_survey.value("select vs_catalog from catalog") == "Gaia-DR3"


def test_spellings_of_rr_lyrae():
    types = {
        "RRLyr-RRab": "RRab",
        "RRAB": "RRab",
        "rrc": "RRc",
        "aRRLyr-RRd": "RRd",
        "RR Lyrae": "RR",
    }
    types |= {"RRL": "RR", "RRAB/BL": "RRab", "RR Lyr ab": "RRab", "ECL-C": "", "error": ""}
    types |= {"RR0": "RRab", "RR1": "RRc", "RRLyr-RRLyr-RRab": "RRab", "IRR": ""}
    assert rr_lyrae_subtype(pd.Series(list(types))).fillna("").tolist() == list(types.values())


@pytest.mark.parametrize(
    ("text", "colour"),
    [
        ("-1.0 -4.0 1.001 1 0.35 0.241 0.1\n-1.0 -4.0 1.001 2 0.35 0.185 0.1\n", 0.2752),
        ("-1.0 -4.0 1 1 0 0 0\n-1.0 -4.01 1 1 0.3 0.2 0.1\n-1.0 -3.97 1 1 0.5 0.3 0.1\n", 0.2752),
        ("-1.01 -4.0 0.35 0.1 -0.2\n-1.05 -4.0 0.9 0.1 -0.2\n", 0.2752),
        ("-1.0 -4.0 0.35 0.01 0.5 1.0 b277\n", 0.25),
        ("5.0 -4.0 0.35 0.1 -0.2\n", None),
        ("GLON,GLAT,E(H-Ks),E(J-Ks)\n-1,-4,0.1,0.35\n", 0.2752),
        ("l,b,ejk\n-1,-4,-9.999\n", None),
    ],
    ids=["BEAM", "BEAM with a gap", "Gonzalez", "Surot", "elsewhere", "two colours", "a sentinel"],
)
def test_reddening_maps(survey, text, colour):
    star = SkyCoord(359, -4, unit="deg", frame="galactic").icrs
    stars = {"id": [0], "ra": star.ra.deg, "dec": star.dec.deg, "j": 15.2, "h": 14.75, "ks": 14.6}
    pd.DataFrame(stars).to_csv("stars.csv", index=False)
    survey.add(simulated(1)[1], "--stars", "stars.csv")
    put(survey, "extinction/map.dat", text)
    survey.run()
    found = survey.sql("select c89_jk_color, c89_c3 from feature").iloc[0]
    assert found.c89_jk_color == pytest.approx(colour, abs=1e-4)
    assert found.c89_c3 == pytest.approx(0.2292, abs=1e-4)
