import itertools
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from astropy.io import fits
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from carpyncho_like.operations.simulate import SimulatedTile
from carpyncho_like.science.detections.matching import SkyIndex
from tests.support.commands import Survey, cli
from tests.support.verdicts import give_verdict

POINTS = "select * from observation order by source_id, band, hmjd"


@dataclass(frozen=True)
class RawTile:
    input: Path
    truth: pd.DataFrame


@pytest.fixture(scope="module")
def raw(tmp_path_factory):
    """The files of 200 stars on 10 visits, and the truth."""
    root = tmp_path_factory.mktemp("raw")
    tile = SimulatedTile("b278", 200, 10, 0.02, 0)
    tile.write_tables(root, 1)
    for visit in range(10):
        tile.write_visit(root, visit)
    return RawTile(root / "input", tile.truth)


def pawprints(raw):
    return sorted(raw.input.glob("b278/pawprints/*"))


def give(survey, raw, *paths):
    survey.set(MIN_POINTS=10)
    for path in paths:
        target = survey.root / "input" / path.relative_to(raw.input)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, target)
    return survey


def with_master(survey, raw, count=18):
    return give(survey, raw, raw.input / "b278/master.dat", *pawprints(raw)[:count])


@pytest.fixture(scope="module")
def at_once(raw, tmp_path_factory):
    survey = give(Survey(tmp_path_factory.mktemp("whole") / "survey"), raw, *raw.input.rglob("*.*"))
    survey.run()
    return survey


def test_curves_match_the_truth(at_once, raw):
    catalog = at_once.catalog()
    truth = raw.truth
    assert catalog.source_id.tolist() == (32_780_000_000_000 + truth.row).tolist()
    assert catalog.vs_type.fillna("").tolist() == truth.vs_type.tolist()
    assert catalog.n_obs.median() >= 17
    assert (catalog.ks_mean - truth.ks_mean).abs().median() < 0.03
    points = at_once.sql(POINTS)
    assert set(points.chip.dropna()) == set(range(1, 17))
    assert set(points.pawprint.dropna()) == {path.stem for path in pawprints(raw)}
    colours = at_once.sql("select n09_jk_color, ppmb from feature order by source_id")
    assert colours.n09_jk_color.median() == pytest.approx(0.46, abs=0.05)
    assert colours.ppmb.dropna().between(0, 1).all()


@settings(
    max_examples=2,
    phases=[Phase.generate],
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(st.randoms(use_true_random=True))
def test_parts_in_any_order_equal_loading_at_once(at_once, raw, new_survey, random):
    survey = new_survey()
    files = sorted(raw.input.rglob("*.*"))
    random.shuffle(files)
    for first, stop in itertools.pairwise([0, *sorted(random.sample(range(len(files)), 2)), None]):
        give(survey, raw, *files[first:stop]).run()
        for loaded in survey.root.glob("input/b278/pawprints/*"):
            loaded.unlink()
    pd.testing.assert_frame_equal(survey.catalog(), at_once.catalog(), check_exact=True)
    pd.testing.assert_frame_equal(survey.sql(POINTS), at_once.sql(POINTS), check_exact=True)


def test_removing_a_pawprint_equals_never_having_had_it(raw, new_survey):
    had = with_master(new_survey(), raw)
    never = with_master(new_survey(), raw)
    extra = pawprints(raw)[30]
    give(had, raw, extra).run()
    before = had.sql(POINTS)
    had("remove", extra.name)
    had.run()
    never.run()
    pd.testing.assert_frame_equal(had.sql(POINTS), never.sql(POINTS))
    pd.testing.assert_frame_equal(had.catalog(), never.catalog())
    assert len(list(had.root.glob("store/**/*.*"))) == len(list(never.root.glob("store/**/*.*")))
    had("load", had.root / "input/b278/pawprints" / extra.name)
    had.run()
    pd.testing.assert_frame_equal(had.sql(POINTS), before)


def test_a_removed_tile_stays_out_until_it_is_loaded_by_name(survey, raw):
    with_master(survey, raw, 2).run()
    survey("remove", "b278")
    assert survey.run() == {}
    survey("load", survey.root / "input/b278/pawprints" / pawprints(raw)[0].name)
    survey.run()
    assert survey.value("select count(*) from pawprint") == 1
    assert "has no sources" in survey.refusal("release", "create", "x", "-o", "x")
    survey("load", "b278")
    assert len(survey.catalog()) == 200


def test_a_new_visit_reads_no_old_file_and_touches_no_other_tile(survey, raw):
    with_master(survey, raw)
    shutil.copytree(survey.root / "input/b278", survey.root / "input/b279")
    survey.run()
    done = give(survey, raw, *pawprints(raw)[18:24]).run()
    assert done["pawprints"] == 6
    assert done["match"] == 6
    assert done["curves"] == 1
    assert done["features"] == 1
    catalog = survey.catalog()
    primary = catalog[catalog.is_primary == 1]
    assert len(catalog) == 400
    assert len(primary) == 200
    assert set(primary.tile) == {"b278"}
    survey("remove", "b278")
    assert survey.catalog().is_primary.all()


def test_the_same_bytes_change_nothing_and_new_bytes_replace(survey, raw):
    with_master(survey, raw, 1).run()
    (path,) = survey.root.glob("input/b278/pawprints/*")
    os.utime(path, (0, 0))
    assert survey.run() == {"pawprints": 1}
    shutil.copy(pawprints(raw)[40], path)
    survey.run()
    mjd = survey.sql("select mjd from pawprint").mjd.item()
    hmjd = survey.sql("select hmjd from observation where band = 'Ks'").hmjd
    assert (hmjd - mjd).abs().max() < 0.006  # The time that light takes from the Sun.


def test_the_masters_j_gives_way_to_its_own_pawprint(survey, raw):
    query = "select source_id, count(*) n, count(pawprint) traced from observation where band = 'J' group by 1"
    with_master(survey, raw, 6).run()
    assert survey.sql(query)[["n", "traced"]].drop_duplicates().values.tolist() == [[1, 0]]
    with_master(survey, raw, 12).run()
    found = survey.sql(query)
    assert (found.traced > 0).mean() > 0.9
    assert ((found.traced == found.n) | (found.n == 1)).all()


def test_a_new_master_keeps_ids_by_position(any_survey, raw):
    with_master(any_survey, raw).run()
    before = any_survey.catalog().set_index("source_id")
    (any_survey.root / "input/b278/master.dat").unlink()
    stars = pd.concat(
        [pd.DataFrame({"ra": [1.0], "dec": [2.0]}), raw.truth[["ra", "dec"]][:150][::-1]]
    )
    stars.to_csv(any_survey.root / "input/b278/new.csv", index=False)
    any_survey.run()
    after = any_survey.catalog().set_index("source_id")
    assert after.index.tolist() == [*before.index[:150], 32_780_000_000_201]
    assert after.n_obs.tolist() == [*before.n_obs[:150], 0]


def replace_master(survey, stars):
    (survey.root / "input/b278/master.dat").write_text(stars[["ra", "dec"]].to_csv(index=False))


@pytest.mark.parametrize("count", [0, 6])
def test_a_master_of_another_field_changes_nothing(any_survey, raw, count):
    with_master(any_survey, raw, count).run()
    before = any_survey.catalog()
    replace_master(any_survey, raw.truth.assign(ra=raw.truth.ra + 7))
    assert "master.dat: it is of another field" in any_survey("run", code=1).err
    replace_master(any_survey, raw.truth.assign(dec=raw.truth.dec + 1.05 / 3600))
    assert 'over 1" from those' in any_survey("run", code=1).err
    pd.testing.assert_frame_equal(any_survey.catalog(), before)


def test_a_first_master_is_judged_by_the_pawprints_that_come_with_it(survey, raw):
    replace_master(with_master(survey, raw, 6), raw.truth.assign(ra=raw.truth.ra + 7))
    assert "another field than the pawprints" in survey("run", code=1).err
    assert survey.value("select count(*) from source") == 0


def test_the_right_master_replaces_a_wrong_one_that_came_before_the_pawprints(survey, raw):
    replace_master(with_master(survey, raw, 0), raw.truth.assign(ra=raw.truth.ra + 7))
    survey.run()
    give(survey, raw, *pawprints(raw)[:6])
    assert "another field than the pawprints" in survey("run", code=1).err
    replace_master(survey, raw.truth)
    survey.run()
    assert survey.catalog().n_obs.median() >= 2


def test_one_exposure_in_two_files_counts_once(survey, raw):
    with_master(survey, raw, 2).run()
    before = survey.sql(POINTS)
    older = pawprints(raw)[0].read_bytes().replace(b"CASUVERS= '1.5", b"CASUVERS= '1.3")
    (survey.root / "input/b278/pawprints/older.fits").write_bytes(older)
    survey.run()
    pd.testing.assert_frame_equal(survey.sql(POINTS), before)
    assert "older is the same exposure as" in survey("status").out


def test_a_copy_whose_time_is_off_by_seconds_repeats_no_point(survey, raw):
    with_master(survey, raw, 2).run()
    before = survey.sql(POINTS)
    copy = survey.root / "input/b278/pawprints/copy.fits"
    with fits.open(pawprints(raw)[0]) as parts:
        parts[0].header["MJD-OBS"] += 3 / 86_400
        parts.writeto(copy)
    survey.run()
    assert "same exposure" not in survey("status").out
    pd.testing.assert_frame_equal(survey.sql(POINTS), before)


def test_zero_points_that_name_no_pawprint_are_reported(survey, raw):
    folder = with_master(survey, raw, 1).root / "input/b278/zero_points"
    folder.mkdir()
    late = pawprints(raw)[1]
    rows = f"pawprint,correction\n{pawprints(raw)[0].name},0.1\n{late.name},0.1\n"
    (folder / "mine.csv").write_text(rows)
    note = f"1 of its 2 names match no pawprint of b278, and correct nothing: {late.name[:15]}"
    assert note in survey("load").err
    assert note in survey("status").out
    give(survey, raw, late).run()
    assert "no pawprint" not in survey("status").out


def test_a_master_is_built_from_the_pawprints(survey, raw):
    give(survey, raw, *pawprints(raw))("master", "b278")
    survey.run()
    found = survey.catalog()
    matched, _ = SkyIndex.of(found.ra.to_numpy(), found.dec.to_numpy()).match(
        raw.truth.ra, raw.truth.dec
    )
    assert len(matched) == len(found)
    assert len(found) >= 197


def test_zero_points_correct_one_chip(survey, raw):
    with_master(survey, raw).run()
    before = survey.sql(POINTS)
    name = pawprints(raw)[0].stem
    folder = survey.root / "input/b278/zero_points"
    folder.mkdir()
    (folder / "mine.csv").write_text(f"pawprint,chip,correction\n{name[:15]},6,0.05\n")
    assert "match" not in survey.run()
    shutil.copy(folder / "mine.csv", folder / "renamed.csv")
    survey.run()
    chosen = (before.pawprint == name) & (before.chip == 6)
    assert chosen.any()
    np.testing.assert_allclose(
        survey.sql(POINTS).raw_mag - before.raw_mag, 0.05 * chosen, atol=1e-9
    )


def test_raw_and_imported_curves_never_share_a_tile(survey, raw):
    with_master(survey, raw, 1).run()
    pd.DataFrame({"t": [1], "mag": [14], "err": [0.1]}).to_csv("a.csv")
    assert "holds the survey's raw files" in survey.refusal("import", "a.csv", "--tile", "b278")


def test_simulate_never_overwrites(survey):
    survey("simulate", "--sources", 20, "--visits", 1)
    assert "exists" in survey.refusal("simulate")
    assert "other tiles" in survey.refusal("demo", survey.root)


def test_the_demo_finds_its_rr_lyrae():
    summary = cli("demo").out.splitlines()[-1].split()
    found = int(summary[1])
    simulated = int(summary[3])
    others = int(summary[7])
    assert simulated == 20
    assert found >= 14
    assert others <= 4


def test_a_half_copied_master_costs_no_id_and_no_verdict(any_survey, raw):
    survey = with_master(any_survey, raw, 2)
    survey.run()
    before = survey.catalog()
    master = survey.root / "input/b278/master.dat"
    whole = master.read_text()
    half = "".join(whole.splitlines(keepends=True)[:50])
    for text in (half, whole):
        master.write_text(text)
        survey.run()
    pd.testing.assert_frame_equal(survey.catalog(), before)
    with survey.workspace.database.connect() as db:
        give_verdict(db, 32_780_000_000_200, "someone", None, "")
    master.write_text(half)
    assert "has a verdict" in survey("run", code=1).err
    master.write_text(whole)
    shutil.copytree(master.parent, survey.root / "input/b279")
    survey.run()
    assert survey.value("select count(verdict) from catalog") == 2


def test_another_database_spares_loaded_files_and_lost_ones_are_made_again(
    survey, raw, monkeypatch
):
    with_master(survey, raw, 3).run()
    shutil.rmtree(survey.root / "input/b278/pawprints")
    with monkeypatch.context() as patch:
        patch.setenv("CARPYNCHO_DATABASE_URL", "sqlite:///other.db")
        survey("db", "upgrade")
        survey.run()
    give(survey, raw, pawprints(raw)[3]).run()
    assert survey.value("select count(distinct pawprint) from observation") == 4


def test_a_copy_stands_in_for_its_removed_original(survey, raw):
    assert with_master(survey, raw, 1).run()["pawprints"] == 1
    shutil.copy(pawprints(raw)[0], survey.root / "input/b278/pawprints/z.fits")
    survey.run()
    survey("remove", pawprints(raw)[0].name)
    survey.run()
    assert survey.sql("select name from pawprint").name.tolist() == ["z"]


def test_a_replaced_pawprint_is_never_read_by_the_rows_of_the_old_one(survey, raw):
    with_master(survey, raw, 2).run()
    replaced, other = pawprints(raw)[:2]
    shutil.copy(pawprints(raw)[40], survey.root / "input/b278/pawprints" / replaced.name)
    survey.run("--step", "pawprints", "--step", "curves")
    assert set(survey.sql(POINTS).pawprint.dropna()) == {other.stem}
    survey.run()
    assert set(survey.sql(POINTS).pawprint.dropna()) == {other.stem, replaced.stem}
