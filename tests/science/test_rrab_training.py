"""Training RRab shapes and networks."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from carpyncho_like.science.rrlyrae import train_shapes
from tests.support.rrab import MODEL


def test_training_recovers_known_shapes(survey):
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
