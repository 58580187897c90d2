import gzip
import re
import shutil
import socket
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xxhash
from astropy.coordinates import SkyCoord
from astropy.io import fits
from astropy.wcs import WCS

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.survey import casu, casu_writer
from carpyncho_like.formats.survey.fits_tables import parse_header
from carpyncho_like.formats.survey.header_keys import Keys
from carpyncho_like.science.core.sky import heliocentric, sky_positions, unit_vectors

CHIP = {
    "MAGZPT": 23.05,
    "EXTINCT": 0.05,
    "EXPTIME": 4,
    "APCOR2": 0.619,
    "APCOR3": 0.351,
    "SATURATE": 33_000,
    "TV5_1": 1,
    "TV5_3": 44,
    "TV5_5": -10_300,
    "TCRVL3": 270.8,
    "TCRVL5": -30.5,
    "TCRPX3": 5400,
    "TCRPX5": 6850,
    "TC3_3": 4.72e-5,
    "TC3_5": -8.23e-5,
    "TC5_3": 8.23e-5,
    "TC5_5": 4.72e-5,
    "TCTYP3": "RA---ZPN",
    "TCTYP5": "DEC--ZPN",
}
ROWS = {
    "X_coordinate": [2000, 10, 1024.5, 1500, 5],
    "Y_coordinate": [2000, 20, 900.25, 300, 5],
    "Aper_flux_2": [7800, 7800, 700, 190_000, 1],
    "Aper_flux_3": [10_000, 10_000, 900, 290_000, -3],
    "Aper_flux_3_err": [200, 200, 170, 400, 9],
    "Peak_height": [1200, 1200, 110, 27_000, 1],
    "Sky_level": [4000] * 5,
    "Error_bit_flag": [0, 0, 0, 2, 0],
    "Classification": [-1, -2, 1, -1, 0],
}


def write(name="v20100422_00635_st_cat.fits", chips=16, primary=(), **changes):
    """A pawprint written by astropy, with only the keys that the result needs."""
    first = fits.PrimaryHDU()
    first.header.update({"MJD-OBS": 55309.2345, "HIERARCH ESO INS FILT1 NAME": "Ks   "})
    first.header.update({"HIERARCH ESO TEL AIRM END": 1.3, **dict(primary)})
    rows = np.zeros(5, [(name, "f4") for name in casu_writer.COLUMNS])
    for column, values in ROWS.items():
        rows[column] = values
    table = fits.BinTableHDU(rows)
    table.header.update(
        {key: value for key, value in (CHIP | changes).items() if value is not None}
    )
    fits.HDUList([first, *[table] * chips]).writeto(name)
    return Path(name)


def test_worked_examples(monkeypatch):
    path = write()
    monkeypatch.delattr(socket, "socket")
    found = pd.DataFrame(casu.read_pawprint(path).detections)
    assert found.chip.tolist() == np.repeat(range(1, 17), 4).tolist()
    expected = {
        "mag3": ([14.2068, 14.2255, 16.8304, 10.0674], 6e-5),
        "err3": ([0.0215, 0.0215, 0.1879, 0.0009], 6e-5),
        "ra": ([271.0773233, 271.1568943, 271.1287273, 271.2119310], 1e-7),
        "dec": ([-31.0063671, -31.2589937, -31.1365235, -31.1253114], 1e-7),
        "class": ([-1, -2, 1, -1], 0),
        "saturated": ([False, False, False, True], 0),
        "bad_pixels": ([False, False, False, True], 0),
    }
    for name, (values, tolerance) in expected.items():
        np.testing.assert_allclose(found[name][:4], values, atol=tolerance, rtol=0)
    np.testing.assert_allclose(
        found.hmjd,
        heliocentric(np.array([55309.2345]), unit_vectors(found.ra, found.dec)),
        rtol=1e-15,
    )


def test_the_checksum_is_of_the_whole_file():
    path = write()
    path.write_bytes(path.read_bytes() + b"after the last table")
    assert casu.read_pawprint(path).checksum == xxhash.xxh3_128_hexdigest(path.read_bytes())


def test_scaled_and_null_values_among_columns_of_every_format():
    plain = write()
    with fits.open(plain) as hdus:
        others = [
            fits.Column("bits", "11X", array=np.ones((5, 11), bool)),
            fits.Column("complex", "M", array=np.ones(5, complex)),
            fits.Column("lists", "PE()", array=[np.ones(n + 1) for n in range(5)]),
            fits.Column("Aper_flux_3", "J", null=77, array=[4500, 4500, -50, 144_500, 77]),
        ]
        kept = [column for column in hdus[1].columns if column.name != "Aper_flux_3"]
        table = fits.BinTableHDU.from_columns(others + kept)
        table.header.update(CHIP | {"TZERO4": 1000, "TSCAL4": 2, "TSCAL7": 1})
        fits.HDUList([hdus[0], table]).writeto("one.fits")
    content = Path("one.fits").read_bytes()
    Path("scaled.fits").write_bytes(content + content[2880:] * 15)
    assert fits.getdata("scaled.fits", 16)["Aper_flux_3"][0] == 10_000
    pd.testing.assert_frame_equal(
        pd.DataFrame(casu.read_pawprint(Path("scaled.fits")).detections),
        pd.DataFrame(casu.read_pawprint(plain).detections),
    )


def test_a_table_with_more_columns_than_fits_allows_is_refused():
    path = write()
    path.write_bytes(re.sub(rb"(TFIELDS = ) {18}", rb"\g<1>" + b"9" * 18, path.read_bytes()))
    with pytest.raises(CarpynchoError, match="TFIELDS"):
        casu.read_pawprint(path)


def test_rows_of_another_width_than_their_columns_are_refused():
    path = write()
    path.write_bytes(path.read_bytes().replace(b"TFORM1  = 'E", b"TFORM1  = 'D"))
    with pytest.raises(CarpynchoError, match="NAXIS1"):
        casu.read_pawprint(path)


@pytest.mark.parametrize(
    "name", ["primary.hdr", "pawprint_stack_image_ext3.hdr", "tile_cat_ext1.hdr"]
)
def test_real_headers_read_as_astropy_reads_them(data, name):
    header = fits.Header.fromtextfile(data / "casu" / name)
    ours = Keys(parse_header(header.tostring()))
    for key in set(header) - {"", "COMMENT", "HISTORY"}:
        value = header[key]
        if isinstance(value, bool | str):
            assert (ours.text(key) or "") == {True: "T", False: "F"}.get(value, str(value).strip())
        else:
            assert ours.number(key) == value


@pytest.mark.filterwarnings("ignore::astropy.wcs.FITSFixedWarning")
def test_real_projection_equals_astropy(data):
    image = fits.Header.fromtextfile(data / "casu/pawprint_stack_image_ext3.hdr")
    names = {"TCRVL3": "CRVAL1", "TCRVL5": "CRVAL2", "TCRPX3": "CRPIX1", "TCRPX5": "CRPIX2"}
    names |= {"TC3_3": "CD1_1", "TC3_5": "CD1_2", "TC5_3": "CD2_1", "TC5_5": "CD2_2"}
    keys = Keys(
        {name: str(image[key]) for name, key in names.items()}, parse_header(image.tostring())
    )
    pixels = np.random.default_rng(0).uniform(1, 2048, (2, 50))
    directions = casu.read_projection(keys).to_sky(*pixels)[0]
    np.testing.assert_allclose(
        sky_positions(directions), WCS(image).all_pix2world(*pixels, 1), atol=1e-9
    )
    np.testing.assert_allclose(casu.read_projection(keys).to_pixels(directions), pixels, atol=1e-5)


def test_real_times_are_reproduced(data):
    lines = [
        line.split()
        for path in data.glob("casu/*_xmatch.dat")
        for line in path.read_text().splitlines()
    ]
    rows = [line for line in lines if len(line) == 39]
    stars = SkyCoord([" ".join(row[12:18]) for row in rows], unit=("hourangle", "deg"))
    mjd, theirs = np.array([row[5:7] for row in rows], float).T
    ours = heliocentric(mjd, unit_vectors(stars.ra.deg, stars.dec.deg)) + 0.5
    agree_to_a_second = np.abs(ours - theirs) * 86_400 < 1
    # A ratchet, set at today's result: it shows a change, and is no independent validation.
    assert agree_to_a_second.sum() == 712


def test_real_tile_catalogue_is_no_epoch(data):
    primary, table = (
        fits.Header.fromtextfile(data / "casu" / name)
        for name in ("primary.hdr", "tile_cat_ext1.hdr")
    )
    table["NAXIS2"] = 0
    Path("renamed.fits").write_text(primary.tostring() + table.tostring())
    with pytest.raises(casu.NotAnEpochError, match="tile catalogue"):
        casu.read_pawprint(Path("renamed.fits"))


def test_the_simulator_writes_the_real_columns(data):
    real = pd.read_csv(data / "casu/catalogue_columns.csv").iloc[:, 1].str.lower().tolist()
    ours = [name.lower() for name in casu_writer.COLUMNS]
    assert len(ours) == len(real)
    for name in [*ROWS, "RA", "DEC"]:
        assert ours.index(name.lower()) == real.index(name.lower())


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"chips": 9}, "9 tables for 16 chips, so it is cut short"),
        ({"MAGZPT": None}, "lack MAGZPT"),
        ({"MAGZPT": -1}, "no valid MAGZPT"),
        ({"MAGZPT": 99.99}, "no valid MAGZPT"),
        ({"MAGZPT": 2.3}, "no valid MAGZPT"),
        ({"MAGZPT": "none"}, "MAGZPT is 'none'"),
        ({"APCOR3": None}, "lack APCOR3"),
        ({"ZTABLE": True}, "funpack"),
        ({"primary": {"INSTRUME": "WFCAM"}}, "from WFCAM"),
    ],
)
def test_a_foreign_file_is_refused_by_name(changes, cause):
    with pytest.raises(CarpynchoError, match=f"00635_st_cat.fits: .*{cause}"):
        casu.read_pawprint(write(**changes))


@pytest.mark.parametrize("kept", [0, 1000, 5000, 200_000, -1])
def test_a_file_loads_once_it_is_whole(any_survey, kept):
    folder = any_survey.root / "input/b278/pawprints"
    folder.mkdir(parents=True)
    write(folder / "good.fits", primary={"MJD-OBS": 55400, "CASUVERS": "1.5"})
    whole = write().read_bytes()
    (folder / "late.fits").write_bytes(whole[:kept])
    assert "late.fits" in any_survey("run", code=1).err
    assert any_survey.sql("select name, casu_version from pawprint").values.tolist() == [
        ["good", "1.5"]
    ]
    assert len(list(any_survey.root.glob("store/tiles/b278/pawprints/*"))) == 1
    (folder / "late.fits").write_bytes(whole)
    assert any_survey.run() == {"pawprints": 1}
    assert "carpyncho-like master b278" in any_survey("status").out


def test_copies_other_bands_and_tile_catalogues_are_no_epochs(survey):
    folder = survey.root / "input/b278/pawprints"
    folder.mkdir(parents=True)
    shutil.copy(write(folder / "a.fits"), folder / "image_st.fit")
    (folder / "b.fits.gz").write_bytes(gzip.compress((folder / "a.fits").read_bytes()))
    write(folder / "y.fits", primary={"HIERARCH ESO INS FILT1 NAME": "Y"})
    write(folder / "v_st_tl_cat.fits", chips=1)
    survey.run()
    assert survey.sql("select name from pawprint").name.tolist() == ["a"]
    assert survey.sql("select file from skipped_file order by 1").file.tolist() == [
        "b",
        "v_st_tl_cat",
        "y",
    ]
