"""The `sql` command."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from carpyncho_like.cli.common import WorkspaceOption, check_output, open_workspace


class Format(StrEnum):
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
    from carpyncho_like.catalog.readonly import stream
    from carpyncho_like.formats.tables.write import write_blocks, write_text

    check_output(output, workspace=workspace)
    blocks = stream(open_workspace(workspace).database, sys.stdin.read() if query == "-" else query)
    if output:
        write_blocks(blocks, output, text_format)
    else:
        write_text(blocks, sys.stdout, text_format or "table")
