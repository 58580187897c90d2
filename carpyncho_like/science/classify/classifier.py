"""Gives each source its probability of each type of variable star, from its features."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import softmax

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.science.classify.decision import DECISION_NEEDS, as_frame, decide, decide_arrays
from carpyncho_like.science.classify.inputs import (
    ACCOUNT_COLUMNS,
    BASE_INPUTS,
    BASE_NEEDS,
    Features,
    base_input_arrays,
    base_inputs,
    features_of,
    has_evidence,
    of_stars,
)
from carpyncho_like.science.classify.tails import with_tails_mended
from carpyncho_like.science.classify.var_types import CLASSES, CONSTANT_CLASS, RRAB, RRC
from carpyncho_like.science.core.trees import Trees

# The names under which an ensemble takes the base trees' probabilities as further features.
BASE_PROBABILITIES = [f"base_{name}" for name in CLASSES]
# A classifier remembers the range of these features that it was trained for.
DOMAIN_FEATURES = ["visits", "span_days", "Mean"]
# Divides RRc from RRab among the sources that the base trees do not score.
SHORTEST_RRAB_DAYS = 0.42

# Columns of an array of probabilities.
CONSTANT_COLUMN = CLASSES.index(CONSTANT_CLASS)
RRAB_COLUMN = CLASSES.index(RRAB)
RRC_COLUMN = CLASSES.index(RRC)
IS_RR_LYRAE_COLUMN = np.isin(CLASSES, [RRAB, RRC])


def matrix(table: pd.DataFrame, names: Sequence[str]) -> np.ndarray:
    """The named features as an array with a row for each source, and NaN where one is missing."""
    _require(table, names)
    return table[list(names)].to_numpy(float, na_value=np.nan)


def _require(table: pd.DataFrame, names: Sequence[str]) -> None:
    for name in names:
        if name not in table:
            raise CarpynchoError(f"the classifier needs the feature {name}")


def correction_inputs(table: pd.DataFrame, probabilities: np.ndarray) -> pd.DataFrame:
    """The table with all that the base trees saw, and with the probabilities that they gave."""
    derived = base_inputs(table).set_axis(table.index)
    from_base = pd.DataFrame(probabilities, table.index, BASE_PROBABILITIES)
    stored = table.drop(columns=derived.columns, errors="ignore")
    return pd.concat([stored, derived, from_base], axis=1)


def score_of_each_class(var_types: Sequence[str]) -> np.ndarray:
    """Which score corrects each of CLASSES. Those that are not in `var_types` share the last.

    >>> score_of_each_class([RRAB, RRC])[:5].tolist()
    [2, 0, 1, 2, 2]
    """
    last = len(var_types)
    return np.array([var_types.index(name) if name in var_types else last for name in CLASSES])


@dataclass(frozen=True)
class Ensemble:
    """Models trained in a workspace. Each of these members has seen a part of its sources.

    `trees` gives the scores of one member after another. A forest has one: the probability of an
    RR Lyrae. Any other member has one for each of the `var_types` that it has learned, and one for
    all other classes: the log of the factor by which it corrects their probabilities.

    Member `m` has the threshold `thresholds[m]`. `sources` holds the sorted ids of the training
    sources, and `groups` the fold or tile of each. `may_score[g, m]` is true if member `m` has
    never seen group `g`.
    """

    trees: Trees
    features: list[str]
    var_types: list[str]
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
            var_types=[],
            are_forests=False,
            thresholds=nothing,
            sources=nothing,
            groups=nothing,
            may_score=nothing,
        )

    def score(self, table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """Each source's row of scores, and its threshold: means over the members that never saw it.

        In a table without `source_id`, every source is new.
        """
        ids = np.asarray(table.get("source_id", np.full(len(table), -1)))
        place = np.minimum(np.searchsorted(self.sources, ids), len(self.sources) - 1)
        is_new = self.sources[place] != ids
        may_score = self.may_score[self.groups[place]] | is_new[:, None]
        share = may_score / may_score.sum(axis=1, keepdims=True)

        scores = self.trees.score(matrix(table, self.features))
        by_member = np.stack(np.hsplit(scores, len(self.thresholds)), axis=1)
        mean_scores = np.sum(share[:, :, None] * by_member, axis=1)
        return mean_scores, np.sum(share * self.thresholds, axis=1)


@dataclass(frozen=True)
class Classifier:
    """The base trees that come with the package, and any ensemble that a user has trained on top.

    `base_trees` reads `features`, which are among BASE_INPUTS, and gives a score for each of
    CLASSES. The two rows of `domain` are the lowest and highest DOMAIN_FEATURES.
    """

    base_trees: Trees = field(metadata={"stored_as": "general"})
    features: list[str]
    threshold: float
    domain: np.ndarray
    ensemble: Ensemble = field(metadata={"stored_as": "members"})

    @property
    def needs(self) -> list[str]:
        """The columns that `score` reads."""
        of_ensemble = set(self.ensemble.features)
        if not self.ensemble.are_forests:
            of_ensemble -= {*BASE_INPUTS, *BASE_PROBABILITIES}
        return sorted({*BASE_NEEDS, *DECISION_NEEDS, *DOMAIN_FEATURES, *of_ensemble})

    @property
    def needs_without_evidence(self) -> list[str]:
        """Those of them that matter for a star that was not weighed, as most are not."""
        of_forests = self.ensemble.features if self.ensemble.are_forests else []
        of_decision = set(DECISION_NEEDS) - set(ACCOUNT_COLUMNS)
        return sorted({*of_decision, *DOMAIN_FEATURES, *of_forests, "scatter_constant"})

    def base_probabilities(self, table: pd.DataFrame) -> np.ndarray:
        """Each source's probability of each of CLASSES by the base trees, in a real tile's mix.

        A source with no evidence is plainly constant.
        """
        _require(table, BASE_NEEDS)
        return self._base_probabilities(features_of(table, BASE_NEEDS))

    def _base_probabilities(self, features: Features) -> np.ndarray:
        may_vary = has_evidence(features)
        probabilities = np.zeros((len(may_vary), len(CLASSES)))
        probabilities[~may_vary, CONSTANT_COLUMN] = 1
        if may_vary.any():
            weighed = of_stars(features, may_vary)
            inputs = base_input_arrays(weighed)
            scores = self.base_trees.score(np.array([inputs[name] for name in self.features]).T)
            probabilities[may_vary] = with_tails_mended(weighed, softmax(scores, axis=1))
        return probabilities

    def is_correctable(
        self, table: pd.DataFrame, probabilities: np.ndarray, learned_types: Sequence[str]
    ) -> np.ndarray:
        """Whether a model that has learned these types may change a source's base probabilities.

        A source that the base trees give any other type keeps it: the labels say nothing of those.
        """
        var_type = decide(table, probabilities, self.threshold).var_type
        return has_evidence(table) & (var_type.isna() | var_type.isin(learned_types)).to_numpy()

    def score(self, table: pd.DataFrame, threshold: float | None = None) -> pd.DataFrame:
        """For each row of features, the columns of `decide` and `in_domain`.

        `threshold` takes the place of the model's. If the table has a `source_id`, no source is
        scored by a member of the ensemble that was trained on it.
        """
        _require(table, self.needs)
        features = dict(features_of(table, self.needs))
        if "source_id" in table:
            features["source_id"] = np.asarray(table["source_id"])
        return as_frame(self.score_arrays(features, threshold), table.index)

    def score_arrays(self, features: Features, threshold: float | None) -> dict[str, np.ndarray]:
        """As `score`, as the columns of a `PlainTable`."""
        probabilities = self._base_probabilities(features)
        model_threshold: float | np.ndarray = self.threshold
        if self.ensemble.are_forests:
            table = pd.DataFrame(features)
            scores, model_threshold = self.ensemble.score(table)
            probabilities = _with_rr_lyrae_probability(table, probabilities, scores[:, 0])
        elif self.ensemble.var_types:
            probabilities = self._corrected(pd.DataFrame(features), probabilities)

        lowest, highest = self.domain
        extent = np.column_stack([features[name] for name in DOMAIN_FEATURES])
        in_domain = np.all((extent >= lowest) & (extent <= highest), axis=1)
        decided = decide_arrays(features, probabilities, threshold or model_threshold)
        return decided | {"in_domain": in_domain}

    def _corrected(self, table: pd.DataFrame, probabilities: np.ndarray) -> np.ndarray:
        """The base probabilities times the ensemble's factors, scaled to add up to 1 again."""
        learned_types = self.ensemble.var_types
        rows = self.is_correctable(table, probabilities, learned_types)
        log_factors, _ = self.ensemble.score(correction_inputs(table[rows], probabilities[rows]))
        weights = probabilities[rows] * np.exp(log_factors[:, score_of_each_class(learned_types)])
        corrected = probabilities.copy()
        corrected[rows] = weights / weights.sum(axis=1, keepdims=True)
        return corrected


def _with_rr_lyrae_probability(
    table: pd.DataFrame, base: np.ndarray, rr_lyrae: np.ndarray
) -> np.ndarray:
    """The base probabilities, with the forests' probability of an RR Lyrae in place of their own.

    Other types make room for it. They never gain: that the forests doubt an RR Lyrae is no sign of
    a Cepheid. So what is left over goes to the class that has no type.
    """
    is_short = matrix(table, ["PeriodLS"])[:, 0] < SHORTEST_RRAB_DAYS
    base_rr_lyrae = base[:, IS_RR_LYRAE_COLUMN].sum(axis=1)
    rrc_share = np.divide(
        base[:, RRC_COLUMN], base_rr_lyrae, out=is_short.astype(float), where=base_rr_lyrae > 0
    )
    base_rest = base[:, ~IS_RR_LYRAE_COLUMN].sum(axis=1)
    room = np.maximum(1 - rr_lyrae, 0)
    kept_share = np.divide(room, base_rest, out=np.ones(len(base)), where=base_rest > room)

    probabilities = base * kept_share[:, None]
    probabilities[:, CONSTANT_COLUMN] += np.maximum(room - base_rest, 0)
    probabilities[:, RRC_COLUMN] = rr_lyrae * rrc_share
    probabilities[:, RRAB_COLUMN] = rr_lyrae - probabilities[:, RRC_COLUMN]
    return probabilities
