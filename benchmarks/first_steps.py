"""What a new user waits for: the first `demo`, which compiles the kernels, and OGLE's lists.

Both use all the cores, as they do by default, so other work on the machine lengthens them.
"""

import os
import shutil
from pathlib import Path
from unittest import mock

from benchmarks.released import Version, versions
from benchmarks.tools import Cost, show
from training import DATA

# OGLE-III's and OGLE-IV's variables of all types: a million rows together.
OGLE_LISTS = ["ogleIII_all.csv.bz2", "ogle4.csv.bz2"]


def main(folder: Path) -> None:
    for version in versions():
        own = folder / version.name
        with mock.patch.dict(os.environ, NUMBA_CACHE_DIR=str(own / "kernels")):
            _show_cost(f"{version.name}: the first demo", version.command("demo", own / "first"))
            _show_cost(f"{version.name}: a later demo", version.command("demo", own / "later"))
        _show_cost(f"{version.name}: loading OGLE's lists", _load_ogle(version, own / "ogle"))


def _load_ogle(version: Version, root: Path) -> Cost:
    version.command("init", root)
    known = root / "input/known"
    known.mkdir(parents=True, exist_ok=True)
    for name in OGLE_LISTS:
        shutil.copy(DATA / "ogle" / name, known)
    return version.command("load", "-w", root)


def _show_cost(what: str, cost: Cost) -> None:
    show(what, f"{cost.seconds:.1f} s by the clock, {cost.processor_seconds:.1f} s of processor")
