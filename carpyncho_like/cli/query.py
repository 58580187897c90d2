"""The `sql` command."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from carpyncho_like.catalog import readonly
from carpyncho_like.cli.common import WorkspaceOption, check_output, require_workspace
from carpyncho_like.formats.tables import write


class Format(StrEnum):
    """The ways to print rows as text."""

    TABLE = "table"
    CSV = "csv"
    JSON = "json"


def sql(
    query: Annotated[str, typer.Argument(help="One statement, or - to read standard input.")],
    text_format: Annotated[
        Format | None, typer.Option("--format", help="By default a table, or as -o ends.")
    ] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="A file to write.")] = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Run a read-only query. The views `catalog` and `observation` hold most answers."""
    check_output(output, workspace=workspace)
    opened = require_workspace(workspace)
    statement = sys.stdin.read() if query == "-" else query
    blocks = readonly.stream(opened.database, statement)
    if output:
        write.write_blocks(blocks, output, text_format)
    else:
        write.write_text(blocks, sys.stdout, text_format or "table")
