"""What parts the RR Lyrae that a forest misses from those it finds (Cabral et al. 2020).

A forest is trained on all tiles, and each RR Lyrae is scored by the trees that did not see it,
"out of bag". A second forest then learns to tell the missed stars from the found ones. The
importance that it gives each feature is the paper's Figure 16; the distributions of the most
important ones, by subtype, are its Figure 17.
"""

import warnings
from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.stats import mannwhitneyu
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score

from carpyncho_like.science.classify.classifier import matrix
from carpyncho_like.science.classify.experiments import HIGH_RECALL
from carpyncho_like.science.classify.metrics import named_ranges, recall_by, threshold_at
from carpyncho_like.science.classify.reports import (
    Distribution,
    FeatureBin,
    MissedStars,
    SeparatingFeature,
)
from carpyncho_like.science.classify.thinning import thinned
from carpyncho_like.science.classify.train import papers_forest

MIN_MISSED = 10
# A subtype has its distributions if this many of its stars are missed, and as many found.
MIN_OF_A_SUBTYPE = 5
FEATURES_WITH_DISTRIBUTIONS = 3
BINS = 6
EDGE_DIGITS = 3
# A box plot's outliers lie this many interquartile ranges above the upper quartile.
WHISKER_RANGES = 1.5
MAX_CHANCE_PROBABILITY = 0.05


def missed_stars(sample: pd.DataFrame, features: Mapping[str, str], trees: int) -> MissedStars:
    """Study the RR Lyrae missed at HIGH_RECALL. `features` gives each one's description."""
    sample = thinned(sample, list(features))
    _, probability = _out_of_bag(sample, list(features), sample.is_rr_lyrae, trees)
    stars = sample[sample.is_rr_lyrae & probability.notna()]
    probability = probability[stars.index]
    stars = stars.assign(is_missed=probability < threshold_at(HIGH_RECALL, probability))
    result = MissedStars(
        stars=len(stars),
        missed=int(stars.is_missed.sum()),
        missed_by_type=stars.vs_type[stars.is_missed].value_counts().to_dict(),
        by_subtype=recall_by(~stars.is_missed, stars.subtype),
    )
    if result["missed"] < MIN_MISSED:
        return result

    forest, score = _out_of_bag(stars, list(features), stars.is_missed, trees)
    score = score.fillna(stars.is_missed.mean())
    ranks = mannwhitneyu(score[stars.is_missed], score[~stars.is_missed], alternative="greater")
    result["out_of_bag_roc_auc"] = roc_auc_score(stars.is_missed, score)
    result["beats_chance"] = bool(ranks.pvalue < MAX_CHANCE_PROBABILITY)
    result["features"] = _ranked_features(forest, stars, features)
    result["distributions"] = [
        distribution
        for feature in result["features"][:FEATURES_WITH_DISTRIBUTIONS]
        for distribution in _distributions(stars, feature)
    ]
    return result


def _out_of_bag(
    stars: pd.DataFrame, features: list[str], truth: pd.Series, trees: int
) -> tuple[RandomForestClassifier, pd.Series]:
    """A forest, and each star's score from the trees that left it out; NaN if none did."""
    forest = papers_forest(trees, oob_score=True)
    with warnings.catch_warnings(action="ignore"):  # Few trees leave a star with no score.
        forest.fit(matrix(stars, features), truth)
    votes = forest.oob_decision_function_
    return forest, pd.Series(votes[:, 1], stars.index).where(votes.sum(axis=1) > 0)


def _ranked_features(
    forest: RandomForestClassifier, stars: pd.DataFrame, features: Mapping[str, str]
) -> list[SeparatingFeature]:
    importances = pd.Series(forest.feature_importances_, list(features))
    by_tree = pd.DataFrame([tree.feature_importances_ for tree in forest], columns=list(features))
    errors = by_tree.sem(ddof=0)
    lower, upper = importances.quantile([0.25, 0.75])
    whisker = upper + WHISKER_RANGES * (upper - lower)
    return [
        SeparatingFeature(
            feature=name,
            description=features[name],
            importance=importance,
            importance_err=errors[name],
            stands_out=bool(importance > whisker),
            median_found=stars[name][~stars.is_missed].dropna().median(),
            median_missed=stars[name][stars.is_missed].dropna().median(),
        )
        for name, importance in importances.sort_values(ascending=False, kind="stable").items()
    ]


def _distributions(stars: pd.DataFrame, feature: SeparatingFeature) -> list[Distribution]:
    """The counts of each subtype that has enough stars, in bins that all subtypes share."""
    bins = _bins(stars[feature["feature"]], stars.is_missed)
    distributions = []
    for subtype, of_subtype in stars.groupby("subtype"):
        found = bins[of_subtype.index[~of_subtype.is_missed]].value_counts(sort=False)
        missed = bins[of_subtype.index[of_subtype.is_missed]].value_counts(sort=False)
        if min(found.sum(), missed.sum()) >= MIN_OF_A_SUBTYPE:
            counts = [
                FeatureBin(bin=name, found=int(found[name]), missed=int(missed[name]))
                for name in bins.cat.categories
            ]
            distribution = Distribution(
                feature=feature["feature"],
                description=feature["description"],
                subtype=subtype,
                bins=counts,
            )
            distributions.append(distribution)
    return distributions


def _bins(values: pd.Series, is_missed: pd.Series) -> pd.Series:
    """Each star's bin, by name.

    Some features span many powers of ten, so the edges are quantiles. In them the few missed stars
    weigh as much as the found ones, or they might all fall in one bin.
    """
    known = values.dropna()
    edges = []
    if len(known):
        weights = np.where(is_missed[known.index], 1 / is_missed.sum(), 1 / (~is_missed).sum())
        shares = np.arange(1, BINS) / BINS
        quantiles = np.quantile(known, shares, weights=weights, method="inverted_cdf")
        edges = [float(f"{edge:.{EDGE_DIGITS}g}") for edge in quantiles]
    return named_ranges(values, sorted(set(edges)))
