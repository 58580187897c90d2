"""Runs the named benchmarks, or every module here that has a `main`, and prints their figures."""

import importlib
import pkgutil
import sys
import tempfile
from pathlib import Path

import benchmarks


def every_benchmark() -> list[str]:
    names = [module.name for module in pkgutil.iter_modules(benchmarks.__path__)]
    names.remove("__main__")
    return [
        name for name in names if hasattr(importlib.import_module(f"benchmarks.{name}"), "main")
    ]


if __name__ == "__main__":
    for name in sys.argv[1:] or every_benchmark():
        print(f"\n## {name}")
        with tempfile.TemporaryDirectory() as folder:
            importlib.import_module(f"benchmarks.{name}").main(Path(folder))
