"""Commands that show the catalogue."""

import getpass
import sys
import webbrowser
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from carpyncho_like.cli.common import (
    TilesOption,
    WorkspaceOption,
    check_output,
    require_workspace,
    say,
)
from carpyncho_like.errors import CarpynchoError
from carpyncho_like.plots import from_workspace, style
from carpyncho_like.web import review as review_page


class PlotKind(StrEnum):
    """What `plot` can draw."""

    STAR = "star"
    PERIOD_AMPLITUDE = "period-amplitude"
    COLOUR_MAGNITUDE = "colour-magnitude"
    SKY = "sky"
    METALLICITY = "metallicity"
    DISTANCE = "distance"


def plot(
    kind: PlotKind,
    name: Annotated[
        str | None,
        typer.Argument(help="For `star`: its name, its id, or its id in a known catalogue."),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A .png, .pdf or .svg to write.")
    ] = None,
    tiles: TilesOption = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Draw one star, or the candidates."""
    if (kind is PlotKind.STAR) != (name is not None):
        raise CarpynchoError("`plot star` takes a star's name or id, and the other plots take none")
    output = output or Path(f"{kind}.png")
    check_output(output, workspace=workspace)
    opened = require_workspace(workspace)
    if name is None:
        figure = from_workspace.plot_candidates(opened, kind, tiles or [])
    else:
        figure = from_workspace.plot_star(opened, name, tiles[0] if tiles else None)
    style.save(figure, output)
    say(f"wrote {output}")


def review(
    tiles: TilesOption = None,
    reviewer: Annotated[str | None, typer.Option(help="By default, your login name.")] = None,
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="By default, your last one, or any free one.")
    ] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page, on a terminal.")] = True,
    workspace: WorkspaceOption = None,
) -> None:
    """Explore the catalogue and vet its stars by eye, on a local page."""
    server = review_page.ReviewServer(
        require_workspace(workspace), tiles or [], reviewer or getpass.getuser(), port
    )
    with server, review_page.launch_page(server.url) as page:
        print(server.url, flush=True)
        for warning in server.warnings:
            say(f"warning: {warning}")
        say("verdicts are stored as you give them; Ctrl-C stops")
        if browser and sys.stderr.isatty():
            webbrowser.open(page)
        server.serve_forever()
