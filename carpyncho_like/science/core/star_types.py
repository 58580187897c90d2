"""Tells RR Lyrae stars, and stars of no sure type, from the ways that catalogues spell types."""

import re

import pandas as pd

RR_LYRAE_PERIOD_DAYS = 0.2, 1.2
# The type of a star in a list that states none.
NO_STATED_TYPE = "variable"

# Words that add nothing to "RR", as in SIMBAD's `Variable Star of RR Lyr type`.
_FILLER = r"[\W_]|lyrae|lyr|variable|candidate|possible|star|type|of"
# A family may stand before the type, as in `RRLyr-RRab`, and the Blazhko effect after it.
_RR_LYRAE = r"^(?:a?rrl?(?:ab|c|d|e)?){0,2}?a?rrl?(ab|cd|b|c|d|e|01|0|1|2|)(?:bl|blazhko)?$"
_SUBTYPES = {
    # By the mode of pulsation, as in lists of globular clusters.
    "0": "ab",
    "1": "c",
    "01": "d",
    "2": "e",
    "b": "d",  # The GCVS's RR(B).
    "cd": "c",  # VIVACE does not tell RRc from RRd; the first overtone dominates in both.
}
# Types that an RR Lyrae could have too: VSX's and OGLE's words, then SIMBAD's.
_SAYS_LITTLE = (
    r"v|var|variable( star)?|unk|unknown|misc|other|periodic|puls|pulsating( variable)?"
    r"|(v|var|variable|pu|pulsv|hb|horbranch|pm|highpm|)\*|n?ir|nearir|infrared"
)
# SIMBAD marks a candidate with `?` or that word, and VSX with `:`. `RRC|EW` is one or the other.
_IN_DOUBT = r"[?:]|candidate|possible|\brr.*\||\|rr"


def rr_lyrae_subtype(vs_type: pd.Series) -> pd.Series:
    """RRab, RRc, RRd, RRe or plain RR; missing for any other star."""
    words = vs_type.astype("str").str.lower().replace("blazhko", "rrab")
    # VSX joins the types of one star with `+`, as in `RRAB+EA`.
    words = words.str.replace(re.compile(r"^.*\+(?=rr)"), "", regex=True)
    words = words.str.replace(r"\+.*", "", regex=True)
    letters = words.str.replace(_FILLER, "", regex=True).str.extract(_RR_LYRAE, expand=False)
    return "RR" + letters.replace(_SUBTYPES)


def is_vague(vs_type: pd.Series) -> pd.Series:
    """Whether a star is listed, but neither surely as an RR Lyrae nor surely as something else."""
    words = vs_type.astype("str").str.lower()
    return words.str.fullmatch(_SAYS_LITTLE, na=False) | words.str.contains(_IN_DOUBT, na=False)


def is_undecided(vs_type: pd.Series) -> pd.Series:
    """Whether a catalogue leaves it open that the star is an RRab."""
    subtype = rr_lyrae_subtype(vs_type)
    return vs_type.isna() | subtype.eq("RR") | (is_vague(vs_type) & subtype.isna())
