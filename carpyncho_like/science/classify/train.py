"""Trains classifiers on a survey's known variables, by our recipe or by Cabral et al.'s (2020).

Both take a table of features with `source_id`, `tile`, `star` (the id of the star's primary
source), `label` and `is_rr_lyrae`. Only primary sources are trained on.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedKFold

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.science.classify import correction
from carpyncho_like.science.classify.classifier import (
    BASE_PROBABILITIES,
    DOMAIN_FEATURES,
    Classifier,
    Ensemble,
    correction_inputs,
    matrix,
    score_of_each_class,
)
from carpyncho_like.science.classify.inputs import has_evidence
from carpyncho_like.science.classify.metrics import threshold_at
from carpyncho_like.science.core.trees import Trees

# Our recipe.
FOLDS = 5
# A type is learned from this many labels. With fewer, it is left to the base trees.
MIN_LABELS = 10
COLOURS = ["n09_jk_color", "n09_jh_color", "n09_c3"]

# The paper's recipe.
PAPERS_FOLDS = 10
# A tile needs this many RR Lyrae, and as many other sources: one for each fold.
MIN_RR_LYRAE = 10
PAPERS_TREES = 500
PAPERS_RECALL = 0.5
PAPERS_KS_MAG = 12, 16.5
PAPERS_MIN_POINTS = 30
# The forests' domain reaches this share beyond their visits and span, and not beyond their Ks.
DOMAIN_MARGIN = np.array([0.2, 0.2, 0])


@dataclass(frozen=True)
class _Member:
    """One model of an ensemble, and the stars of its group: a fold or a tile."""

    trees: list[Trees]  # One for each of its scores.
    threshold: float
    group: pd.Series


def papers_forest(trees: int = PAPERS_TREES, oob_score: bool = False) -> RandomForestClassifier:
    """An untrained random forest with the settings that the paper chose."""
    return RandomForestClassifier(
        trees,
        criterion="entropy",
        max_features="log2",
        min_samples_leaf=2,
        oob_score=oob_score,
        n_jobs=-1,
        random_state=0,
    )


def papers_sample(table: pd.DataFrame) -> pd.DataFrame:
    """The primary sources that pass the paper's cuts in magnitude and in number of points."""
    is_primary = table.source_id == table.star
    in_range = table.Mean.between(*PAPERS_KS_MAG, inclusive="neither")
    return table[is_primary & (table.cnt >= PAPERS_MIN_POINTS) & in_range]


def smaller_class(sample: pd.DataFrame) -> int:
    """The number of RR Lyrae or of other sources, whichever is smaller."""
    return min(sample.is_rr_lyrae.sum(), (~sample.is_rr_lyrae).sum())


def train_papers(
    table: pd.DataFrame,
    features: list[str],
    base: Classifier,
    recall: float = PAPERS_RECALL,
    trees: int = PAPERS_TREES,
) -> Classifier:
    """The paper's ensemble: a forest for each tile that has enough RR Lyrae.

    A forest's threshold is the one that gives `recall` in cross-validation on its own tile. With
    only one such tile, the forests of the folds are the ensemble.
    """
    sample = papers_sample(table)
    features = [name for name in features if sample[name].notna().any()]
    tiles = [tile for _, tile in sample.groupby("tile") if smaller_class(tile) >= MIN_RR_LYRAE]
    if not tiles:
        raise _too_few(sample)

    if len(tiles) == 1:
        members = _forests_of_folds(tiles[0], features, recall, trees)
        # A fold is the one group that its forest has not seen.
        may_score = np.eye(len(members), dtype=bool)
    else:
        members = [_forest_of_tile(tile, features, recall, trees) for tile in tiles]
        # A tile is the one group that its forest has seen.
        may_score = ~np.eye(len(members), dtype=bool)
    ensemble = _ensemble(table, members, features, may_score, var_types=[])
    return replace(base, ensemble=ensemble, domain=_domain(sample))


def train_ours(table: pd.DataFrame, base: Classifier) -> Classifier:
    """Boosted trees that correct the base model for this survey, and add its colours.

    They see only the stars that may vary, and learn only the types that have enough labels.
    """
    sample = table[(table.source_id == table.star).to_numpy() & has_evidence(table)]
    expected = base.base_probabilities(sample)
    observed = correction.probabilities_given_labels(sample, expected)
    var_types = _types_to_learn(correction.labels_of_each_type(sample.label, expected, observed))

    examples = correction_inputs(sample, expected)
    features = [*BASE_PROBABILITIES, *base.features, *COLOURS]
    features = [name for name in features if examples[name].notna().any()]
    inputs = matrix(examples, features)
    # Half of the stars are seen without their colours, so that the model works without them.
    hides_colours = np.random.default_rng(0).random(len(sample)) < 0.5
    inputs = np.where(np.outer(hides_colours, np.isin(features, COLOURS)), np.nan, inputs)

    is_correctable = base.is_correctable(sample, expected, var_types)
    fold_of_star = _deal_into_folds(sample.label)
    members = []
    for fold in range(FOLDS):
        rows = is_correctable & (fold_of_star != fold)
        trees = _correcting_trees(inputs[rows], observed[rows], expected[rows], var_types)
        members.append(_Member(trees, base.threshold, sample.source_id[fold_of_star == fold]))
    may_score = np.eye(FOLDS, dtype=bool)
    return replace(base, ensemble=_ensemble(table, members, features, may_score, var_types))


def _types_to_learn(label_counts: pd.Series) -> list[str]:
    """The types with MIN_LABELS or, if only all together have as many, the commonest."""
    if label_counts.sum() < MIN_LABELS:
        raise CarpynchoError(
            f"training needs {MIN_LABELS} known RR Lyrae or other variables that are seen to vary; "
            f"there are {label_counts.sum()}. Put a catalogue under input/known/, and run"
        )
    enough = min(MIN_LABELS, label_counts.max())
    return label_counts.index[label_counts >= enough].tolist()


def _deal_into_folds(labels: pd.Series) -> np.ndarray:
    """The fold of each star. The stars of each label are dealt out in turn, in a random order."""
    shuffled = labels.reset_index(drop=True).sample(frac=1, random_state=0)
    order = shuffled.sort_values(kind="stable").index
    fold_of_star = np.empty(len(labels), int)
    fold_of_star[order] = np.arange(len(labels)) % FOLDS
    return fold_of_star


def _correcting_trees(
    inputs: np.ndarray, observed: np.ndarray, expected: np.ndarray, var_types: list[str]
) -> list[Trees]:
    """Trees for each of `var_types`, and then for all other classes together."""
    trees = []
    for score in range(len(var_types) + 1):
        classes = score_of_each_class(var_types) == score
        observed_share = observed[:, classes].sum(axis=1)
        expected_share = expected[:, classes].sum(axis=1)
        trees.append(correction.factor_trees(inputs, observed_share, expected_share))
    return trees


def _forests_of_folds(
    tile: pd.DataFrame, features: list[str], recall: float, trees: int
) -> list[_Member]:
    """A forest for each fold. They share the threshold at which the held-out rows give `recall`."""
    inputs = matrix(tile, features)
    labels = tile.is_rr_lyrae.to_numpy()
    scores = np.empty(len(tile))
    trained = []
    splitter = StratifiedKFold(PAPERS_FOLDS, shuffle=True, random_state=0)
    for rest, held_out in splitter.split(inputs, labels):
        forest = Trees.from_forest(papers_forest(trees).fit(inputs[rest], labels[rest]))
        scores[held_out] = forest.score(inputs[held_out])[:, 0]
        trained.append((forest, tile.source_id.iloc[held_out]))
    threshold = threshold_at(recall, scores[labels])
    return [_Member([forest], threshold, fold) for forest, fold in trained]


def _forest_of_tile(tile: pd.DataFrame, features: list[str], recall: float, trees: int) -> _Member:
    threshold = _forests_of_folds(tile, features, recall, trees)[0].threshold
    forest = papers_forest(trees).fit(matrix(tile, features), tile.is_rr_lyrae.to_numpy())
    return _Member([Trees.from_forest(forest)], threshold, tile.source_id)


def _ensemble(
    table: pd.DataFrame,
    members: list[_Member],
    features: list[str],
    may_score: np.ndarray,
    var_types: list[str],
) -> Ensemble:
    """Join members that correct `var_types` or, with none, forests.

    A star's sources in other tiles go into the group of its primary one.
    """
    group_of_star = pd.concat(
        pd.Series(number, index=member.group) for number, member in enumerate(members)
    )
    star_of_source = table.set_index("source_id").star
    group_of_source = star_of_source.map(group_of_star).dropna().sort_index()
    return Ensemble(
        trees=Trees.side_by_side([trees for member in members for trees in member.trees]),
        features=features,
        var_types=var_types,
        are_forests=not var_types,
        thresholds=np.array([member.threshold for member in members]),
        sources=group_of_source.index.to_numpy(),
        groups=group_of_source.to_numpy(np.int16),
        may_score=may_score,
    )


def _too_few(sample: pd.DataFrame) -> CarpynchoError:
    known = sample.is_rr_lyrae.sum()
    others = len(sample) - known
    if known < MIN_RR_LYRAE:
        remedy = ". Put a catalogue under input/known/, and run"
    elif others < MIN_RR_LYRAE:
        remedy = ". Add the tile's other stars"
    else:
        remedy = ", but the paper's recipe needs both in one tile"
    return CarpynchoError(
        f"training needs {MIN_RR_LYRAE} known RR Lyrae and as many other usable sources; "
        f"there are {known} and {others}{remedy}"
    )


def _domain(sample: pd.DataFrame) -> np.ndarray:
    extent = matrix(sample, DOMAIN_FEATURES)
    lowest = np.nanmin(extent, axis=0) * (1 - DOMAIN_MARGIN)
    highest = np.nanmax(extent, axis=0) * (1 + DOMAIN_MARGIN)
    return np.array([lowest, highest])
