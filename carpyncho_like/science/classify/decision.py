"""From the probability of each class to a star's type, and the period that goes with it."""

import numpy as np
import pandas as pd

from carpyncho_like.science.classify.inputs import (
    ACCOUNT_COLUMNS,
    Features,
    features_of,
    has_evidence,
    of_stars,
)
from carpyncho_like.science.classify.var_types import CLASSES, CONSTANT_CLASS, OTHER, RRAB, RRC
from carpyncho_like.science.core.records import PlainTable
from carpyncho_like.science.evidence.choice import leading_of_arrays, leading_peak_of_arrays
from carpyncho_like.science.evidence.names import BINARY_ACCOUNTS, RR_LYRAE_ACCOUNTS
from carpyncho_like.science.features.all_bands import SURE_LOG_FAP, SURE_MARGIN
from carpyncho_like.science.periods.ranking import alias_distance

DECISION_NEEDS = [
    "PeriodLS",
    "Mean",
    "log_fap",
    "rival_period",
    "rival_margin",
    "span_days",
    "period_of_bands",
    "scatter_constant",
    *ACCOUNT_COLUMNS,
]
BINARY_TYPES = ("ECL-C", "ECL-NC", "ECL-ELL")
# The accounts that may give each type its period.
ACCOUNTS_OF_TYPE = {
    RRAB: ("rrab",),
    RRC: ("rrc",),
    "ECL-C": BINARY_ACCOUNTS,
    "ECL-NC": BINARY_ACCOUNTS,
    "ECL-ELL": BINARY_ACCOUNTS,
    "Cep": ("cepheid",),
    "T2Cep": ("cepheid",),
    "DSCT": ("dsct",),
    "LPV": ("slow",),
}
# A star that is no candidate gets a type only if it is a variable with this probability.
SURE_PROBABILITY = 0.6
# A type's probability is multiplied by its gain before the largest is chosen. Otherwise these types
# would lose too many of their stars to a look-alike that is far commoner.
GAINS = {"Cep": 10, "ECL-C": 5, "T2Cep": 3, "LPV": 2}
# A star led by an RR Lyrae's account is only `other`, if it has this probability of being one.
RR_LYRAE_DOUBT = 0.01
# A period is doubtful if it is this likely to have been wrongly doubled, or not doubled, ...
DOUBLING_DOUBT = 0.2
# ... if it is within a peak's width of whole cycles a day, as drifts are, ...
MIN_ALIAS_FREQUENCY = 0.5
# ... if the curve spans fewer than so many cycles, ...
MIN_REPEATS = 2
# ... or if the seasons see so little of its cycle that a year and half a year look alike.
SEASONAL_FREQUENCIES = (1 / 365.25, 2 / 365.25)
MIN_CYCLES_SEEN = 0.2

_OTHER_CLASSES = np.flatnonzero(~np.isin(CLASSES, [CONSTANT_CLASS, RRAB, RRC]))
_OTHER_GAINS = [GAINS.get(CLASSES[place], 1) for place in _OTHER_CLASSES]


def decide(
    table: pd.DataFrame, probabilities: np.ndarray, threshold: float | np.ndarray
) -> pd.DataFrame:
    """Each star's `probability`, `is_candidate`, `subtype`, type and period.

    `probabilities` has a row for each row of features, and a column for each of CLASSES.
    """
    decided = decide_arrays(features_of(table, DECISION_NEEDS), probabilities, threshold)
    return as_frame(decided, table.index)


def true_periods(table: pd.DataFrame, var_type: pd.Series) -> pd.DataFrame:
    """Each star's `period` as one of this type, its rival, and whether it is doubtful."""
    types = var_type.fillna(OTHER).to_numpy(object)
    return as_frame(_true_periods(features_of(table, DECISION_NEEDS), types), table.index)


def as_frame(decided: dict[str, np.ndarray], index: pd.Index | None = None) -> pd.DataFrame:
    """What `decide_arrays` gives, with pandas' own types."""
    frame = PlainTable(decided, flags=["period_is_doubtful"]).as_frame()
    return frame if index is None else frame.set_axis(index)


def decide_arrays(
    features: Features, probabilities: np.ndarray, threshold: float | np.ndarray
) -> dict[str, np.ndarray]:
    """As `decide`, as the columns of a `PlainTable`."""
    chances = dict(zip(CLASSES, probabilities.T, strict=True))
    is_measured = ~np.isnan(features["PeriodLS"]) & ~np.isnan(features["Mean"])
    probability = np.where(is_measured, np.minimum(chances[RRAB] + chances[RRC], 1), np.nan)
    is_candidate = (probability >= threshold) & (probability > 0)
    is_variable = is_measured & (1 - chances[CONSTANT_CLASS] >= SURE_PROBABILITY)

    # Types are held as their places in CLASSES.
    others = probabilities[:, _OTHER_CLASSES]
    other_type = _OTHER_CLASSES[(others * _OTHER_GAINS).argmax(axis=1)]
    is_rrc = chances[RRC] > chances[RRAB]
    rr_lyrae_type = np.where(is_rrc, CLASSES.index(RRC), CLASSES.index(RRAB))
    may_be_rr_lyrae = probability >= RR_LYRAE_DOUBT
    leading_account = leading_of_arrays(of_stars(features, may_be_rr_lyrae))["account"]
    may_be_rr_lyrae[may_be_rr_lyrae] = np.isin(leading_account, RR_LYRAE_ACCOUNTS)
    other_type[may_be_rr_lyrae] = CLASSES.index(OTHER)
    chosen = np.where(is_candidate, rr_lyrae_type, other_type)
    chance = probabilities[np.arange(len(chosen)), chosen]
    # A likely RR Lyrae that misses the threshold is no candidate, and is nothing else either.
    is_likely_rr_lyrae = probability >= others.sum(axis=1)
    is_typed = is_candidate | (is_variable & ~is_likely_rr_lyrae)
    var_type = np.array(CLASSES, object)[chosen]

    periods = _true_periods(features, np.where(is_typed, var_type, OTHER))
    of_binary = sum(chances[name] for name in BINARY_TYPES)
    of_wrong_doubling = np.where(np.isin(var_type, BINARY_TYPES), 1 - of_binary, of_binary)
    periods["period_is_doubtful"][is_typed & (of_wrong_doubling > DOUBLING_DOUBT)] = True

    subtype = np.where(is_rrc, "RRc", "RRab").astype(object)
    subtype[~is_candidate] = None
    var_type[~is_typed] = None
    return {
        "probability": probability,
        "is_candidate": is_candidate,
        "subtype": subtype,
        "var_type": var_type,
        "var_type_probability": np.where(is_typed, chance, np.nan),
        **periods,
    }


def _true_periods(features: Features, types: np.ndarray) -> dict[str, np.ndarray]:
    has_period_of_bands = ~np.isnan(features["period_of_bands"])
    period = np.where(has_period_of_bands, features["period_of_bands"], features["PeriodLS"])
    rival = features["rival_period"] * period / features["PeriodLS"]
    margin = features["rival_margin"].copy()
    is_sure = has_period_of_bands & (features["log_fap"] < SURE_LOG_FAP)

    weighed = has_evidence(features)
    for name in set(types[weighed]):
        chosen = weighed & (types == name)
        if name == OTHER:
            chosen &= ~has_period_of_bands
            found = leading_peak_of_arrays(of_stars(features, chosen))
        elif name in ACCOUNTS_OF_TYPE:
            found = leading_of_arrays(of_stars(features, chosen), ACCOUNTS_OF_TYPE[name])
        else:
            continue
        has_period = ~np.isnan(found["period"])
        stars = np.flatnonzero(chosen)[has_period]
        period[stars] = found["period"][has_period]
        rival[stars] = found["rival"][has_period]
        margin[stars] = found["margin"][has_period]
        is_sure[stars] |= name != OTHER

    span_days = features["span_days"]
    # A binary's peak is at twice its frequency.
    peak_frequency = np.where(np.isin(types, BINARY_TYPES), 2, 1) / period
    is_near_alias = alias_distance(peak_frequency) * span_days < 1
    is_alias = is_near_alias & (peak_frequency > MIN_ALIAS_FREQUENCY)
    for seasonal in SEASONAL_FREQUENCIES:
        is_alias |= np.abs(peak_frequency - seasonal) * span_days < MIN_CYCLES_SEEN
    is_unrepeated = span_days < MIN_REPEATS * period
    is_doubtful = ~is_sure | (margin < SURE_MARGIN) | is_alias | is_unrepeated
    return {
        "period": period,
        "rival_period": rival,
        "rival_margin": margin,
        "period_is_doubtful": np.where(np.isnan(period), np.nan, is_doubtful),
    }
