"""Writes tables, in the format that a file's ending names."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.tables import (
    arrow_output,
    astropy_output,
    astropy_parquet,
    votable_output,
)
from carpyncho_like.formats.tables.text_output import Block, write_text
from carpyncho_like.support.files import replacing

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa
    from astropy.table import Table

TEXT_FORMATS = {".csv": "csv", ".tsv": "tsv", ".json": "json", ".txt": "table", ".dat": "table"}
ASTROPY_FORMATS = {
    ".fits": "fits",
    ".fit": "fits",
    ".vot": "votable",
    ".xml": "votable",
    ".ecsv": "ascii.ecsv",
}


def check_ending(path: Path) -> str:
    """The ending of a table to write, which must name a format."""
    endings = [".parquet", *TEXT_FORMATS, *ASTROPY_FORMATS]
    if path.suffix.lower() not in endings:
        raise CarpynchoError(f"{path}: the name must end in one of {', '.join(endings)}")
    return path.suffix.lower()


def write_frames(frames: Iterable[pd.DataFrame | pa.Table], path: Path) -> None:
    """Write data frames or Arrow tables with the same columns as one file, whole or not at all.

    The units and descriptions of Arrow's fields are kept, where the format has room for them.
    So are the credits in the table's metadata.

    >>> import pandas as pd
    >>> write_frames([pd.DataFrame({"name": ["V1"], "period": [0.5]})], Path("stars.csv"))
    >>> Path("stars.csv").read_text().splitlines()
    ['name,period', 'V1,0.5']
    """
    ending = check_ending(path)
    tables = map(arrow_output.from_frame, frames)
    if ending in TEXT_FORMATS:
        _write_text_file(arrow_output.to_blocks(tables), path, TEXT_FORMATS[ending])
        return
    with replacing(path) as draft:
        if ending == ".parquet":
            astropy_parquet.write(tables, draft)
        elif ASTROPY_FORMATS[ending] == "votable":
            votable_output.write(arrow_output.joined(tables), draft)
        else:
            astropy_output.write(arrow_output.joined(tables), draft, ASTROPY_FORMATS[ending])


def write_parquet(frames: Iterable[pd.DataFrame | pa.Table], path: Path) -> int:
    """Write straight to `path` as Parquet with no header for Astropy. Returns the rows' number."""
    return arrow_output.write_parquet(map(arrow_output.from_frame, frames), path)


def write_blocks(blocks: Iterable[Block], path: Path, text_format: str | None = None) -> None:
    """Write rows of Python values as one file. A `text_format` overrules the file's ending."""
    text_format = text_format or TEXT_FORMATS.get(check_ending(path))
    if text_format:
        _write_text_file(blocks, path, text_format)
    else:
        # A column that starts with NULLs shows its type only later, so all blocks are seen first.
        tables = [block_to_arrow(block) for block in blocks]
        write_frames([arrow_output.joined(tables)], path)


def block_to_arrow(block: Block) -> pa.Table:
    """Rows of Python values as an Arrow table."""
    return arrow_output.from_block(block)


def to_astropy(table: pa.Table) -> Table:
    """An Arrow table as Astropy's, with masks, units, descriptions and UCDs."""
    return astropy_output.to_astropy(table)


def _write_text_file(blocks: Iterable[Block], path: Path, text_format: str) -> None:
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        write_text(blocks, file, text_format)
