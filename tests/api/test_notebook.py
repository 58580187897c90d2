"""Cones, names and figures, as a notebook uses them."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from astropy import units as u
from astropy.coordinates import SkyCoord
from matplotlib.figure import Figure

import carpyncho_like
from carpyncho_like import CarpynchoError
from tests.support.curves import wave

CENTRE = SkyCoord(270.753, -30.864, unit="deg")
OGLE_ID = "OGLE-BLG-RRLYR-12345"


@pytest.fixture
def catalogue(b278):
    return carpyncho_like.open_workspace(b278.root)


def add_star(survey, name, tile, points, ra=270.0):
    """A constant star, so that no twin is a candidate and the one with most points is primary."""
    hmjd, mag, err = wave(amplitude=0)
    star = pd.DataFrame({"id": name, "ra": ra, "dec": -30.0, "hmjd": hmjd, "mag": mag, "err": err})
    survey.add(star[:points], "--tile", tile)


@pytest.mark.parametrize("frame", ["icrs", "galactic", "fk4", "barycentricmeanecliptic"])
def test_a_cone_takes_a_position_in_any_frame(catalogue, frame):
    expected = catalogue.cone(ra_deg=270.753, dec_deg=-30.864, radius_arcsec=600)
    assert len(expected) > 1
    position = CENTRE.transform_to(frame)
    for found in (
        catalogue.cone(position, 10 * u.arcmin),
        catalogue.cone(position.frame, radius=10 * u.arcmin),
        catalogue.cone(position, radius_arcsec=600),
    ):
        assert found["source_id"].tolist() == expected["source_id"].tolist()
        np.testing.assert_allclose(found["separation"], expected["separation"], atol=1e-3)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((CENTRE,), "a SkyCoord and a radius"),
        ((270, -30), "a SkyCoord and a radius"),
        ((CENTRE, 1 * u.kpc), "numbers in arcsec"),
        ((CENTRE, -1), "cannot be negative"),
        ((CENTRE, np.nan), "must be a number"),
        ((SkyCoord([1, 2], [3, 4], unit="deg"), 1), "one RA, not 2"),
        ((SkyCoord(1, 2, unit="deg", frame="altaz"), 1), "no RA and Dec"),
        ((-30, 270, 1), "from -90 to 90"),
    ],
)
def test_a_cone_that_makes_no_sense_is_refused(catalogue, arguments, cause):
    with pytest.raises(CarpynchoError, match=cause):
        catalogue.cone(*arguments)


def test_a_star_is_found_by_any_name(any_survey):
    survey = any_survey
    add_star(survey, "Both", "a", points=60)
    add_star(survey, "Both", "b", points=80)
    add_star(survey, "Apart", "a", points=40, ra=271.0)
    add_star(survey, "Apart", "b", points=45, ra=272.0)
    (survey.root / "input/known").mkdir(parents=True)
    for file, name in (("ogle", OGLE_ID), ("vsx", "V1234 Sgr")):
        listing = f"name,ra,dec,type\n{name},270,-30,RRab\n"
        (survey.root / f"input/known/{file}.csv").write_text(listing)
    survey.run()
    catalogue = carpyncho_like.open_workspace(survey.root)

    for name in ("Both", "bOTH", OGLE_ID, OGLE_ID.lower(), "v1234 SGR"):
        assert len(catalogue.light_curve(name)) == 80
        assert len(catalogue.light_curve(name, tile="a")) == 60
    lesser_twin = catalogue.light_curve("Both", tile="a")["source_id"][0]
    assert len(catalogue.light_curve(lesser_twin)) == 60
    with pytest.raises(CarpynchoError, match="is in a and b; name the tile"):
        catalogue.light_curve("apart")
    with pytest.raises(CarpynchoError, match="no source OGLE%"):
        catalogue.light_curve("OGLE%")
    survey("plot", "star", OGLE_ID.lower(), "-o", "star.svg")


def test_plots_are_figures(catalogue):
    figure = catalogue.plot("sky", tile="b278")
    assert isinstance(figure, Figure)
    drawn = sum(len(markers.get_offsets()) for markers in figure.axes[0].collections)
    assert drawn == len(catalogue.candidates())
    with pytest.raises(CarpynchoError, match="choose from period-amplitude"):
        catalogue.plot("bailey")


def test_a_figure_displays_without_pyplot(b278):
    program = """
import sys, carpyncho_like
survey = carpyncho_like.open_workspace()
assert "matplotlib" not in sys.modules
for figure in (survey.plot_star(32780000005228), survey.plot("metallicity")):
    assert figure._repr_png_().startswith(b"\\x89PNG")
assert "matplotlib.pyplot" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], cwd=b278.root, check=True)
