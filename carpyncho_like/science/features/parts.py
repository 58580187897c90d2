"""Puts together the features that different stars have, as one table."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from carpyncho_like.science.core.records import PlainTable
from carpyncho_like.science.evidence import names
from carpyncho_like.science.features.shape_names import SHAPE_FEATURES
from carpyncho_like.science.features.statistics import Columns

TEXTS = ("reason", "period_method")
COUNTS = ("cnt", "visits")
FLAGS = ("period_on_edge",)
# Few stars have these, and the table has their columns even if none does.
RARE_FEATURES = [
    "period_of_bands",
    "scatter_constant",
    *(name for quantity in names.QUANTITIES for name in names.columns(quantity)),
    *names.columns("evidence", names.APERIODIC_ACCOUNTS),
    *SHAPE_FEATURES,
]


class Part(NamedTuple):
    """Some features of the stars at these indices."""

    stars: np.ndarray
    columns: Columns


def gathered(parts: Sequence[Part], stars: int) -> PlainTable:
    """A row for each star. A later part overrides an earlier one, and infinity counts as missing.

    >>> parts = [Part(np.array([1]), {"Mean": np.array([14.0])})]
    >>> gathered(parts, stars=2).columns["Mean"].tolist()
    [nan, 14.0]
    """
    found = [name for part in parts for name in part.columns if name not in TEXTS]
    number_names = dict.fromkeys(found + RARE_FEATURES)
    numbers = np.full((len(number_names), stars), np.nan)
    columns = {name: np.full(stars, None, object) for name in TEXTS}
    columns |= zip(number_names, numbers, strict=True)
    for part in parts:
        for name, values in part.columns.items():
            columns[name][part.stars] = values
    numbers[np.isinf(numbers)] = np.nan
    return PlainTable(columns, COUNTS, FLAGS)
