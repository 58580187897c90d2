"""The RRab fit against the same method on SciPy, in processor time."""

import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

import carpyncho_like
from benchmarks.scipy_fit import scipy_fit
from benchmarks.tools import each, show
from carpyncho_like.formats.reference.hajdu2018 import read_published
from carpyncho_like.science.rrlyrae.fit import fit_rrab
from tests.support.curves import read_b278
from training import DATA

# The stars that are fitted one at a time, and the copies of b278's RRab stars in the batch.
SINGLE_STARS = 25
COPIES = 4


def processor_ms(work: Callable[[], object]) -> float:
    """The median processor time of three calls, after one that warms up."""
    work()
    times = []
    for _ in range(3):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return 1000 * float(np.median(times))


def main(folder: Path) -> None:
    stars, curves = read_b278(DATA)
    chosen = np.tile(np.flatnonzero(stars.vs_type == "RRLyr-RRab"), COPIES)
    curves = curves.take(chosen)
    periods = stars.ogle_period.to_numpy()[chosen]
    shapes = read_published(DATA / "hajdu2018").shapes
    singles = list(zip(each(curves, SINGLE_STARS), periods[:SINGLE_STARS], strict=True))

    def with_scipy() -> list[float]:
        return [scipy_fit(t, mag, period, shapes) for (t, mag, _), period in singles]

    def through_the_api() -> None:
        for (t, mag, err), period in singles:
            carpyncho_like.fit(t, mag, err, period)

    scipy_ms = processor_ms(with_scipy) / SINGLE_STARS
    batched_ms = processor_ms(lambda: fit_rrab(curves, periods, shapes)) / len(curves)
    single_ms = processor_ms(through_the_api) / SINGLE_STARS
    our_costs = fit_rrab(curves, periods, shapes)[0].first_pass_cost[:SINGLE_STARS]
    agree = np.isclose(our_costs, with_scipy(), rtol=1e-3).sum()

    show("a fit with SciPy", f"{scipy_ms:.0f} ms")
    show(
        f"  ours, in a batch of {len(curves):,}",
        f"{batched_ms:.3f} ms, {scipy_ms / batched_ms:.0f}x",
    )
    show(
        "  ours, one star through the API, with [Fe/H] and distance",
        f"{single_ms:.0f} ms, {scipy_ms / single_ms:.1f}x",
    )
    show("  fits that end at the same cost, to 0.1%", f"{agree} of {SINGLE_STARS}")
