"""Scoring with stored trees against scikit-learn's own, on the same models and on one core."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from sklearn.datasets import make_classification
from sklearn.ensemble import HistGradientBoostingClassifier
from threadpoolctl import threadpool_limits

from benchmarks.tools import seconds, show
from carpyncho_like.science.classify.classifier import BASE_INPUTS
from carpyncho_like.science.classify.train import papers_forest
from carpyncho_like.science.core.trees import Trees

TRAINING_ROWS = 5000
SCORED_ROWS = 20_000
BOOSTED_TREES = 400  # As the bundled classifier has.
FOREST_TREES = 50


def compare(
    name: str, trees: Trees, peer: Callable[[np.ndarray], np.ndarray], rows: np.ndarray
) -> None:
    """Time both on the same rows, once they are seen to agree."""
    np.testing.assert_allclose(trees.score(rows)[:, 0], peer(rows), atol=1e-9)
    ours_us = seconds(lambda: trees.score(rows)) / len(rows) * 1e6
    peers_us = seconds(lambda: peer(rows)) / len(rows) * 1e6
    show(
        f"{name}, a row: ours; scikit-learn",
        f"{ours_us:.1f} us; {peers_us:.1f} us ({peers_us / ours_us:.1f}x)",
    )


def main(folder: Path) -> None:
    """Both kinds of model, on made-up rows with as many features as the classifier's."""
    inputs, labels = make_classification(
        TRAINING_ROWS + SCORED_ROWS, len(BASE_INPUTS), n_informative=10, random_state=0
    )
    rows = inputs[TRAINING_ROWS:]
    boosted = HistGradientBoostingClassifier(max_iter=BOOSTED_TREES, early_stopping=False)
    forest = papers_forest(FOREST_TREES).set_params(n_jobs=1)
    with threadpool_limits(1):
        for model in (boosted, forest):
            model.fit(inputs[:TRAINING_ROWS], labels[:TRAINING_ROWS])
        compare(
            f"{BOOSTED_TREES} boosted trees",
            Trees.from_boosting(boosted),
            boosted.decision_function,
            rows,
        )
        compare(
            f"a forest of {FOREST_TREES}",
            Trees.from_forest(forest),
            lambda rows: forest.predict_proba(rows)[:, 1],
            rows,
        )
