"""A user's step for one star at a time, beside the same step on a batch's arrays."""

import json
from pathlib import Path

from benchmarks.tools import real_cadence_curves, show
from carpyncho_like.support.resources import PIPELINES
from tests.support.commands import Survey, code_blocks
from tests.support.curves import as_table

STARS = 10_000


def main(folder: Path) -> None:
    survey = Survey(folder / "survey")
    survey.add(as_table(real_cadence_curves(STARS)))
    survey.run()
    for_each_star = code_blocks("docs/extending.md", "python")[0].replace("< -3", "< 1")
    steps = {
        "process, a star at a time": for_each_star.replace('"dip"', '"star_dip"'),
        "read and compute, a batch at a time": (PIPELINES / "example.py").read_text("utf-8"),
    }
    for name, code in steps.items():
        survey.plug(code)
        survey.run()
        (step,) = json.loads(survey("history", "--last", 1, "--json").out)
        show(name, f"{step['seconds'] / STARS * 1e6:.0f} us a star")
