"""Runs version 0.1.0 and this version in the same way, to compare their costs.

    for version in versions():
        cost = version.command("run", "-w", folder / version.name)
        show(version.name, f"{cost.processor_seconds:.1f} s, {cost.peak_gb:.2f} GB")

A version's first call of a kernel compiles it, so warm up before timing. With RELEASED=no in the
environment, `versions` leaves 0.1.0 out.
"""

import os
from dataclasses import dataclass
from pathlib import Path

from benchmarks.tools import Cost, python
from tests.support.released import CHECKOUT, unpack_released


@dataclass(frozen=True)
class Version:
    name: str
    code: Path

    def python(self, *args: object) -> Cost:
        """Run Python with this version to import, as in `python("-c", program)`."""
        return python(*args, code=self.code)

    def command(self, *args: object) -> Cost:
        """Run this version's `carpyncho-like`."""
        return self.python("-m", "carpyncho_like", *args)


CURRENT = Version("current", CHECKOUT)


def released() -> Version:
    return Version("0.1.0", unpack_released())


def versions() -> list[Version]:
    """The versions to time, oldest first."""
    if os.environ.get("RELEASED") == "no":
        return [CURRENT]
    return [released(), CURRENT]
