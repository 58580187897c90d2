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
        WHEN {ACCEPTED_TYPE} IS NULL OR {ACCEPTED_TYPE} = candidate.var_type
        THEN candidate.var_type_probability END"""

SUBTYPE = "CASE WHEN verdict.verdict = 'accepted' THEN verdict.subtype ELSE candidate.subtype END"

# The account that gives the period of a type that a reviewer has chosen.
_ACCOUNT_OF_TYPE = {
    "RRLyr-RRab": "rrab",
    "RRLyr-RRc": "rrc",
    "ECL-C": "contact",
    "ECL-NC": "detached",
    "ECL-ELL": "ellipsoidal",
    "Cep": "cepheid",
    "T2Cep": "cepheid",
    "DSCT": "dsct",
    "LPV": "slow",
}


def _of_accepted_type(quantity: str) -> str:
    """Return a quantity of the account of the accepted type."""
    cases = [
        f"WHEN '{var_type}' THEN feature.{quantity}_{account}"
        for var_type, account in _ACCOUNT_OF_TYPE.items()
    ]
    return f"CASE {ACCEPTED_TYPE} {' '.join(cases)} END"


_BINARIES = "('ECL-C', 'ECL-NC', 'ECL-ELL')"
# One kind of binary has the orbit of another, so a change between them keeps the period.
_IS_OVERRULED = f"""verdict.verdict = 'accepted'
        AND {ACCEPTED_TYPE} <> coalesce(candidate.var_type, '')
        AND NOT ({ACCEPTED_TYPE} IN {_BINARIES} AND coalesce(candidate.var_type, '') IN {_BINARIES})
        AND {_of_accepted_type("period")} IS NOT NULL"""


def _best_known(fitted: str, given: str, overruled: str, classified: str, searched: str) -> str:
    """Return the first of these that holds. `given` is for a period that a reviewer gave."""
    return f"""CASE
        WHEN {fitted} IS NOT NULL THEN {fitted}
        WHEN verdict.period IS NOT NULL THEN {given}
        WHEN {_IS_OVERRULED} THEN {overruled}
        WHEN candidate.period IS NOT NULL THEN {classified}
        ELSE {searched} END"""


PERIOD = _best_known(
    fitted="fit.period",
    given="verdict.period",
    overruled=_of_accepted_type("period"),
    classified="candidate.period",
    searched='feature."PeriodLS"',
)
RIVAL_PERIOD = _best_known(
    fitted="fit.rival_period",
    given="NULL",
    overruled=_of_accepted_type("rival"),
    classified="candidate.rival_period",
    searched="feature.rival_period",
)
RIVAL_MARGIN = _best_known(
    fitted="fit.rival_margin",
    given="NULL",
    overruled=_of_accepted_type("margin"),
    classified="candidate.rival_margin",
    searched="feature.rival_margin",
)
PERIOD_IS_DOUBTFUL = _best_known(
    fitted="fit.period_is_doubtful",
    given="false",
    overruled=f"coalesce({_of_accepted_type('margin')} < {MIN_SURE_MARGIN}, false)",
    classified="candidate.period_is_doubtful",
    searched="NULL",
)
PERIOD_ORIGIN = f"""CASE
        WHEN verdict.period IS NOT NULL THEN 'reviewer'
        WHEN fit.source_id IS NOT NULL THEN fit.period_origin
        WHEN {PERIOD} > 0 THEN 'search' END"""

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
