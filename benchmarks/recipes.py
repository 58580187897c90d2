"""Both recipes on a simulated tile with the real mix of stars: their quality and their cost."""

import os

from benchmarks.tools import command, show
from carpyncho_like.science.classify import metrics as measures
from tests.support.commands import Survey

# A forest's time is in proportion to its trees, so the paper's 500 are timed from these.
TREES = int(os.environ.get("TREES", "20"))


def compare_recipes(survey: Survey) -> None:
    at = "-w", survey.root
    ours = command(*at, "train", "--name", "ours")
    papers = command(*at, "train", "--name", "papers", "--recipe", "cabral2020", "--trees", TREES)
    one_tree = command(*at, "train", "--recipe", "cabral2020", "--trees", 1).seconds
    whole = one_tree + (papers.seconds - one_tree) * 499 / (TREES - 1)
    show("training: ours", f"{ours.seconds:.0f} s, {ours.peak_gb:.2f} GB")
    show(
        f"the paper's: {TREES} trees; 500",
        f"{papers.seconds:.0f} s; {whole:.0f} s, {whole / ours.seconds:.0f}x",
    )
    for model in ("bundled-classifier", "ours", "papers"):
        command(*at, "models", "use", model)
        command(*at, "run", "--workers", 2, "--step", "classify")
        stars = survey.sql(
            "select vs_type, probability, subtype, period from catalog"
            " where probability > 0.001 or vs_type like 'RRLyr%'"
        )
        stars = stars[stars.vs_type != "RRLyr-RRc"]
        truth, found = stars.vs_type == "RRLyr-RRab", stars.subtype == "RRab"
        result = measures.precision_and_recall(truth, found)
        curve = measures.precision_curve(truth, stars.probability.where(stars.period > 0.38, 0))
        show(
            f"RRab, {model}: precision, recall; precision at recall 0.9",
            "{precision:.3f}, {recall:.3f}; ".format(**result)
            + f"{measures.precision_at(0.9, curve):.3f}",
        )
