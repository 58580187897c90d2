"""The experiments of `evaluate` on a whole tile, extrapolated from small forests.

The table of features is synthetic: Gaussian noise, in which the RR Lyrae and ten times as many
other variables stand out to varying degrees. Every source passes the paper's cuts, which is the
worst case. A forest's time is in proportion to its trees, so two sizes give that of the default.
"""

import os
import time
from pathlib import Path
from typing import cast

import numpy as np
import pandas as pd

from benchmarks.tools import show
from carpyncho_like.catalog.models.features import RELEASED_FEATURES
from carpyncho_like.operations.evaluate import add_experiments
from carpyncho_like.science.classify.reports import Evaluation

SOURCES = int(os.environ.get("SOURCES", "500000"))
SOURCES_PER_RR_LYRAE = 2000
OTHER_VARIABLES_PER_RR_LYRAE = 10
# A variable stands out in this share of the features, by up to so many sigmas.
TELLING_SHARE = 0.3
MAX_SIGMAS = 4
FEW_TREES = 5
MORE_TREES = 20
DEFAULT_TREES = 200


def main(folder: Path) -> None:
    table = synthetic_features(SOURCES)
    few = _processor_seconds(table, FEW_TREES)
    more = _processor_seconds(table, MORE_TREES)
    per_tree = (more - few) / (MORE_TREES - FEW_TREES)
    default = few + per_tree * (DEFAULT_TREES - FEW_TREES)
    show(f"{SOURCES:,} sources: {FEW_TREES} trees; {MORE_TREES}", f"{few:.0f} s; {more:.0f} s")
    show(f"processor time, extrapolated to {DEFAULT_TREES} trees", f"{default / 60:.1f} min")


def synthetic_features(sources: int) -> pd.DataFrame:
    """A tile's labelled features, as `evaluate` reads them."""
    rng = np.random.default_rng(0)
    values = rng.normal(size=(sources, len(RELEASED_FEATURES)))
    rr_lyrae = sources // SOURCES_PER_RR_LYRAE
    variables = rr_lyrae * (1 + OTHER_VARIABLES_PER_RR_LYRAE)
    for stars in (values[:rr_lyrae], values[rr_lyrae:variables]):
        is_telling = rng.random(len(RELEASED_FEATURES)) < TELLING_SHARE
        stars += np.outer(rng.uniform(0, MAX_SIGMAS, len(stars)), is_telling)
    source_id = np.arange(sources)
    is_rr_lyrae = source_id < rr_lyrae
    subtype = pd.Series("RRab", source_id).where(is_rr_lyrae)
    return pd.DataFrame(values, columns=RELEASED_FEATURES).assign(
        Mean=rng.uniform(13, 16, sources),
        cnt=100,
        tile="b278",
        source_id=source_id,
        star=source_id,
        is_rr_lyrae=is_rr_lyrae,
        vs_type="RRLyr-" + subtype,
        subtype=subtype,
    )


def _processor_seconds(table: pd.DataFrame, trees: int) -> float:
    report = cast(Evaluation, {})
    started = time.process_time()
    add_experiments(report, table, trees, say=lambda line: None)
    assert "missed_stars" in report
    return time.process_time() - started
