import shutil
import zipfile

import pandas as pd
import pytest

from carpyncho_like.engine.ledger import fingerprint
from carpyncho_like.engine.stored_files import NO_ROWS, StoredFile
from carpyncho_like.formats.store.model_files import BUNDLED
from carpyncho_like.operations.simulate import SimulatedTile
from carpyncho_like.support.files import checksum
from tests.support.commands import Survey

POINTS = "select source_id, band, hmjd, mag from observation order by 1, 2, 3"


def emptied(path):
    path.write_bytes(b"")


def halved(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def flipped(path):
    content = bytearray(path.read_bytes())
    place = len(content) // 3
    if path.suffix == ".npz":  # Much of a small archive is headers, whose dates mean nothing.
        with zipfile.ZipFile(path) as archive:
            largest = max(archive.infolist(), key=lambda member: member.compress_size)
        place = largest.header_offset + largest.compress_size
    content[place] ^= 1
    path.write_bytes(content)


def deleted(path):
    path.unlink()


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    survey = Survey(tmp_path_factory.mktemp("stored") / "survey")
    tile = SimulatedTile("b278", 50, 2, 0.02, 0)
    tile.write_tables(survey.root, 1)
    for visit in range(2):
        tile.write_visit(survey.root, visit)
    survey.run()
    return survey


@pytest.fixture
def copy(finished, survey):
    shutil.copytree(finished.root, survey.root, dirs_exist_ok=True)
    return survey


def redo(survey, *steps):
    """Make these steps read their stored inputs again."""
    with survey.workspace.database.connect() as db:
        for step in steps:
            db.exec_driver_sql(f"update unit set fingerprint = 'old' where step = '{step}'")
        db.exec_driver_sql("update revision set settled = null")


@pytest.mark.parametrize(
    ("step", "reader", "damage"),
    [
        ("match", "curves", emptied),
        ("match", "curves", halved),
        ("match", "curves", flipped),
        ("match", "curves", deleted),
        ("pawprints", "match", flipped),
        ("positions", "tag", flipped),
        ("known", "tag", flipped),
        ("extinction", "reddening", halved),
        ("trends", "features", emptied),
    ],
)
def test_a_damaged_file_is_made_again_in_the_same_run(finished, copy, step, reader, damage):
    files = {path: checksum(path) for path in copy.root.glob(f"store/tiles/*/{step}/*")}
    for path in files:
        damage(path)
    redo(copy, reader)
    assert copy.run()[step] == len(files)
    assert {path: checksum(path) for path in files} == files
    pd.testing.assert_frame_equal(copy.sql(POINTS), finished.sql(POINTS))
    assert copy.run() == {}


def test_the_only_copy_fails_by_name_until_its_input_is_back(finished, copy):
    shutil.move(copy.root / "input/b278/pawprints", copy.root / "aside")
    stored = min(copy.root.glob("store/tiles/b278/pawprints/*"))
    flipped(stored)
    redo(copy, "match")
    assert f"{stored} is damaged" in copy("run", code=1).err
    pd.testing.assert_frame_equal(copy.sql(POINTS), finished.sql(POINTS))
    shutil.move(copy.root / "aside", copy.root / "input/b278/pawprints")
    assert copy.run() == {"pawprints": 1, "match": 1}


@pytest.mark.parametrize(
    ("step", "has_rows", "damage"),
    [("match", False, flipped), ("positions", True, flipped), ("known", True, halved)],
)
def test_files_named_by_the_first_version_are_checked(copy, step, has_rows, damage):
    path = min(copy.root.glob(f"store/tiles/*/{step}/*"))
    digest = fingerprint("some rows" if has_rows else NO_ROWS, checksum(path))
    file = StoredFile(step, "b278", "", digest, path, has_rows)
    assert file.is_whole()
    damage(path)
    assert not file.is_whole()


def test_a_card_is_restored_and_lost_arrays_are_named(survey):
    survey("models", "add", "mine", "--from", BUNDLED["classifier"].folder)
    folder = survey.root / "store/models/mine"
    card = (folder / "card.json").read_text()
    emptied(folder / "card.json")
    deleted(folder / "arrays.npz")
    assert "arrays.npz is missing" in survey.refusal("models", "use", "mine")
    assert (folder / "card.json").read_text() == card
