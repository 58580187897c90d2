"""The RRab fit against the published method on SciPy."""

from pathlib import Path

import numpy as np

from benchmarks.peers import scipy_fit
from benchmarks.tools import each, seconds, show
from carpyncho_like.formats.reference.hajdu2018 import read_published
from carpyncho_like.science.rrlyrae.fit import fit_rrab
from tests.support.curves import read_b278
from training import DATA


def main(folder: Path) -> None:
    stars, curves = read_b278(DATA)
    chosen = np.tile(np.flatnonzero(stars.vs_type == "RRLyr-RRab"), 4)
    curves = curves.take(chosen)
    period = stars.ogle_period.to_numpy()[chosen]
    shapes = read_published(DATA / "hajdu2018").shapes
    sample = each(curves, 25)
    theirs = (
        seconds(
            lambda: [scipy_fit(t, m, period[i], shapes) for i, (t, m, _) in enumerate(sample)], 1
        )
        / 25
    )
    ours = seconds(lambda: fit_rrab(curves, period, shapes)) / len(curves)
    show("a fit: SciPy; ours", f"{theirs * 1e3:.0f} ms; {ours * 1e3:.3f} ms, {theirs / ours:.0f}x")
