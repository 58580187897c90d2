"""The SQL by which the view `catalog` gives a star its type and its true period.

Both are the classifier's, unless someone knows better. A reviewer who accepts a star gives it a
type, and a known catalogue can give it an RRab fit. Its period and that period's rival then come
from the features, which hold each type's own account of the curve.
"""

# With less than this ln of evidence against its rival, a period is in doubt.
MIN_SURE_MARGIN = 3

# An RRd counts as an RRc, since the first overtone dominates in both.
_ACCEPTED_TYPE = """CASE verdict.subtype
        WHEN 'RRab' THEN 'RRLyr-RRab' WHEN 'RRc' THEN 'RRLyr-RRc' WHEN 'RRd' THEN 'RRLyr-RRc' END"""
VAR_TYPE = f"coalesce({_ACCEPTED_TYPE}, candidate.var_type)"
VAR_TYPE_PROBABILITY = f"""CASE
        WHEN verdict.subtype IS NULL OR {_ACCEPTED_TYPE} = candidate.var_type
        THEN candidate.var_type_probability END"""

# The view joins `fit` only to the stars that it shows as RRab.
_OVERRULED_AS_RRAB = """(verdict.subtype = 'RRab' OR fit.source_id IS NOT NULL)
        AND coalesce(candidate.var_type, '') <> 'RRLyr-RRab' AND feature.period_rrab IS NOT NULL"""
_OVERRULED_AS_RRC = """verdict.subtype IN ('RRc', 'RRd')
        AND coalesce(candidate.var_type, '') <> 'RRLyr-RRc' AND feature.period_rrc IS NOT NULL"""


def _by_account(rrab: str, rrc: str, classified: str, searched: str) -> str:
    """Return the value of the account that holds. `searched` is for a star not yet classified."""
    return f"""CASE
        WHEN {_OVERRULED_AS_RRAB} THEN {rrab}
        WHEN {_OVERRULED_AS_RRC} THEN {rrc}
        WHEN candidate.period IS NOT NULL THEN {classified}
        ELSE {searched} END"""


_PERIOD_OF_ACCOUNT = _by_account(
    rrab="feature.period_rrab",
    rrc="feature.period_rrc",
    classified="candidate.period",
    searched='feature."PeriodLS"',
)
PERIOD = f"coalesce(fit.period, {_PERIOD_OF_ACCOUNT})"
RIVAL_PERIOD = _by_account(
    rrab="feature.rival_rrab",
    rrc="feature.rival_rrc",
    classified="candidate.rival_period",
    searched="feature.rival_period",
)
RIVAL_MARGIN = _by_account(
    rrab="feature.margin_rrab",
    rrc="feature.margin_rrc",
    classified="candidate.rival_margin",
    searched="feature.rival_margin",
)
_ACCOUNT_IS_DOUBTFUL = _by_account(
    rrab=f"coalesce(feature.margin_rrab < {MIN_SURE_MARGIN}, false)",
    rrc=f"coalesce(feature.margin_rrc < {MIN_SURE_MARGIN}, false)",
    classified="candidate.period_is_doubtful",
    searched="NULL",
)
PERIOD_IS_DOUBTFUL = f"""CASE WHEN fit.period_origin = 'catalogue' THEN false
        ELSE {_ACCOUNT_IS_DOUBTFUL} END"""
