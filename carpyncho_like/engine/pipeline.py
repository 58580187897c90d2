"""An ordered list of loaders, steps and alerts."""

from carpyncho_like.engine.alert import Alert
from carpyncho_like.engine.step import Step
from carpyncho_like.errors import CarpynchoError


class Pipeline:
    def __init__(self, *parts: Step | Alert) -> None:
        self.parts = parts
        self.steps = [part for part in parts if isinstance(part, Step)]
        self.alerts = [part for part in parts if isinstance(part, Alert)]
        if len(self.steps) + len(self.alerts) < len(parts):
            raise CarpynchoError("a pipeline takes instances of Loader, Step and Alert")

    def __getitem__(self, name: str) -> Step:
        for step in self.steps:
            if step.name == name:
                return step
        raise CarpynchoError(f"no step {name}; there are {', '.join(s.name for s in self.steps)}")

    def check_order(self) -> None:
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
