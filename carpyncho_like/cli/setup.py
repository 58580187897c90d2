"""Commands that make and maintain a workspace."""

from pathlib import Path
from typing import Annotated

import typer

from carpyncho_like.cli.common import WorkspaceOption, check_output, folder, open_workspace, say

db = typer.Typer(help="Maintain the database.")


def init(
    directory: Annotated[
        Path | None, typer.Argument(help="By default, the current folder.")
    ] = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Make a workspace. Safe to repeat."""
    from carpyncho_like.engine.upgrading import create_workspace

    say(f"workspace ready in {create_workspace(directory or folder(workspace)).root}")


@db.command()
def upgrade(workspace: WorkspaceOption = None) -> None:
    """Bring the database and settings.py up to this version."""
    from carpyncho_like.catalog import schema
    from carpyncho_like.engine import upgrading
    from carpyncho_like.engine.workspace import Workspace

    opened = Workspace(folder(workspace))
    upgrading.upgrade(opened)
    say(f"{opened.database} is at revision {schema.HEAD}")


@db.command()
def copy(
    url: Annotated[str, typer.Argument(help="An empty database: postgresql://user@host/name")],
    workspace: WorkspaceOption = None,
) -> None:
    """Copy the whole catalogue to another database."""
    from carpyncho_like.catalog.copying import copy_catalogue
    from carpyncho_like.catalog.database import Database

    opened = open_workspace(workspace)
    target = Database(url, opened.root)
    if target.is_sqlite:
        check_output(Path(str(target)), workspace=workspace)
    copied = copy_catalogue(opened.database, target)
    for dependent in copied.left_out:
        say(f"not copied: your {dependent}, whose SQL works only in SQLite; write it again there")
    say(f"copied {copied.rows:,} rows to {target}; set DATABASE_URL in settings.py to use it")
