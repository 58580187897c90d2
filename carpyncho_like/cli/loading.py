"""Commands that bring the survey's raw files in, and take them out."""

from pathlib import Path
from typing import Annotated

import typer

from carpyncho_like.cli.common import WorkersOption, WorkspaceOption, require_workspace, say
from carpyncho_like.cli.running import run_and_report
from carpyncho_like.engine import repair
from carpyncho_like.errors import CarpynchoError
from carpyncho_like.operations import build_master
from carpyncho_like.operations import remove as removal  # `remove` is the command below.


def load(
    files: Annotated[
        list[Path] | None, typer.Argument(help="Files or tiles under input/ to let in again.")
    ] = None,
    workers: WorkersOption = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Register and convert what is new under input/."""
    opened = require_workspace(workspace)
    tiles = removal.readmit(opened, files) if files else []
    loaders = [loader.name for loader in opened.pipeline.loaders]
    raise typer.Exit(run_and_report(opened, tiles, loaders, workers))


def master(tile: str, workers: WorkersOption = None, workspace: WorkspaceOption = None) -> None:
    """Write a source list into input/ from a tile's own pawprints."""
    opened = require_workspace(workspace)
    code = run_and_report(opened, [tile], ["pawprints"], workers)
    with repair.noting_damage(opened):
        path, sources = build_master.write_master(opened, tile)
    say(f"wrote {sources:,} sources to {path}; `carpyncho-like run` goes on from there")
    raise typer.Exit(code)


def remove(
    name: Annotated[str | None, typer.Argument(help="A tile, a pawprint or a loaded file.")] = None,
    tile: Annotated[str | None, typer.Option(help="The pawprint's tile.")] = None,
    with_verdicts: Annotated[
        bool, typer.Option("--with-verdicts", help="Even if it is reviewed.")
    ] = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Take out a tile or a file, until it is loaded by name."""
    name = name or tile
    if not name:
        raise CarpynchoError("name the tile, pawprint or file to remove")
    removal.remove(require_workspace(workspace), name, tile, with_verdicts)
    say(f"removed {name}; `carpyncho-like run` brings the rest up to date")
