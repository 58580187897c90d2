"""Mends the base trees' probabilities where they had too few examples to learn from."""

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from carpyncho_like.science.classify.var_types import CLASSES, CONSTANT_CLASS, OTHER, RRAB, RRC
from carpyncho_like.science.evidence.choice import leading
from carpyncho_like.science.evidence.names import columns

# The shares of the two types among RR Lyrae, by the column of their evidence.
RR_LYRAE_SHARES = {"evidence_rrab": 0.7, "evidence_rrc": 0.3}
# Of the 2,000 constant stars for each RR Lyrae, the trees are taken to have overlooked so many.
NOISE_ODDS = 600

# A slow change is sure if it has this evidence, against a constant and against a blend, ...
SURE_EVIDENCE = 15
# ... and is one event, or is larger from peak to peak than the camera's drifts.
MAX_DRIFT_MAG = 0.15
# Such a star keeps only this share of its probability of being constant.
KEPT_DOUBT = 0.1


def with_tails_mended(table: pd.DataFrame, probabilities: np.ndarray) -> np.ndarray:
    """The probabilities of stars that have evidence, with a column for each of CLASSES."""
    chances = pd.DataFrame(probabilities, table.index, CLASSES, copy=True)
    _allow_for_lucky_noise(table, chances)
    _trust_large_slow_changes(table, chances)
    return chances.to_numpy()


def _allow_for_lucky_noise(table: pd.DataFrame, chances: pd.DataFrame) -> None:
    """Hand back to the constant stars what noise may have lent to an RR Lyrae.

    Too few examples of noise have a high evidence Z for trees to learn how fast their number falls.
    So the odds of such noise are added to the trees' odds against an RR Lyrae:

        1 / p = 1 / p_of_trees + NOISE_ODDS / Z
    """
    evidence = table[list(RR_LYRAE_SHARES)].to_numpy(float)
    log_evidence = logsumexp(evidence, b=list(RR_LYRAE_SHARES.values()), axis=1)
    of_trees = chances[RRAB] + chances[RRC]
    kept_share = 1 / (1 + of_trees * NOISE_ODDS * np.exp(-log_evidence))
    chances[RRAB] *= kept_share
    chances[RRC] *= kept_share
    chances[CONSTANT_CLASS] += of_trees * (1 - kept_share)


def _trust_large_slow_changes(table: pd.DataFrame, chances: pd.DataFrame) -> None:
    """Drifts so outnumber slow variables that the trees take even large changes for drifts."""
    evidence = table[columns("evidence", ("slow", "irregular", "event"))].astype(float)
    best = evidence.max(axis=1)
    is_sure = best - table.evidence_blended.astype(float).clip(lower=0) > SURE_EVIDENCE
    is_event = evidence.evidence_event == best
    is_large = leading(table).amplitude > MAX_DRIFT_MAG
    moved = chances[CONSTANT_CLASS] * (1 - KEPT_DOUBT) * (is_sure & (is_event | is_large))

    slow_share = (chances["LPV"] / (chances["LPV"] + chances[OTHER])).fillna(0)
    chances[CONSTANT_CLASS] -= moved
    chances["LPV"] += moved * slow_share
    chances[OTHER] += moved * (1 - slow_share)
