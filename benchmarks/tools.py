"""Timing, and the inputs that several benchmarks use."""

import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from carpyncho_like.science.core.curves import Curves
from tests.support.commands import COMMAND
from tests.support.curves import read_b278
from training import DATA


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_gb: float
    log: str


def command(*args: object) -> Cost:
    """Run `carpyncho-like` as a process of its own. The peak is that of its largest process."""
    report = "import os, sys; print(os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)"
    launcher = [COMMAND[0], "-S", "-c", report + "[1:], file=sys.stderr)"]
    started = time.perf_counter()
    done = subprocess.run([*launcher, *COMMAND, *map(str, args)], capture_output=True, text=True)
    seconds = time.perf_counter() - started
    log, _, usage = done.stderr.rstrip().rpartition("\n")
    if not usage.startswith("(0,"):
        raise RuntimeError(log)
    return Cost(seconds, int(usage.split("ru_maxrss=")[1].split(",")[0]) / 1e6, log)


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The median time of some calls, after one that warms up."""
    times = []
    for _ in range(repeats + 1):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return float(np.median(times[1:]))


def show(what: str, figure: str) -> None:
    print(f"{what:<62} {figure}", flush=True)


def real_cadence_curves(stars: int) -> Curves:
    """The real curves of b278, repeated with fresh noise, so that no two are the same."""
    curves = read_b278(DATA)[1].take(np.arange(stars) % 424)
    noise = np.random.default_rng(0).normal(0, curves.err / 2)
    return curves.with_mag((curves.mag + noise).round(3))


def own_cadences(curves: Curves) -> Curves:
    shift = np.random.default_rng(0).uniform(0, 300, len(curves))
    return replace(curves, hmjd=curves.hmjd + curves.spread(shift))


def each(curves: Curves, count: int) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """The first curves, as a peer takes them."""
    singles = (curves.take(np.array([star])) for star in range(count))
    return [(curve.hmjd, curve.mag, curve.err) for curve in singles]
