"""Learns from a survey's labels by what factor the base trees' probabilities are off.

Among stars with like features, the factor of a class is the number of stars that have it, given
the labels, over the number that the base trees expect. Where the labels say nothing, it is 1.
"""

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier

from carpyncho_like.science.classify.labels import NOT_RR_LYRAE, allowed_classes
from carpyncho_like.science.classify.metrics import KS_BINS
from carpyncho_like.science.classify.var_types import CLASSES, RRAB, RRC, VAR_TYPES
from carpyncho_like.science.core.trees import Trees

# No list is taken to be more complete than this, so that an unlisted star can keep its type.
MAX_LISTED_SHARE = 0.9
# Lets a label overrule base trees that are quite sure of another class.
MIN_PROBABILITY = 1e-30
# A star that is less likely than this to have a class, with and without its label, is no example.
MIN_WEIGHT = 1e-3
# The trees split a feature only at these quantiles.
QUANTILES = np.linspace(0, 1, 64)


def probabilities_given_labels(stars: pd.DataFrame, base: np.ndarray) -> np.ndarray:
    """Each star's probability of each of CLASSES, once its `label` or its lack of one is known.

    A label rules out the classes that it does not allow. Having none makes a class less likely
    only as far as the lists are complete for it: p is weighted by 1 - (the share that is listed).
    """
    has_label = stars.label.notna().to_numpy()
    possible = _scaled_to_one(np.maximum(base, MIN_PROBABILITY) * allowed_classes(stars.label))
    listed_share = _listed_share(stars, base, listed=possible * has_label[:, None])
    if_unlisted = _scaled_to_one(base * (1 - listed_share))
    return np.where(has_label[:, None], possible, if_unlisted)


def _listed_share(stars: pd.DataFrame, base: np.ndarray, listed: np.ndarray) -> np.ndarray:
    """For each star and class, the share of that class that is listed, in its tile and at its Ks.

    A star is listed in a class with the probability share * p, so the share is the slope of
    `listed` against `base`. One further unlisted star keeps it low where there are few to go by.
    """
    groups = [stars.tile.to_numpy(), np.digitize(stars.Mean, KS_BINS)]
    products = pd.DataFrame(base * listed).groupby(groups).transform("sum")
    squares = pd.DataFrame(base**2).groupby(groups).transform("sum")
    return np.minimum((products / (squares + 1)).to_numpy(), MAX_LISTED_SHARE)


def _scaled_to_one(weights: np.ndarray) -> np.ndarray:
    return weights / weights.sum(axis=1, keepdims=True)


def labels_of_each_type(labels: pd.Series, base: np.ndarray, given_labels: np.ndarray) -> pd.Series:
    """How many labels bear on each of VAR_TYPES.

    A wide label counts for the likeliest of its types. One that says only "no RR Lyrae" counts
    for the type of RR Lyrae that the base trees took the star for, if they did.
    """
    likeliest = pd.Series(np.take(CLASSES, given_labels.argmax(axis=1)), labels.index)
    taken_for = pd.Series(np.take(CLASSES, base.argmax(axis=1)), labels.index)
    denied_type = taken_for.where(taken_for.isin([RRAB, RRC]))
    types = likeliest.mask(labels == NOT_RR_LYRAE, denied_type)
    return types[labels.notna()].value_counts().reindex(VAR_TYPES, fill_value=0)


def factor_trees(inputs: np.ndarray, observed: np.ndarray, expected: np.ndarray) -> Trees:
    """Trees that give ln(observed / expected), as summed over stars with like `inputs`.

    Each star is an example of both answers, weighted by its two probabilities. The odds that a
    classifier then learns are the ratio of the weights. The trees are few and shallow, as a survey
    may know only tens of stars of a type.
    """
    matters = np.maximum(observed, expected) >= MIN_WEIGHT
    # A blank star of each answer draws the ratio toward 1, and serves where no star matters.
    rows = np.vstack([inputs[matters], np.zeros(inputs.shape[1])])
    rows = np.apply_along_axis(_round_to_quantiles, 0, rows)
    weights = np.concatenate([observed[matters], [1], expected[matters], [1]])
    is_observed = np.repeat([True, False], len(rows))
    model = HistGradientBoostingClassifier(
        learning_rate=0.3,
        max_iter=30,
        max_depth=2,
        l2_regularization=10,
        early_stopping=False,
        random_state=0,
    )
    model.fit(np.vstack([rows, rows]), is_observed, sample_weight=weights)
    return Trees.from_boosting(model)


def _round_to_quantiles(values: np.ndarray) -> np.ndarray:
    """scikit-learn would bin the values itself, but with weights that takes most of its time."""
    levels = np.nanquantile(values, QUANTILES, method="nearest")
    nearest = np.searchsorted((levels[:-1] + levels[1:]) / 2, values)
    return np.where(np.isnan(values), np.nan, levels[nearest])
