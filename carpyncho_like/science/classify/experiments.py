"""The experiments of Cabral et al. (2020), on any table of features with known RR Lyrae."""

import re
import warnings
from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.impute import SimpleImputer
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.science.classify.classifier import matrix
from carpyncho_like.science.classify.metrics import precision_at, precision_curve, threshold_at
from carpyncho_like.science.classify.reports import Mistake, NamedCurves, PartSize, TunedClassifier
from carpyncho_like.science.classify.thinning import thinned, undersample
from carpyncho_like.science.classify.train import (
    PAPERS_FOLDS,
    papers_forest,
    papers_sample,
    smaller_class,
)

# A part needs this many RR Lyrae, and as many other sources.
MIN_IN_A_PART = 5
# The numbers of negatives (sources that are no RR Lyrae) in the paper's three samples.
SMALL_SAMPLE = 2500
MEDIUM_SAMPLE = 5000
LARGE_SAMPLE = 20_000
# The recall at which classifiers are compared, and at which a star counts as missed.
HIGH_RECALL = 0.9
MISTAKES_SHOWN = 5
# How the names of the features that need a period, or colours, begin.
_PERIODIC = re.compile("Freq|Period|Psi|ppmb")
_COLOUR = re.compile("c89|n09|ppmb")

# The values to try for each setting of a classifier.
Grid = Mapping[str, Sequence[float | str]]


class Experiments:
    """Each trains on the part with most RR Lyrae and tests on the rest, unless it says otherwise.

    The parts are the tiles or, if only one has enough RR Lyrae, its two halves. Other known
    variables stay in as negatives.
    """

    def __init__(self, table: pd.DataFrame, features: Sequence[str], trees: int) -> None:
        self.sample = papers_sample(table).sample(frac=1, random_state=0)
        self.features = [name for name in features if self.sample[name].notna().any()]
        self.trees = trees
        self.parts = _split(self.sample)
        self.trained_on = max(self.parts, key=lambda name: self.parts[name].is_rr_lyrae.sum())
        self.train = self.parts[self.trained_on]
        self.test = pd.concat(part for name, part in self.parts.items() if name != self.trained_on)

    def part_sizes(self) -> dict[str, PartSize]:
        """How many stars each part has."""
        return {name: _size(part) for name, part in self.parts.items()}

    def across_tiles(self) -> dict[str, NamedCurves]:
        """For each part, the curve of each other part's forest, and that of their mean."""
        curves = {}
        for name, scores in self._cross_scores.items():
            truth = self.parts[name].is_rr_lyrae
            curves[name] = {other: precision_curve(truth, scores[other]) for other in scores}
            curves[name]["ensemble"] = precision_curve(truth, scores.mean(axis=1))
        return curves

    def classifiers(self) -> dict[str, TunedClassifier]:
        """The paper's four kinds of classifier, each tuned for its precision at HIGH_RECALL."""
        # The search fits forty forests, so each has a fifth of the trees.
        small_forest = papers_forest(self.trees // 5 + 1)
        return {
            "SVM, linear": self._tune(LinearSVC(), {"C": [0.1, 1, 10, 50]}),
            "SVM, RBF": self._tune(SVC(), {"C": [1, 10, 50], "gamma": [0.001, 0.003, 0.01]}),
            "nearest neighbours": self._tune(
                KNeighborsClassifier(),
                {"n_neighbors": [3, 5], "p": [1, 2], "weights": ["uniform", "distance"]},
            ),
            "random forest": self._tune(
                small_forest, {"max_features": ["log2", "sqrt"], "min_samples_leaf": [2, 5]}
            ),
        }

    def feature_subsets(self) -> NamedCurves:
        """The curves of forests that lack the colours or the period, or have only the period."""
        subsets = {
            "all": self.features,
            "without colours": [name for name in self.features if not _COLOUR.match(name)],
            "without the period": [name for name in self.features if not _PERIODIC.match(name)],
            "only the period": [name for name in self.features if _PERIODIC.match(name)],
        }
        train = undersample(self.train, LARGE_SAMPLE)
        curves = {}
        for name, features in subsets.items():
            if name == "all" or features != self.features:
                scores = self._test_scores(train, features or self.features)
                curves[name] = precision_curve(self.test.is_rr_lyrae, scores)
        return curves

    def undersampling(self) -> dict[str, NamedCurves]:
        """How far precision is overstated when only a sample of the negatives is used.

        For each size of the training sample, there is the curve on a test sample thinned alike,
        that curve corrected for the thinning, and the curve on all test sources.
        """
        train_negatives = int((~self.train.is_rr_lyrae).sum())
        test_negatives = int((~self.test.is_rr_lyrae).sum())
        sizes = {"one to one": int(self.train.is_rr_lyrae.sum())}
        for size in (SMALL_SAMPLE, MEDIUM_SAMPLE, LARGE_SAMPLE):
            sizes[f"{size:,}"] = size
        sizes = {name: size for name, size in sizes.items() if size < train_negatives}
        sizes["full"] = train_negatives

        results = {}
        for name, size in sizes.items():
            if name == "full":
                scores = self._full_scores()
            else:
                scores = self._test_scores(undersample(self.train, size), self.features)
            test = self.test[["is_rr_lyrae"]].assign(score=scores)
            kept = max(round(test_negatives * size / train_negatives), 1)
            sample = undersample(test, kept)
            share_kept = kept / test_negatives
            results[name] = {
                "on the sample": precision_curve(sample.is_rr_lyrae, sample.score),
                "corrected": precision_curve(sample.is_rr_lyrae, sample.score, share_kept),
                "on full tiles": precision_curve(test.is_rr_lyrae, test.score),
            }
        return results

    def mistakes(self) -> dict[str, list[Mistake]]:
        """The sources about which the other parts' forests are most confidently wrong."""
        rising = self._scored.sort_values("probability", kind="stable")
        falling = rising[::-1]
        return {
            "false positives": _first_mistakes(falling[~falling.is_rr_lyrae]),
            "false negatives": _first_mistakes(rising[rising.is_rr_lyrae]),
        }

    def _tune(self, model: BaseEstimator, grid: Grid) -> TunedClassifier:
        train = undersample(self.train, SMALL_SAMPLE)
        test = undersample(self.test, LARGE_SAMPLE)
        steps = [
            ("fill", SimpleImputer(strategy="median")),
            ("scale", StandardScaler()),
            ("model", model),
        ]
        search = GridSearchCV(
            Pipeline(steps),
            {f"model__{setting}": values for setting, values in grid.items()},
            scoring=_precision_at_high_recall,
            cv=StratifiedKFold(min(PAPERS_FOLDS, smaller_class(train))),
        )
        with warnings.catch_warnings(action="ignore"):  # Some settings do not converge.
            search.fit(matrix(train, self.features), train.is_rr_lyrae)
            scores = _scores(search.best_estimator_, matrix(test, self.features))
        passes = scores >= threshold_at(HIGH_RECALL, scores[test.is_rr_lyrae])
        best = search.best_params_
        return TunedClassifier(
            chosen={setting.removeprefix("model__"): value for setting, value in best.items()},
            tested_on=_size(test),
            roc_auc=roc_auc_score(test.is_rr_lyrae, scores),
            accuracy=float(np.mean(passes == test.is_rr_lyrae)),
            curve=precision_curve(test.is_rr_lyrae, scores),
        )

    @cached_property
    def _cross_scores(self) -> dict[str, pd.DataFrame]:
        """For each part, a column of scores from each other part's forest."""
        scores: dict[str, dict[str, np.ndarray]] = {name: {} for name in self.parts}
        for trained_on, whole_part in self.parts.items():
            train = thinned(whole_part, self.features)
            forest = papers_forest(self.trees).fit(matrix(train, self.features), train.is_rr_lyrae)
            for name, part in self.parts.items():
                if name != trained_on:
                    scores[name][trained_on] = _scores(forest, matrix(part, self.features))
        return {name: pd.DataFrame(columns) for name, columns in scores.items()}

    @cached_property
    def _scored(self) -> pd.DataFrame:
        """Every source, with the mean `probability` that the other parts' forests give it."""
        return pd.concat(
            self.parts[name].assign(probability=scores.mean(axis=1).to_numpy())
            for name, scores in self._cross_scores.items()
        )

    def _full_scores(self) -> np.ndarray:
        """The test sources' scores from the forest of the whole training part."""
        tested = [name for name in self.parts if name != self.trained_on]
        return np.concatenate([self._cross_scores[name][self.trained_on] for name in tested])

    def _test_scores(self, train: pd.DataFrame, features: list[str]) -> np.ndarray:
        forest = papers_forest(self.trees).fit(matrix(train, features), train.is_rr_lyrae)
        return _scores(forest, matrix(self.test, features))


def _split(sample: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """At least two parts with enough RR Lyrae: tiles if possible, or else halves of tiles."""
    is_odd = sample.groupby("is_rr_lyrae").cumcount() % 2 == 1
    half_of_tile = sample.tile + np.where(is_odd, " B", " A")
    for part_names in (sample.tile, half_of_tile):
        parts = {
            name: part
            for name, part in sample.groupby(part_names)
            if smaller_class(part) >= MIN_IN_A_PART
        }
        if len(parts) > 1:
            return parts
    size = _size(sample)
    raise CarpynchoError(
        f"the experiments need {2 * MIN_IN_A_PART} known RR Lyrae with 12 < Ks < 16.5, "
        f"and as many other sources; there are {size['rr_lyrae']} and {size['others']}"
    )


def _size(part: pd.DataFrame) -> PartSize:
    rr_lyrae = int(part.is_rr_lyrae.sum())
    return PartSize(rr_lyrae=rr_lyrae, others=len(part) - rr_lyrae)


def _first_mistakes(stars: pd.DataFrame) -> list[Mistake]:
    columns = ["source_id", "vs_type", "PeriodLS", "probability"]
    return stars[columns].head(MISTAKES_SHOWN).to_dict("records")


def _scores(model: BaseEstimator, inputs: np.ndarray) -> np.ndarray:
    """Higher for an RR Lyrae: the margin of an SVM, or another model's probability."""
    if hasattr(model, "decision_function"):
        return model.decision_function(inputs)
    return model.predict_proba(inputs)[:, 1]


def _precision_at_high_recall(model: BaseEstimator, inputs: np.ndarray, truth: np.ndarray) -> float:
    return precision_at(HIGH_RECALL, precision_curve(truth, _scores(model, inputs)))
