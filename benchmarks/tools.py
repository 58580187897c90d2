"""Timing, and the inputs that several benchmarks use."""

import os
import subprocess
import sys
import time
import timeit
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from carpyncho_like.science.core.curves import Curves
from tests.support.curves import read_b278
from tests.support.released import CHECKOUT
from training import DATA

# A child's peak memory starts at its parent's, so a small process starts it and reports its use.
LAUNCHER = """
import os, sys
child = os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:])
_, status, usage = os.wait4(child, 0)
print("\\n", status, usage.ru_utime + usage.ru_stime, usage.ru_maxrss, file=sys.stderr)
"""
BYTES_PER_KIB = 1024


@dataclass(frozen=True)
class Cost:
    """Processor time adds up all of a program's processes; the peak is that of the largest."""

    seconds: float
    processor_seconds: float
    peak_gb: float
    output: str
    log: str


def python(*args: object, code: Path = CHECKOUT) -> Cost:
    """Run Python as a process of its own, which imports the package from `code`."""
    launcher = [sys.executable, "-S", "-c", LAUNCHER]
    program = [sys.executable, "-P", *map(str, args)]
    environment = os.environ | {"PYTHONPATH": str(code)}
    started = time.perf_counter()
    done = subprocess.run(launcher + program, env=environment, capture_output=True, text=True)
    seconds = time.perf_counter() - started
    log, _, usage = done.stderr.rstrip().rpartition("\n")
    status, processor_seconds, peak_kib = map(float, usage.split())
    if status:
        raise RuntimeError(log)
    return Cost(seconds, processor_seconds, peak_kib * BYTES_PER_KIB / 1e9, done.stdout, log)


def command(*args: object) -> Cost:
    """Run `carpyncho-like` as a process of its own."""
    return python("-m", "carpyncho_like", *args)


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The median time of some calls, after one that warms up."""
    times = []
    for _ in range(repeats + 1):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return float(np.median(times[1:]))


def processor_seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The least processor time of some calls, after one that warms up."""
    work()
    return min(timeit.repeat(work, timer=time.process_time, repeat=repeats, number=1))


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
