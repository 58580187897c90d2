"""The name of a unit of work, which is all that a worker needs to be told."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Task:
    """A unit of a step in a tile. `key` is a file's name, a batch's number, or empty for a tile.

    >>> print(Task("features", "b278", "0003"))
    features b278 0003
    """

    step: str
    tile: str
    key: str

    @property
    def claim(self) -> str:
        """The name of the lock that a worker holds while it does this unit."""
        return repr((self.step, self.tile, self.key))

    def __str__(self) -> str:
        return " ".join(part for part in (self.step, self.tile, self.key) if part)
