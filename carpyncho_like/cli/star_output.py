"""What `fit` and `metallicity` share: their options, and how they give out their stars."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from carpyncho_like.cli.common import print_frame, print_table, say
from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.reference import pulsation
from carpyncho_like.formats.tables import write
from carpyncho_like.operations import metallicity_from_files
from carpyncho_like.repository import meanings

if TYPE_CHECKING:
    import pandas as pd

MIN_PERIOD_DAYS = 0.01
MAX_PERIOD_DAYS = 1000

PeriodOption = Annotated[float | None, typer.Option(help="One star's period, in days.")]
ModelOption = Annotated[str | None, typer.Option(help="By default, the RRab models in use.")]
CompareOption = Annotated[Path | None, typer.Option(help="A table of id and feh to compare with.")]
OutputOption = Annotated[Path | None, typer.Option("--output", "-o", help="The table to write.")]


@dataclass(frozen=True)
class Report:
    """Where a command's results go: to a file, or to the terminal as JSON or as a table."""

    output: Path | None
    as_json: bool
    compare: Path | None

    def __post_init__(self) -> None:
        if self.output:
            write.check_ending(self.output)

    def one_star(self, table: pd.DataFrame) -> None:
        """Give a table of one row; on the terminal, as a list of its quantities."""
        if self.compare:
            raise CarpynchoError("--compare needs a table of several stars")
        if self.output:
            write.write_frames([meanings.with_meanings(table)], self.output)
            return
        values = _records(table)[0]
        if self.as_json:
            print(json.dumps(values, indent=2))
        else:
            known = [(name, value) for name, value in values.items() if value is not None]
            print_table(["quantity", "value"], known)

    def many_stars(self, table: pd.DataFrame) -> None:
        """Give a row for each star, and any comparison with the user's [Fe/H]."""
        if self.compare:
            given = pulsation.read_labels(self.compare, "feh").feh
            table = table.assign(feh_given=given.reindex(table.id).to_numpy())
            say(str(metallicity_from_files.compare(table.feh, table.feh_given)))
        if self.output:
            write.write_frames([meanings.with_meanings(table)], self.output)
        elif self.as_json:
            print(json.dumps(_records(table), indent=2))
        else:
            print_frame(table)


def checked_period(period: float | None) -> float:
    if period is None or not MIN_PERIOD_DAYS < period < MAX_PERIOD_DAYS:
        raise CarpynchoError(
            f"--period must be from {MIN_PERIOD_DAYS} to {MAX_PERIOD_DAYS} days, not {period}"
        )
    return period


def _records(table: pd.DataFrame) -> list[dict[str, object]]:
    """The rows as plain Python values, with None for what is missing."""
    return json.loads(table.to_json(orient="records", double_precision=10))
