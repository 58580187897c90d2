"""Lists of known variables, as their publishers serve them."""

from pathlib import Path

import pandas as pd
import pytest
from astropy.io import fits
from astropy.table import Table

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.reference.known import read_known
from carpyncho_like.repository.labelled import read_labelled
from carpyncho_like.science.core.star_types import is_vague, rr_lyrae_subtype
from tests.formats.test_reference_tables import put
from tests.support.curves import simulated

AT = "18:03:00.00 -30:30:00.0"
RA = pytest.approx(270.75)
DEC = pytest.approx(-30.5)


def read(text):
    Path("list.dat").write_text(text)
    return read_known(Path("list.dat"))


@pytest.mark.parametrize(
    ("row", "vs_type"),
    [
        (f"OGLE-BLG-RRLYR-00001  aRRd  {AT}  BLG1.02.3", "aRRLyr-RRd"),
        (f"OGLE-BLG-CEP-001     F/1O  {AT}  BLG1.02.3  V1 Sgr", "Cep-F/1O"),
        (f"OGLE-BLG-ECL-000001  NC {AT}", "ECL-NC"),
        (f"OGLE-BLG-ELL-000001  ELL {AT}", "ECL-ELL"),
        (f"OGLE-BLG-DN-0001 {AT} 16.1 1.5  A  1 0 11  -  -", "CV-DN"),
        (f"OGLE-BLG-ROT-000001 {AT} BLG1.02.3", "ROT"),
        (f"OGLE-TR-1001 {AT} BLG1.02.3  -  -", "TR"),
        (f"OGLE-BLAP-001  BLG1.02.3  4000000000000000001  {AT}  0.5  -4.1", "BLAP"),
        ("OGLE-BLG-HB-0001 RG 18  3  0.00 -30 30  0.0 BLG1.02.3", "HB-RG"),
    ],
)
def test_ogle_ident_files_of_every_type(row, vs_type):
    star = read(f"A title\r\n{row}\r\n").iloc[0]
    assert star.catalog == "OGLE-4"
    assert star.vs_type == vs_type
    assert star.ra == RA
    assert star.dec == DEC


@pytest.mark.parametrize(
    "row",
    [
        "OGLE-BLG-RRLYR-00001  15.100    -    0.75 0.0000010  7000.1  0.5  0.4 4.1  0.3 2.1",
        "OGLE-BLG-ECL-000001  15.100 17.200  0.75  7000.1  0.5  0.4",
        "OGLE-BLG-ROT-000001 17.200 0.100 15.100 0.080  0.75",
        f"OGLE-BLAP-001  BLG1.02.3  4000000000000000001  {AT}  0.5  -4.1  0.7500(24)  17.1",
    ],
)
def test_ogle_periods_come_from_each_types_own_column(row):
    assert read(row).period.tolist() == [0.75]


SIMBAD = """C.D.S.  -  SIMBAD4 rel 1.8

Number of objects : 3

#|identifier|typ|coord1 (ICRS,J2000/2000)|Mag V|#bib
-|----------|---|------------------------|-----|----
1|V* A Sgr  |RR*|18 03 00.000 -30 30 00.0|~    |   2
2|B         |*  |18 04 00.000 -30 30 00.0|12.1 |   1
3|C         |RR*|No Coord.               |~    |   1
================================================================================
"""
VIZIER_VSX = """#RESOURCE=yCat_102027
#Column\tName\t(a30)\tVariable star identifier

OID\tName\tV\tType\tPeriod\tRAJ2000\tDEJ2000
 \t \t \t \td\tdeg\tdeg
---\t----\t-\t----\t------\t-------\t-------
77\tV1 Sgr\t0\tRRAB/BL\t0.5\t270.75000\t-30.50000
"""
PUBLISHED = {
    "OCVS": (
        "# ID\tType\tRA\tDecl\tV\tP_1\nOGLE-BLG-RRLYR-1\tRRc\t18:03:00.00\t-30:30:00.0\t-99.99\t0.3\t\n",
        ["OGLE-4", "OGLE-BLG-RRLYR-1", "RRLyr-RRc", 0.3],
    ),
    "OGLE-III": (
        f"OGLE-BLG-RRLYR-00001  BLG100.1  123  RRab  {AT}\n",
        ["OGLE-3", "OGLE-BLG-RRLYR-00001", "RRLyr-RRab", 0],
    ),
    "SIMBAD": (SIMBAD, ["list", "V* A Sgr", "RR*", 0]),
    "SIMBAD's TAP": (
        'oid,main_id,ra,dec,otype\n5,"V* A Sgr",270.75,-30.5,RR?\n',
        ["list", "V* A Sgr", "RR?", 0],
    ),
    "VSX": (
        'Name,Coords,Type,Period\nV1 Sgr,"18 03 00.00 -30 30 00.0",M,>100\n',
        ["list", "V1 Sgr", "M", 0],
    ),
    "VSX at VizieR": (VIZIER_VSX, ["list", "V1 Sgr", "RRAB/BL", 0.5]),
    "Gaia at VizieR": (
        "Source,PF,P1O,Class,RA_ICRS,DE_ICRS\n4000000000000000001,0.5,0.37,RRd,270.75,-30.5\n",
        ["Gaia-DR3", "4000000000000000001", "RRLyr-RRd", 0.37],
    ),
    "Gaia's Cepheids": (
        "Source,PF,Class,RA_ICRS,DE_ICRS\n4000000000000000001,5.5,DCEP,270.75,-30.5\n",
        ["Gaia-DR3", "4000000000000000001", "DCEP", 5.5],
    ),
    "VIVACE": (
        "sourceid,ra,dec,class,period\n8,270.75,-30.5,RRcd,0.3\n",
        ["list", "8", "RRcd", 0.3],
    ),
    "no types": (f"# id RA DEC period\n 8 {AT} 0.6\n", ["list", "8", "variable", 0.6]),
}


@pytest.mark.parametrize("publisher", PUBLISHED)
def test_lists_as_their_publishers_serve_them(publisher):
    text, expected = PUBLISHED[publisher]
    known = read(text).fillna({"period": 0})
    assert known[["catalog", "vs_id", "vs_type", "period"]].values.tolist() == [expected]
    assert known.ra.item() == RA
    assert known.dec.item() == DEC


@pytest.mark.parametrize("kind", ["votable", "binary FITS", "ASCII FITS"])
def test_vizier_tables_in_binary_forms(kind):
    table = Table({"Name": ["V1"], "RAJ2000": [270.75], "DEJ2000": [-30.5], "Type": ["RRAB"]})
    if kind == "ASCII FITS":
        table.convert_unicode_to_bytestring()
        fits.TableHDU.from_columns(table.as_array()).writeto("list")
    else:
        table.write("list", format=kind.split()[-1].lower())
    known = read_known(Path("list"))
    assert known[["vs_id", "vs_type"]].values.tolist() == [["V1", "RRAB"]]
    assert known.ra.item() == RA
    assert known.dec.item() == DEC


def test_a_row_that_a_spreadsheet_error_turns_into_a_comment_is_counted():
    Path("list.csv").write_text("ra,dec,period\n270,-30,0.5\n#DIV/0!,-30,0.6\n271,-30,0.7\n")
    notes = []
    read_known(Path("list.csv"), notes.append)
    assert notes[0].startswith("dropped 1 row")


def test_galactic_coordinates_are_not_taken_for_ra_and_dec():
    with pytest.raises(CarpynchoError, match="not RA and Dec"):
        read("identifier;typ;coord1 (Gal,J2000/2000);Mag V\nA;RR*;001.5 -04.1;15.1\n")


@pytest.mark.parametrize(
    ("vs_type", "subtype", "vague"),
    [
        ("RR*", "RR", False),
        ("RRLyrae", "RR", False),
        ("Variable Star of RR Lyr type", "RR", False),
        ("RRcd", "RRc", False),
        ("RR(B)", "RRd", False),
        ("ARRD", "RRd", False),
        ("RRAB+EA", "RRab", False),
        ("DSCT|GDOR|SXPHE", "", False),
        ("EA/EB", "", False),
        ("RRAB:", "RRab", True),
        ("RR?", "RR", True),
        ("RRLyrae_Candidate", "RR", True),
        ("RRC|EW", "", True),
        ("EB?", "", True),
        ("V*", "", True),
        ("PulsV*", "", True),
        ("variable", "", True),
    ],
)
def test_what_a_type_says(vs_type, subtype, vague):
    types = pd.Series([vs_type])
    assert rr_lyrae_subtype(types).fillna("").item() == subtype
    assert is_vague(types).item() == vague


def test_a_list_without_types_gets_one_from_the_settings_and_hides_none(survey):
    points = simulated(2)[1]
    survey.add(points.assign(ra=270.0 + points.id, dec=-30.0))
    put(survey, "known/a.csv", "id,ra,dec\nA,270,-30\nB,271,-30\nC,,-30\n")
    put(survey, "known/b.csv", "id,ra,dec,type\nD,271,-30,EW\n")
    assert "known/a.csv: dropped 1 row: no position" in survey("run").err
    assert survey.catalog().vs_type.tolist() == ["variable", "EW"]
    (survey.root / "input/known/a.csv").unlink()
    survey.set(KNOWN_TYPES={"a.csv": "RRab", "typo.csv": "RRc"})
    survey.run()
    assert survey.catalog().vs_type.tolist() == ["RRab", "RRab"]
    assert "KNOWN_TYPES names typo.csv" in survey("status").out


def test_a_star_of_no_sure_type_is_no_negative(survey):
    points = simulated(5)[1]
    survey.add(points.assign(ra=270.0 + points.id, dec=-30.0))
    put(survey, "known/a.csv", "ra,dec,type\n270,-30,RRcd\n271,-30,EW\n272,-30,V*\n273,-30,\n")
    survey.run()
    with survey.workspace.database.connect() as db:
        table = read_labelled(survey.workspace, db, [], ["cnt"])
    assert table.vs_type.fillna("").tolist() == ["RRcd", "EW", ""]
    assert table.is_rr_lyrae.tolist() == [True, False, False]


@pytest.mark.parametrize(
    ("header", "system"),
    [
        ("GLON,GLAT,E(J-Ks),e_E(J-Ks)", "VISTA"),
        ("GLON,GLAT,E(J-Ks),recno", "VISTA"),
        ("l,b,ejk,e_ejk", "2MASS"),
        ("l,b,ejk_vista,err", "VISTA"),
    ],
)
def test_load_says_which_system_a_map_is_in(survey, header, system):
    put(survey, "extinction/map.csv", f"{header}\n1,-1,2,0.02\n,-1,2,0.02\n")
    said = survey("load").err
    assert f"in the {system} system" in said
    assert "dropped 1 row: no position" in said
    (stored,) = survey.root.glob("store/**/extinction/*.parquet")
    assert pd.read_parquet(stored).on_vista_system.tolist() == [system == "VISTA"]
