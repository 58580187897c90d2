"""An ordered list of loaders, steps and alerts."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from carpyncho_like.catalog.models.base import as_table
from carpyncho_like.config import Settings
from carpyncho_like.engine.alert import Alert
from carpyncho_like.engine.mistakes import check_class
from carpyncho_like.engine.recorded import MAGNITUDES, RECORDED
from carpyncho_like.engine.step import Loader, Step
from carpyncho_like.errors import CarpynchoError

Part = Step | Alert


class Pipeline:
    """Its `parts` run in order, after those of the pipelines before it.

    Each part in `replace` takes the place of the earlier one of its name, and those named in
    `without` are left out. `settings` declares further names for `settings.py`, with defaults.
    """

    def __init__(
        self,
        *parts: Part,
        replace: Sequence[Part] = (),
        without: Sequence[str] = (),
        settings: Mapping[str, object] | None = None,
    ) -> None:
        if isinstance(without, str) or not isinstance(replace, Sequence):
            raise CarpynchoError("`replace` and `without` take lists")
        for part in (*parts, *replace):
            if not isinstance(part, Step | Alert):
                raise CarpynchoError("a pipeline takes instances of Loader, Step and Alert")
            check_class(part)
        self.parts = parts
        self.replacements = {part.name: part for part in replace}
        self.left_out = set(without)
        self.settings = dict(settings or {})
        # A step that is left out stays in the list and plans nothing, which withdraws its rows.
        self.steps = [part for part in parts if isinstance(part, Step)]
        self.loaders = [step for step in self.steps if isinstance(step, Loader)]
        self.alerts = [p for p in parts if isinstance(p, Alert) and p.name not in self.left_out]
        self._shared_folders = {loader.folder for loader in self.loaders if loader.shared}

    def __getitem__(self, name: str) -> Step:
        for step in self.steps:
            if step.name == name:
                return step
        raise CarpynchoError(f"no step {name}; there are {', '.join(s.name for s in self.steps)}")

    def followed_by(self, other: "Pipeline") -> "Pipeline":
        """This pipeline with the other's changes, and then the other's parts."""
        earlier = {part.name: part for part in self.parts}
        for name in (*other.replacements, *other.left_out):
            if name not in earlier:
                raise CarpynchoError(f"no step or alert {name}; there are {', '.join(earlier)}")
        for name, replacement in other.replacements.items():
            _check_replacement(earlier[name], replacement)
        for name in other.settings:
            if name in Settings.model_fields or name in self.settings:
                raise CarpynchoError(f"the setting {name} exists; choose another name")
        return Pipeline(
            *(other.replacements.get(part.name, part) for part in self.parts),
            *other.parts,
            replace=list((self.replacements | other.replacements).values()),
            without=sorted(self.left_out | other.left_out),
            settings=self.settings | other.settings,
        )

    def loader(self, name: str) -> Loader:
        return {loader.name: loader for loader in self.loaders}[name]

    def model(self, table_name: str) -> type:
        """The class of a table that one of the steps fills."""
        for step in self.steps:
            for table in step.tables:
                if isinstance(table, type) and as_table(table).name == table_name:
                    return table
        raise CarpynchoError(f"no step of the pipeline has a model for a table {table_name}")

    def departure(self, name: str) -> str | None:
        """How a user has changed this step, so that the change redoes it."""
        if name in self.left_out:
            return "left out"
        return type(self.replacements[name]).__name__ if name in self.replacements else None

    def is_per_batch(self, name: str) -> bool:
        return name == MAGNITUDES or any(s.name == name and s.per_batch for s in self.steps)

    def can_have_folder(self, tile: str) -> bool:
        """Whether `input/<tile>/` would be the tile's own. An imported one may have any name."""
        is_plain = Path(tile).name == tile and tile not in ("", "..")
        return is_plain and tile not in self._shared_folders

    def check(self) -> None:
        """For a whole pipeline: each name stands once, and after all that it needs."""
        alerts = [alert.name for alert in self.alerts]
        for name in alerts:
            if alerts.count(name) > 1:
                raise CarpynchoError(f"the pipeline has two alerts named {name}")
        known = set(RECORDED)
        for step in self.steps:
            if step.name in known:
                raise CarpynchoError(f"the pipeline has two steps named {step.name}")
            for name in step.needs:
                if name not in known:
                    raise CarpynchoError(f"step {step.name} needs {name}, which is not before it")
                self._check_not_left_out(step, name)
            for name in step.settings:
                if name not in Settings.model_fields and name not in self.settings:
                    raise CarpynchoError(f"step {step.name}: there is no setting {name}")
            known.add(step.name)

    def dependents(self, name: str) -> list[Step]:
        """The steps whose result for a batch was made from that batch's result of `name`."""
        found: list[Step] = []
        outdated = {name}
        for step in self.steps:
            if step.per_batch and outdated.intersection(step.needs):
                found.append(step)
                outdated.add(step.name)
        return found

    def _check_not_left_out(self, step: Step, needed: str) -> None:
        """A loader that is left out is like one with no files, which is no mistake."""
        is_missing = needed in self.left_out and not isinstance(self[needed], Loader)
        if is_missing and step.name not in self.left_out:
            raise CarpynchoError(f"step {step.name} needs {needed}; leave out both, or neither")


def _check_replacement(old: Part, new: Part) -> None:
    """Rows in a table that no step fills any more would stay there for good."""
    if isinstance(old, Alert) != isinstance(new, Alert):
        raise CarpynchoError(f"{old.name}: a step and an alert cannot replace each other")
    if isinstance(old, Step) and isinstance(new, Step):
        filled = {as_table(table).name for table in new.tables}
        for table in map(as_table, old.tables):
            if table.name not in filled:
                raise CarpynchoError(f"the new step {new.name} must have {table.name} in `tables`")
