"""The experiments of Cabral et al. (2020), on any table of features with known RR Lyrae."""

import re
import warnings
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.science.classify.classifier import matrix
from carpyncho_like.science.classify.metrics import precision_at, precision_curve
from carpyncho_like.science.classify.train import papers_forest, papers_sample, threshold_at

MIN_IN_A_PART = 5
SMALL, MID, LARGE = 2500, 5000, 20_000
_PERIODIC, _COLOUR = r"Freq|Period|Psi|ppmb", r"c89|n09|ppmb"
Curve = list[float]


class Experiments:
    """Each trains on the part with most RR Lyrae and tests on the rest, unless it says otherwise.

    The parts are the tiles or, if only one has enough RR Lyrae, its two halves. Other known
    variables stay in as negatives.
    """

    def __init__(self, table: pd.DataFrame, features: Sequence[str], trees: int) -> None:
        sample = papers_sample(table).sample(frac=1, random_state=0)
        self.features = [name for name in features if sample[name].notna().any()]
        self.trees = trees
        halves = sample.tile + np.where(sample.groupby("is_rr_lyrae").cumcount() % 2, " B", " A")
        for split in (sample.tile, halves):
            self.parts = {name: part for name, part in sample.groupby(split) if _is_usable(part)}
            if len(self.parts) > 1:
                break
        else:
            raise CarpynchoError(
                f"the experiments need {2 * MIN_IN_A_PART} known RR Lyrae with 12 < Ks < 16.5, "
                f"and as many other sources; {sample.is_rr_lyrae.sum()} of {len(sample)} are"
            )
        self.home = max(self.parts, key=lambda name: self.parts[name].is_rr_lyrae.sum())
        self.train = self.parts[self.home]
        self.test = pd.concat(part for name, part in self.parts.items() if name != self.home)

    def across_tiles(self) -> dict[str, dict[str, Curve]]:
        """For each part, the curve of each other part's forest, and of their ensemble."""
        curves = {}
        for name, part in self.parts.items():
            scores = self._cross_scores[name].assign(ensemble=self._cross_scores[name].mean(axis=1))
            curves[name] = {
                by: precision_curve(part.is_rr_lyrae, found) for by, found in scores.items()
            }
        return curves

    def classifiers(self) -> dict[str, dict[str, Any]]:
        """Four kinds, each tuned for its precision at a recall of 0.9."""
        kinds: dict[str, tuple[Any, dict[str, list[Any]]]] = {
            "SVM, linear": (LinearSVC(), {"C": [0.1, 1, 10, 50]}),
            "SVM, RBF": (SVC(), {"C": [1, 10, 50], "gamma": [0.001, 0.003, 0.01]}),
            "nearest neighbours": (
                KNeighborsClassifier(),
                {"n_neighbors": [3, 5], "p": [1, 2], "weights": ["uniform", "distance"]},
            ),
            "random forest": (
                papers_forest(self.trees // 5 + 1),
                {"max_features": ["log2", "sqrt"], "min_samples_leaf": [2, 5]},
            ),
        }
        train, test = _undersample(self.train, SMALL), _undersample(self.test, LARGE)
        folds = StratifiedKFold(min(10, train.is_rr_lyrae.value_counts().min()))
        results = {}
        for name, (model, grid) in kinds.items():
            steps = [
                ("fill", SimpleImputer(strategy="median")),
                ("scale", StandardScaler()),
                ("model", model),
            ]
            search = GridSearchCV(
                Pipeline(steps),
                {f"model__{k}": v for k, v in grid.items()},
                scoring=_at_high_recall,
                cv=folds,
            )
            with warnings.catch_warnings(action="ignore"):
                search.fit(matrix(train, self.features), train.is_rr_lyrae)
                scores = _scores(search.best_estimator_, matrix(test, self.features))
            passes = scores >= threshold_at(0.9, scores[test.is_rr_lyrae])
            results[name] = {
                "chosen": {
                    key.removeprefix("model__"): value for key, value in search.best_params_.items()
                },
                "roc_auc": roc_auc_score(test.is_rr_lyrae, scores),
                "accuracy": float(np.mean(passes == test.is_rr_lyrae)),
                "curve": precision_curve(test.is_rr_lyrae, scores),
            }
        return results

    def feature_subsets(self) -> dict[str, Curve]:
        subsets = {
            "all": self.features,
            "without colours": [name for name in self.features if not re.match(_COLOUR, name)],
            "without the period": [name for name in self.features if not re.match(_PERIODIC, name)],
            "only the period": [name for name in self.features if re.match(_PERIODIC, name)],
        }
        train = _undersample(self.train, LARGE)
        return {
            name: precision_curve(
                self.test.is_rr_lyrae, self._forest_scores(train, self.test, features)
            )
            for name, features in subsets.items()
            if name == "all" or features != self.features
        }

    def undersampling(self) -> dict[str, dict[str, Curve]]:
        """Precision on a sample like the training one, that corrected, and on the full tiles."""
        negatives = int((~self.train.is_rr_lyrae).sum())
        sizes = {
            "one to one": int(self.train.is_rr_lyrae.sum()),
            **{f"{n:,}": n for n in (SMALL, MID, LARGE)},
        }
        results = {}
        for name, size in {
            **{k: n for k, n in sizes.items() if n < negatives},
            "full": negatives,
        }.items():
            test = self.test.assign(
                score=self._forest_scores(_undersample(self.train, size), self.test)
            )
            others = int((~test.is_rr_lyrae).sum())
            some = _undersample(test, drawn := max(round(others * size / negatives), 1))
            results[name] = {
                "on the sample": precision_curve(some.is_rr_lyrae, some.score),
                "corrected": precision_curve(some.is_rr_lyrae, some.score, drawn / others),
                "on full tiles": precision_curve(test.is_rr_lyrae, test.score),
            }
        return results

    def mistakes(self, count: int = 5) -> dict[str, list[dict[str, Any]]]:
        """The other parts' ensemble's most confident false positives and false negatives."""
        columns = ["source_id", "vs_type", "PeriodLS", "probability"]
        stars = self._scored.sort_values("probability", kind="stable")
        wrong = {
            "false positives": stars[~stars.is_rr_lyrae][::-1],
            "false negatives": stars[stars.is_rr_lyrae],
        }
        return {name: rows[columns][:count].to_dict("records") for name, rows in wrong.items()}

    def missed_stars(self) -> dict[str, Any]:
        """A second forest tells the RR Lyrae missed at a recall of 0.9 from those found."""
        stars = self._scored[self._scored.is_rr_lyrae]
        missed = stars.probability < threshold_at(0.9, stars.probability)
        result: dict[str, Any] = {"missed_by_type": stars.vs_type[missed].value_counts().to_dict()}
        if missed.sum() < 2:
            return result
        with warnings.catch_warnings(action="ignore"):
            forest = papers_forest(self.trees, oob_score=True).fit(
                matrix(stars, self.features), missed
            )
        ranked = pd.Series(forest.feature_importances_, self.features).nlargest(8)
        return result | {
            "out_of_bag_roc_auc": roc_auc_score(
                missed, np.nan_to_num(forest.oob_decision_function_[:, 1])
            ),
            "features": [
                {"feature": name, "importance": importance}
                | {
                    "median_found": stars[name][~missed].median(),
                    "median_missed": stars[name][missed].median(),
                }
                for name, importance in ranked.items()
            ],
        }

    @cached_property
    def _cross_scores(self) -> dict[str, pd.DataFrame]:
        """For each part, a column of scores from each other part's forest."""
        scores: dict[str, dict[str, np.ndarray]] = {name: {} for name in self.parts}
        for by, train in self.parts.items():
            forest = papers_forest(self.trees).fit(matrix(train, self.features), train.is_rr_lyrae)
            for name in sorted(self.parts.keys() - {by}):
                scores[name][by] = _scores(forest, matrix(self.parts[name], self.features))
        return {name: pd.DataFrame(columns) for name, columns in scores.items()}

    @cached_property
    def _scored(self) -> pd.DataFrame:
        means = {
            name: scores.mean(axis=1).to_numpy() for name, scores in self._cross_scores.items()
        }
        return pd.concat(part.assign(probability=means[name]) for name, part in self.parts.items())

    def _forest_scores(
        self, train: pd.DataFrame, test: pd.DataFrame, features: list[str] | None = None
    ) -> np.ndarray:
        features = features or self.features
        forest = papers_forest(self.trees).fit(matrix(train, features), train.is_rr_lyrae)
        return _scores(forest, matrix(test, features))


def _is_usable(part: pd.DataFrame) -> bool:
    return min(part.is_rr_lyrae.sum(), (~part.is_rr_lyrae).sum()) >= MIN_IN_A_PART


def _undersample(part: pd.DataFrame, negatives: int) -> pd.DataFrame:
    """Every RR Lyrae with some negatives. A smaller sample is a part of each larger one."""
    shuffled = part.sample(frac=1, random_state=0)
    return shuffled[shuffled.is_rr_lyrae | ((~shuffled.is_rr_lyrae).cumsum() <= negatives)]


def _scores(model: Any, inputs: np.ndarray) -> np.ndarray:
    has_margin = hasattr(model, "decision_function")
    return model.decision_function(inputs) if has_margin else model.predict_proba(inputs)[:, 1]


def _at_high_recall(model: Any, inputs: np.ndarray, truth: np.ndarray) -> float:
    return precision_at(0.9, precision_curve(truth, _scores(model, inputs)))
