"""The SQL by which the view `catalog` gives a star its type, its period and their caveats.

Type and period are the classifier's, unless someone knows better. A reviewer who accepts a star
gives it a type, and a known catalogue can give it the fit of another. Until that fit is made, its
period and that period's rival come from the features, which hold each type's account of the curve.
"""

from carpyncho_like.catalog.star_rules import ACCEPTED_TYPE

# With less than this ln of evidence against its rival, a period is in doubt.
MIN_SURE_MARGIN = 3

VAR_TYPE = f"coalesce({ACCEPTED_TYPE}, candidate.var_type)"
VAR_TYPE_PROBABILITY = f"""CASE
        WHEN verdict.subtype IS NULL OR {ACCEPTED_TYPE} = candidate.var_type
        THEN candidate.var_type_probability END"""

_OVERRULED_AS_RRAB = """verdict.subtype = 'RRab'
        AND coalesce(candidate.var_type, '') <> 'RRLyr-RRab' AND feature.period_rrab IS NOT NULL"""
_OVERRULED_AS_RRC = """verdict.subtype IN ('RRc', 'RRd')
        AND coalesce(candidate.var_type, '') <> 'RRLyr-RRc' AND feature.period_rrc IS NOT NULL"""


def _by_account(fitted: str, rrab: str, rrc: str, classified: str, searched: str) -> str:
    """Return the value of the account that holds. `searched` is for a star not yet classified."""
    return f"""CASE
        WHEN {fitted} IS NOT NULL THEN {fitted}
        WHEN {_OVERRULED_AS_RRAB} THEN {rrab}
        WHEN {_OVERRULED_AS_RRC} THEN {rrc}
        WHEN candidate.period IS NOT NULL THEN {classified}
        ELSE {searched} END"""


PERIOD = _by_account(
    fitted="fit.period",
    rrab="feature.period_rrab",
    rrc="feature.period_rrc",
    classified="candidate.period",
    searched='feature."PeriodLS"',
)
RIVAL_PERIOD = _by_account(
    fitted="fit.rival_period",
    rrab="feature.rival_rrab",
    rrc="feature.rival_rrc",
    classified="candidate.rival_period",
    searched="feature.rival_period",
)
RIVAL_MARGIN = _by_account(
    fitted="fit.rival_margin",
    rrab="feature.margin_rrab",
    rrc="feature.margin_rrc",
    classified="candidate.rival_margin",
    searched="feature.rival_margin",
)
PERIOD_IS_DOUBTFUL = _by_account(
    fitted="fit.period_is_doubtful",
    rrab=f"coalesce(feature.margin_rrab < {MIN_SURE_MARGIN}, false)",
    rrc=f"coalesce(feature.margin_rrc < {MIN_SURE_MARGIN}, false)",
    classified="candidate.period_is_doubtful",
    searched="NULL",
)

# The types that give a distance. `own_fit` is a star's fit of its type, be it good or poor.
_DISTANCE_TYPES = "('RRLyr-RRab', 'RRLyr-RRc', 'ECL-C', 'T2Cep')"
DISTANCE_REASON = f"""CASE
        WHEN distance_note.source_id IS NOT NULL THEN distance_note.distance_reason
        WHEN distance.source_id IS NOT NULL THEN NULL
        WHEN verdict.verdict = 'rejected' THEN 'a reviewer has rejected it'
        WHEN own_fit.source_id IS NOT NULL THEN 'it awaits the next run'
        WHEN {VAR_TYPE} IS NULL THEN 'it has no type'
        WHEN {VAR_TYPE} NOT IN {_DISTANCE_TYPES} THEN 'its type has no period-luminosity relation'
        WHEN verdict.verdict IS NULL AND known_variable.source_id IS NOT NULL
            THEN 'a catalogue gives it another type'
        ELSE 'it awaits the next run' END"""

# A star that has no type is blended if it surely jumps between two levels.
SURE_JUMP_EVIDENCE = 10
IS_BLENDED = f"""CASE WHEN fit.is_blended IS NOT NULL THEN fit.is_blended
        WHEN {VAR_TYPE} IS NULL AND feature.evidence_blended > {SURE_JUMP_EVIDENCE} THEN true END"""
