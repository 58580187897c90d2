"""What several commands share."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from carpyncho_like import config
from carpyncho_like.engine import outputs
from carpyncho_like.engine import workspace as workspaces
from carpyncho_like.formats.tables import text_output

if TYPE_CHECKING:
    import pandas as pd

    from carpyncho_like.config import Settings

EXIT_FAILED_UNITS = 1
EXIT_MISTAKE = 2
EXIT_OUTAGE = 3

WorkspaceOption = Annotated[
    Path | None,
    typer.Option("--workspace", "-w", help="The workspace, if it is not the current folder."),
]
TilesOption = Annotated[
    list[str] | None, typer.Option("--tile", help="Only this tile. May be repeated.")
]
WorkersOption = Annotated[
    int | None, typer.Option(min=1, help="Worker processes. By default, one for each core.")
]
TimeOption = Annotated[
    str | None,
    typer.Option(
        "--time", help="The times' system: mjd, hmjd, hjd, bjd, hjd-2400000 or hjd-2450000."
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]

# Set by a -w that stands before the command.
default_folder = Path()


def folder(option: Path | None) -> Path:
    """The folder that -w names, after the command or before it, or else the current one."""
    return option or default_folder


def require_workspace(option: Path | None) -> workspaces.Workspace:
    """The workspace of a command that needs one. Its database must be up to date."""
    return workspaces.Workspace.open(folder(option))


def unchecked_workspace(option: Path | None) -> workspaces.Workspace:
    """The workspace, whatever the state of its database."""
    return workspaces.Workspace(folder(option))


def optional_workspace(option: Path | None) -> workspaces.Workspace | None:
    """The workspace at hand, if there is one."""
    return require_workspace(option) if has_workspace(option) else None


def optional_settings(option: Path | None, **overrides: object) -> Settings:
    """For a command that needs no workspace: the settings of the one at hand, or the defaults."""
    if has_workspace(option):
        return workspaces.workspace_settings(folder(option), **overrides)
    return config.load_settings(None, **overrides)


def has_workspace(option: Path | None) -> bool:
    """Whether -w names a folder, or the current folder is a workspace."""
    is_named = folder(option) != Path()
    return is_named or (Path("settings.py").is_file() and Path("store").is_dir())


def check_output(path: Path | None, *inputs: Path | None, workspace: Path | None) -> None:
    """Refuse an output that would land on an input, or on what a workspace holds.

    `workspace` is the command's -w. An output or input that was not given is None.
    """
    if path is not None:
        in_use = unchecked_workspace(workspace) if has_workspace(workspace) else None
        outputs.check_output(path, [file for file in inputs if file], in_use)


def say(message: str) -> None:
    """Progress and logs go to standard error, and results to standard output."""
    print(message, file=sys.stderr)


def print_table(names: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Print rows in aligned columns, under their names."""
    text_output.write_text([(names, rows)], sys.stdout, "table")


def print_frame(frame: pd.DataFrame) -> None:
    """Print a data frame in aligned columns, with missing values left blank."""
    cells = frame.astype(object).where(frame.notna(), None)
    print_table(list(frame.columns), cells.to_numpy().tolist())
