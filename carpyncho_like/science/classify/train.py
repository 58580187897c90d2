"""Trains classifiers on a survey's own known RR Lyrae: ours, and that of Cabral et al. (2020).

Both take a table of features with `source_id`, `tile`, `star` (the id of the star's primary
source), `is_rr_lyrae` and `is_known`. Only primary sources are trained on.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.model_selection import StratifiedKFold

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.science.classify.classifier import (
    DOMAIN,
    GENERAL_ODDS,
    SHAPE_INPUTS,
    Classifier,
    Members,
    matrix,
)
from carpyncho_like.science.core.trees import Trees

MIN_RR_LYRAE = 10
FOLDS, PAPERS_FOLDS = 5, 10
PAPERS_KS_MAG = 12, 16.5
COLOURS = ["n09_jk_color", "n09_jh_color", "n09_c3"]


def papers_forest(trees: int = 500, **options: Any) -> RandomForestClassifier:
    recipe = {"criterion": "entropy", "max_features": "log2", "min_samples_leaf": 2}
    return RandomForestClassifier(trees, n_jobs=-1, random_state=0, **recipe | options)


def papers_sample(table: pd.DataFrame) -> pd.DataFrame:
    in_range = table.Mean.between(*PAPERS_KS_MAG, inclusive="neither")
    return table[(table.source_id == table.star) & (table.cnt >= 30) & in_range]


def threshold_at(recall: float, scores_of_rr_lyrae: np.ndarray) -> float:
    """The highest threshold that this share of the RR Lyrae reach."""
    return float(np.quantile(scores_of_rr_lyrae, 1 - recall, method="lower"))


def train_papers(
    table: pd.DataFrame,
    features: list[str],
    general: Classifier,
    recall: float = 0.5,
    trees: int = 500,
) -> Classifier:
    """One forest for each tile with enough RR Lyrae; with one such tile, one for each fold."""
    sample = papers_sample(table)
    features = [name for name in features if sample[name].notna().any()]
    tiles = [tile for _, tile in sample.groupby("tile") if _has_enough(tile)]
    _require_enough(tiles[0] if tiles else sample, len(tiles) > 0)
    forests = []
    thresholds = []
    group = pd.Series(-1, sample.source_id)
    for number, tile in enumerate(tiles):
        inputs = matrix(tile, features)
        labels = tile.is_rr_lyrae.to_numpy()
        scores = np.empty(len(tile))
        splits = StratifiedKFold(PAPERS_FOLDS, shuffle=True, random_state=0).split(inputs, labels)
        for fold, (rest, held) in enumerate(splits):
            forest = Trees.from_forest(papers_forest(trees).fit(inputs[rest], labels[rest]))
            scores[held] = forest.score(inputs[held])[:, 0]
            if len(tiles) == 1:
                forests.append(forest)
                group.loc[tile.source_id.iloc[held]] = fold
        thresholds.append(threshold_at(recall, scores[labels]))
        if len(tiles) > 1:
            forests.append(Trees.from_forest(papers_forest(trees).fit(inputs, labels)))
            group.loc[tile.source_id] = number
    own = np.eye(len(forests), dtype=bool)
    may_score, limits = (own, thresholds * PAPERS_FOLDS) if len(tiles) == 1 else (~own, thresholds)
    members = _members(table, forests, features, True, limits, group[group >= 0], may_score)
    return replace(general, members=members, domain=_domain(sample))


def train_ours(table: pd.DataFrame, general: Classifier) -> Classifier:
    """Boosted trees that correct the general model for this survey, and add its colours.

    They see only the possible RR Lyrae, which are a few percent of a tile.
    """
    sample = table[(table.source_id == table.star) & table.shape_a1.notna()]
    _require_enough(
        sample, sample.is_rr_lyrae.sum() >= MIN_RR_LYRAE and not sample.is_rr_lyrae.all()
    )
    odds = general.general_odds(sample)[:, 0]
    # An unlabelled source that the general model accepts may be an unlisted RR Lyrae.
    is_clear = sample.is_known | (odds < logit(general.threshold))
    sample = sample.assign(**{GENERAL_ODDS: odds})[is_clear]
    _require_enough(sample, _has_enough(sample))
    features = [
        GENERAL_ODDS,
        *SHAPE_INPUTS,
        *(name for name in COLOURS if sample[name].notna().any()),
    ]
    # Each source is seen with and without its colours, so that the model works without them.
    both = pd.concat([sample, sample.assign(**dict.fromkeys(COLOURS, np.nan))])
    fold = pd.Series(0, sample.source_id)
    splits = StratifiedKFold(FOLDS, shuffle=True, random_state=0).split(sample, sample.is_rr_lyrae)
    models = []
    for number, (_, held) in enumerate(splits):
        fold.iloc[held] = number
        rest = both[~both.source_id.isin(fold.index[held])]
        model = HistGradientBoostingClassifier(
            max_iter=80,
            max_depth=3,
            min_samples_leaf=10,
            l2_regularization=2,
            monotonic_cst=[1] + [0] * (len(features) - 1),
            early_stopping=False,
            random_state=0,
        )
        models.append(Trees.from_boosting(model.fit(matrix(rest, features), rest.is_rr_lyrae)))
    members = _members(
        table, models, features, False, [0.5] * FOLDS, fold, np.eye(FOLDS, dtype=bool)
    )
    return replace(general, members=members)


def _members(
    table: pd.DataFrame,
    models: list[Trees],
    features: list[str],
    are_forests: bool,
    thresholds: list[float],
    group_of_star: pd.Series,
    may_score: np.ndarray,
) -> Members:
    """A star's sources in other tiles join the group of its primary one."""
    groups = table.set_index("source_id").star.map(group_of_star).dropna().sort_index()
    sources = groups.index.to_numpy()
    trees = Trees.side_by_side(models)
    return Members(
        trees,
        features,
        are_forests,
        np.array(thresholds),
        sources,
        groups.to_numpy(np.int16),
        may_score,
    )


def _has_enough(sample: pd.DataFrame) -> bool:
    return min(sample.is_rr_lyrae.sum(), (~sample.is_rr_lyrae).sum()) >= MIN_RR_LYRAE


def _require_enough(sample: pd.DataFrame, enough: bool) -> None:
    if not enough:
        if (known := sample.is_rr_lyrae.sum()) < MIN_RR_LYRAE:
            remedy = ". Put a catalogue under input/known/, and run"
        elif _has_enough(sample):
            remedy = ", but the paper's recipe needs both in one tile"
        else:
            remedy = ". Add the tile's other stars"
        raise CarpynchoError(
            f"training needs {MIN_RR_LYRAE} known RR Lyrae and as many other usable sources; "
            f"there are {known} and {len(sample) - known}{remedy}"
        )


def _domain(sample: pd.DataFrame) -> np.ndarray:
    extent = matrix(sample, DOMAIN)
    return np.array([np.nanmin(extent, 0) * [0.8, 0.8, 1], np.nanmax(extent, 0) * [1.2, 1.2, 1]])
