"""Commands that show the catalogue."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from carpyncho_like.cli.common import (
    TilesOption,
    WorkspaceOption,
    check_output,
    open_workspace,
    say,
)
from carpyncho_like.errors import CarpynchoError


class Kind(StrEnum):
    STAR = "star"
    PERIOD_AMPLITUDE = "period-amplitude"
    COLOUR_MAGNITUDE = "colour-magnitude"
    SKY = "sky"
    METALLICITY = "metallicity"
    DISTANCE = "distance"


def plot(
    kind: Kind,
    name: Annotated[str | None, typer.Argument(help="For `star`: its name or id.")] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A .png, .pdf or .svg to write.")
    ] = None,
    tiles: TilesOption = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Draw one star, or the candidates."""
    from carpyncho_like.catalog.database import snapshot
    from carpyncho_like.catalog.queries import tile_names
    from carpyncho_like.plots import catalogue, star, style
    from carpyncho_like.repository.candidates import read_candidates
    from carpyncho_like.repository.star_view import find_source, read_stars

    if (kind is Kind.STAR) != (name is not None):
        raise CarpynchoError("`plot star` takes a star's name or id, and the other plots take none")
    output = output or Path(f"{kind}.png")
    check_output(output, workspace=workspace)
    opened = open_workspace(workspace)
    with opened.database.connect() as db, snapshot(db):
        if name is not None:
            source = find_source(db, name, tiles[0] if tiles else None)
            figure = star.star_figure(read_stars(opened, db, [source])[source])
        else:
            figure = catalogue.catalogue_figure(kind, read_candidates(db, tile_names(db, tiles)))
    if figure is None:
        raise CarpynchoError(f"no candidate has the values that the {kind} plot shows")
    style.save(figure, output)
    say(f"wrote {output}")


def review(
    tiles: TilesOption = None,
    reviewer: Annotated[str | None, typer.Option(help="By default, your login name.")] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="By default, any free one.")] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page, on a terminal.")] = True,
    workspace: WorkspaceOption = None,
) -> None:
    """Vet the candidates by eye, on a local page."""
    import getpass
    import sys
    import webbrowser

    from carpyncho_like.web.review import ReviewServer, launch_page

    server = ReviewServer(
        open_workspace(workspace), tiles or [], reviewer or getpass.getuser(), port
    )
    with server, launch_page(server.url) as page:
        print(server.url, flush=True)
        say("verdicts are stored as you give them; Ctrl-C stops")
        if browser and sys.stderr.isatty():
            webbrowser.open(page)
        server.serve_forever()
