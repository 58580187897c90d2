"""Thins a tile's negatives (sources that are no RR Lyrae), so that a forest is quick to train.

A forest learns little from a plainly constant star that it has not learned from the last ten
thousand. But a random sample alone would lose the rare stars that look like RR Lyrae, and with them
its precision. So a pilot forest picks those out, and they all stay.
"""

import pandas as pd

from carpyncho_like.science.classify.classifier import matrix
from carpyncho_like.science.classify.train import papers_forest

RANDOM_NEGATIVES = 20_000
HARD_NEGATIVES = 20_000
MAX_NEGATIVES = RANDOM_NEGATIVES + HARD_NEGATIVES
PILOT_TREES = 50


def undersample(part: pd.DataFrame, negatives: int) -> pd.DataFrame:
    """Every RR Lyrae with some negatives. A smaller sample is a part of each larger one."""
    is_rr_lyrae = part.is_rr_lyrae.reset_index(drop=True).sample(frac=1, random_state=0)
    negatives_so_far = (~is_rr_lyrae).cumsum()
    return part.iloc[is_rr_lyrae.index[is_rr_lyrae | (negatives_so_far <= negatives)]]


def needs_thinning(part: pd.DataFrame) -> bool:
    """Whether it has over MAX_NEGATIVES."""
    return (~part.is_rr_lyrae).sum() > MAX_NEGATIVES


def thinned(part: pd.DataFrame, features: list[str]) -> pd.DataFrame:
    """Every RR Lyrae, some random negatives, and those of the rest that are most like RR Lyrae."""
    if not needs_thinning(part):
        return part
    sample = undersample(part, RANDOM_NEGATIVES)
    pilot = papers_forest(PILOT_TREES).fit(matrix(sample, features), sample.is_rr_lyrae)
    rest = part.drop(sample.index)
    scores = pd.Series(pilot.predict_proba(matrix(rest, features))[:, 1], rest.index)
    return pd.concat([sample, rest.loc[scores.nlargest(HARD_NEGATIVES).index]])
