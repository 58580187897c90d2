"""The one lazy boundary, which keeps `--help` and an idle `run` from loading NumPy and pandas.

In our packages, `from package import module` gives a stand-in that imports the module when one of
its names is first used. `from package.module import name` imports at once, as always. So a file
that must stay light (a command, a step, the engine) imports heavy modules whole, and every import
still stands at the top of its file, where mypy and import-linter see it.
"""

import importlib
import importlib.util
from collections.abc import Callable
from types import ModuleType


class _StandIn(ModuleType):
    """Unlike `importlib.util.LazyLoader` in Python 3.11, this is safe among a worker's threads."""

    def __getattr__(self, name: str) -> object:
        return getattr(importlib.import_module(self.__name__), name)

    def __setattr__(self, name: str, value: object) -> None:
        setattr(importlib.import_module(self.__name__), name, value)

    def __delattr__(self, name: str) -> None:
        delattr(importlib.import_module(self.__name__), name)

    @property
    def __dict__(self) -> dict[str, object]:  # type: ignore[override]
        """A test's patch looks here for the value that it must put back."""
        return vars(importlib.import_module(self.__name__))


def lazy_modules(package: str) -> Callable[[str], ModuleType]:
    """A `__getattr__` for a package's `__init__.py`."""

    def stand_in(name: str) -> ModuleType:
        if name.startswith("_") or importlib.util.find_spec(f"{package}.{name}") is None:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return _StandIn(f"{package}.{name}")

    return stand_in
