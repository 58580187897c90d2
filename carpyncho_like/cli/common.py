"""What several commands share."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from carpyncho_like.config import Settings
    from carpyncho_like.engine.workspace import Workspace

EXIT_FAILED_UNITS, EXIT_MISTAKE, EXIT_OUTAGE = 1, 2, 3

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
    return option or default_folder


def open_workspace(option: Path | None) -> "Workspace":
    from carpyncho_like.engine.workspace import Workspace

    return Workspace.open(folder(option))


def optional_workspace(option: Path | None) -> "Workspace | None":
    return open_workspace(option) if has_workspace(option) else None


def optional_settings(option: Path | None, **overrides: Any) -> "Settings":
    """For a command that needs no workspace: the settings of the one at hand, or the defaults."""
    from carpyncho_like.config import load_settings

    return load_settings(
        folder(option) / "settings.py" if has_workspace(option) else None, **overrides
    )


def has_workspace(option: Path | None) -> bool:
    return folder(option) != Path() or (Path("settings.py").is_file() and Path("store").is_dir())


def check_output(path: Path | None, *inputs: Path | None, workspace: Path | None) -> None:
    """Refuse an output that would land on an input, or on what a workspace holds.

    `workspace` is the command's -w. An output or input that was not given is None.
    """
    from carpyncho_like.engine import outputs
    from carpyncho_like.engine.workspace import Workspace

    if path is not None:
        in_use = Workspace(folder(workspace)) if has_workspace(workspace) else None
        outputs.check_output(path, [file for file in inputs if file], in_use)


def say(message: str) -> None:
    """Progress and logs go to standard error, and results to standard output."""
    print(message, file=sys.stderr)


def print_table(names: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    from carpyncho_like.formats.tables.write import write_text

    write_text([(names, rows)], sys.stdout, "table")


def print_frame(frame: Any) -> None:
    print_table(list(frame), frame.astype(object).where(frame.notna(), None).to_numpy())
