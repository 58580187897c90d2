import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from carpyncho_like.formats.store import detections
from carpyncho_like.formats.store.blocks import compress_integers, decompress_integers
from carpyncho_like.formats.store.matches import Matches, read_matches, write_matches
from carpyncho_like.formats.store.photometry_records import (
    MAIN_RECORD,
    OTHER_APERTURES,
    OTHERS_RECORD,
    pack_main,
    pack_others,
    unpack_err,
    unpack_mag,
)

ROWS = 20_000
SECOND_DAYS = 1 / 86_400
MILLIARCSECOND_DEG = 1 / 3_600_000


def made_up(ra_deg, dec_deg):
    """A pawprint in no order, whose main magnitudes rise with the row, and so tell it."""
    rng = np.random.default_rng(0)
    found = {
        "chip": rng.integers(1, 17, ROWS, np.uint8),
        "ra": (ra_deg + rng.uniform(-0.7, 0.7, ROWS)) % 360,
        "dec": dec_deg + rng.uniform(-0.7, 0.7, ROWS),
        "hmjd": 55_000.3 + rng.uniform(-7, 7, ROWS) * SECOND_DAYS,
        "class": rng.integers(-9, 2, ROWS, np.int8),
        "saturated": rng.random(ROWS) < 0.01,
        "bad_pixels": rng.random(ROWS) < 0.01,
    }
    for mag, err in zip(detections.MAGS, detections.ERRS, strict=True):
        found[mag] = rng.uniform(-4.9, 39.9, ROWS).astype(np.float32)
        found[err] = (10 ** rng.uniform(-3.9, 0.69, ROWS)).astype(np.float32)
    found[detections.MAIN_MAG] = np.linspace(5, 35, ROWS, dtype=np.float32)
    return found


@pytest.mark.parametrize(("ra_deg", "dec_deg"), [(270, -30), (0, 0), (10, 89)])
def test_detections_come_back_well_within_their_noise(tmp_path, ra_deg, dec_deg):
    found = made_up(ra_deg, dec_deg)
    detections.write_detections(found, tmp_path / "stored")
    stars = detections.read_stars(tmp_path / "stored")
    rows = np.argsort(stars.mag.to_numpy())
    every_row = [np.arange(ROWS)]
    main = detections.read_measurements([tmp_path / "stored"], every_row, MAIN_RECORD)
    others = detections.read_measurements([tmp_path / "stored"], every_row, OTHERS_RECORD)
    assert np.abs(stars.ra.to_numpy()[rows] - found["ra"]).max() < MILLIARCSECOND_DEG
    assert np.abs(stars.dec.to_numpy()[rows] - found["dec"]).max() < MILLIARCSECOND_DEG
    assert np.abs(main.runs.hmjd[main.run[rows]] - found["hmjd"]).max() < SECOND_DAYS / 3
    assert (main.runs.chip[main.run[rows]] == found["chip"]).all()
    assert np.abs(unpack_mag(main.photometry[rows]) - found["mag3"]).max() < 0.00036
    assert np.abs(unpack_err(main.photometry[rows]) - found["err3"]).max() < 0.000051
    mags = unpack_mag(others.photometry[rows])
    errs = unpack_err(others.photometry[rows])
    for column, aperture in enumerate(OTHER_APERTURES):
        assert np.abs(mags[:, column] - found[detections.MAGS[aperture]]).max() < 0.00036
        assert np.abs(errs[:, column] / found[detections.ERRS[aperture]] - 1).max() < 0.022


@pytest.mark.parametrize("record", [MAIN_RECORD, OTHERS_RECORD])
def test_a_few_rows_or_many_of_several_files_are_as_in_the_whole(tmp_path, record):
    path = tmp_path / "stored"
    detections.write_detections(made_up(270, -30), path)
    whole = detections.read_measurements([path], [np.arange(ROWS)], record)
    rows_of_each = [np.array([0, 7_000, ROWS - 1]), np.arange(0), np.arange(5, ROWS, 100)]
    picked = detections.read_measurements([path] * 3, rows_of_each, record)
    rows = np.concatenate(rows_of_each)
    assert picked.photometry.tobytes() == whole.photometry[rows].tobytes()
    assert (picked.runs.hmjd[picked.run] == whole.runs.hmjd[whole.run[rows]]).all()
    assert (picked.runs.chip[picked.run] == whole.runs.chip[whole.run[rows]]).all()
    assert picked.runs.pawprint[picked.run].tolist() == [0] * 3 + [2] * 200


def test_what_is_no_measurement_stays_none_and_no_error_becomes_zero():
    mag = np.array([np.nan, np.inf, 99.999, -70, 14, 14, 14, 14], np.float32)
    err = np.array([0.1, 0.1, 0.1, 0.1, np.nan, 7, 0, 1e-7], np.float32)
    for records in (pack_main(mag, err), pack_others([mag] * 4, [err] * 4)):
        assert np.isnan(unpack_mag(records)[:-1]).all()
        assert unpack_mag(records)[-1] == pytest.approx(14, abs=0.00036)
        assert unpack_err(records)[-1] == pytest.approx(1e-4)


@given(st.lists(st.integers(-(2**61), 2**61)))
def test_integers_come_back_exactly(values):
    block = compress_integers(np.array(values, np.int64))
    assert decompress_integers(block).tolist() == values


def test_each_batch_reads_its_own_matches_of_the_pawprint_that_was_matched(tmp_path):
    path = tmp_path / "matches"
    matches = Matches(numbers=np.array([9_999_999_999, 7, 3]), rows=np.array([0, 5, 70_000]))
    write_matches(matches, np.array([2, 0, 2]), "digest", path)
    by_batch = [read_matches(path, batch, "digest") for batch in range(4)]
    assert [each.numbers.tolist() for each in by_batch] == [[7], [], [9_999_999_999, 3], []]
    assert [each.rows.tolist() for each in by_batch] == [[5], [], [0, 70_000], []]
    assert read_matches(path, 2, "another").rows.tolist() == []


def test_a_pawprint_may_match_nothing(tmp_path):
    nothing = np.empty(0, np.int64)
    write_matches(Matches(nothing, nothing), nothing, "digest", tmp_path / "matches")
    assert read_matches(tmp_path / "matches", 0, "digest").rows.tolist() == []
