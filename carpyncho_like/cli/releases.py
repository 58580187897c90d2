"""The `release` commands."""

from pathlib import Path
from typing import Annotated

import typer

from carpyncho_like.cli.common import (
    EXIT_FAILED_UNITS,
    TilesOption,
    WorkspaceOption,
    check_output,
    require_workspace,
    say,
)
from carpyncho_like.operations import refit
from carpyncho_like.release import creation, manifest

release = typer.Typer(help="Publish and check releases.")


@release.command()
def create(
    name: str,
    output: Annotated[Path, typer.Option("--output", "-o", help="A new or empty folder.")],
    tiles: TilesOption = None,
    base_url: Annotated[
        str | None, typer.Option(help="Where it will be served. Adds files for Carpyncho's client.")
    ] = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Write one consistent snapshot of finished tiles, whole or not at all."""
    check_output(output, workspace=workspace)
    opened = require_workspace(workspace)
    refit.refit_after_verdicts(opened, tiles or [])
    candidates = creation.create_release(opened, name, output, tiles or [], base_url)
    say(f"released {candidates:,} candidates in {output}")


@release.command()
def verify(folder: Path) -> None:
    """Check a release against its manifest. Exits 1 if any file differs."""
    problems = manifest.differences(folder)
    print("\n".join(problems) or f"{folder} is whole")
    raise typer.Exit(EXIT_FAILED_UNITS if problems else 0)
