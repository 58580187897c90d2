"""A release says who made it, on what terms, and how to cite it."""

import json
import shutil

import hats
import pyarrow.parquet as pq
import pytest
from astropy.io import fits, votable
from astropy.table import Table

from tests.support.commands import Survey

AUTHORS = ["Peña A.", "Surname B."]
LICENCE = "CC-BY-4.0"
CITATION = "@misc{dr1,\n  note = {\\url{https://example.org/?a=1&b=<2>}, the 'first' release of variables}}"
CREDITS = {
    "authors": "Peña A.; Surname B.",
    "licence": LICENCE,
    "citation": CITATION.replace("\n  ", " "),
}


@pytest.fixture(scope="module")
def release(b278, tmp_path_factory):
    """The settings change after the run. A release is refused if that leaves work to do."""
    survey = Survey(tmp_path_factory.mktemp("credits") / "survey")
    shutil.copytree(b278.root, survey.root, dirs_exist_ok=True)
    survey.set(AUTHORS=AUTHORS, LICENCE=LICENCE, CITATION=CITATION)
    survey("release", "create", "DR1", "-o", survey.root / "dr1")
    return survey.root / "dr1"


def test_the_manifest_and_readme(release):
    manifest = json.loads((release / "manifest.json").read_text())
    assert manifest["authors"] == AUTHORS
    assert manifest["licence"] == LICENCE
    assert manifest["citation"] == CITATION
    readme = (release / "README.md").read_text()
    assert "- Authors: Peña A.; Surname B.\n- Licence: CC-BY-4.0\n- Citation: \\@misc" in readme


@pytest.mark.parametrize(
    "name", ["candidates", "variables", "tiles/b278/light_curves", "tiles/b278/features"]
)
def test_parquet(release, name):
    assert Table.read(release / f"{name}.parquet").meta == CREDITS
    assert pq.read_metadata(release / f"{name}.parquet").metadata[b"licence"] == LICENCE.encode()


def test_fits(release):
    header = fits.getheader(release / "variables.fits", 1)
    assert header["AUTHOR"] == "Pena A.; Surname B."
    assert header["LICENSE"] == LICENCE
    assert header["REFERENC"] == CREDITS["citation"]


def test_votable(release):
    infos = votable.parse(release / "variables.vot").resources[0].infos
    assert [info.name for info in infos] == ["creator", "rights", "citation"]
    assert [info.value for info in infos] == list(CREDITS.values())


def test_mrt(release):
    lines = (release / "variables.mrt").read_text().splitlines()
    assert lines[1] == "Authors: Pena A.; Surname B."
    assert lines[3:5] == [f"Licence: {LICENCE}", f"Citation: {CREDITS['citation']}"]
    assert Table.read(release / "variables.mrt", format="ascii.mrt")["period"].unit == "d"


def test_hats(release):
    properties = hats.read_hats(release / "hats").main_catalog.catalog_info
    assert properties.hats_creator == CREDITS["authors"]
    assert properties.obs_copyright == LICENCE
    assert properties.bib_reference == CREDITS["citation"]


@pytest.mark.parametrize("setting", [{"AUTHORS": "Surname A."}, {"LICENCE": " "}, {"CITATION": 1}])
def test_a_bad_value_is_refused_by_name(survey, setting):
    survey.set(**setting)
    assert next(iter(setting)) in survey.refusal("status")
