"""Runs the named benchmarks, or all of them, and prints their figures."""

import importlib
import pkgutil
import sys
import tempfile
from pathlib import Path

import benchmarks

if __name__ == "__main__":
    modules = [module.name for module in pkgutil.iter_modules(benchmarks.__path__)]
    for name in sys.argv[1:] or [
        name for name in modules if name not in ("__main__", "peers", "tools")
    ]:
        print(f"\n## {name}")
        with tempfile.TemporaryDirectory() as folder:
            importlib.import_module(f"benchmarks.{name}").main(Path(folder))
