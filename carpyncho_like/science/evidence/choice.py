"""Picks, for each star, what the leading one of several accounts has found."""

import numpy as np
import pandas as pd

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


def leading(table: pd.DataFrame, accounts: tuple[str, ...] = PERIODIC_ACCOUNTS) -> pd.DataFrame:
    """Each star's most likely `account` among these, with its QUANTITIES."""
    stars = np.arange(len(table))
    of_all = {
        quantity: table[columns(quantity, accounts)].to_numpy(float, na_value=np.nan)
        for quantity in QUANTITIES
    }
    log_odds = of_all["evidence"] + np.log([PRIOR_WEIGHTS[name] for name in accounts])
    best = np.where(np.isnan(of_all["period"]), -np.inf, log_odds).argmax(axis=1)
    found = {quantity: values[stars, best] for quantity, values in of_all.items()}
    found["account"] = np.array(accounts, object)[best]
    return pd.DataFrame(found, table.index)


def leading_peak(table: pd.DataFrame) -> pd.DataFrame:
    """As `leading`, with a binary's period and its rival halved, as a periodogram shows them."""
    found = leading(table)
    found.loc[found.account.isin(BINARY_ACCOUNTS), ["period", "rival"]] /= 2
    return found
