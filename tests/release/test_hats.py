"""The real LSDB finds in `hats/` what a search of every star finds."""

import shutil
from pathlib import Path

import hats
import lsdb
import numpy as np
import pandas as pd
import pytest
from astropy import units
from astropy.coordinates import SkyCoord
from hats.io.validation import is_valid_collection

from carpyncho_like.release import hats_catalogue, sky_partitions
from tests.support.commands import Survey

# LSDB calls what pandas has deprecated.
pytestmark = pytest.mark.filterwarnings("ignore:The inplace keyword")

# Here meet HEALPix's largest pixels, and the two ends of right ascension.
CORNER = SkyCoord(0, np.degrees(np.arcsin(2 / 3)), unit="deg")
FIELD_ARCSEC = 400
UNPLACED = 5


@pytest.fixture(scope="module")
def release(b278, tmp_path_factory):
    """A release in small partitions, of b278's stars moved to the corner or to no place."""
    survey = Survey(tmp_path_factory.mktemp("hats") / "survey")
    shutil.copytree(b278.root, survey.root, dirs_exist_ok=True)
    ids = survey.sql("select source_id from catalog where var_type is not null").source_id.tolist()
    rng = np.random.default_rng(0)
    # Three quarters of a circle, which leaves empty sky beside the stars.
    angles = rng.uniform(0, 270, len(ids)) * units.deg
    radii = FIELD_ARCSEC * np.sqrt(rng.random(len(ids))) * units.arcsec
    places = CORNER.directional_offset_by(angles, radii)
    moves = list(zip(places.ra.deg.tolist(), places.dec.deg.tolist(), ids, strict=True))
    moves[:UNPLACED] = [(None, None, source_id) for source_id in ids[:UNPLACED]]
    with survey.workspace.database.connect() as db:
        db.exec_driver_sql("update source set ra = ?, dec = ? where id = ?", moves)
    folder = survey.root / "dr1"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sky_partitions, "MAX_PARTITION_STARS", 60)
        patch.setattr(hats_catalogue, "STARS_PER_ROW_GROUP", 50)
        survey("release", "create", "DR1", "-o", folder)
    return folder


@pytest.fixture(scope="module")
def variables(release):
    return pd.read_parquet(release / "variables.parquet").dropna(subset="ra")


def sky(stars):
    return SkyCoord(stars.ra.to_numpy(), stars.dec.to_numpy(), unit="deg")


def test_it_holds_each_variable_that_has_a_position(release, variables):
    catalogue = lsdb.open_catalog(release / "hats")
    stars = catalogue.compute()
    assert len(catalogue.get_healpix_pixels()) > 4
    assert list(stars.columns) == [*variables.columns, "light_curve"]
    assert sorted(stars.source_id) == variables.source_id.tolist()
    assert len(pd.read_parquet(release / "variables.parquet")) == len(stars) + UNPLACED
    assert is_valid_collection(release / "hats", strict=True)


def test_each_star_has_its_own_curve(release, variables):
    stars = lsdb.open_catalog(release / "hats", columns=["source_id", "light_curve"]).compute()
    nested = stars.set_index("source_id").sort_index()["light_curve"].explode().reset_index()
    points = pd.read_parquet(release / "tiles/b278/light_curves.parquet")
    points = points[points.source_id.isin(variables.source_id)]
    for name in ("source_id", "band", "hmjd", "mag", "err", "trend_mag", "is_heliocentric"):
        assert nested[name].tolist() == points[name].tolist()


@pytest.mark.parametrize("radius_arcsec", [60, 250])
def test_a_cone_across_partitions(release, variables, radius_arcsec):
    catalogue = lsdb.open_catalog(release / "hats", columns=["source_id"])
    found = catalogue.cone_search(CORNER.ra.deg, CORNER.dec.deg, radius_arcsec).compute()
    expected = variables[sky(variables).separation(CORNER).arcsec < radius_arcsec]
    assert len(expected) > 0
    assert sorted(found.source_id) == expected.source_id.tolist()


def test_a_cross_match_reaches_across_edges_and_from_empty_sky(release, variables):
    radius_arcsec = sky_partitions.MARGIN_ARCSEC
    angles = np.random.default_rng(1).uniform(0, 360, len(variables)) * units.deg
    probes = sky(variables).directional_offset_by(angles, 0.99 * radius_arcsec * units.arcsec)
    frame = pd.DataFrame({"probe": range(len(probes)), "ra": probes.ra.deg, "dec": probes.dec.deg})
    theirs = lsdb.from_dataframe(frame, margin_threshold=None)
    ours = lsdb.open_catalog(release / "hats", columns=["source_id"])
    matches = theirs.crossmatch(
        ours, radius_arcsec=radius_arcsec, n_neighbors=30, suffix_method="overlapping_columns"
    ).compute()
    separations = probes[:, None].separation(sky(variables)[None, :]).arcsec
    probe, star = np.nonzero(separations < radius_arcsec)
    expected = zip(probe, variables.source_id.to_numpy()[star], strict=True)
    assert sorted(zip(matches.probe, matches.source_id, strict=True)) == sorted(expected)


def test_no_file_names_a_folder_of_this_machine(release):
    files = [path for path in (release / "hats").rglob("*") if path.is_file()]
    assert len(files) > 10
    assert [path for path in files if bytes(release.parent) in path.read_bytes()] == []


def test_a_release_with_no_position_has_an_empty_catalogue(own_b278):
    with own_b278.workspace.database.connect() as db:
        db.exec_driver_sql("update source set ra = null, dec = null")
    own_b278("release", "create", "x", "-o", "x")
    stars = lsdb.open_catalog(Path("x/hats")).compute()
    assert len(stars) == 0
    assert "light_curve" in stars.columns
    assert hats.read_hats("x/hats").main_catalog.catalog_info.total_rows == 0
