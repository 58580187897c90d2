"""The names of CASU's files."""

import re

# `_st` marks a stack, and `_cat` its catalogue.
_ENDINGS = r"(_st)?(_cat)?(\.fits?)?(\.gz|\.fz|\.bz2)?$"


def exposure_name(name: str) -> str:
    """Return a pawprint's night and run: its name without the endings that CASU gives to all.

    >>> exposure_name("v20100422_00635_st_cat.fits.gz")
    'v20100422_00635'
    """
    return re.sub(_ENDINGS, "", name)
