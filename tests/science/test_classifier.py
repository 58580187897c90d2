import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier

from benchmarks.left_out import gaussian_eclipses
from carpyncho_like.catalog.models.features import FEATURE_VERSION, feature
from carpyncho_like.config import load_settings
from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.store.arrays import save_arrays
from carpyncho_like.formats.store.model_files import BUNDLED, FEATURE_MODELS
from carpyncho_like.repository.options import feature_options, trends_of
from carpyncho_like.science.classify import metrics, thinning, train
from carpyncho_like.science.classify.classifier import Classifier
from carpyncho_like.science.classify.var_types import VAR_TYPES
from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.core.trees import Trees
from carpyncho_like.science.features.measure import measure
from carpyncho_like.science.features.shape_names import SHAPE_FEATURES
from tests.support.commands import Survey
from tests.support.curves import simulated, wave
from training.examples import with_signals
from training.noise import constant_stars

BUNDLED_CLASSIFIER = BUNDLED["classifier"].load(Classifier)


SCORE_WITHOUT_SCIKIT_LEARN = """
import sys

sys.modules["sklearn"] = None  # Any import of it now fails.
import pandas as pd

import carpyncho_like

print(carpyncho_like.score(pd.read_parquet("features.parquet"))["probability"][0])
"""


def features_of(curves):
    settings = load_settings()
    sample = curves.take(np.arange(min(len(curves), 300)))
    return measure(curves, trends_of(sample, settings), feature_options(settings)).table


def features_of_an_rrc():
    return features_of(Curves.from_points(0, *wave(0.31, amplitude=0.04, noise=0.01)))


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """Two simulated tiles, with nine in ten of their variables known."""
    survey = Survey(tmp_path_factory.mktemp("labelled") / "survey")
    for seed, tile in enumerate("ab"):
        truth, points = simulated(900, 50, seed, 0.04)
        kinds = np.where(np.arange(900) % 10, truth.kind, "")
        path = survey.root / "stars.csv"
        pd.DataFrame({"id": range(900), "vs_type": kinds}).to_csv(path, index=False)
        survey.add(points, "--tile", tile, "--stars", path)
    survey.run()
    return survey


@pytest.fixture
def labelled(original, survey):
    shutil.copytree(original.root, survey.root, dirs_exist_ok=True)
    return survey


def rows_with_gaps():
    rng = np.random.default_rng(0)
    return np.where(rng.random((600, 5)) < 0.1, np.nan, rng.normal(size=(600, 5)).round(2))


def trained(kind):
    rows = rows_with_gaps()[:400]
    return kind(random_state=0).fit(rows, np.nansum(rows, axis=1) > 0)


def test_stored_trees_score_as_scikit_learn_does():
    forest = trained(RandomForestClassifier)
    boosted = trained(HistGradientBoostingClassifier)
    rows = rows_with_gaps()
    both = Trees.side_by_side([Trees.from_forest(forest), Trees.from_boosting(boosted)])
    scores = both.score(rows)
    np.testing.assert_allclose(scores[:, 0], forest.predict_proba(rows)[:, 1], atol=1e-12)
    np.testing.assert_allclose(scores[:, 1], boosted.decision_function(rows), atol=1e-12)
    # A few rows descend every tree, where many are swept through the small ones.
    np.testing.assert_array_equal(both.score(rows[:9]), scores[:9])


class SplitsTiesOtherwise(HistGradientBoostingClassifier):
    def decision_function(self, rows):
        return super().decision_function(np.nextafter(rows, np.inf))


def test_boosted_trees_whose_meaning_has_changed_are_refused():
    with pytest.raises(CarpynchoError, match="this version of scikit-learn"):
        Trees.from_boosting(trained(SplitsTiesOtherwise))


def test_boosted_trees_that_are_kept_elsewhere_are_refused():
    model = trained(HistGradientBoostingClassifier)
    del model._predictors
    with pytest.raises(CarpynchoError, match="this version of scikit-learn"):
        Trees.from_boosting(model)


def test_the_shape_features_have_the_same_names_everywhere():
    in_table = [column.name for column in feature.c if column.name.startswith("shape_")]
    measured = features_of_an_rrc().filter(regex="^shape_").dropna(axis=1)
    on_card = [name for name in BUNDLED_CLASSIFIER.features if name.startswith("shape_")]
    assert sorted(in_table) == sorted(SHAPE_FEATURES)
    assert sorted(measured) == sorted(SHAPE_FEATURES)
    assert on_card == SHAPE_FEATURES


def test_bundled_models_are_small_plain_arrays_that_belong_together():
    card = BUNDLED["classifier"].card
    assert card["feature_version"] == FEATURE_VERSION
    assert card["feature_aids"] == FEATURE_MODELS.card["checksum"]
    assert (BUNDLED["classifier"].folder / "arrays.npz").stat().st_size < 5e6


def test_a_classifier_is_stored_under_the_keys_of_the_first_release(tmp_path):
    save_arrays(BUNDLED_CLASSIFIER, tmp_path / "arrays.npz")
    with np.load(tmp_path / "arrays.npz") as arrays:
        assert "general.roots" in arrays
        assert "members.trees.roots" in arrays


def test_a_model_scores_alike_without_scikit_learn(tmp_path):
    table = features_of_an_rrc()
    table.to_parquet(tmp_path / "features.parquet")
    command = [sys.executable, "-c", SCORE_WITHOUT_SCIKIT_LEARN]
    printed = subprocess.check_output(command, cwd=tmp_path, text=True)
    assert float(printed) == BUNDLED_CLASSIFIER.score(table).probability[0]


def test_features_are_taken_by_name():
    table = features_of_an_rrc()
    scores = BUNDLED_CLASSIFIER.score(table, threshold=1e-6)
    reordered = table[table.columns[::-1]].assign(extra=1)
    assert scores.equals(BUNDLED_CLASSIFIER.score(reordered, threshold=1e-6))
    assert scores.subtype[0] == "RRc"
    with pytest.raises(CarpynchoError, match="needs the feature shape_uneven"):
        BUNDLED_CLASSIFIER.score(table.drop(columns="shape_uneven"))


@pytest.mark.parametrize(("points", "in_domain"), [(80, True), (600, False)])
def test_scores_outside_the_training_are_flagged(points, in_domain):
    table = features_of(Curves.from_points(0, *wave(points=points)))
    assert BUNDLED_CLASSIFIER.score(table).in_domain[0] == in_domain


@pytest.mark.usefixtures("data")
def test_real_noise_and_binaries_are_rejected_and_rr_lyrae_found():
    """The binaries have the real mix of kinds, and eclipses of a family that training never saw.

    The noise and the RRab are from the generator that trained the model, so their bounds only
    guard against regressions. `benchmarks.classifier` measures on tiles that are left out.
    """
    rng = np.random.default_rng(99)
    counts = {"": 1500, "ECL-NC": 2160, "ECL-C": 528, "ECL-ELL": 248, "RRLyr-RRab": 300}
    kinds = np.repeat(list(counts), list(counts.values()))
    noise = constant_stars(rng, "b278", len(kinds))
    curves, _ = with_signals(rng, noise, kinds, gaussian_eclipses)
    found = BUNDLED_CLASSIFIER.score(features_of(curves)).is_candidate
    assert found[kinds == ""].mean() < 0.001
    # The documented 1%, and twice the sampling error of this many binaries.
    binaries = found[np.char.startswith(kinds, "ECL")]
    assert binaries.mean() < 0.01 + 2 * np.sqrt(0.01 / len(binaries))
    assert found[kinds == "RRLyr-RRab"].mean() > 0.7


def test_corrected_precision_scales_false_positives():
    truth = [True, False, True, False]
    scores = [4, 3, 2, 1]
    plain = metrics.precision_curve(truth, scores)
    corrected = metrics.precision_curve(truth, scores, negatives_sampled=0.1)
    assert metrics.precision_at(1, plain) == pytest.approx(2 / 3)
    assert metrics.precision_at(1, corrected) == pytest.approx(2 / 12)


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

    def agreement_with_labels(source_ids):
        scores, _ = ensemble.score(stars.assign(source_id=source_ids))
        return np.corrcoef(scores[:, 0], stars.is_rr_lyrae)[0, 1]

    assert agreement_with_labels(stars.star) <= 0.3
    assert agreement_with_labels(stars.star + 600) <= 0.3  # Their twins in another tile.
    assert agreement_with_labels(stars.star + 5000) > 0.3  # Unknown ids get every forest.


@pytest.mark.parametrize(
    ("options", "share"), [([], 1), (["--recipe", "cabral2020", "--trees", 30], 0.5)]
)
def test_training_changes_nothing_until_the_model_is_used(labelled, options, share):
    """`share` is of the bundled model's recall. The paper's threshold aims at half the stars."""
    bundled = labelled.value("select avg(is_candidate) from catalog where vs_type like 'RR%'")
    card = json.loads(labelled("train", "--name", "mine", *options).out)
    # A ratchet just under today's result, so that the relative bound cannot sink unseen.
    assert bundled > 0.6
    assert card["performance"]["recall"] >= share * bundled
    assert card["performance"]["precision"] > 0.5  # Chance is 0.04.
    assert labelled.run() == {}
    labelled("models", "use", "mine")
    assert "features" not in labelled.run()
    catalog = labelled.catalog()
    assert set(catalog.model.dropna()) == {"mine"}
    assert catalog.is_candidate.sum() == card["performance"]["candidates"]
    is_rr_lyrae = catalog.var_type.str.startswith("RRLyr", na=False)
    assert is_rr_lyrae.tolist() == catalog.is_candidate.eq(1).tolist()
    given = {row["type"]: row["given"] for row in card["performance_by_type"] if row["given"]}
    assert given == catalog.var_type.value_counts().to_dict()
    assert given["ECL-NC"] > 50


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
def test_the_report_holds_every_experiment(labelled, tiles, monkeypatch):
    if tiles:
        monkeypatch.setattr(thinning, "RANDOM_NEGATIVES", 60)
        monkeypatch.setattr(thinning, "HARD_NEGATIVES", 40)
        monkeypatch.setattr(thinning, "MAX_NEGATIVES", 100)
    labelled("evaluate", "--trees", 10, "-o", "r.html", *tiles)
    report = json.loads(Path("r.json").read_text())
    page = Path("r.html").read_text()
    assert list(report["across_tiles"]) == (["a A", "a B"] if tiles else ["a", "b"])
    assert report.get("thinned_to") == (100 if tiles else None)
    assert ("no forest learns from more than 100 other" in page) == bool(tiles)
    assert len(report["classifiers"]) == 4
    subsets = report["feature_subsets"]
    assert list(subsets) == ["all", "without the period", "only the period"]
    if not tiles:  # Half a tile has too few RR Lyrae to rank the subsets.
        assert subsets["all"][24] > subsets["without the period"][24]
    balanced = report["undersampling"]["one to one"]
    assert balanced["corrected"][-1] < balanced["on the sample"][-1]
    assert report["recall_by"]["subtype"][0]["recall"] > 0.7
    assert page.count('<img alt="Precision and recall') == 7
    assert page.count('<img alt="Folded curve') == 10
    assert "Too few stars are missed" in page
    before_first_image = page.split("data:image")[0]
    assert "http" not in before_first_image


def test_the_confusion_matrix_counts_the_catalogues_types(labelled):
    printed = labelled("evaluate", "--no-experiments", "-o", "r.html").out
    report = json.loads(Path("r.json").read_text())
    contact = labelled.catalog().query("vs_type == 'ECL-C'")
    row = {name: count for name, count in report["confusion"]["ECL-C"].items() if count}
    recall = {row["type"]: row["recall"] for row in report["by_type"]}
    assert row == contact.var_type.fillna("none").value_counts().to_dict()
    assert recall["ECL-C"] == pytest.approx((contact.var_type == "ECL-C").mean())
    assert "unlisted" in printed
    assert "Confusion matrix" in Path("r.html").read_text()


def test_a_list_without_rr_lyrae_serves_for_training_and_evaluation(survey):
    truth, points = simulated(60, 50)
    is_binary = np.char.startswith(truth.kind, "ECL")
    stars = pd.DataFrame({"id": range(60), "vs_type": np.where(is_binary, "EB*", "")})
    stars.to_csv("stars.csv", index=False)
    survey.add(points, "--stars", "stars.csv")
    survey.run()
    card = json.loads(survey("train").out)
    report = json.loads(survey("evaluate", "--json").out)
    assert card["learned_types"] == ["ECL-NC"]
    assert report["overall"]["rr_lyrae"] == 0
    assert sum(report["confusion"]["ECL"].values()) == is_binary.sum()


def test_injection_falls_with_magnitude_and_leaves_the_catalogue_alone(labelled):
    before = labelled.catalog()
    report = json.loads(
        labelled("evaluate", "--inject", "--count", 600, "--tile", "a", "--json").out
    )
    recall = [row["recall"] for row in report["completeness"]["a"]["RRab by ks"]]
    assert recall[1] > 0.8
    assert recall[-1] < 0.3
    found = {row["bin"]: row["found"] for row in report["completeness"]["a"]["type"]}
    assert list(found) == list(VAR_TYPES)
    assert found == {name: row[name] for name, row in report["confusion"].items()}
    assert found["ECL-C"] > 0
    pd.testing.assert_frame_equal(labelled.catalog(), before)
