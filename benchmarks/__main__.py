"""Runs the named benchmarks, or all of them, and prints their figures."""

import importlib
import sys
import tempfile
from pathlib import Path

ALL = [
    "features",
    "bands",
    "fits",
    "abundances",
    "distances",
    "oosterhoff",
    "raw_tile",
    "classifier",
    "scaling",
    "idle",
    "large_import",
    "queries",
    "explorer",
    "commands",
    "fits_reading",
    "matching",
    "trees",
    "own_steps",
    "packed_points",
    "workarounds_database",
    "workarounds_process",
]

if __name__ == "__main__":
    for name in sys.argv[1:] or ALL:
        print(f"\n## {name}")
        with tempfile.TemporaryDirectory() as folder:
            importlib.import_module(f"benchmarks.{name}").main(Path(folder))
