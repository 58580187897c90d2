"""Precision and recall, as numbers that JSON can hold."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import precision_recall_curve

RECALLS = np.arange(1, 51) / 50
KS_BINS = (0, 13, 14, 14.5, 15, 15.5, 16, 30)
VISIT_BINS = (0, 25, 40, 55, 70, 100, 100_000)


def precision_and_recall(truth: pd.Series, found: pd.Series) -> dict[str, Any]:
    right = int((truth & found).sum())
    return {
        "rr_lyrae": int(truth.sum()),
        "candidates": int(found.sum()),
        "precision": right / found.sum() if found.any() else None,
        "recall": right / truth.sum() if truth.any() else None,
    }


def precision_curve(truth: Any, scores: Any, negatives_sampled: float = 1) -> list[float]:
    """The best precision that reaches each of RECALLS.

    If only a fraction of the negatives was sampled, false positives are scaled by its inverse.
    """
    weight = np.where(truth, 1, 1 / negatives_sampled)
    precision, recall, _ = precision_recall_curve(truth, scores, sample_weight=weight)
    return [float(precision[recall >= wanted - 1e-9].max()) for wanted in RECALLS]


def precision_at(recall: float, curve: Sequence[float]) -> float:
    return curve[int(np.searchsorted(RECALLS, recall - 1e-9))]


def recall_by(
    found: pd.Series, values: pd.Series, edges: Sequence[float] | None = None
) -> list[dict[str, Any]]:
    """The share found of each bin of `values` or, with no edges, of each value."""
    bins = values if edges is None else pd.cut(values, edges, right=False)
    return [
        {"bin": str(name), "stars": len(stars), "found": int(stars.sum()), "recall": stars.mean()}
        for name, stars in found.groupby(bins, observed=True)
    ]
