"""Trains classifiers on a survey's known RR Lyrae, by our recipe or by Cabral et al.'s (2020).

Both take a table of features with `source_id`, `tile`, `star` (the id of the star's primary
source), `is_rr_lyrae` and `is_known`. Only primary sources are trained on.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import logit
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.model_selection import StratifiedKFold

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.science.classify.classifier import (
    BASE_INPUTS,
    BASE_LOG_ODDS,
    DOMAIN_FEATURES,
    Classifier,
    Ensemble,
    matrix,
)
from carpyncho_like.science.classify.metrics import threshold_at
from carpyncho_like.science.core.trees import Trees

# Training needs this many RR Lyrae, and as many other sources: one for each of the paper's folds.
MIN_RR_LYRAE = 10

# Our recipe.
FOLDS = 5
THRESHOLD = 0.5
COLOURS = ["n09_jk_color", "n09_jh_color", "n09_c3"]

# The paper's recipe.
PAPERS_FOLDS = 10
PAPERS_TREES = 500
PAPERS_RECALL = 0.5
PAPERS_KS_MAG = 12, 16.5
PAPERS_MIN_POINTS = 30
# The forests' domain reaches this share beyond their visits and span, and not beyond their Ks.
DOMAIN_MARGIN = np.array([0.2, 0.2, 0])


@dataclass(frozen=True)
class _Member:
    """One model of an ensemble, and the stars of its group: a fold or a tile."""

    trees: Trees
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
    ensemble = _ensemble(table, members, features, may_score, are_forests=True)
    return replace(base, ensemble=ensemble, domain=_domain(sample))


def train_ours(table: pd.DataFrame, base: Classifier) -> Classifier:
    """Boosted trees that correct the base model for this survey, and add its colours.

    They see only the possible RR Lyrae, which are a few percent of a tile.
    """
    sample = table[(table.source_id == table.star) & table.shape_a1.notna()]
    if sample.is_rr_lyrae.sum() < MIN_RR_LYRAE or sample.is_rr_lyrae.all():
        raise _too_few(sample)
    log_odds, _ = base.base_log_odds(sample)
    # An unlabelled source that the base model accepts may be an unlisted RR Lyrae.
    is_clear = sample.is_known | (log_odds < logit(base.threshold))
    sample = sample.assign(**{BASE_LOG_ODDS: log_odds})[is_clear]
    if smaller_class(sample) < MIN_RR_LYRAE:
        raise _too_few(sample)

    colours = [name for name in COLOURS if sample[name].notna().any()]
    features = [BASE_LOG_ODDS, *BASE_INPUTS, *colours]
    # Each source is seen with and without its colours, so that the model works without them.
    without_colours = sample.assign(**dict.fromkeys(COLOURS, np.nan))
    examples = pd.concat([sample, without_colours])

    members = []
    for _, held_out in _folds(sample, FOLDS):
        fold = sample.source_id.iloc[held_out]
        trees = _correcting_trees(examples[~examples.source_id.isin(fold)], features)
        members.append(_Member(trees, THRESHOLD, fold))
    may_score = np.eye(FOLDS, dtype=bool)
    return replace(base, ensemble=_ensemble(table, members, features, may_score, are_forests=False))


def _folds(sample: pd.DataFrame, count: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each fold, the rows to train on and the rows held out."""
    splitter = StratifiedKFold(count, shuffle=True, random_state=0)
    return list(splitter.split(sample, sample.is_rr_lyrae))


def _correcting_trees(examples: pd.DataFrame, features: list[str]) -> Trees:
    """Few and shallow, as a survey may know only tens of RR Lyrae."""
    # Higher odds from the base model never lower the score.
    rising = [1 if name == BASE_LOG_ODDS else 0 for name in features]
    model = HistGradientBoostingClassifier(
        max_iter=80,
        max_depth=3,
        min_samples_leaf=10,
        l2_regularization=2,
        monotonic_cst=rising,
        early_stopping=False,
        random_state=0,
    )
    return Trees.from_boosting(model.fit(matrix(examples, features), examples.is_rr_lyrae))


def _forests_of_folds(
    tile: pd.DataFrame, features: list[str], recall: float, trees: int
) -> list[_Member]:
    """A forest for each fold. They share the threshold at which the held-out rows give `recall`."""
    inputs = matrix(tile, features)
    labels = tile.is_rr_lyrae.to_numpy()
    scores = np.empty(len(tile))
    trained = []
    for rest, held_out in _folds(tile, PAPERS_FOLDS):
        forest = Trees.from_forest(papers_forest(trees).fit(inputs[rest], labels[rest]))
        scores[held_out] = forest.score(inputs[held_out])[:, 0]
        trained.append((forest, tile.source_id.iloc[held_out]))
    threshold = threshold_at(recall, scores[labels])
    return [_Member(forest, threshold, fold) for forest, fold in trained]


def _forest_of_tile(tile: pd.DataFrame, features: list[str], recall: float, trees: int) -> _Member:
    threshold = _forests_of_folds(tile, features, recall, trees)[0].threshold
    forest = papers_forest(trees).fit(matrix(tile, features), tile.is_rr_lyrae.to_numpy())
    return _Member(Trees.from_forest(forest), threshold, tile.source_id)


def _ensemble(
    table: pd.DataFrame,
    members: list[_Member],
    features: list[str],
    may_score: np.ndarray,
    *,
    are_forests: bool,
) -> Ensemble:
    """Join the members. A star's sources in other tiles go into the group of its primary one."""
    group_of_star = pd.concat(
        pd.Series(number, index=member.group) for number, member in enumerate(members)
    )
    star_of_source = table.set_index("source_id").star
    group_of_source = star_of_source.map(group_of_star).dropna().sort_index()
    return Ensemble(
        trees=Trees.side_by_side([member.trees for member in members]),
        features=features,
        are_forests=are_forests,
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
