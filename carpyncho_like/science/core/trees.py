"""Decision trees as plain arrays, so that a model is stored without a pickle and scored quickly."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np

from carpyncho_like.science.core.kernels import kernel


@dataclass(frozen=True)
class Trees:
    """Trees whose leaves add up to a score. A leaf has `feature` -1 and its worth in `value`.

    Elsewhere `value` is the threshold, and `children` holds the node to go to for a feature that
    is at most the threshold, above it, or missing. Tree `i` adds to score `output[i]`.
    """

    roots: np.ndarray
    output: np.ndarray
    feature: np.ndarray
    value: np.ndarray
    children: np.ndarray

    @classmethod
    def from_forest(cls, forest: Any) -> Self:
        """The probability that a scikit-learn forest gives to its second class."""
        trees = []
        for tree in (estimator.tree_ for estimator in forest.estimators_):
            leaf = tree.children_left < 0
            left = tree.children_left
            right = tree.children_right
            # scikit-learn compares features as float32: this is the last float64 to round down.
            below = tree.threshold.astype(np.float32)
            below = np.where(below > tree.threshold, np.nextafter(below, -np.inf), below)
            above = np.nextafter(below, np.inf)
            threshold = (below.astype(float) + above) / 2
            value = np.where(leaf, tree.value[:, 0, 1] / len(forest.estimators_), threshold)
            missing = np.where(tree.missing_go_to_left, left, right)
            trees.append((0, np.where(leaf, -1, tree.feature), value, np.c_[left, right, missing]))
        return cls._join(trees)

    @classmethod
    def from_boosting(cls, model: Any) -> Self:
        """The log odds that a binary `HistGradientBoostingClassifier` gives."""
        start = model._baseline_prediction.ravel()
        trees = [(0, np.array([-1]), start, np.zeros((1, 3), int))]
        for nodes in (predictor.nodes for (predictor,) in model._predictors):
            leaf = nodes["is_leaf"] > 0
            left = nodes["left"]
            right = nodes["right"]
            missing = np.where(nodes["missing_go_to_left"], left, right)
            value = np.where(leaf, nodes["value"], nodes["num_threshold"])
            trees.append(
                (0, np.where(leaf, -1, nodes["feature_idx"]), value, np.c_[left, right, missing])
            )
        return cls._join(trees)

    @classmethod
    def side_by_side(cls, models: Sequence[Self]) -> Self:
        """One score for each of these single-score models. With none, it gives no score."""
        trees = []
        for output, model in enumerate(models):
            for first, stop in pairwise([*model.roots, len(model.feature)]):
                nodes = slice(first, stop)
                trees.append(
                    (
                        output,
                        model.feature[nodes],
                        model.value[nodes],
                        model.children[nodes] - first,
                    )
                )
        return cls._join(trees) if trees else cls(*np.empty((5, 0), int))

    @classmethod
    def _join(cls, trees: Sequence[tuple[int, np.ndarray, np.ndarray, np.ndarray]]) -> Self:
        outputs, features, values, children = zip(*trees, strict=True)
        roots = np.cumsum([0, *map(len, features)])[:-1]
        moved = [nodes + root for nodes, root in zip(children, roots, strict=True)]
        return cls(
            roots,
            np.array(outputs),
            np.concatenate(features).astype(np.int16),
            np.concatenate(values),
            np.concatenate(moved).astype(np.int32),
        )

    def score(self, features: np.ndarray) -> np.ndarray:
        """A row of scores for each row of features."""
        scores = np.zeros((len(features), self.output.max(initial=-1) + 1))
        nodes = self.roots, self.output, self.feature, self.value, self.children
        _descend(np.ascontiguousarray(features, np.float64), *nodes, scores)
        return scores


@kernel
def _descend(
    rows: np.ndarray,
    roots: np.ndarray,
    output: np.ndarray,
    feature: np.ndarray,
    value: np.ndarray,
    children: np.ndarray,
    scores: np.ndarray,
) -> None:
    # A block of rows goes down each tree a level at a time. Their steps are independent and have
    # no branch, so the processor overlaps them.
    block = 256
    nodes, moving = np.empty(block, np.uint32), np.empty(block, np.uint32)
    for first in range(0, len(rows), block):
        some = rows[first : first + block]
        for tree in range(len(roots)):
            for row in range(len(some)):
                nodes[row], moving[row] = roots[tree], row
            left = len(some) if feature[roots[tree]] >= 0 else 0
            while left:
                count, left = left, 0
                for i in range(count):
                    at = moving[i]
                    x = some[at, np.uint16(feature[nodes[at]])]
                    nodes[at] = children[nodes[at], np.uint8((x > value[nodes[at]]) + 2 * (x != x))]
                    moving[np.uint32(left)] = at
                    left += feature[nodes[at]] >= 0
            for row in range(len(some)):
                scores[first + row, output[tree]] += value[nodes[row]]
