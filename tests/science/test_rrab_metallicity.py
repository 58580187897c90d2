"""The errors of [Fe/H] from Ks, and the distances that follow from it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from carpyncho_like.science.rrlyrae.fit import fit_rrab
from carpyncho_like.science.rrlyrae.metallicity import (
    SCALE_OFFSETS_DEX,
    from_c09,
    metallicity,
    to_c09,
)
from carpyncho_like.science.rrlyrae.results import U
from tests.support.abundances import against_spectroscopy, differences_of_halves, rms
from tests.support.rrab import MODEL, TRUE_U, rrab


@pytest.mark.parametrize(("scale", "expected"), [("DG22", -1.42), ("J95", -1.603), ("C09", -1.5)])
def test_every_scale_converts_to_carrettas_and_back(scale, expected):
    model = replace(MODEL, feh_scale=scale, feh_offset=SCALE_OFFSETS_DEX[scale])
    feh_c09 = to_c09(np.array([-1.5]), model)
    assert feh_c09 == pytest.approx([expected])
    assert from_c09(feh_c09, scale) == pytest.approx([-1.5])


def test_the_bundled_model_gives_feh_on_carrettas_scale_too():
    found = metallicity(pd.DataFrame([TRUE_U], columns=U).assign(period=0.55), MODEL)
    assert found.feh_c09[0] == pytest.approx(found.feh[0] + 0.08)


def test_the_error_against_spectroscopy_is_that_of_the_manual_and_of_feh_err(data):
    stars = against_spectroscopy(data, MODEL)
    error = stars.feh - stars.catalogued
    assert error.count() == 17
    assert error.abs().mean() == pytest.approx(0.2, abs=0.005)
    assert rms(error / stars.feh_err) == pytest.approx(1, abs=0.2)


def test_halves_of_real_noisy_curves_mostly_agree_within_their_noise(data):
    """A ratchet: it would be 95% if the points' errors were normal and independent."""
    differences = differences_of_halves(data, MODEL)
    assert (differences.abs() < 2).mean() > 0.85


def test_a_star_gets_the_same_values_alone_and_in_a_batch():
    fits = fit_rrab(rrab(300, 0.03), np.full(300, 0.55), MODEL.shapes)[0]
    alone = metallicity(fits[-1:], MODEL)
    pd.testing.assert_frame_equal(alone, metallicity(fits, MODEL)[-1:], check_exact=True)


def test_errors_match_the_scatter():
    fits = fit_rrab(rrab(300, 0.03), np.full(300, 0.55), MODEL.shapes)[0]
    found = metallicity(fits, MODEL)
    assert found.feh_noise.median() == pytest.approx(found.feh.std(), rel=0.25)
    assert fits.ks_mean_err.median() == pytest.approx(fits.ks_mean.std(), rel=0.2)


@pytest.mark.parametrize("noise_mag", [0.005, 0.1])
def test_the_error_of_feh_covers_the_truth_as_one_sigma_should(noise_mag):
    """The truth is the noiseless star's value, missed by a calibration that is good to 0.25 dex."""
    fits = fit_rrab(rrab(400, noise_mag), np.full(400, 0.55), MODEL.shapes)[0]
    found = metallicity(fits, MODEL).dropna(subset="feh")
    noiseless = metallicity(pd.DataFrame([TRUE_U], columns=U).assign(period=0.55), MODEL).feh[0]
    truth = noiseless + np.random.default_rng(2).normal(0, 0.25, len(found))
    covered = (found.feh - truth).abs() < found.feh_err
    assert covered.mean() == pytest.approx(0.68, abs=0.08)
