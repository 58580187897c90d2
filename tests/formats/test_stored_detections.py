import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from carpyncho_like.formats.store import detections
from carpyncho_like.formats.store.blocks import compress_integers, decompress_integers
from carpyncho_like.formats.store.matches import Matches, read_matches, write_matches
from carpyncho_like.formats.store.photometry_records import pack_photometry, unpack_err, unpack_mag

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
    measured = detections.read_measurements(tmp_path / "stored", rows)
    assert np.abs(stars.ra.to_numpy()[rows] - found["ra"]).max() < MILLIARCSECOND_DEG
    assert np.abs(stars.dec.to_numpy()[rows] - found["dec"]).max() < MILLIARCSECOND_DEG
    assert np.abs(measured.hmjd - found["hmjd"]).max() < SECOND_DAYS / 3
    assert (measured.chip == found["chip"]).all()
    for aperture, name in enumerate(detections.MAGS):
        assert np.abs(unpack_mag(measured.photometry, aperture) - found[name]).max() < 0.00036
    assert np.abs(unpack_err(measured.photometry, 2) - found["err3"]).max() < 0.000051
    for aperture in (0, 1, 3, 4):
        ratio = unpack_err(measured.photometry, aperture) / found[detections.ERRS[aperture]]
        assert np.abs(ratio - 1).max() < 0.022


def test_what_is_no_measurement_stays_none_and_no_error_becomes_zero():
    mag = np.array([np.nan, np.inf, 99.999, -70, 14, 14, 14, 14], np.float32)
    err = np.array([0.1, 0.1, 0.1, 0.1, np.nan, 7, 0, 1e-7], np.float32)
    records = pack_photometry([mag] * 5, [err] * 5)
    for aperture in range(5):
        assert np.isnan(unpack_mag(records, aperture)).tolist() == [True] * 7 + [False]
        assert unpack_err(records, aperture)[-1] == pytest.approx(1e-4)


@given(st.lists(st.integers(-(2**61), 2**61)))
def test_integers_come_back_exactly(values):
    block = compress_integers(np.array(values, np.int64))
    assert decompress_integers(memoryview(block)).tolist() == values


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
