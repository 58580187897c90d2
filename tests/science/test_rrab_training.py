"""Training RRab shapes and networks."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from carpyncho_like.operations.train_rrab import Recipe
from carpyncho_like.science.rrlyrae import train_networks, train_shapes
from carpyncho_like.science.rrlyrae.metallicity import PAPERS_INPUTS
from tests.support.abundances import labelled_bulge_fits
from tests.support.rrab import MODEL


def write_training_files():
    """Curves of 120 stars in Ks and J, with an [Fe/H] that follows the period."""
    rng = np.random.default_rng(0)
    phase = np.arange(60) / 60
    ratios = rng.uniform(MODEL.shapes.lower, MODEL.shapes.upper, (120, 4)) / 2
    u = rng.uniform(0.5, 1, (120, 1)) * np.c_[np.ones(120), ratios[:, 1:]]
    stars = pd.DataFrame({"id": range(120), "period": rng.uniform(0.45, 0.7, 120)})
    stars.assign(feh=-1.3 - 4 * (stars.period - 0.55)).to_csv("stars.csv", index=False)
    parts = [
        pd.DataFrame(
            {
                "id": i,
                "band": band,
                "phase": phase + i / 7,
                "mag": 14 + MODEL.shapes.curves(u[i], band, phase),
            }
        )
        for i in range(120)
        for band in ("Ks", "J")
    ]
    pd.concat(parts).to_csv("points.csv", index=False)


def test_training_recovers_known_shapes(survey):
    write_training_files()
    Path("blazhko.txt").write_text("3\n4\n")
    command = (
        "train",
        "rrab",
        "points.csv",
        "--stars",
        "stars.csv",
        "--name",
        "mine",
        "--exclude",
        "blazhko.txt",
    )
    assert "--feh-scale" in survey.refusal(*command)
    options = "--feh-scale", "J95", "--networks", 2, "--best", 14, "--cross-validate", "--search", 1
    card = json.loads(survey(*command, *options).out)
    assert card["shapes"]["j_stars"] == 14
    assert card["metallicity"]["stars"] == 118
    assert sum(card["shapes"]["explained_variance"][:4]) > 0.998
    assert card["shapes"]["j_leave_one_out_rmse"] < 0.012
    assert "U1" in card["shapes"]["j_terms"][3]["terms"]
    assert card["metallicity"]["cross_validated_mean_error_dex"] < 0.05
    assert len(card["metallicity"]["search"][0]["r2_by_bin"]) == 10
    assert "never changes" in survey.refusal(*command, *options)


def test_the_report_draws_every_part_that_was_trained(survey):
    write_training_files()
    files = "points.csv", "--stars", "stars.csv"
    options = "--name", "mine", "--feh-scale", "C09", "--networks", 1, "--best", 12
    result = survey("train", "rrab", *files, *options)
    report = survey.root / "store/models/mine/report.html"
    page = report.read_text("utf-8")
    assert str(report) in result.err
    assert json.loads(result.out)["feh_scale"] == "C09"
    assert 'alt="Aligned Ks curves" src="data:image/png' in page
    assert 'alt="Component 4"' in page
    assert 'alt="Amplitude U4 against period"' in page
    assert 'alt="J residuals against phase"' in page
    assert 'alt="Cross-validated against given [Fe/H]"' in page
    assert "borrowed from" not in page


def test_the_report_says_which_parts_were_borrowed(survey):
    write_training_files()
    pd.read_csv("points.csv").query("band == 'Ks'").to_csv("points.csv", index=False)
    pd.read_csv("stars.csv").drop(columns="feh").to_csv("stars.csv", index=False)
    survey("train", "rrab", "points.csv", "--stars", "stars.csv", "--name", "mine", "--best", 12)
    page = (survey.root / "store/models/mine/report.html").read_text("utf-8")
    assert "the J relation was borrowed from bundled-rrab" in page
    assert "networks were borrowed from bundled-rrab" in page
    assert 'alt="J residuals' not in page
    assert 'alt="Cross-validated' not in page


@pytest.mark.parametrize("balance", [0, Recipe().balance], ids=["bundled", "default"])
def test_left_out_metal_poor_stars_are_not_pulled_to_the_common_value(data, balance):
    fits = labelled_bulge_fits(data, MODEL.shapes)
    given = fits.feh.to_numpy()
    predicted = train_networks.predict_left_out(fits[PAPERS_INPUTS], given, 1, balance)
    assert abs(train_networks.metal_poor_bias(given, predicted)) < 0.08
    assert np.abs(predicted - given).mean() < 0.12


@pytest.mark.parametrize(("noise_dex", "share_of_scatter"), [(0.2, (0.99, 1.01)), (5, (0, 0.5))])
def test_networks_keep_the_scatter_of_feh_unless_it_is_noise(noise_dex, share_of_scatter):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"period": rng.normal(0.55, 0.08, 400)})
    feh = -1.3 - 4 * (table.period.to_numpy() - 0.55) + rng.normal(0, noise_dex, 400)
    networks = train_networks.train_networks(table, feh, count=2, balance=0)
    predicted = networks.predict(table.to_numpy()).mean(axis=1)
    lowest, highest = share_of_scatter
    assert lowest < predicted.std() / feh.std() < highest
    assert predicted.mean() == pytest.approx(feh.mean(), abs=1e-4)


def test_left_out_error_equals_refitting():
    u = np.random.default_rng(0).normal(size=(12, 4))
    targets = np.random.default_rng(1).normal(size=(12, 100))
    misses = [
        targets[i] - u[i] @ np.linalg.lstsq(np.delete(u, i, 0), np.delete(targets, i, 0))[0]
        for i in range(12)
    ]
    assert train_shapes.j_regression(u, targets)[1] == pytest.approx(
        np.sqrt(np.mean(np.square(misses)))
    )
