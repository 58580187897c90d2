"""Scores features for being those of an RR Lyrae."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import expit

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.science.core.trees import Trees

# What boosted trees see. Brightness is left out: it would tell data sets apart, not stars.
SHAPE_INPUTS = [
    *("PeriodLS", "log_fap", "power", "rival_margin", "visits", "Skew", "SmallKurtosis"),
    *("shape_a1", "shape_snr", "shape_excess", "shape_asymmetry", "shape_alias", "shape_phase_gap"),
    *(
        f"shape_{part}{k}{unit}"
        for k in (2, 3, 4)
        for part in ("cos", "sin")
        for unit in ("", "_snr")
    ),
    *("shape_uneven", "shape_uneven_gain", "shape_robust_gain", "shape_season_gain"),
    *("shape_residual_skew", "shape_dip_scatter", "shape_rrab_gain"),
    *(f"shape_u{k}" for k in (1, 2, 3, 4)),
]
# The odds that a peak shaped like an RR Lyrae's is noise, over its false-alarm probability.
NOISE_ODDS = 3000
GENERAL_ODDS = "general_odds"
DOMAIN = ["visits", "span_days", "Mean"]
SHORTEST_RRAB_DAYS = 0.42


def matrix(table: pd.DataFrame, names: Sequence[str]) -> np.ndarray:
    if missing := [name for name in names if name not in table]:
        raise CarpynchoError(f"the classifier needs the feature {missing[0]}")
    return table[list(names)].to_numpy(float, na_value=np.nan)


@dataclass(frozen=True)
class Members:
    """Models trained in a workspace, each on a part of its sources.

    `sources` is sorted, and each is in one of the `groups`. A group is scored by the members that
    its row of `may_score` marks; a source that is in none, by all.
    """

    trees: Trees
    features: list[str]
    are_forests: bool
    thresholds: np.ndarray
    sources: np.ndarray
    groups: np.ndarray
    may_score: np.ndarray

    @classmethod
    def none(cls) -> Self:
        empty = np.empty(0, int)
        return cls(Trees.side_by_side([]), [], False, empty, empty, empty, empty)

    def score(self, table: pd.DataFrame, ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean probability and the mean threshold of each source's members."""
        scores = self.trees.score(matrix(table, self.features))
        place = np.minimum(np.searchsorted(self.sources, ids), len(self.sources) - 1)
        weight = self.may_score[self.groups[place]] | (self.sources[place] != ids)[:, None]
        share = weight / weight.sum(axis=1, keepdims=True)
        probability = scores if self.are_forests else expit(scores)
        return np.sum(share * probability, axis=1), np.sum(share * self.thresholds, axis=1)


@dataclass(frozen=True)
class Classifier:
    """`general` gives the log odds of an RR Lyrae, and those of an RRc among RR Lyrae.

    `domain` holds the lowest and highest DOMAIN features that it was trained for.
    """

    general: Trees
    features: list[str]
    threshold: float
    domain: np.ndarray
    members: Members

    def general_odds(self, table: pd.DataFrame) -> np.ndarray:
        """NaN for a source that cannot be an RR Lyrae, and so has no shape features."""
        odds = np.full((len(table), 2), np.nan)
        possible = np.isfinite(matrix(table, ["shape_a1"]))[:, 0]
        odds[possible] = self.general.score(matrix(table[possible], self.features))
        # Too few examples of noise are this lucky for trees to learn how fast their number falls.
        as_noise = np.log(NOISE_ODDS) + np.log(10) * matrix(table[possible], ["log_fap"])[:, 0]
        odds[possible, 0] = -np.logaddexp(-odds[possible, 0], as_noise)
        return odds

    @property
    def needs(self) -> list[str]:
        return sorted({*self.features, *self.members.features, *DOMAIN} - {GENERAL_ODDS})

    def score(self, table: pd.DataFrame, threshold: float | None = None) -> pd.DataFrame:
        """A row for each row. A `source_id` keeps away the members that were trained on it."""
        odds = self.general_odds(table)
        probability = np.nan_to_num(expit(odds[:, 0]))
        own = np.full(len(table), self.threshold)
        if len(self.members.thresholds):
            scored = np.isfinite(odds[:, 0]) | self.members.are_forests
            ids = np.asarray(table.get("source_id", np.zeros(len(table), int)))
            inputs = table.assign(**{GENERAL_ODDS: odds[:, 0]})[scored]
            probability[scored], own[scored] = self.members.score(inputs, ids[scored])
        period = matrix(table, ["PeriodLS"])[:, 0]
        probability[np.isnan(period)] = np.nan
        passes = (probability >= (threshold or own)) & (probability > 0)
        overtone = np.where(np.isnan(odds[:, 1]), period < SHORTEST_RRAB_DAYS, odds[:, 1] > 0)
        extent = matrix(table, DOMAIN)
        scores = {
            "probability": probability,
            "is_candidate": passes,
            "subtype": pd.array(np.where(overtone, "RRc", "RRab"), "str"),
            "in_domain": np.all((extent >= self.domain[0]) & (extent <= self.domain[1]), axis=1),
        }
        return pd.DataFrame(scores, table.index).assign(subtype=lambda s: s.subtype.where(passes))
