"""Both recipes on a simulated tile with the real mix of stars: their quality and their cost.

The figures are for finding RRab stars. A true RRc that is called an RRab counts as a false alarm.
SOURCES in the environment sets the tile's size.
"""

import os
from pathlib import Path

from benchmarks.raw_tile import RR_LYRAE_SHARE, SOURCES, TILE, VISITS, TileRun, run_tile
from benchmarks.released import CURRENT
from benchmarks.tools import show
from carpyncho_like.operations.simulate import SimulatedTile
from carpyncho_like.science.classify import metrics
from carpyncho_like.science.classify.experiments import HIGH_RECALL
from carpyncho_like.science.classify.train import PAPERS_TREES

# A forest's time is in proportion to its trees, so the paper's 500 are timed from these.
TREES = int(os.environ.get("TREES", "20"))
# When the threshold is varied, a source counts as an RRab if its period is longer than this.
SHORTEST_RRAB_DAYS = 0.38


def main(folder: Path) -> None:
    """Train by each recipe, then score the tile with those two models and the bundled one."""
    tile = SimulatedTile(TILE, SOURCES, VISITS, RR_LYRAE_SHARE, seed=0)
    (survey,) = run_tile(folder, tile, [CURRENT])
    ours = survey.command("train", "--name", "ours")
    papers = survey.command("train", "--name", "papers", "--recipe", "cabral2020", "--trees", TREES)
    one_tree = survey.command("train", "--recipe", "cabral2020", "--trees", 1)
    seconds_per_tree = (papers.seconds - one_tree.seconds) / (TREES - 1)
    extrapolated = one_tree.seconds + seconds_per_tree * (PAPERS_TREES - 1)
    show("training: ours", f"{ours.seconds:.0f} s, {ours.peak_gb:.2f} GB")
    show(
        f"the paper's: {TREES} trees; extrapolated to {PAPERS_TREES}",
        f"{papers.seconds:.0f} s; {extrapolated:.0f} s, {extrapolated / ours.seconds:.0f}x",
    )
    for model in ("bundled-classifier", "ours", "papers"):
        show_quality(survey, model)


def show_quality(survey: TileRun, model: str) -> None:
    """Precision and recall for RRab at the model's threshold, and precision at a high recall."""
    survey.command("models", "use", model)
    survey.command("run", "--workers", 2, "--step", "classify")
    stars = survey.sql(
        "select vs_type, probability, subtype, period from catalog"
        " where probability > 0.001 or vs_type like 'RRLyr%'"
    )
    is_rrab = stars.vs_type == "RRLyr-RRab"
    result = metrics.precision_and_recall(is_rrab, found=stars.subtype == "RRab")
    rrab_scores = stars.probability.where(stars.period > SHORTEST_RRAB_DAYS, 0)
    precision = metrics.precision_at(HIGH_RECALL, metrics.precision_curve(is_rrab, rrab_scores))
    show(
        f"RRab, {model}: precision, recall; precision at recall {HIGH_RECALL}",
        f"{result['precision']:.3f}, {result['recall']:.3f}; {precision:.3f}",
    )
