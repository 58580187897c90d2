"""Progress bars on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TaskID


@contextmanager
def bars() -> Iterator[Callable[[str, int, int], None]]:
    """A function that moves the bar of a name to so many done, of so many in all."""
    columns = [*Progress.get_default_columns(), MofNCompleteColumn()]
    with Progress(*columns, console=Console(stderr=True), transient=True) as display:
        by_name: dict[str, TaskID] = {}

        def move(name: str, done: int, total: int) -> None:
            if name not in by_name:
                by_name[name] = display.add_task(name)
            display.update(by_name[name], completed=done, total=total)

        yield move
