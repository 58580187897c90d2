"""Mends the base trees' probabilities where they had too few examples to learn from."""

import numpy as np

from carpyncho_like.science.classify.inputs import Features
from carpyncho_like.science.classify.var_types import CLASSES, CONSTANT_CLASS, OTHER, RRAB, RRC
from carpyncho_like.science.evidence.choice import leading_of_arrays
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


@np.errstate(all="ignore")  # Missing evidence is NaN, and very low evidence overflows to no chance.
def with_tails_mended(features: Features, probabilities: np.ndarray) -> np.ndarray:
    """The probabilities of stars that have evidence, with a column for each of CLASSES."""
    chances = dict(zip(CLASSES, probabilities.T.copy(), strict=True))
    _allow_for_lucky_noise(features, chances)
    _trust_large_slow_changes(features, chances)
    return np.column_stack(list(chances.values()))


def _allow_for_lucky_noise(features: Features, chances: dict[str, np.ndarray]) -> None:
    """Hand back to the constant stars what noise may have lent to an RR Lyrae.

    Too few examples of noise have a high evidence Z for trees to learn how fast their number falls.
    So the odds of such noise are added to the trees' odds against an RR Lyrae:

        1 / p = 1 / p_of_trees + NOISE_ODDS / Z
    """
    of_types = [features[name] + np.log(share) for name, share in RR_LYRAE_SHARES.items()]
    log_evidence = np.logaddexp(*of_types)
    of_trees = chances[RRAB] + chances[RRC]
    kept_share = 1 / (1 + of_trees * NOISE_ODDS * np.exp(-log_evidence))
    chances[RRAB] *= kept_share
    chances[RRC] *= kept_share
    chances[CONSTANT_CLASS] += of_trees * (1 - kept_share)


def _trust_large_slow_changes(features: Features, chances: dict[str, np.ndarray]) -> None:
    """Drifts so outnumber slow variables that the trees take even large changes for drifts."""
    evidence = [features[name] for name in columns("evidence", ("slow", "irregular", "event"))]
    best = np.fmax.reduce(evidence)
    is_sure = best - features["evidence_blended"].clip(min=0) > SURE_EVIDENCE
    is_event = features["evidence_event"] == best
    is_large = leading_of_arrays(features)["amplitude"] > MAX_DRIFT_MAG
    moved = chances[CONSTANT_CLASS] * (1 - KEPT_DOUBT) * (is_sure & (is_event | is_large))

    of_both = chances["LPV"] + chances[OTHER]
    slow_share = np.divide(chances["LPV"], of_both, out=np.zeros_like(of_both), where=of_both > 0)
    chances[CONSTANT_CLASS] -= moved
    chances["LPV"] += moved * slow_share
    chances[OTHER] += moved * (1 - slow_share)
