"""What the base trees see of a star. Brightness is left out: it would tell data sets apart."""

import numpy as np
import pandas as pd

from carpyncho_like.science.evidence.choice import leading_peak
from carpyncho_like.science.evidence.names import (
    APERIODIC_ACCOUNTS,
    PERIODIC_ACCOUNTS,
    QUANTITIES,
    columns,
)
from carpyncho_like.science.features.shape_names import SHAPE_FEATURES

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


def has_evidence(table: pd.DataFrame) -> np.ndarray:
    """Which stars were weighed. The rest are plainly constant, or have too few points."""
    return table["scatter_constant"].notna().to_numpy()


def base_inputs(table: pd.DataFrame) -> pd.DataFrame:
    """The BASE_INPUTS of each row of features."""
    inputs = {name: table[name].to_numpy(float, na_value=np.nan) for name in _AS_STORED}

    # An account's lead is its evidence against the best of the others.
    evidence = np.column_stack([inputs[name] for name in columns("evidence", ACCOUNTS)])
    for place, account in enumerate(ACCOUNTS):
        best_of_others = np.delete(evidence, place, axis=1).max(axis=1)
        inputs[f"lead_{account}"] = evidence[:, place] - best_of_others
    for first, second in _LOOK_ALIKES:
        inputs[f"{first}_over_{second}"] = (
            inputs[f"evidence_{first}"] - inputs[f"evidence_{second}"]
        )

    peak = leading_peak(table)
    for quantity in _OF_PEAK:
        inputs[f"peak_{quantity}"] = peak[quantity].to_numpy()
    span_days = table["span_days"].to_numpy(float, na_value=np.nan)
    inputs["peak_cycles"] = span_days / inputs["peak_period"]
    inputs["peak_scatter_share"] = inputs["peak_scatter"] / inputs["scatter_constant"]
    inputs["best_evidence"] = evidence.max(axis=1)
    return pd.DataFrame(inputs, table.index)
