"""Times the same work at a usual size and at ten times that, and prints how the costs grow.

SIZE=20000 in the environment gives a benchmark another usual size.
Run `make kernels` first, or the smaller size pays for compiling them.
"""

import os
import timeit
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from benchmarks.tools import command, show
from tests.support.servers import PostgresServer

GROWTH = 10
# A quick call is repeated until it has taken this long, and its best time counts.
ENOUGH_SECONDS = 0.3


def two_sizes(usual: int) -> tuple[int, int]:
    usual = int(os.environ.get("SIZE", usual))
    return usual, GROWTH * usual


class Growth:
    """The costs of each piece of work, which is done at the smaller size first.

    Times are by the clock, so that they take in PostgreSQL's server.
    """

    def __init__(self) -> None:
        self._seconds: dict[str, list[float]] = defaultdict(list)
        self._peaks_gb: dict[str, list[float]] = defaultdict(list)

    def time_command(self, title: str, *args: object) -> None:
        """Run `carpyncho-like` as a process of its own, start-up included."""
        cost = command(*args)
        self._seconds[title].append(cost.seconds)
        self._peaks_gb[title].append(cost.peak_gb)

    def time_call(self, title: str, work: Callable[[], object]) -> None:
        """Time a call that may be repeated."""
        times: list[float] = []
        while sum(times) < ENOUGH_SECONDS:
            times.append(timeit.timeit(work, number=1))
        self._seconds[title].append(min(times))

    def time_once(self, title: str, work: Callable[[], object]) -> None:
        """Time a call that changes something."""
        self._seconds[title].append(timeit.timeit(work, number=1))

    def show(self, heading: str) -> None:
        """Print each cost at both sizes, with their ratio."""
        print(f"\n{heading}")
        for title, seconds in self._seconds.items():
            figures = _pair(seconds, "s")
            if title in self._peaks_gb:
                figures += _pair(self._peaks_gb[title], "GB")
            show(title, figures)


@dataclass(frozen=True)
class Trial:
    """Where to make a workspace of one size. `url` is its database, or None for SQLite."""

    root: Path
    url: str | None
    size: int
    server: PostgresServer


def on_both_databases(folder: Path, usual: int, measure: Callable[[Growth, Trial], None]) -> None:
    """Call `measure` at both sizes on each database, and print what it has timed."""
    sizes = two_sizes(usual)
    with PostgresServer() as server:
        for database in ("SQLite", "PostgreSQL"):
            growth = Growth()
            for size in sizes:
                url = server.new_database() if database == "PostgreSQL" else None
                measure(growth, Trial(folder / f"{database}{size}", url, size, server))
            growth.show(f"{database}, {sizes[0]:,} and {sizes[1]:,} sources")


def _pair(costs: list[float], unit: str) -> str:
    small, large = costs
    return f"{small:8.3f} {large:8.3f} {unit:<2} {large / small:5.1f}x"
