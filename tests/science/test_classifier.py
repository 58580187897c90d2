import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier

from carpyncho_like.catalog.models.features import FEATURE_VERSION
from carpyncho_like.config import load_settings
from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.store.model_files import BUNDLED, FEATURE_MODELS
from carpyncho_like.repository.options import feature_options, trends_of
from carpyncho_like.science.classify import metrics, train
from carpyncho_like.science.classify.classifier import Classifier
from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.core.trees import Trees
from carpyncho_like.science.features.measure import measure
from tests.support.commands import Survey
from tests.support.curves import simulated, wave
from training import examples

BUNDLED_CLASSIFIER = BUNDLED["classifier"].load(Classifier)


def features_of(curves):
    return measure(
        curves,
        trends_of(curves.take(np.arange(min(len(curves), 300))), load_settings()),
        feature_options(load_settings()),
    ).table


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """Two simulated tiles, with nine in ten of their variables known."""
    survey = Survey(tmp_path_factory.mktemp("labelled") / "survey")
    for seed, tile in enumerate("ab"):
        truth, points = simulated(900, 50, seed, 0.04)
        kinds = np.where(np.arange(900) % 10, truth.kind, "")
        pd.DataFrame({"id": range(900), "vs_type": kinds}).to_csv(
            path := survey.root / "s.csv", index=False
        )
        survey.add(points, "--tile", tile, "--stars", path)
    survey.run()
    return survey


@pytest.fixture
def labelled(original, survey):
    shutil.copytree(original.root, survey.root, dirs_exist_ok=True)
    return survey


@pytest.mark.parametrize("kind", [RandomForestClassifier, HistGradientBoostingClassifier])
def test_stored_trees_score_as_scikit_learn_does(kind):
    rng = np.random.default_rng(0)
    rows = np.where(rng.random((600, 5)) < 0.1, np.nan, rng.normal(size=(600, 5)).round(2))
    model = kind(random_state=0).fit(rows[:400], np.nansum(rows[:400], axis=1) > 0)
    if kind is RandomForestClassifier:
        ours = Trees.from_forest(model)
        theirs = model.predict_proba(rows)[:, 1]
    else:
        ours, theirs = Trees.from_boosting(model), model.decision_function(rows)
    np.testing.assert_allclose(
        Trees.side_by_side([ours, ours]).score(rows), np.c_[theirs, theirs], atol=1e-12
    )


def test_bundled_models_are_small_plain_arrays_that_belong_together():
    card = BUNDLED["classifier"].card
    assert (card["feature_version"], card["feature_aids"]) == (
        FEATURE_VERSION,
        FEATURE_MODELS.card["checksum"],
    )
    assert (BUNDLED["classifier"].folder / "arrays.npz").stat().st_size < 5e6


def test_a_model_scores_alike_without_scikit_learn(monkeypatch):
    table = features_of(Curves.from_points(0, *wave(0.31, amplitude=0.04, noise=0.01)))
    monkeypatch.setitem(__import__("sys").modules, "sklearn", None)
    scores = BUNDLED["classifier"].load(Classifier).score(table, 1e-6)
    assert scores.equals(BUNDLED_CLASSIFIER.score(table[table.columns[::-1]].assign(extra=1), 1e-6))
    assert scores.subtype[0] == "RRc"
    with pytest.raises(CarpynchoError, match="needs the feature shape_uneven"):
        BUNDLED_CLASSIFIER.score(table.drop(columns="shape_uneven"))


def test_scores_outside_the_training_are_flagged():
    inside, outside = (
        BUNDLED_CLASSIFIER.score(features_of(Curves.from_points(0, *wave(points=n))))
        for n in (80, 600)
    )
    assert (inside.in_domain[0], outside.in_domain[0]) == (True, False)


@pytest.mark.usefixtures("data")
def test_real_noise_and_binaries_are_rejected_and_rr_lyrae_found():
    rng = np.random.default_rng(99)
    kinds = np.repeat(["", "ECL-C", "ECL-NC", "RRLyr-RRab"], [1500, 300, 900, 300])
    curves = examples.constant_stars(rng, "b278", len(kinds))
    found = BUNDLED_CLASSIFIER.score(
        features_of(examples.with_signals(rng, curves, kinds, examples.cusped_eclipses)[0])
    )
    share = found.is_candidate.groupby(pd.Series(kinds).str[:3]).mean()
    assert (share[""] < 0.001, share["ECL"] < 0.02, share["RRL"] > 0.7) == (True, True, True)


def test_corrected_precision_scales_false_positives():
    truth, scores = [True, False, True, False], [4, 3, 2, 1]
    assert metrics.precision_at(1, metrics.precision_curve(truth, scores)) == pytest.approx(2 / 3)
    assert metrics.precision_at(1, metrics.precision_curve(truth, scores, 0.1)) == pytest.approx(
        2 / 12
    )


@pytest.mark.parametrize("tiles", [1, 3])
def test_no_star_is_scored_by_a_forest_that_saw_it_in_any_tile(tiles):
    """Labels are random, so only a forest that has seen a star can know it."""
    rng = np.random.default_rng(0)
    stars = pd.DataFrame(rng.random((600, 8)), columns=list("abcdefgh")).assign(
        is_rr_lyrae=rng.random(600) < 0.5
    )
    stars = stars.assign(
        star=stars.index, tile=stars.index % tiles, Mean=14, cnt=50, visits=50, span_days=999
    )
    table = pd.concat(
        [stars.assign(source_id=stars.star), stars.assign(source_id=stars.star + 600, tile=9)]
    )
    ensemble = train.train_papers(table, list("abcdefgh"), BUNDLED_CLASSIFIER, trees=20).ensemble
    for ids, knows in ((stars.star, False), (stars.star + 600, False), (stars.star + 5000, True)):
        assert (
            np.corrcoef(ensemble.score(stars, ids.to_numpy())[0], stars.is_rr_lyrae)[0, 1] > 0.3
        ) == knows


@pytest.mark.parametrize(
    ("options", "share"), [([], 1), (["--recipe", "cabral2020", "--trees", 30], 0.5)]
)
def test_training_changes_nothing_until_the_model_is_used(labelled, options, share):
    """`share` is of the bundled model's recall. The paper's threshold aims at half the stars."""
    bundled = labelled.value("select avg(is_candidate) from catalog where vs_type like 'RR%'")
    card = json.loads(labelled("train", "--name", "mine", *options).out)
    assert card["performance"]["recall"] >= share * bundled > 0.3
    assert card["performance"]["precision"] > 0.5  # Chance is 0.04.
    assert labelled.run() == {}
    labelled("models", "use", "mine")
    assert "features" not in labelled.run()
    catalog = labelled.catalog()
    assert set(catalog.model.dropna()) == {"mine"}
    assert catalog.is_candidate.sum() == card["performance"]["candidates"]


def test_unlabelled_rr_lyrae_are_not_learned_as_negatives(labelled):
    before = labelled.catalog().query("is_candidate == 1 and vs_type.isna()").index
    labelled("train", "--name", "mine")
    labelled("models", "use", "mine")
    labelled.run()
    assert len(before) >= 3
    assert labelled.catalog().is_candidate[before].mean() > 0.7


def test_training_without_labels_or_on_pending_work_is_refused(survey):
    survey.add(simulated()[1])
    assert "pending work" in survey.refusal("train")
    survey.run()
    for recipe in ("default", "cabral2020"):
        assert "needs 10 known RR Lyrae" in survey.refusal("train", "--recipe", recipe)
    assert "no source is a known RR Lyrae" in survey.refusal("evaluate")


def test_a_model_of_other_features_or_a_damaged_one_is_refused(survey):
    folder = shutil.copytree(BUNDLED["classifier"].folder, Path("old"))
    (folder / "card.json").write_text(
        json.dumps(BUNDLED["classifier"].card | {"feature_version": 0})
    )
    assert f"version 0 of the features, and these are version {FEATURE_VERSION}" in survey.refusal(
        "models", "add", "old", "--from", folder
    )
    (folder / "card.json").write_text(json.dumps(BUNDLED["classifier"].card | {"checksum": "0"}))
    assert "has changed" in survey.refusal("models", "add", "old", "--from", folder)


@pytest.mark.parametrize("tiles", [[], ["--tile", "a"]])
def test_the_report_holds_every_experiment(labelled, tiles):
    labelled("evaluate", "--trees", 10, "-o", "r.html", *tiles)
    report = json.loads(Path("r.json").read_text())
    page = Path("r.html").read_text()
    assert list(report["across_tiles"]) == (["a A", "a B"] if tiles else ["a", "b"])
    assert len(report["classifiers"]) == 4
    subsets = report["feature_subsets"]
    assert list(subsets) == ["all", "without the period", "only the period"]
    if not tiles:  # Half a tile has too few RR Lyrae to rank the subsets.
        assert subsets["all"][24] > subsets["without the period"][24]
    balanced = report["undersampling"]["one to one"]
    assert balanced["corrected"][-1] < balanced["on the sample"][-1]
    assert report["recall_by"]["subtype"][0]["recall"] > 0.7
    assert (page.count("<img"), "http" in page.replace("base64", "").split("data:image")[0]) == (
        8,
        False,
    )


def test_injection_falls_with_magnitude_and_leaves_the_catalogue_alone(labelled):
    before = labelled.catalog()
    report = json.loads(
        labelled("evaluate", "--inject", "--count", 600, "--tile", "a", "--json").out
    )
    recall = [row["recall"] for row in report["completeness"]["a"]["RRab by ks"]]
    assert recall[1] > 0.8 > 0.3 > recall[-1]
    pd.testing.assert_frame_equal(labelled.catalog(), before)
