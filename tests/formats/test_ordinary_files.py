"""Files as people save them give the clean file's result, or a message that names the cause."""

import bz2
import resource
import subprocess
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.curves.read import ReadNotes, ReadOptions
from carpyncho_like.formats.curves.small_files import read_named_curves, require_band
from carpyncho_like.formats.reference.stars import read_stars
from carpyncho_like.formats.survey.fits_tables import parse_header
from tests.support.commands import COMMAND

ROWS = [(55300.25, 14.5, 0.02), (55301.125, 14.625, 0.031), (55340.0625, 15.0, 0.1)]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("files") / "star.txt"


def read(path, **options):
    return read_named_curves(path, ReadOptions(**options), ReadNotes())


def points_in(path, text):
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    curve = read(path).bands["Ks"]
    return list(zip(curve.hmjd, curve.mag, curve.err, strict=True))


@settings(max_examples=300)
@given(
    separator=st.sampled_from([",", ", ", ";", "\t", " ", "   ", " | "]),
    names=st.sampled_from(
        [
            None,
            ("hmjd", "mag", "err"),
            ("HJD", "Kmag", "e_Kmag"),
            ("Time (d)", "Mag [mag]", "MAG_ERR"),
        ]
    ),
    order=st.permutations([0, 1, 2]),
    above=st.sampled_from(
        ["", "Photometry of one star, 2015\n\n", "# made by hand; 3 rows\n", "\ufeff"]
    ),
    below=st.sampled_from(["", "\n\n", "# end\n"]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    flags=st.sets(
        st.sampled_from(
            ["decimal commas", "julian", "quoted", "repeated", "commented header", "trailing"]
        )
    ),
)
def test_any_usual_layout(path, separator, names, order, above, below, line_end, flags):
    rows = [
        [str(value) for value in (t + 2_400_000.5 * ("julian" in flags), m, e)] for t, m, e in ROWS
    ]
    if "decimal commas" in flags and ("," not in separator or "quoted" in flags):
        rows = [[cell.replace(".", ",") for cell in row] for row in rows]
    rows = [*([names] if names else []), *rows, *(rows[:1] if "repeated" in flags else [])]
    quote = '"' * ("quoted" in flags)
    end = separator.rstrip(" ") * ("trailing" in flags)
    lines = [separator.join(quote + row[i] + quote for i in order) + end + "\n" for row in rows]
    mark = "# " * (names is not None and "commented header" in flags)
    assert points_in(path, (above + mark + "".join(lines) + below).replace("\n", line_end)) == ROWS


@pytest.mark.parametrize(
    "text",
    [
        "+---+---+---+\n| hjd | mag | err |\n+---+---+---+\n| {} | {} | {} |\n| {} | {} | {} |\n| {} | {} | {} |\n+---+---+---+\n",
        "#RESOURCE=yCat\n#Column\tHJD\t(F12.4)\n\nHJD\tKsmag\te_Ksmag\nd\tmag\tmag\n----\t----\t----\n{}\t{}\t{}\n{}\t{}\t{}\n{}\t{}\t{}\n",
        "sep=;\nhjd;mag;err;\n{};{};{};\n;;;\n{};{};{};\n{};{};{};\nTotal;44;0;\n",
        ",hjd,mag,err,band\n0,{},{},{},\n1,{},{},{},\n,hjd,mag,err,band\n2,{},{},{},\n",
        "V1 {} {} {}\nV1 {} {} {}\nV1 {} {} {}",
        '"hjd" "mag" "err"\n"1" {} {} {}\n"2" {} {} {}\n"3" {} {} {}\n',
        "hjd mag err\n{} {} {} # cloudy\n0 14.2 0.1\n{} {} {}\n-99.99 14.2 0.1\n{} {} {}\n",
        "|       hjd|   mag|   err|\n|    double|double|double|\n" + " {:10} {:6} {:6}\n" * 3,
        "hjd,mag,err,band\n{},{},{},VISTA_Ks\n{},{},{},Ks\n{},{},{},K\n",
        "Étoile\nhjd mag err\n{} {} {}\n{} {} {}\n55302 -- --\n{} {} {}\n",
    ],
    ids=[
        "TOPCAT",
        "VizieR",
        "spreadsheet",
        "joined files",
        "id and no header",
        "R",
        "remarks and sentinels",
        "IPAC",
        "bands",
        "gaps",
    ],
)
def test_real_styles(path, text):
    assert points_in(path, text.format(*np.ravel(ROWS)).encode("latin-1")) == ROWS


@pytest.mark.parametrize(
    ("name", "time"),
    [
        ("HJD - 2450000", 5300.75),
        ("HJD-2400000.5", 55300.25),
        ("HJD(-2455000)", 300.75),
        ("JD_2400000", 55300.75),
    ],
)
def test_a_name_for_the_time_can_state_its_offset(path, name, time):
    assert points_in(path, f"# {name}  mag  err\n{time} 14.5 0.02\n") == ROWS[:1]


@pytest.mark.parametrize(
    "text",
    [
        "hjd,Ksmag,e_Ksmag,Jmag,e_Jmag,Hmag\n55300,14,0.1,15,0.1,14.3\n",
        "hjd,mag,err,Filt\n55300,14,0.1,Ks\n55300,15,0.1,J\n55300,16,0.1,Z\n",
        "55300.1 14 0.1 Ks\n55300.1 15 0.1 J\n",
    ],
)
def test_each_band_gets_its_own_points(path, text):
    path.write_text(text)
    curves = read(path, band="J").bands
    assert [curves[band].mag.tolist() for band in ("Ks", "J", "H")] == [[14], [15], []]
    with pytest.raises(CarpynchoError, match="no H points"):
        require_band(path, read(path, band="H"), "H")


@pytest.mark.parametrize(
    ("header", "stars"),
    [
        ("hjd,mag,err,star_name", 2),
        ("hjd,mag,err,chip_id", 1),
        ("hjd,mag,err,valid", 1),
        ("hjd,mag,err,star_class", 1),
        ("hjd,mag,err,ID_VVV", "column ID_VVV may tell stars apart"),
        ("", "column 4 may tell stars apart"),
    ],
)
def test_two_stars_never_become_one(path, header, stars):
    rows = [f"{55300.5 + n},14.5,0.02,{1000 + n % 2}" for n in range(20)]
    path.write_text("\n".join([header, *rows]))
    if isinstance(stars, int):
        assert len(read(path).names) == stars
    else:
        with pytest.raises(CarpynchoError, match=stars):
            read(path)


def test_a_row_counter_is_no_id_and_a_repeated_colour_no_curve(path):
    rows = [f"{n},{55300.5 + n},14.5,0.02,{n % 2},15.1,0.03" for n in range(20)]
    path.write_text("\n".join(["id,hjd,Kmag,e_Kmag,source_id,Jmag,e_Jmag", *rows]))
    curves = read(path).bands
    assert curves["Ks"].counts.tolist() == [10, 10]
    assert curves["J"].counts.tolist() == [0, 0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "holds no rows"),
        ("hjd,mag,err\n55300,25,14,5,0,02\n", "the header has 3 names, but a row has 6"),
        ("hjd,mag,err\n2010-04-22,14.5,0.02\n", "'2010-04-22', not a number"),
        ("hjd,mag,mag,err\n1,14,15,0.1\n", "two columns are named mag"),
        ("id,hjd,mag,err\n3.278E+13,1,14,0.1\n", "rounded by a spreadsheet"),
        ("55300.1 2000 30\n", "no header"),
        ("V1 17.6 19.2 0.55 0.001\nV2 15.6 16.9 0.63 0.001\n", "no header"),
        ("hjd,mag,err\n".encode("utf-16"), "save it as CSV in UTF-8"),
    ],
)
def test_ambiguous_files_name_the_cause(path, text, cause):
    with pytest.raises(CarpynchoError, match=f"star.txt: .*{cause}"):
        points_in(path, text)


@settings(max_examples=200)
@given(
    st.lists(
        st.sampled_from([*'0123.,;-+e"#| \t\n\n', "hjd", "mag", "err", "id", "14.5"]), max_size=40
    )
)
def test_any_text_is_read_or_refused_by_name(path, pieces):
    try:
        assert all(0 < err < 5 for *_, err in points_in(path, "".join(pieces)))
    except CarpynchoError as error:
        assert "star.txt" in str(error)


@pytest.mark.parametrize(
    "text",
    [
        "id,ra,dec\n007,270.75,-0.5\n",
        "Name;RAJ2000;DEJ2000\n007;18:03:00.0;-00:30:00\n",
        "_RAJ2000|_DEJ2000|ID|RAJ2000|DEJ2000\n270.75|-00.5|007|18 03 00.0|-00 30 00\n",
        "star\tRA (deg)\tDec (deg)\n007\t270,75\t\N{MINUS SIGN}0,5\n007\t270,75\t\N{MINUS SIGN}0,5\n",
        "id ra dec\n007 18h03m00s -0d30m0s\n",
        "id ra dec\n007 18 03 00.0 -00 30 00.0\n",
        "id,RA (h),dec\n007,18.05,-0.5\n",
        "id,ra,dec\n,rad,rad\n007,4.725478949774647,-0.008726646259971648\n",
        "id,RAh,RAm,RAs,DE-,DEd,DEm,DEs\n007,18,3,0,-,0,30,0\n",
        "id,ALPHA_J2000,DELTA_J2000\n007,18h03m00s,\N{MINUS SIGN}0°30\N{PRIME}00\N{DOUBLE PRIME}\n",
    ],
)
def test_tables_of_stars(path, text):
    path.write_text(text, "utf-8")
    (star,) = read_stars(path)[["name", "ra", "dec"]].values.tolist()
    assert star == ["007", pytest.approx(270.75, abs=1e-12), pytest.approx(-0.5, abs=1e-12)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id,ra,dec\n1,18.05,-30.8\n", r"name it ra\[h\] or"),
        ("id,ra,dec\n1,4.7255,-0.5387\n", r"name it ra\[rad\] or"),
        ("id,ra,dec\n1,180300.7,-305149.8\n", "no RA and Dec in degrees"),
        ("id,colour\n1,2\n", "none of the columns"),
    ],
)
def test_ambiguous_tables_of_stars(path, text, cause):
    path.write_text(text)
    with pytest.raises(CarpynchoError, match=cause):
        read_stars(path)


@given(
    st.text(st.characters(min_codepoint=32, max_codepoint=126), max_size=20), st.floats(-1e9, 1e9)
)
def test_fits_cards_read_as_astropy_wrote_them(text, number):
    from astropy.io import fits

    header = fits.Header([("TEXT", text, "a / comment"), ("HIERARCH ESO A B", number, "it's = 3")])
    ours = parse_header(header.tostring())
    assert ours["TEXT"] == text.strip()
    assert float(ours["ESO A B"]) == pytest.approx(number)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: bz2.compress(bytes(2**25), 1) * 400, "unpacks to over"),
        (lambda: b"1" * 2**21, "a line is over"),
        (lambda: b"".join(b"%d.5 14 0.1\n" % i for i in range(100_001)), "the limit is 100,000"),
        (lambda: b"1.5 14 0.1\n50000.5 14.1 0.1\n", "the limit is 40,000 days"),
    ],
)
def test_input_past_a_limit_is_refused_quickly_in_little_memory(content, cause):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))

    Path("large.dat").write_bytes(content())
    done = subprocess.run(
        [*COMMAND, "features", "large.dat", "-o", "o.csv"],
        capture_output=True,
        text=True,
        preexec_fn=cap,
        timeout=30,
    )
    assert done.returncode == 2
    assert cause in done.stderr
    assert "large.dat" in done.stderr
