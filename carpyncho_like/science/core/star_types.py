"""Tells RR Lyrae stars, and stars of no sure type, from the ways that catalogues spell types."""

import re

import pandas as pd

# From the shortest RRc to the longest RRab, with a margin.
RR_LYRAE_PERIOD_DAYS = 0.2, 1.2
# The type of a star in a list that states none.
NO_STATED_TYPE = "variable"

# Words that add nothing to "RR", as in SIMBAD's `Variable Star of RR Lyr type`.
_FILLER = r"[\W_]|lyrae|lyr|variable|candidate|possible|star|type|of"
# The type of an RR Lyrae, in lower case and without filler. The one group is the subtype.
_RR_LYRAE = (
    r"^(?:a?rrl?(?:ab|c|d|e)?){0,2}?"  # Any family before the type, as in `RRLyr-RRab`.
    r"a?rrl?"  # RR or RRL; an A marks an anomalous one.
    r"(ab|cd|b|c|d|e|01|0|1|2|)"
    r"(?:bl|blazhko)?$"  # The Blazhko effect.
)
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
    """RRab, RRc, RRd, RRe or plain RR for each type; missing for any other star.

    >>> rr_lyrae_subtype(pd.Series(["RRLyr-RRab", "RR1", "RR Lyrae", "EW"])).fillna("").tolist()
    ['RRab', 'RRc', 'RR', '']
    """
    words = vs_type.astype("str").str.lower()
    words = words.replace("blazhko", "rrab")  # When that word is the whole type.
    # VSX joins the types of one star with `+`, as in `RRAB+EA`. Keep the RR Lyrae's.
    words = words.str.replace(re.compile(r"^.*\+(?=rr)"), "", regex=True)
    words = words.str.replace(r"\+.*", "", regex=True)
    words = words.str.replace(_FILLER, "", regex=True)
    letters = words.str.extract(_RR_LYRAE, expand=False)
    return "RR" + letters.replace(_SUBTYPES)


def is_vague(vs_type: pd.Series) -> pd.Series:
    """Whether a star is listed, but neither surely as an RR Lyrae nor surely as something else."""
    words = vs_type.astype("str").str.lower()
    says_little = words.str.fullmatch(_SAYS_LITTLE, na=False)
    is_in_doubt = words.str.contains(_IN_DOUBT, na=False)
    return says_little | is_in_doubt
