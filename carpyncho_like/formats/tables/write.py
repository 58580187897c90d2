"""Writes tables, in the format that a file's ending names."""

import csv
import json
import math
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import IO, Any

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.tables.text_layout import COMMENT
from carpyncho_like.support.files import replacing

# The names of the columns, with some of the rows.
Block = tuple[Sequence[str], Sequence[Sequence[Any]]]
TEXT_FORMATS = {".csv": "csv", ".tsv": "tsv", ".json": "json", ".txt": "table", ".dat": "table"}
_SIGNED_NUMBER = re.compile(r"[+-][0-9]+(\.[0-9]+)?")
_ASTROPY_FORMATS = {
    ".fits": "fits",
    ".fit": "fits",
    ".vot": "votable",
    ".xml": "votable",
    ".ecsv": "ascii.ecsv",
}


def check_ending(path: Path) -> str:
    """The ending of a table to write, which must name a format."""
    endings = [".parquet", *TEXT_FORMATS, *_ASTROPY_FORMATS]
    if path.suffix.lower() not in endings:
        raise CarpynchoError(f"{path}: the name must end in one of {', '.join(endings)}")
    return path.suffix.lower()


def write_frames(frames: Iterable[Any], path: Path) -> None:
    """Data frames or Arrow tables with the same columns, as one file. Fields' metadata travels."""
    import pyarrow as pa

    ending = check_ending(path)
    tables = map(_as_arrow, frames)
    if ending in TEXT_FORMATS:
        parts = (part for table in tables for part in table.to_batches(10_000) or [table])
        return write_blocks(map(_as_block, parts), path)
    with replacing(path) as draft:
        if ending == ".parquet":
            write_parquet(tables, draft)
            return
        table = to_astropy(pa.concat_tables(tables, promote_options="permissive"), ending)
        with warnings.catch_warnings(action="ignore"):
            table.write(str(draft), format=_ASTROPY_FORMATS[ending])
            if ending.startswith(".fit"):
                _describe_fits_columns(table, draft)


def write_parquet(frames: Iterable[Any], path: Path) -> int:
    """Returns the number of rows."""
    import pyarrow.parquet as pq

    tables, rows = map(_as_arrow, frames), 0
    first = next(tables)
    with pq.ParquetWriter(path, first.schema, compression="zstd") as writer:
        for table in chain([first], tables):
            writer.write_table(table.cast(first.schema))
            rows += len(table)
    return rows


def write_blocks(blocks: Iterable[Block], path: Path, text_format: str | None = None) -> None:
    """Rows of Python values, as one file."""
    if text_format := text_format or TEXT_FORMATS.get(check_ending(path)):
        with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
            write_text(blocks, file, text_format)
        return
    import pyarrow as pa

    # A column that starts with NULLs shows its type only later, so all blocks are seen first.
    tables = list(map(block_to_arrow, blocks))
    write_frames([pa.concat_tables(tables, promote_options="permissive")], path)


def write_text(blocks: Iterable[Block], file: IO[str], text_format: str) -> None:
    if text_format == "json":
        file.writelines(_json(blocks))
    elif text_format == "table":
        file.writelines(_aligned(blocks))
    else:
        _write_separated(blocks, file, "," if text_format == "csv" else "\t")


def _write_separated(blocks: Iterable[Block], file: IO[str], separator: str) -> None:
    plain = csv.writer(file, delimiter=separator, lineterminator="\n")
    quoting = csv.writer(file, delimiter=separator, lineterminator="\n", quoting=csv.QUOTE_ALL)
    for number, (names, rows) in enumerate(blocks):
        for row in chain([] if number else [names], rows):
            cells = [value if type(value) is float else _inert(_plain(value)) for value in row]
            # Without quotes, the row of the star #12 would be read back as a comment.
            like_comment = bool(cells) and isinstance(cells[0], str) and COMMENT.match(cells[0])
            (quoting if like_comment else plain).writerow(cells)


def block_to_arrow(block: Block) -> Any:
    import pyarrow as pa

    names, rows = block
    _require_distinct(names)
    columns = list(zip(*rows, strict=True)) or [()] * len(names)
    try:
        return pa.table([pa.array(column) for column in columns], list(names))
    except (pa.ArrowInvalid, pa.ArrowTypeError) as error:
        raise CarpynchoError(f"a column mixes types; cast it in the query ({error})") from None


def to_astropy(table: Any, ending: str = "") -> Any:
    """An Astropy table with masks, units, descriptions and UCDs."""
    import numpy as np
    import pyarrow as pa
    from astropy.table import MaskedColumn, Table

    columns = []
    for field, values in zip(table.schema, table.columns, strict=True):
        mask = values.is_null().to_numpy()
        if pa.types.is_decimal(field.type) or pa.types.is_null(field.type):
            values = values.cast(pa.float64())
        if pa.types.is_floating(values.type):
            data = values.to_numpy()
        elif pa.types.is_integer(values.type) or pa.types.is_boolean(values.type):
            data = values.fill_null(pa.scalar(0).cast(values.type)).to_numpy()
        else:
            data = np.array([str(_plain(value) or "") for value in values.to_pylist()], str)
        if ending.startswith(".fit") and data.dtype.kind == "U":  # FITS holds only ASCII.
            data = np.char.encode(data, "ascii", "backslashreplace")
        if ending.startswith(".fit") and data.dtype.kind == "b" and mask.any():
            data = data.astype(np.int16)  # Astropy would write a missing logical as true.
        info = {key.decode(): text.decode() for key, text in (field.metadata or {}).items()}
        column = MaskedColumn(
            data,
            field.name,
            mask=mask,
            unit=info.get("unit") or None,
            description=info.get("description"),
            meta={"ucd": info["ucd"]} if info.get("ucd") else None,
            fill_value=np.iinfo(data.dtype).min if data.dtype.kind == "i" else None,
        )
        columns.append(column if mask.any() else column.filled())
    return Table(columns)


def _describe_fits_columns(table: Any, path: Path) -> None:
    """In the cards that TOPCAT reads."""
    from astropy.io import fits

    with fits.open(path, "update") as hdus:
        for number, column in enumerate(table.itercols(), 1):
            cards = {f"TCOMM{number}": column.description, f"TUCD{number}": column.meta.get("ucd")}
            hdus[1].header.update({key: text for key, text in cards.items() if text})


def _as_arrow(frame: Any) -> Any:
    import pyarrow as pa

    if isinstance(frame, pa.Table):
        return frame
    return pa.Table.from_pandas(frame, preserve_index=False).replace_schema_metadata()


def _as_block(table: Any) -> Block:
    columns = (column.to_pylist() for column in table.columns)
    return table.column_names, list(zip(*columns, strict=True))


def _require_distinct(names: Sequence[str]) -> None:
    if twice := [name for name in names if names.count(name) > 1]:
        raise CarpynchoError(f"two columns are named {twice[0]}; rename one with AS")


def _plain(value: Any) -> Any:
    """A value that JSON and text can hold."""
    if isinstance(value, bytes | memoryview):
        return value.hex()
    if isinstance(value, bool):
        return int(value)  # As SQLite gives it, so that both databases print alike.
    if value is None or isinstance(value, str | int | list | dict):
        return value
    if hasattr(value, "__float__"):
        return float(value) if math.isfinite(value) else None
    return str(value)


def _inert(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula. A name such as -5 is none."""
    is_formula = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{value}" if is_formula and not _SIGNED_NUMBER.fullmatch(value) else value


def _json(blocks: Iterable[Block]) -> Iterator[str]:
    yield "["
    before = "\n"
    for names, rows in blocks:
        _require_distinct(names)
        for row in rows:
            yield before + json.dumps(dict(zip(names, map(_plain, row), strict=True)))
            before = ",\n"
    yield "\n]\n"


def _aligned(blocks: Iterable[Block]) -> Iterator[str]:
    widths: list[int] = []
    for names, rows in blocks:
        lines = [[_cell(_plain(value)) for value in row] for row in rows]
        if not widths:
            widths = [max(map(len, column)) for column in zip(names, *lines, strict=True)]
            lines[:0] = [list(names), ["-" * width for width in widths]]
        for line in lines:
            yield "  ".join(map(str.ljust, line, widths)).rstrip() + "\n"


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.{11 if abs(value) > 100 else 7}g}"
    text = "" if value is None else str(value)
    return text if text.isprintable() else repr(text)[1:-1]
