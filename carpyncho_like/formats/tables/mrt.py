"""Writes a table in the machine-readable form (MRT) that the AAS journals and CDS take.

Astropy's `ascii.mrt` is not used: it cannot write a table without rows, as a release with no
candidates has, and takes no title. benchmarks/workarounds_process.py compares the two.
"""

from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from carpyncho_like.formats.tables.arrow_output import ROWS_PER_BLOCK, text_metadata
from carpyncho_like.formats.tables.credit import as_ascii, credit_of

LINE_WIDTH = 80
LABEL_WIDTH = 20
DECIMALS = 4
DECIMALS_BY_UNIT = {"deg": 7, "d": 7}
DECIMALS_BY_NAME = {"period_err": 9}
# The width of a column of floats that has no value at all.
EMPTY_FLOAT_WIDTH = 9


@dataclass(frozen=True)
class _Column:
    """`cells` are not yet padded to `width`. `fortran_format` is such as A12, I5 or F9.4."""

    cells: pa.Array
    width: int
    fortran_format: str

    def padded(self, first_row: int, row_count: int) -> pa.Array:
        """Return some of the cells, with text to the left and numbers to the right."""
        pad = pc.ascii_rpad if self.fortran_format.startswith("A") else pc.ascii_lpad
        return pad(self.cells.slice(first_row, row_count), self.width)


def write_machine_readable(table: pa.Table, title: str, path: Path) -> None:
    """Write fixed-width ASCII, described byte by byte from each field's unit and description."""
    columns = [_format_column(field, table[field.name].to_pylist()) for field in table.schema]
    credit = {key: as_ascii(line) for key, line in credit_of(table.schema).items()}
    authors = credit.pop("authors", "")
    rule = "-" * LINE_WIDTH
    header = [
        f"Title: {title}",
        f"Authors: {authors}".rstrip(),
        f"Table: {title}",
        *[f"{key.capitalize()}: {line}" for key, line in credit.items()],
        "=" * LINE_WIDTH,
        f"Byte-by-byte Description of file: {path.name}",
        rule,
        f"    Bytes Format Units {'Label':<{LABEL_WIDTH - 1}} Explanations",
        rule,
        *_descriptions(table, columns),
        rule,
    ]
    with path.open("w", encoding="ascii") as file:
        file.writelines(f"{line}\n" for line in header)
        for first_row in range(0, len(table), ROWS_PER_BLOCK):
            cells = [column.padded(first_row, ROWS_PER_BLOCK) for column in columns]
            rows = pc.binary_join_element_wise(*cells, " ")
            file.writelines(f"{row}\n" for row in rows.to_pylist())


def _descriptions(table: pa.Table, columns: list[_Column]) -> list[str]:
    lines = []
    first_byte = 1
    for field, column in zip(table.schema, columns, strict=True):
        meaning = text_metadata(field)
        explanation = meaning["description"]
        if table[field.name].null_count:
            explanation = f"? {explanation}"  # The mark of a column that may be blank.
        last_byte = first_byte + column.width - 1
        lines.append(
            f"{first_byte:4}-{last_byte:4} {column.fortran_format:<6} "
            f"{meaning['unit'] or '---':<4} {field.name:<{LABEL_WIDTH}} {explanation}"
        )
        first_byte += column.width + 1
    return lines


def _format_column(field: pa.Field, values: list) -> _Column:
    if pa.types.is_floating(field.type):
        unit = text_metadata(field)["unit"]
        decimals = DECIMALS_BY_NAME.get(field.name, DECIMALS_BY_UNIT.get(unit, DECIMALS))
        cells = ["" if value is None else f"{value:.{decimals}f}" for value in values]
        width = _widest(cells) or EMPTY_FLOAT_WIDTH
        fortran_format = f"F{width}.{decimals}"
    elif pa.types.is_string(field.type):
        cells = [(value or "").encode("unicode_escape").decode() for value in values]
        width = _widest(cells) or 1
        fortran_format = f"A{width}"
    else:
        cells = ["" if value is None else str(int(value)) for value in values]
        width = _widest(cells) or 1
        fortran_format = f"I{width}"
    return _Column(pa.array(cells, pa.string()), width, fortran_format)


def _widest(cells: list[str]) -> int:
    return max(map(len, cells), default=0)
