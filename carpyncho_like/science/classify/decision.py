"""From the probability of each class to a star's type, and the period that goes with it."""

import numpy as np
import pandas as pd

from carpyncho_like.science.classify.inputs import ACCOUNT_COLUMNS, has_evidence
from carpyncho_like.science.classify.var_types import CLASSES, CONSTANT_CLASS, OTHER, RRAB, RRC
from carpyncho_like.science.evidence.choice import leading, leading_peak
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


def decide(
    table: pd.DataFrame, probabilities: np.ndarray, threshold: float | np.ndarray
) -> pd.DataFrame:
    """Each star's `probability`, `is_candidate`, `subtype`, type and period.

    `probabilities` has a row for each row of features, and a column for each of CLASSES.
    """
    chances = pd.DataFrame(probabilities, table.index, CLASSES)
    is_measured = table["PeriodLS"].notna() & table["Mean"].notna()
    probability = (chances[RRAB] + chances[RRC]).clip(upper=1).where(is_measured)
    is_candidate = (probability >= threshold) & (probability > 0)
    is_variable = is_measured & (1 - chances[CONSTANT_CLASS] >= SURE_PROBABILITY)

    others = chances.drop(columns=[CONSTANT_CLASS, RRAB, RRC])
    gains = [GAINS.get(name, 1) for name in others]
    other_type = others.columns.to_numpy()[(others.to_numpy() * gains).argmax(axis=1)]
    rr_lyrae_type = np.where(chances[RRC] > chances[RRAB], RRC, RRAB)
    may_be_rr_lyrae = leading(table).account.isin(RR_LYRAE_ACCOUNTS) & (
        probability >= RR_LYRAE_DOUBT
    )
    chosen = np.select([is_candidate, may_be_rr_lyrae], [rr_lyrae_type, OTHER], other_type)
    chance = probabilities[np.arange(len(table)), chances.columns.get_indexer(chosen)]
    # A likely RR Lyrae that misses the threshold is no candidate, and is nothing else either.
    is_likely_rr_lyrae = probability >= others.sum(axis=1)
    is_typed = is_candidate | (is_variable & ~is_likely_rr_lyrae)
    var_type = pd.Series(chosen, table.index, dtype="str").where(is_typed)

    decided = {
        "probability": probability,
        "is_candidate": is_candidate,
        "subtype": var_type.str.removeprefix("RRLyr-").where(is_candidate),
        "var_type": var_type,
        "var_type_probability": np.where(is_typed, chance, np.nan),
    }
    periods = true_periods(table, var_type)
    of_binary = chances[list(BINARY_TYPES)].sum(axis=1)
    of_wrong_doubling = of_binary.where(~var_type.isin(BINARY_TYPES), 1 - of_binary)
    periods["period_is_doubtful"] |= is_typed & (of_wrong_doubling > DOUBLING_DOUBT)
    return pd.DataFrame(decided, table.index).join(periods)


def true_periods(table: pd.DataFrame, var_type: pd.Series) -> pd.DataFrame:
    """Each star's `period` as one of this type, its rival, and whether it is doubtful."""
    numbers = table[DECISION_NEEDS].astype(float).reset_index(drop=True)
    types = var_type.fillna(OTHER).to_numpy()
    of_bands = numbers.period_of_bands
    period = of_bands.fillna(numbers.PeriodLS)
    rival = numbers.rival_period * period / numbers.PeriodLS
    found = pd.DataFrame({"period": period, "rival": rival, "margin": numbers.rival_margin})
    is_sure = of_bands.notna() & (numbers.log_fap < SURE_LOG_FAP)

    weighed = has_evidence(numbers)
    chosen = [leading_peak(numbers[weighed & of_bands.isna() & (types == OTHER)])]
    for name, accounts in ACCOUNTS_OF_TYPE.items():
        of_type = leading(numbers[weighed & (types == name)], accounts)
        is_sure[of_type.index[of_type.period.notna()]] = True
        chosen.append(of_type)
    by_account = pd.concat(chosen).dropna(subset="period")
    found.loc[by_account.index] = by_account[found.columns]

    # A binary's peak is at twice its frequency.
    peak_frequency = 1 / found.period
    peak_frequency[np.isin(types, BINARY_TYPES)] *= 2
    is_near_alias = alias_distance(peak_frequency) < 1 / numbers.span_days
    is_alias = is_near_alias & (peak_frequency > MIN_ALIAS_FREQUENCY)
    for seasonal in SEASONAL_FREQUENCIES:
        is_alias |= (peak_frequency - seasonal).abs() * numbers.span_days < MIN_CYCLES_SEEN
    is_unrepeated = numbers.span_days < MIN_REPEATS * found.period
    is_doubtful = ~is_sure | (found.margin < SURE_MARGIN) | is_alias | is_unrepeated
    periods = {
        "period": found.period,
        "rival_period": found.rival,
        "rival_margin": found.margin,
        "period_is_doubtful": is_doubtful.astype("boolean").where(found.period.notna()),
    }
    return pd.DataFrame(periods).set_axis(table.index)
