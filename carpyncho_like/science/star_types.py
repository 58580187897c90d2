"""Tells RR Lyrae stars from the ways that catalogues spell their types."""

import pandas as pd

RR_LYRAE_PERIOD_DAYS = 0.2, 1.2


def rr_lyrae_subtype(vs_type: pd.Series) -> pd.Series:
    """RRab, RRc, RRd, RRe or plain RR; missing for any other star."""
    words = vs_type.astype("str").str.lower().str.replace(r"[\W_]|lyrae|lyr", "", regex=True)
    spelling = r"^(?:a?rrl?(?:ab|c|d|e|))*?a?rrl?(ab|c|d|e|01|0|1|2|)(?:bl|blazhko)?$"
    letters = words.str.extract(spelling, expand=False)
    return "RR" + letters.replace({"0": "ab", "1": "c", "01": "d", "2": "e"})


def is_undecided(vs_type: pd.Series) -> pd.Series:
    """Whether a catalogue leaves it open that the star is an RRab."""
    vague = vs_type.astype("str").str.fullmatch(r"(?i)var(iable)?|v\*|puls|unknown|misc|candidate")
    return vs_type.isna() | vague | rr_lyrae_subtype(vs_type).eq("RR")
