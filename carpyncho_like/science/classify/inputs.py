"""What the base trees see of a star. Brightness is left out: it would tell data sets apart."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from carpyncho_like.science.evidence.choice import leading_peak_of_arrays
from carpyncho_like.science.evidence.names import (
    APERIODIC_ACCOUNTS,
    PERIODIC_ACCOUNTS,
    QUANTITIES,
    columns,
)
from carpyncho_like.science.features.shape_names import SHAPE_FEATURES

# Features by name, as floats. On a few stars, a data frame takes far longer than the arithmetic.
Features = Mapping[str, np.ndarray]

ACCOUNTS = PERIODIC_ACCOUNTS + APERIODIC_ACCOUNTS
ACCOUNT_COLUMNS = [name for quantity in QUANTITIES for name in columns(quantity)]

_AS_STORED = [
    "visits",
    "Skew",
    "SmallKurtosis",
    "scatter_constant",
    *columns("evidence", ACCOUNTS),
    *columns("period", ("rrab", "rrc", "contact", "detached", "cepheid", "slow")),
    *columns("amplitude", ("rrab", "rrc", "contact", "detached", "cepheid")),
    *columns("margin", ("rrab", "rrc", "detached")),
    *SHAPE_FEATURES,
]
_OF_PEAK = ["evidence", "period", "amplitude", "scatter", "margin"]
# Trees cannot subtract, so they are given the differences between look-alikes.
_LOOK_ALIKES = [
    ("rrab", "contact"),
    ("rrab", "rrc"),
    ("rrc", "contact"),
    ("rrc", "ellipsoidal"),
    ("contact", "detached"),
    ("cepheid", "ellipsoidal"),
    ("slow", "irregular"),
]

# The columns of `feature` that `base_inputs` reads, and those that it gives.
BASE_NEEDS = sorted({*_AS_STORED, *ACCOUNT_COLUMNS, "span_days"})
BASE_INPUTS = [
    *_AS_STORED,
    *columns("lead", ACCOUNTS),
    *(f"{first}_over_{second}" for first, second in _LOOK_ALIKES),
    *(f"peak_{quantity}" for quantity in _OF_PEAK),
    "peak_cycles",
    "peak_scatter_share",
    "best_evidence",
]


def features_of(table: pd.DataFrame, names: Sequence[str]) -> Features:
    """The named columns, with NaN where a value is missing."""
    values = table[list(names)].to_numpy(float, na_value=np.nan)
    return dict(zip(names, values.T, strict=True))


def of_stars(features: Features, chosen: np.ndarray) -> Features:
    """The features of the stars for which `chosen` is true."""
    stars = np.flatnonzero(chosen)
    return {name: values[stars] for name, values in features.items()}


def has_evidence(table: pd.DataFrame | Features) -> np.ndarray:
    """Which stars were weighed. The rest are plainly constant, or have too few points."""
    return np.asarray(pd.notna(table["scatter_constant"]))


def base_inputs(table: pd.DataFrame) -> pd.DataFrame:
    """The BASE_INPUTS of each row of features."""
    return pd.DataFrame(base_input_arrays(features_of(table, BASE_NEEDS)), table.index)


@np.errstate(divide="ignore", invalid="ignore")
def base_input_arrays(features: Features) -> Features:
    """As `base_inputs`, without the data frames."""
    inputs = {name: features[name] for name in _AS_STORED}

    # An account's lead is its evidence against the best of the others.
    evidence = np.column_stack([inputs[name] for name in columns("evidence", ACCOUNTS)])
    for place, account in enumerate(ACCOUNTS):
        best_of_others = np.delete(evidence, place, axis=1).max(axis=1)
        inputs[f"lead_{account}"] = evidence[:, place] - best_of_others
    for first, second in _LOOK_ALIKES:
        inputs[f"{first}_over_{second}"] = (
            inputs[f"evidence_{first}"] - inputs[f"evidence_{second}"]
        )

    peak = leading_peak_of_arrays(features)
    for quantity in _OF_PEAK:
        inputs[f"peak_{quantity}"] = peak[quantity]
    inputs["peak_cycles"] = features["span_days"] / inputs["peak_period"]
    inputs["peak_scatter_share"] = inputs["peak_scatter"] / inputs["scatter_constant"]
    inputs["best_evidence"] = evidence.max(axis=1)
    return inputs
