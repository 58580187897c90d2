"""Small files are read together, and each must give just what it gives alone."""

import gzip

import pandas as pd
import pytest

from carpyncho_like.formats.curves import read
from carpyncho_like.formats.tables.opening import FileError


def curve(header="hjd,mag,err", start=55000, before="", after="", separator=",", mags=(14.1,)):
    rows = [
        f"{before}{start + 3.137 * row!r},{mags[row % len(mags)]},0.02{after}" for row in range(12)
    ]
    lines = [header, *rows] if header else rows
    return "\n".join(lines).replace(",", separator) + "\n"


def outcome(paths):
    """Each file's points with their stars and bands, and then the notes or the error."""
    notes = read.ReadNotes()
    found = []
    try:
        for path, chunk in read.read_files(paths, read.ReadOptions(), notes):
            stars = chunk.stars
            for star, file, band, *values in chunk.points.tolist():
                of_star = (stars.tiles[star], stars.names[star], str(stars.positions[star]))
                found.append((path, file, of_star, chunk.bands[band], values))
    except FileError as error:
        return found, str(error)
    return found, [*notes.lines(), notes.time_systems]


def write(folder, texts):
    paths = [folder / f"star{number}.csv" for number in range(len(texts))]
    for path, text in zip(paths, texts, strict=True):
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return paths


WITH_BAND = "hjd,mag,err,band"
PLACED = "id,mjd,mag,err,ra,dec,tile"
TWO_STARS = "hjd,mag,err,source_no\n" + "".join(
    f"{55000.5 + row},14.1,0.02,{row % 2}\n" for row in range(12)
)
READABLE = {
    "other zeros of time": [curve(), curve(start=2455000), curve(start=5000)],
    "comments": [curve(), "# filter: V\n" + curve(), "# HJD-2400000\n" + curve()],
    "no header": [curve("", separator=" "), curve("", 5000, separator=" "), curve(separator=" ")],
    "other separators": [curve(separator=mark) for mark in ";\t;\t"],
    "decimal commas": [curve(separator=";").replace(".", ",")] * 2,
    "limits in some": [curve(), curve(mags=(14.1, ">17")), curve(), curve(mags=(">17", 14.2))],
    "an empty column of bands": [curve(WITH_BAND, after=end) for end in (",V", ",", ",I", ",")],
    "one id in two files": [
        curve(PLACED, before="a,", after=",270.1,-30,t1"),
        curve(PLACED, 56000, before="a,", after=",270.2,-30,t1"),
        curve(PLACED, before="b,", after=",,,t2") + curve("", before=",", after=",,,t2"),
    ],
    "units and totals": [curve(), curve("hjd,mag,err\nd,mag,mmag"), curve() + "Total,1,1\n"],
    "packed": [curve(), gzip.compress(curve().encode())],
}
REFUSED = {
    "not a number": [curve(), curve(mags=(14.1, "cloudy")), curve(mags=("rain",))],
    "a row too long": [curve(), curve() + "55100.5,14.1,0.02,7\n", curve()],
    "no usable point": [curve(), curve(mags=(99.999,)), curve()],
    "two stars": [curve("hjd,mag,err,source_no", after=",1"), TWO_STARS],
    "hours": [curve(PLACED, before="a,", after=f",{ra},-30,t1") for ra in (270.1, 17.9)],
    "quotes that close each other": [curve(), *[curve(mags=(14.1,) * 11 + ('"14',))] * 2],
}


@pytest.mark.parametrize("texts", READABLE.values(), ids=READABLE)
def test_files_give_together_what_they_give_alone(tmp_path, monkeypatch, texts):
    paths = write(tmp_path, texts)
    points, notes = outcome(paths)
    assert {point[0] for point in points} == set(paths)
    monkeypatch.setattr(read, "FILES_AT_ONCE", 1)
    assert (points, notes) == outcome(paths)


@pytest.mark.parametrize("texts", REFUSED.values(), ids=REFUSED)
def test_an_error_is_that_of_the_first_bad_file(tmp_path, texts):
    paths = write(tmp_path, texts)
    _, error = outcome(paths)
    assert error.startswith(str(paths[1]))
    assert error == outcome(paths[1:2])[1]


def test_files_of_one_layout_are_parsed_in_one_pass(tmp_path, monkeypatch):
    passes = []
    read_csv = pd.read_csv

    def counted(*args, **options):
        passes.append(options["sep"])
        return read_csv(*args, **options)

    monkeypatch.setattr(pd, "read_csv", counted)
    outcome(write(tmp_path, [curve(separator=mark) for mark in ",;" * 10]))
    assert passes == [",", ";"]
