"""Decision trees as plain arrays, so that a model is stored without a pickle.

`python -m benchmarks trees` times their scoring against scikit-learn's.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.science.core.kernels import inner, kernel
from carpyncho_like.science.core.lanes import LANES, as_lanes, where

if TYPE_CHECKING:
    from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier

# The `feature` of a node that is a leaf.
LEAF = -1
# Rows that go down a tree together: few enough to stay in the processor's cache.
BLOCK_ROWS = 256
# Testing every node for several rows at once beats descending, up to about this many nodes.
MAX_NODES_TO_SWEEP = 128
MIN_ROWS_TO_SWEEP = 16
# A conversion is checked on this many made-up rows, and may differ by rounding alone.
CHECK_ROWS = 256
CHECK_TOLERANCE = 1e-9


@dataclass(frozen=True)
class Trees:
    """Trees whose leaves add up to one or more scores.

    Tree `i` starts at node `roots[i]` and adds to score `output[i]`. The other arrays have an
    entry for each node. A leaf has the `feature` LEAF, and what it adds in `value`. Any other node
    has a threshold in `value`, and three `children`: the nodes to go to if the feature is at most
    the threshold, above it, or missing. Children come after their parent.

    >>> from sklearn.ensemble import RandomForestClassifier
    >>> forest = RandomForestClassifier(3, bootstrap=False).fit([[0.3], [0.6]], [False, True])
    >>> Trees.from_forest(forest).score(np.array([[0.35], [0.55]])).round(2).tolist()
    [[0.0], [1.0]]
    """

    roots: np.ndarray
    output: np.ndarray
    feature: np.ndarray
    value: np.ndarray
    children: np.ndarray

    @staticmethod
    def from_forest(forest: RandomForestClassifier) -> Trees:
        """Trees that give the probability that a scikit-learn forest gives to its second class."""
        trees = []
        for estimator in forest.estimators_:
            nodes = estimator.tree_
            is_leaf = nodes.children_left < 0
            vote = nodes.value[:, 0, 1] / len(forest.estimators_)
            tree = _one_tree(
                feature=np.where(is_leaf, LEAF, nodes.feature),
                value=np.where(is_leaf, vote, _float64_threshold(nodes.threshold)),
                left=nodes.children_left,
                right=nodes.children_right,
                missing_goes_left=nodes.missing_go_to_left,
            )
            trees.append(tree)
        return _join(trees)

    @staticmethod
    def from_boosting(model: HistGradientBoostingClassifier) -> Trees:
        """Trees that give a boosted model's scores: one for each class, or the log odds of two.

        scikit-learn keeps these trees in private attributes, which any release may change. So the
        result is checked against the model's own `decision_function`.
        """
        try:
            trees = _read_boosted_trees(model)
        except (AttributeError, KeyError, ValueError) as error:
            raise _unreadable_boosting() from error
        rows = _rows_at_thresholds(trees, model.n_features_in_)
        difference = trees.score(rows) - model.decision_function(rows).reshape(len(rows), -1)
        if not np.all(np.abs(difference) < CHECK_TOLERANCE):
            raise _unreadable_boosting()
        return trees

    @staticmethod
    def side_by_side(models: Sequence[Trees]) -> Trees:
        """One score for each of these single-score models. With none, it gives no score."""
        if not models:
            nothing = np.empty(0, int)
            return Trees(nothing, nothing, nothing, nothing, nothing)
        numbered = [
            replace(model, output=np.full(len(model.roots), number))
            for number, model in enumerate(models)
        ]
        return _join(numbered)

    @staticmethod
    def constant(scores: np.ndarray) -> Trees:
        """Trees of one leaf each, which give every row these scores."""
        each = np.arange(len(scores))
        return Trees(each, each, np.full(len(each), LEAF), scores, np.zeros((len(each), 3), int))

    def plus(self, scores: np.ndarray) -> Trees:
        """The same trees, with a constant added to each score."""
        return _join([self, Trees.constant(scores)])

    def score(self, features: np.ndarray) -> np.ndarray:
        """A row of scores for each row of features."""
        rows = np.ascontiguousarray(features, np.float64)
        outputs = self.output.max(initial=-1) + 1
        scores = np.zeros((len(rows), outputs))
        _score(rows, self.roots, self.output, self.feature, self.value, self.children, scores)
        return scores


def _one_tree(
    feature: np.ndarray,
    value: np.ndarray,
    left: np.ndarray,
    right: np.ndarray,
    missing_goes_left: np.ndarray,
) -> Trees:
    if_missing = np.where(missing_goes_left, left, right)
    children = np.column_stack([left, right, if_missing])
    return Trees(np.array([0]), np.array([0]), feature, value, children)


def _join(parts: Sequence[Trees]) -> Trees:
    """All the trees in one set of arrays, with their nodes numbered anew."""
    roots = []
    children = []
    first_node = 0
    for part in parts:
        roots.append(part.roots + first_node)
        children.append(part.children + first_node)
        first_node += len(part.feature)
    return Trees(
        roots=np.concatenate(roots),
        output=np.concatenate([part.output for part in parts]),
        feature=np.concatenate([part.feature for part in parts]).astype(np.int16),
        value=np.concatenate([part.value for part in parts]),
        children=np.concatenate(children).astype(np.int32),
    )


def _float64_threshold(threshold: np.ndarray) -> np.ndarray:
    """A forest first rounds features to float32. This threshold splits unrounded ones alike.

    It lies halfway between the last float32 that goes left and the first that goes right.
    """
    nearest = threshold.astype(np.float32)
    last_left = np.where(nearest > threshold, np.nextafter(nearest, -np.inf), nearest)
    first_right = np.nextafter(last_left, np.inf)
    return (last_left.astype(float) + first_right) / 2


def _read_boosted_trees(model: HistGradientBoostingClassifier) -> Trees:
    # The scores that boosting starts from become trees of one leaf.
    trees = [Trees.constant(model._baseline_prediction.ravel())]
    for of_round in model._predictors:
        for output, predictor in enumerate(of_round):
            nodes = predictor.nodes
            is_leaf = nodes["is_leaf"] > 0
            tree = _one_tree(
                feature=np.where(is_leaf, LEAF, nodes["feature_idx"]),
                value=np.where(is_leaf, nodes["value"], nodes["num_threshold"]),
                left=nodes["left"],
                right=nodes["right"],
                missing_goes_left=nodes["missing_go_to_left"],
            )
            trees.append(replace(tree, output=np.array([output])))
    return _join(trees)


def _rows_at_thresholds(trees: Trees, features: int) -> np.ndarray:
    """Made-up rows that try every way out of a node: on its threshold, just above, and missing."""
    rng = np.random.default_rng(0)
    rows = np.empty((CHECK_ROWS, features))
    for column in range(features):
        thresholds = trees.value[(trees.feature == column) & np.isfinite(trees.value)]
        values = np.concatenate([thresholds, np.nextafter(thresholds, np.inf), [np.nan]])
        rows[:, column] = rng.choice(values, CHECK_ROWS)
    return rows


def _unreadable_boosting() -> CarpynchoError:
    return CarpynchoError(
        "this version of scikit-learn stores boosted trees in a way that cannot be converted; "
        "train with an older scikit-learn, or a newer carpyncho-like"
    )


@kernel
def _score(
    rows: np.ndarray,
    roots: np.ndarray,
    output: np.ndarray,
    feature: np.ndarray,
    value: np.ndarray,
    children: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Add to `scores` the leaves that each row reaches."""
    features = rows.shape[1]
    # A block's features, a row each, and then the node at which each of its rows stands.
    in_lanes = np.zeros((features + 1, BLOCK_ROWS // LANES, LANES))
    columns = in_lanes.reshape((features + 1, BLOCK_ROWS))
    node_of = np.empty(BLOCK_ROWS, np.uint32)
    moving = np.empty(BLOCK_ROWS, np.uint32)
    for first in range(0, len(rows), BLOCK_ROWS):
        count = min(BLOCK_ROWS, len(rows) - first)
        for row in range(count):
            for column in range(features):
                columns[column, row] = rows[first + row, column]
        for tree in range(len(roots)):
            root = roots[tree]
            stop = roots[tree + 1] if tree + 1 < len(roots) else len(feature)
            if stop - root <= MAX_NODES_TO_SWEEP and count >= MIN_ROWS_TO_SWEEP:
                _sweep(as_lanes(in_lanes), count, feature, value, children, root, stop)
                for row in range(count):
                    node_of[row] = columns[-1, row]
            else:
                _descend(columns, feature, value, children, root, node_of[:count], moving)
            added_to = np.uint32(output[tree])
            for row in range(count):
                scores[np.uint64(first + row), added_to] += value[node_of[row]]


@inner
def _sweep(
    columns: np.ndarray,
    count: int,
    feature: np.ndarray,
    value: np.ndarray,
    children: np.ndarray,
    root: int,
    stop: int,
) -> None:
    """Take the rows to their leaves a node at a time, with a row in each lane."""
    node_of = columns[-1, : (count + LANES - 1) // LANES]
    for i in range(len(node_of)):
        node_of[i] = root
    for node in range(root, stop):
        if feature[node] > LEAF:
            x, threshold = columns[feature[node]], value[node]
            if_at_most = children[node, 0] - node
            if_above = children[node, 1] - node
            if_missing = children[node, 2] - node
            for i in range(len(node_of)):
                step = where(x[i] > threshold, if_above, if_missing)
                step = where(x[i] <= threshold, if_at_most, step)
                # A choice between the old and the new node would compile to a slow, masked store.
                node_of[i] += where(node_of[i] == node, step, 0)


@inner
def _descend(
    columns: np.ndarray,
    feature: np.ndarray,
    value: np.ndarray,
    children: np.ndarray,
    root: int,
    node_of: np.ndarray,
    moving: np.ndarray,
) -> None:
    """Take the rows to their leaves a level at a time. `moving` lists those still on their way.

    Their steps are independent and have no branch, so the processor overlaps them. Unsigned indices
    spare Numba's test for negative ones.
    """
    for row in range(len(node_of)):
        node_of[row] = root
        moving[row] = row
    moving_count = len(node_of) if feature[root] > LEAF else 0
    while moving_count:
        still_moving = 0
        for place in range(moving_count):
            at = moving[place]
            node = node_of[at]
            x = columns[np.uint16(feature[node]), at]
            is_above = x > value[node]
            is_missing = x != x
            child = children[node, np.uint8(is_above + 2 * is_missing)]
            node_of[at] = child
            # The row is always written, but counted only if it must go on.
            moving[np.uint32(still_moving)] = at
            still_moving += feature[np.uint32(child)] > LEAF
        moving_count = still_moving
