"""Picks, for each star, what the leading one of several accounts has found."""

from collections.abc import Mapping

import numpy as np

from carpyncho_like.science.evidence.names import (
    BINARY_ACCOUNTS,
    PERIODIC_ACCOUNTS,
    QUANTITIES,
    columns,
)

# How each account counts before the classifier has spoken. Binaries are commoner than this says,
# but a peak that is in doubt is of most use if it is right for an RR Lyrae.
PRIOR_WEIGHTS = {
    "rrab": 1,
    "rrc": 1,
    "contact": 0.3,
    "ellipsoidal": 0.05,
    "detached": 0.3,
    "cepheid": 0.02,
    "dsct": 0.02,
    "slow": 0.05,
}


def leading_of_arrays(
    found: Mapping[str, np.ndarray], accounts: tuple[str, ...] = PERIODIC_ACCOUNTS
) -> dict[str, np.ndarray]:
    """Each star's most likely `account` among these, with its QUANTITIES."""
    of_all = {
        quantity: np.array([found[name] for name in columns(quantity, accounts)]).T
        for quantity in QUANTITIES
    }
    log_odds = of_all["evidence"] + np.log([PRIOR_WEIGHTS[name] for name in accounts])
    best = np.where(np.isnan(of_all["period"]), -np.inf, log_odds).argmax(axis=1)
    stars = np.arange(len(best))
    chosen = {quantity: values[stars, best] for quantity, values in of_all.items()}
    chosen["account"] = np.array(accounts, object)[best]
    return chosen


def leading_peak_of_arrays(found: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The same, with a binary's period and its rival halved, as a periodogram shows them."""
    chosen = leading_of_arrays(found)
    is_binary = np.isin(chosen["account"], BINARY_ACCOUNTS)
    chosen["period"][is_binary] /= 2
    chosen["rival"][is_binary] /= 2
    return chosen
