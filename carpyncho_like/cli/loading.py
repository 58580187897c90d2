"""Commands that bring the survey's raw files in, and take them out."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from carpyncho_like.cli.common import WorkersOption, WorkspaceOption, open_workspace, say
from carpyncho_like.cli.running import run_and_report
from carpyncho_like.errors import CarpynchoError

if TYPE_CHECKING:
    from carpyncho_like.engine.workspace import Workspace


def load(
    files: Annotated[
        list[Path] | None, typer.Argument(help="Files or tiles under input/ to let in again.")
    ] = None,
    workers: WorkersOption = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Register and convert what is new under input/."""
    from carpyncho_like.operations.remove import readmit

    opened = open_workspace(workspace)
    raise typer.Exit(_load(opened, readmit(opened, files) if files else [], workers))


def master(tile: str, workers: WorkersOption = None, workspace: WorkspaceOption = None) -> None:
    """Write a source list into input/ from a tile's own pawprints."""
    from carpyncho_like.engine.repair import noting_damage
    from carpyncho_like.operations.build_master import write_master

    opened = open_workspace(workspace)
    code = run_and_report(opened, [tile], ["pawprints"], workers)
    with noting_damage(opened):
        path, sources = write_master(opened, tile)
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
    from carpyncho_like.operations import remove as removal

    if not (name := name or tile):
        raise CarpynchoError("name the tile, pawprint or file to remove")
    removal.remove(open_workspace(workspace), name, tile, with_verdicts)
    say(f"removed {name}; `carpyncho-like run` brings the rest up to date")


def _load(workspace: "Workspace", tiles: list[str], workers: int | None) -> int:
    loaders = [loader.name for loader in workspace.pipeline.loaders]
    return run_and_report(workspace, tiles, loaders, workers)
