"""Tells RR Lyrae stars from the ways that catalogues spell their types."""

import pandas as pd

RR_LYRAE_PERIOD_DAYS = 0.2, 1.2


def rr_lyrae_subtype(vs_type: pd.Series) -> pd.Series:
    """RRab, RRc, RRd, RRe or plain RR; missing for any other star."""
    words = (
        vs_type.astype("str")
        .str.lower()
        .str.replace(r"[\W_]|lyrae|lyr|rr(?=l?\W*rr)", "", regex=True)
    )
    letters = words.str.extract(r"^a?(?:rr)?l?a?rrl?(ab|c|d|e|)(?:bl|blazhko)?$", expand=False)
    return "RR" + letters
