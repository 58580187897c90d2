"""How a reader tells the user what it assumed of a file, and what it left out."""

from collections.abc import Callable, Mapping

Say = Callable[[str], None]


def say_nothing(note: str) -> None:
    """For a caller that wants only the rows."""


def say_skipped_lines(say: Say, skipped: Mapping[str, int]) -> None:
    """`skipped` counts, by cause, the lines that looked like rows and were passed over."""
    for cause, count in skipped.items():
        say_dropped_rows(say, count, cause)


def say_dropped_rows(say: Say, count: int, cause: str) -> None:
    """Tell the user how many rows were left out, and why, if any were."""
    if count:
        say(f"dropped {count:,} {'row' if count == 1 else 'rows'}: {cause}")
