"""Writes a table in the machine-readable form (MRT) that the AAS journals and CDS take.

Astropy's `ascii.mrt` is not used: it cannot write a table without rows, as a release with no
candidates has, and takes no title. benchmarks/workarounds_process.py compares the two.
"""

from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

LINE_WIDTH = 80
LABEL_WIDTH = 20
DECIMALS = 4
DECIMALS_BY_UNIT = {"deg": 7, "d": 7}
DECIMALS_BY_NAME = {"period_err": 9}
# The width of a column of floats that has no value at all.
EMPTY_FLOAT_WIDTH = 9


@dataclass(frozen=True)
class _Column:
    """`cells` are padded to `width`. `fortran_format` is such as A12, I5 or F9.4."""

    cells: list[str]
    width: int
    fortran_format: str


def write_machine_readable(table: pa.Table, title: str, path: Path) -> None:
    """Write fixed-width ASCII, described byte by byte from each field's unit and description."""
    columns = []
    descriptions = []
    first_byte = 1
    for field, values in zip(table.schema, table.columns, strict=True):
        unit = field.metadata[b"unit"].decode()
        explanation = field.metadata[b"description"].decode()
        if values.null_count:
            explanation = f"? {explanation}"  # The mark of a column that may be blank.
        column = _format_column(field, values.to_pylist(), unit)
        last_byte = first_byte + column.width - 1
        descriptions.append(
            f"{first_byte:4}-{last_byte:4} {column.fortran_format:<6} {unit or '---':<4} "
            f"{field.name:<{LABEL_WIDTH}} {explanation}"
        )
        columns.append(column.cells)
        first_byte += column.width + 1

    rule = "-" * LINE_WIDTH
    header = [
        f"Title: {title}",
        "Authors:",
        f"Table: {title}",
        "=" * LINE_WIDTH,
        f"Byte-by-byte Description of file: {path.name}",
        rule,
        f"    Bytes Format Units {'Label':<{LABEL_WIDTH - 1}} Explanations",
        rule,
        *descriptions,
        rule,
    ]
    rows = [" ".join(cells) for cells in zip(*columns, strict=True)]
    path.write_text("\n".join(header + rows) + "\n", "ascii")


def _format_column(field: pa.Field, values: list, unit: str) -> _Column:
    if pa.types.is_floating(field.type):
        decimals = DECIMALS_BY_NAME.get(field.name, DECIMALS_BY_UNIT.get(unit, DECIMALS))
        cells = ["" if value is None else f"{value:.{decimals}f}" for value in values]
        width = _widest(cells) or EMPTY_FLOAT_WIDTH
        return _Column([cell.rjust(width) for cell in cells], width, f"F{width}.{decimals}")
    if pa.types.is_string(field.type):
        cells = [(value or "").encode("unicode_escape").decode() for value in values]
        width = _widest(cells) or 1
        return _Column([cell.ljust(width) for cell in cells], width, f"A{width}")
    cells = ["" if value is None else str(int(value)) for value in values]
    width = _widest(cells) or 1
    return _Column([cell.rjust(width) for cell in cells], width, f"I{width}")


def _widest(cells: list[str]) -> int:
    return max(map(len, cells), default=0)
