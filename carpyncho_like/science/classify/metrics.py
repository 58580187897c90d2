"""Precision and recall, as numbers that JSON can hold.

Precision is the share of the stars given a type that have it. Recall is the share of the stars of
a type that are given it. Where no type is named, it is RR Lyrae, and those given it are candidates.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import TypedDict

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.metrics import precision_recall_curve

from carpyncho_like.science.classify.labels import ANY_RR_LYRAE, CLASSES_OF_LABEL, NOT_RR_LYRAE
from carpyncho_like.science.classify.shares import share_of
from carpyncho_like.science.classify.var_types import VAR_TYPES

RECALLS = np.arange(1, 51) / 50
KS_BINS = (0, 13, 14, 14.5, 15, 15.5, 16, 30)
VISIT_BINS = (0, 25, 40, 55, 70, 100, 100_000)
# Two recalls that differ by less than this differ only by rounding.
_ROUNDING = 1e-9
# In a confusion matrix, the row of the stars with no label and the column of those with no type.
UNLISTED = "unlisted"
NO_TYPE = "none"
# The bin of the stars that lack the value by which they are binned.
NO_VALUE = "no value"

# The precision at each of RECALLS.
PrecisionCurve = list[float]
# For each true type, how many of its stars were given each type.
Confusion = dict[str, dict[str, int]]


class Performance(TypedDict):
    """How well candidates agree with the known RR Lyrae. A share that means nothing is None."""

    rr_lyrae: int
    candidates: int
    precision: float | None
    recall: float | None


class TypePerformance(TypedDict):
    """Of the known `stars` of a type, how many were `found`; and how many in all were `given` it.

    The precision is None if no label could confirm the type, or if all the stars are its kin.
    """

    type: str
    stars: int
    found: int
    recall: float | None
    given: int
    precision: float | None


class RecallBin(TypedDict):
    """How many of the stars in one bin were found, with the 68% interval. None if it is empty."""

    bin: str
    stars: int
    found: int
    recall: float | None
    low: float | None
    high: float | None


def precision_and_recall(truth: pd.Series, found: pd.Series) -> Performance:
    """Compare the stars that were `found` with those that truly are RR Lyrae.

    >>> precision_and_recall(pd.Series([True, True, False]), pd.Series([True, False, False]))
    {'rr_lyrae': 2, 'candidates': 1, 'precision': 1.0, 'recall': 0.5}
    """
    rr_lyrae = int(truth.sum())
    candidates = int(found.sum())
    right = int((truth & found).sum())
    has_both_kinds = 0 < rr_lyrae < len(truth)
    return Performance(
        rr_lyrae=rr_lyrae,
        candidates=candidates,
        precision=right / candidates if candidates and has_both_kinds else None,
        recall=right / rr_lyrae if rr_lyrae else None,
    )


def is_confirmed(label: pd.Series, var_type: pd.Series) -> pd.Series:
    """Whether each star's label allows the type that it was given."""
    confirmed = pd.Series(False, label.index)
    for name in set(label.dropna()) - {NOT_RR_LYRAE}:
        confirmed |= label.isin([name]) & var_type.isin(CLASSES_OF_LABEL[name])
    return confirmed


def kindred_labels(name: str) -> list[str]:
    """The labels whose stars are no negatives for this one. All RR Lyrae are kin.

    >>> kindred_labels("ECL-C"), kindred_labels("RRLyr-RRc")
    (['ECL-C', 'ECL'], ['RRLyr-RRab', 'RRLyr-RRc', 'RRLyr'])
    """
    classes = set(CLASSES_OF_LABEL[ANY_RR_LYRAE if name.startswith(ANY_RR_LYRAE) else name])
    return [
        label
        for label, allowed in CLASSES_OF_LABEL.items()
        if label != NOT_RR_LYRAE and not classes.isdisjoint(allowed)
    ]


def performance_by_type(label: pd.Series, var_type: pd.Series) -> list[TypePerformance]:
    """The figures of each of VAR_TYPES, and of each wider label that some star has."""
    is_right = is_confirmed(label, var_type)
    labels_in_use = set(label.dropna()) - {NOT_RR_LYRAE}
    listed_types: set[str] = set()
    for name in labels_in_use:
        listed_types.update(CLASSES_OF_LABEL[name])

    rows = []
    for name, classes in CLASSES_OF_LABEL.items():
        if name in VAR_TYPES or name in labels_in_use:
            is_given = var_type.isin(classes)
            is_found = is_given[label.isin([name])]
            can_be_confirmed = is_given.any() and not listed_types.isdisjoint(classes)
            has_negatives = not label.isin(kindred_labels(name)).all()
            has_precision = can_be_confirmed and has_negatives
            row = TypePerformance(
                type=name,
                stars=len(is_found),
                found=int(is_found.sum()),
                recall=float(is_found.mean()) if len(is_found) else None,
                given=int(is_given.sum()),
                precision=float(is_right[is_given].mean()) if has_precision else None,
            )
            rows.append(row)
    return rows


def confusion_matrix(
    label: pd.Series, given: pd.Series, outcomes: Sequence[str] = VAR_TYPES
) -> Confusion:
    """A row for each label that some star has, with a column for each of `outcomes` and NO_TYPE.

    >>> confusion_matrix(pd.Series(["LPV", "LPV", None]), pd.Series(["LPV", None, None]), ["LPV"])
    {'LPV': {'LPV': 1, 'none': 1}, 'unlisted': {'LPV': 0, 'none': 1}}
    """
    counts = pd.crosstab(label.fillna(UNLISTED), given.fillna(NO_TYPE))
    rows = [name for name in [*CLASSES_OF_LABEL, UNLISTED] if name in counts.index]
    return counts.reindex(index=rows, columns=[*outcomes, NO_TYPE], fill_value=0).to_dict("index")


def precision_curve(
    truth: ArrayLike, scores: ArrayLike, negatives_sampled: float = 1
) -> PrecisionCurve:
    """The best precision of any threshold that reaches each of RECALLS.

    If only the fraction `negatives_sampled` of the other stars was scored, the precision is
    corrected to that of all: true / (true + false / negatives_sampled).

    >>> curve = precision_curve([True, False, True, False], [4, 3, 2, 1])
    >>> round(precision_at(1.0, curve), 2)
    0.67
    """
    weight = np.where(truth, 1, 1 / negatives_sampled)
    precision, recall, _ = precision_recall_curve(truth, scores, sample_weight=weight)
    return [float(precision[recall >= wanted - _ROUNDING].max()) for wanted in RECALLS]


def precision_at(recall: float, curve: Sequence[float]) -> float:
    """The point of a `precision_curve` at this recall, or at the next higher one."""
    return curve[int(np.searchsorted(RECALLS, recall - _ROUNDING))]


def threshold_at(recall: float, scores_of_rr_lyrae: np.ndarray) -> float:
    """The highest threshold that this share of the RR Lyrae reach."""
    return float(np.quantile(scores_of_rr_lyrae, 1 - recall, method="lower"))


def recall_by(
    found: pd.Series, values: pd.Series, edges: Sequence[float] | None = None
) -> list[RecallBin]:
    """The share found in each bin of `values` or, with no edges, for each value or category.

    The first and last bins are open, so that every star is in one. Empty bins are kept.

    >>> bins = recall_by(pd.Series([True, False]), pd.Series([12, 15]), [0, 13, 14, 30])
    >>> [(row["bin"], row["recall"]) for row in bins]
    [('under 13', 1.0), ('13 to 14', None), ('14 or more', 0.0)]
    """
    bins = values if edges is None else named_ranges(values, edges[1:-1])
    rows = []
    for name, is_found in found.groupby(bins, observed=False):
        share = share_of(is_found.sum(), len(is_found))
        row = RecallBin(
            bin=str(name),
            stars=len(is_found),
            found=int(is_found.sum()),
            recall=share["value"],
            low=share["low"],
            high=share["high"],
        )
        rows.append(row)
    return rows


def named_ranges(values: pd.Series, inner_edges: Sequence[float]) -> pd.Series:
    """The range of each value, in words. A range holds its lower edge."""
    limits = [-np.inf, *inner_edges, np.inf]
    names = [_range_name(low, high) for low, high in pairwise(limits)]
    ranges = pd.cut(values.astype(float), limits, right=False, labels=names)
    if ranges.isna().any():
        return ranges.cat.add_categories(NO_VALUE).fillna(NO_VALUE)
    return ranges


def _range_name(low: float, high: float) -> str:
    if np.isinf(low):
        return "any value" if np.isinf(high) else f"under {high:g}"
    return f"{low:g} or more" if np.isinf(high) else f"{low:g} to {high:g}"
