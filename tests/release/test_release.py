import json
import shutil
import subprocess
import sys
from pathlib import Path

import carpyncho
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from astropy.io import fits
from astropy.table import Table

from carpyncho_like.catalog.models.features import RELEASED_FEATURES
from carpyncho_like.catalog.queries import tile_names
from carpyncho_like.release.tile_tables import light_curves
from carpyncho_like.repository.candidates import read_variables
from tests.engine.test_engine import probed, wait_for
from tests.support.commands import cli
from tests.support.curves import simulated, wave
from tests.support.servers import PostgresServer, file_server, serving
from tests.support.verdicts import give_verdict

MARKUP = "=<img src=x onerror=alert(1)> &amp; </TD>"


@pytest.fixture(scope="module")
def released(b278, tmp_path_factory):
    """A release of b278, and the address that serves it."""
    folder = tmp_path_factory.mktemp("served") / "dr1"
    with serving(file_server(folder)) as url:
        b278("release", "create", "DR1", "-o", folder, "--base-url", url)
        yield folder, url


def data_files(folder):
    files = json.loads((Path(folder) / "manifest.json").read_text())["files"]
    return {
        name: entry
        for name, entry in files.items()
        if name.startswith(("candidates.", "variables.", "tiles/", "hats/"))
    }


def read_table(path):
    return Table.read(path, format="ascii.mrt" if path.suffix == ".mrt" else None)


@pytest.mark.parametrize("ending", ["parquet", "fits", "vot", "mrt", "csv"])
def test_every_format_holds_the_variables_and_their_distances(b278, released, ending):
    table = read_table(released[0] / f"variables.{ending}")
    expected = b278.catalog().dropna(subset="var_type")
    assert table["source_id"].tolist() == expected.source_id.tolist()
    assert table.colnames == read_table(released[0] / f"candidates.{ending}").colnames
    found = table.to_pandas()
    for name in ("distance_systematic_kpc", "is_blended", "feh_c09"):
        np.testing.assert_allclose(
            found[name].astype(float), expected[name].astype(float), atol=1e-4
        )
    for name in ("var_type", "distance_reason", "fit_type", "oosterhoff"):
        texts = np.ma.filled(table[name].astype(str), "")
        assert texts.tolist() == expected[name].fillna("").tolist()


def test_a_star_stands_once_among_the_variables_though_its_primary_has_no_type(any_survey):
    t, mag, err = wave()
    curve = pd.DataFrame({"hmjd": t, "mag": mag, "err": err, "ra": 270.0, "dec": -30.0})
    flat = curve.assign(id="flat", mag=wave(amplitude=0)[1])
    any_survey.add(pd.concat([flat, curve[1:].assign(id="long"), curve[2:].assign(id="short")]))
    any_survey.run()
    with any_survey.workspace.database.connect() as db:
        db.exec_driver_sql("update candidate set is_candidate = false")
        assert read_variables(db, tile_names(db, [])).name.tolist() == ["long"]
    assert any_survey.value("select name from catalog where is_primary") == "flat"


@pytest.mark.parametrize(
    ("name", "column", "unit"),
    [
        ("candidates", "distance_systematic_kpc", "kpc"),
        ("variables", "period", "d"),
        ("tiles/b278/light_curves", "mag", "mag"),
        ("tiles/b278/features", "PeriodLS", "d"),
    ],
)
def test_astropy_and_pandas_read_the_same_parquet_table(released, name, column, unit):
    table = Table.read(released[0] / f"{name}.parquet")
    frame = pd.read_parquet(released[0] / f"{name}.parquet")
    assert table[column].unit == unit
    assert frame.isna().any(axis=None)
    pd.testing.assert_frame_equal(table.to_pandas().isna(), frame.isna())


def test_the_manifest_names_the_distance_scale_and_claims_no_licence(released):
    manifest = json.loads((released[0] / "manifest.json").read_text())
    assert "Bhardwaj" in manifest["distances"]["relation"]
    assert "Alonso" in manifest["distances"]["extinction_law"]
    assert manifest["licence"] is None
    assert "- Licence: not stated" in (released[0] / "README.md").read_text()


@pytest.mark.parametrize("ending", ["fits", "vot", "mrt", "csv"])
def test_every_format_holds_the_catalogue(b278, released, ending):
    table = read_table(released[0] / f"candidates.{ending}")
    expected = b278.catalog().query("is_candidate == 1")
    assert table["source_id"].tolist() == expected.source_id.tolist()
    assert np.array(table["is_new"], bool).tolist() == expected.vs_type.isna().tolist()
    np.testing.assert_allclose(
        np.ma.filled(table["distance_kpc"], np.nan), expected.distance_kpc, atol=1e-4
    )
    if ending != "csv":
        assert table["period"].unit == "d"
        assert table["ra"].description == "Right ascension (J2000)"
    if ending in ("fits", "vot"):
        assert table["ra"].meta["ucd"] == "pos.eq.ra;meta.main"
    if ending == "fits":
        assert fits.getval(released[0] / "candidates.fits", "TUCD4", 1) == "pos.eq.ra;meta.main"


def test_parquet_fields_carry_their_units(b278, released):
    table = pq.read_table(released[0] / "candidates.parquet")
    assert (
        table["source_id"].to_pylist()
        == b278.catalog().query("is_candidate == 1").source_id.tolist()
    )
    assert table.field("period").metadata[b"unit"] == b"d"
    assert (
        pq.read_schema(released[0] / "tiles/b278/light_curves.parquet")
        .field("mag")
        .metadata[b"ucd"]
        == b"phot.mag"
    )


def test_the_same_catalogue_gives_the_same_bytes_and_no_secret(any_b278, released):
    any_b278.set(ALERT_TO=["https://example.org/hush"], ALERTS=[])
    any_b278("release", "create", "again", "-o", "again")
    assert data_files("again") == data_files(released[0])
    manifest = Path("again/manifest.json").read_text()
    assert not any(
        secret in manifest for secret in (PostgresServer.PASSWORD, "hush", str(any_b278.root))
    )
    assert [row["name"] for row in json.loads(manifest)["inputs"]] == [
        "light_curves.parquet",
        "stars.csv",
    ]
    assert "never changes" in any_b278.refusal("release", "create", "again", "-o", "again")


@pytest.mark.parametrize(
    "name", ["candidates.csv", "hats/collection.properties", "index.json", "manifest.json"]
)
def test_verify_notices_any_difference(released, name):
    folder = shutil.copytree(released[0], Path("copy"))
    cli("release", "verify", folder)
    (folder / name).write_bytes((folder / name).read_bytes().replace(b"a", b"b", 1))
    assert f"changed: {name}" in cli("release", "verify", folder, code=1).out
    (folder / name).unlink()
    assert f"missing: {name}" in cli("release", "verify", folder, code=1).out


@pytest.mark.filterwarnings("ignore")
def test_carpynchos_own_client_reads_it(released, tmp_path):
    client = carpyncho.Carpyncho(
        index_url=f"{released[1]}/index.json", cache_path=tmp_path / "cache"
    )
    assert client.list_tiles() == ("b278", "others")
    features, points = client.get_catalog("b278", "features"), client.get_catalog("b278", "lc")
    assert list(features) == [
        "id",
        "cnt",
        "ra_k",
        "dec_k",
        "vs_type",
        "vs_catalog",
        *RELEASED_FEATURES,
    ]
    assert len(features) == 424
    assert features.vs_type.notna().all()
    assert len(points) == 49_102
    assert points.pwp_stack_src_id.is_unique
    assert client.get_catalog("others", "cpy_rr_v1").prob.is_monotonic_decreasing
    client.cache.close()


@pytest.mark.parametrize(
    "name", ["tiles/b278/light_curves.parquet", "carpyncho/lc_obs_b278.parquet.bz2"]
)
def test_importing_a_release_gives_the_same_periods(b278, released, survey, name):
    survey("import", released[0] / name)
    survey.run()
    query = 'select source_id, "PeriodLS" from feature order by 1'
    pd.testing.assert_frame_equal(survey.sql(query), b278.sql(query), check_exact=True)


def test_unfinished_tiles_are_refused_and_finished_ones_are_not(survey):
    (probed(survey, "a", "b").root / "broken").touch()
    assert "probe of a has pending work" in survey.refusal("release", "create", "x", "-o", "x")
    survey("run", code=1)
    assert "probe of a has failed work" in survey.refusal("release", "create", "x", "-o", "x")
    survey("release", "create", "x", "-o", "x", "--tile", "b", "--base-url", "https://example.org")
    assert data_files("x")["candidates.csv"]["rows"] == 0


def test_it_is_one_snapshot_while_the_catalogue_changes(any_b278, released, monkeypatch):
    def change_first(db, tile):
        any_b278.add(simulated(3)[1], "--tile", "b278")
        return light_curves(db, tile)

    monkeypatch.setattr("carpyncho_like.release.tile_tables.light_curves", change_first)
    any_b278("release", "create", "x", "-o", "x")
    assert data_files("x") == data_files(released[0])


def test_a_killed_release_leaves_no_part(own_b278, tmp_path):
    with own_b278.start("release", "create", "x", "-o", tmp_path / "x") as process:
        wait_for(lambda: any(tmp_path.glob(".x.draft/*")))
        process.kill()
    assert not (tmp_path / "x").exists()
    own_b278("release", "create", "x", "-o", tmp_path / "x")
    assert not any(tmp_path.glob(".*"))


def test_a_reviewers_note_stays_text(own_b278):
    with own_b278.workspace.database.connect() as db:
        give_verdict(db, 32780000005228, "someone", "RRab", MARKUP)
    own_b278.run()
    own_b278("release", "create", "x", "-o", "x")
    assert f",'{MARKUP}," in Path("x/candidates.csv").read_text()
    assert MARKUP in Table.read("x/variables.vot")["note"]


def test_verifying_loads_no_hats(released):
    command = [sys.executable, "-X", "importtime", "-m", "carpyncho_like", "release", "verify"]
    done = subprocess.run([*command, released[0]], capture_output=True, text=True, check=True)
    assert "carpyncho_like.errors" in done.stderr
    assert "hats" not in done.stderr
