"""An ordered list of loaders, steps and alerts."""

from pathlib import Path

from carpyncho_like.engine.alert import Alert
from carpyncho_like.engine.ledger import BATCHES
from carpyncho_like.engine.mistakes import check_class
from carpyncho_like.engine.step import Loader, Step
from carpyncho_like.errors import CarpynchoError


class Pipeline:
    def __init__(self, *parts: Step | Alert) -> None:
        self.parts = parts
        self.steps = [part for part in parts if isinstance(part, Step)]
        self.alerts = [part for part in parts if isinstance(part, Alert)]
        if len(self.steps) + len(self.alerts) < len(parts):
            raise CarpynchoError("a pipeline takes instances of Loader, Step and Alert")
        for part in parts:
            check_class(part)
        self.loaders = [step for step in self.steps if isinstance(step, Loader)]
        self._shared_folders = {loader.folder for loader in self.loaders if loader.shared}

    def __getitem__(self, name: str) -> Step:
        for step in self.steps:
            if step.name == name:
                return step
        raise CarpynchoError(f"no step {name}; there are {', '.join(s.name for s in self.steps)}")

    def loader(self, name: str) -> Loader:
        return {loader.name: loader for loader in self.loaders}[name]

    def is_per_batch(self, name: str) -> bool:
        return name == BATCHES or any(step.name == name and step.per_batch for step in self.steps)

    def can_have_folder(self, tile: str) -> bool:
        """Whether `input/<tile>/` would be the tile's own. An imported one may have any name."""
        is_plain = Path(tile).name == tile and tile not in ("", "..")
        return is_plain and tile not in self._shared_folders

    def check_order(self) -> None:
        alerts = [alert.name for alert in self.alerts]
        for name in alerts:
            if alerts.count(name) > 1:
                raise CarpynchoError(f"the pipeline has two alerts named {name}")
        known: set[str] = set()
        for step in self.steps:
            if step.name in known:
                raise CarpynchoError(f"the pipeline has two steps named {step.name}")
            known |= {step.name, *step.records}
            if missing := sorted(set(step.needs) - known):
                raise CarpynchoError(f"step {step.name} needs {missing[0]}, which is not before it")

    def dependents(self, name: str) -> list[Step]:
        """The steps whose result for a batch was made from that batch's result of `name`."""
        found: list[Step] = []
        for step in self.steps:
            if step.per_batch and {name, *(other.name for other in found)} & set(step.needs):
                found.append(step)
        return found
