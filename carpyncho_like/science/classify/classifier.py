"""Gives each source the probability that it is an RR Lyrae, from its features."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import expit

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.science.core.trees import Trees
from carpyncho_like.science.features.shape_names import SHAPE_FEATURES

# What the base trees see. Brightness is left out: it would tell data sets apart, not stars.
BASE_INPUTS = [
    "PeriodLS",
    "log_fap",
    "power",
    "rival_margin",
    "visits",
    "Skew",
    "SmallKurtosis",
    *SHAPE_FEATURES,
]
# The name under which an ensemble takes the base trees' log odds as one more feature.
BASE_LOG_ODDS = "general_odds"
# A classifier remembers the range of these features that it was trained for.
DOMAIN_FEATURES = ["visits", "span_days", "Mean"]
# The odds that a peak shaped like an RR Lyrae's is noise, over its false-alarm probability.
NOISE_ODDS = 3000
# Divides RRc from RRab among the sources that have no shape features.
SHORTEST_RRAB_DAYS = 0.42


def matrix(table: pd.DataFrame, names: Sequence[str]) -> np.ndarray:
    """The named features as an array with a row for each source, and NaN where one is missing."""
    for name in names:
        if name not in table:
            raise CarpynchoError(f"the classifier needs the feature {name}")
    return table[list(names)].to_numpy(float, na_value=np.nan)


def _column(table: pd.DataFrame, name: str) -> np.ndarray:
    return matrix(table, [name])[:, 0]


@dataclass(frozen=True)
class Ensemble:
    """Models trained in a workspace. Each of these members has seen a part of its sources.

    Member `m` gives score `m` of `trees`, and has the threshold `thresholds[m]`. `sources` holds
    the sorted ids of the training sources, and `groups` the fold or tile of each.
    `may_score[g, m]` is true if member `m` has never seen group `g`.
    """

    trees: Trees
    features: list[str]
    are_forests: bool
    thresholds: np.ndarray
    sources: np.ndarray
    groups: np.ndarray
    may_score: np.ndarray

    @classmethod
    def empty(cls) -> Self:
        """An ensemble with no members, as the bundled classifier has."""
        nothing = np.empty(0, int)
        return cls(
            trees=Trees.side_by_side([]),
            features=[],
            are_forests=False,
            thresholds=nothing,
            sources=nothing,
            groups=nothing,
            may_score=nothing,
        )

    def score(self, table: pd.DataFrame, ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each source's probability and threshold: means over the members that never saw it."""
        scores = self.trees.score(matrix(table, self.features))
        # A forest gives a probability, and boosted trees give log odds.
        probabilities = scores if self.are_forests else expit(scores)

        place = np.minimum(np.searchsorted(self.sources, ids), len(self.sources) - 1)
        is_new = self.sources[place] != ids
        may_score = self.may_score[self.groups[place]] | is_new[:, None]
        share = may_score / may_score.sum(axis=1, keepdims=True)
        return np.sum(share * probabilities, axis=1), np.sum(share * self.thresholds, axis=1)


@dataclass(frozen=True)
class Classifier:
    """The base trees that come with the package, and any ensemble that a user has trained on top.

    `base_trees` reads `features` and gives two scores: the log odds of an RR Lyrae, and those of
    an RRc among RR Lyrae. The two rows of `domain` are the lowest and highest DOMAIN_FEATURES.
    """

    base_trees: Trees = field(metadata={"stored_as": "general"})
    features: list[str]
    threshold: float
    domain: np.ndarray
    ensemble: Ensemble = field(metadata={"stored_as": "members"})

    @property
    def needs(self) -> list[str]:
        """The columns that `score` reads."""
        names = {*self.features, *self.ensemble.features, *DOMAIN_FEATURES}
        return sorted(names - {BASE_LOG_ODDS})

    def base_log_odds(self, table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """The log odds of an RR Lyrae, and of an RRc among RR Lyrae, by the base trees.

        Both are NaN for a source that cannot be an RR Lyrae, and so has no shape features.

        Too few examples of noise have a tiny false-alarm probability (FAP) for trees to learn how
        fast their number falls. So the odds of noise are added to the trees' odds against:

            1 / odds = 1 / odds_of_trees + NOISE_ODDS * FAP
        """
        has_shape = np.isfinite(_column(table, "shape_a1"))
        possible = table[has_shape]
        scores = self.base_trees.score(matrix(possible, self.features))
        log_odds_of_noise = np.log(NOISE_ODDS) + np.log(10) * _column(possible, "log_fap")

        rr_lyrae = np.full(len(table), np.nan)
        rr_lyrae[has_shape] = -np.logaddexp(-scores[:, 0], log_odds_of_noise)
        rrc = np.full(len(table), np.nan)
        rrc[has_shape] = scores[:, 1]
        return rr_lyrae, rrc

    def score(self, table: pd.DataFrame, threshold: float | None = None) -> pd.DataFrame:
        """The `probability`, `is_candidate`, `subtype` and `in_domain` of each row of features.

        `threshold` takes the place of the model's. If the table has a `source_id`, no source is
        scored by a member of the ensemble that was trained on it.
        """
        log_odds, rrc_log_odds = self.base_log_odds(table)
        probability, model_threshold = self._probability_and_threshold(table, log_odds)
        period = _column(table, "PeriodLS")
        probability[np.isnan(period)] = np.nan
        is_candidate = (probability >= (threshold or model_threshold)) & (probability > 0)

        is_rrc = np.where(np.isnan(rrc_log_odds), period < SHORTEST_RRAB_DAYS, rrc_log_odds > 0)
        subtype = pd.Series(np.where(is_rrc, "RRc", "RRab"), table.index, dtype="str")
        lowest, highest = self.domain
        extent = matrix(table, DOMAIN_FEATURES)
        columns = {
            "probability": probability,
            "is_candidate": is_candidate,
            "subtype": subtype.where(is_candidate).array,
            "in_domain": np.all((extent >= lowest) & (extent <= highest), axis=1),
        }
        return pd.DataFrame(columns, table.index)

    def _probability_and_threshold(
        self, table: pd.DataFrame, log_odds: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        probability = np.nan_to_num(expit(log_odds))
        threshold = np.full(len(table), self.threshold)
        if len(self.ensemble.thresholds) > 0:
            # The paper's forests need no shape features, so they score every source.
            scored = np.isfinite(log_odds) | self.ensemble.are_forests
            ids = np.asarray(table.get("source_id", np.zeros(len(table), int)))
            inputs = table.assign(**{BASE_LOG_ODDS: log_odds})[scored]
            probability[scored], threshold[scored] = self.ensemble.score(inputs, ids[scored])
        return probability, threshold
