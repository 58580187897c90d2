"""Both recipes on simulated tiles with the real mix of stars: their quality and their cost."""

import os
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.tools import command, show
from carpyncho_like.science import measures
from tests.support import Survey, simulated

SOURCES = int(os.environ.get("SOURCES", "250000").split(",")[-1])
# A forest's time is in proportion to its trees, so the paper's 500 are timed from these.
TREES = int(os.environ.get("TREES", "20"))


def main(folder: Path) -> None:
    survey, truths = Survey(folder / "survey"), []
    at = "-w", survey.root
    for seed, tile in enumerate("ab"):
        truth, points = simulated(SOURCES, 70, seed, 1 / 2000)
        truths.append(pd.DataFrame({"tile": tile, "id": range(SOURCES), "vs_type": truth.kind}))
        truths[-1].to_parquet(folder / "stars.parquet")
        survey.add(points, "--tile", tile, "--stars", folder / "stars.parquet")
    show("run", " ".join(command(*at, "run", "--workers", 2).log.split()))
    ours = command(*at, "train", "--name", "ours")
    papers = command(*at, "train", "--name", "papers", "--recipe", "cabral2020", "--trees", TREES)
    whole = (papers.seconds - ours.seconds) * 500 / TREES
    show(
        f"training on {2 * SOURCES:,} sources: ours", f"{ours.seconds:.0f} s, {ours.peak_gb:.2f} GB"
    )
    show(
        f"the paper's: {TREES} trees; 500",
        f"{papers.seconds:.0f} s; {whole:.0f} s, {whole / ours.seconds:.0f}x",
    )
    for model in ("bundled-classifier", "ours", "papers"):
        command(*at, "models", "use", model)
        command(*at, "run", "--workers", 2, "--step", "classify")
        wanted = "probability > 0.001 or vs_type like 'RRLyr%'"
        stars = survey.sql(
            f"select vs_type, probability, is_candidate, subtype from catalog where {wanted}"
        )
        stars = stars[stars.vs_type != "RRLyr-RRc"]
        truth, found = stars.vs_type == "RRLyr-RRab", stars.subtype == "RRab"
        result = measures.precision_and_recall(truth, found)
        curve = measures.precision_curve(
            truth, np.where(stars.subtype == "RRc", 0, stars.probability.fillna(0))
        )
        show(
            f"RRab, {model}: precision, recall; precision at recall 0.9",
            "{precision:.3f}, {recall:.3f}; ".format(**result)
            + f"{measures.precision_at(0.9, curve):.3f}",
        )
