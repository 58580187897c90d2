"""The names of CASU's files."""

import re


def exposure_name(name: str) -> str:
    """A pawprint's name without the endings that CASU gives to all: v20100422_00635."""
    return re.sub(r"(_st)?(_cat)?(\.fits?)?(\.gz|\.fz|\.bz2)?$", "", name)
