"""Commands that make and maintain a workspace."""

from pathlib import Path
from typing import Annotated

import typer

from carpyncho_like.catalog import copying, database, schema
from carpyncho_like.cli.common import (
    WorkspaceOption,
    check_output,
    folder,
    require_workspace,
    say,
    unchecked_workspace,
)
from carpyncho_like.engine import upgrading

db = typer.Typer(help="Maintain the database.")


def init(
    directory: Annotated[
        Path | None, typer.Argument(help="By default, the current folder.")
    ] = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Make a workspace. Safe to repeat."""
    created = upgrading.create_workspace(directory or folder(workspace))
    say(f"workspace ready in {created.root}")


@db.command()
def upgrade(workspace: WorkspaceOption = None) -> None:
    """Bring the database and settings.py up to this version."""
    opened = unchecked_workspace(workspace)
    upgrading.upgrade(opened)
    say(f"{opened.database} is at revision {schema.HEAD}")


@db.command()
def copy(
    url: Annotated[str, typer.Argument(help="An empty database: postgresql://user@host/name")],
    workspace: WorkspaceOption = None,
) -> None:
    """Copy the whole catalogue to another database."""
    opened = require_workspace(workspace)
    target = database.Database(url, opened.root)
    if target.is_sqlite:
        check_output(Path(str(target)), workspace=workspace)
    copied = copying.copy_catalogue(opened.database, target)
    for dependent in copied.left_out:
        say(f"not copied: your {dependent}, whose SQL works only in SQLite; write it again there")
    say(f"copied {copied.rows:,} rows to {target}; set DATABASE_URL in settings.py to use it")
