"""Writes a table in the machine-readable form that the AAS journals and CDS take."""

from pathlib import Path

import pyarrow as pa

_RULE = "-" * 80
_DECIMALS = {"deg": 7, "d": 7}


def write_machine_readable(table: pa.Table, title: str, path: Path) -> None:
    """Fixed-width ASCII, described byte by byte from the fields' metadata."""
    described, columns, first = [], [], 1
    for field, values in zip(table.schema, table.columns, strict=True):
        unit, description = (field.metadata[key].decode() for key in (b"unit", b"description"))
        cells, letter, tail = _cells(field, values.to_pylist(), unit)
        width = max(map(len, cells), default=0) or 1 + bool(tail) * 8
        columns.append(
            [cell.ljust(width) if letter == "A" else cell.rjust(width) for cell in cells]
        )
        place = f"{first:4}-{first + width - 1:4}"
        form = f"{letter}{width}{tail}"
        mark = "? " * (values.null_count > 0)
        described.append(
            f"{place} {form:<6} {unit or '---':<4} {field.name:<17} {mark}{description}"
        )
        first += width + 1
    header = [
        *(f"Title: {title}", "Authors:", f"Table: {title}", "=" * 80),
        *(f"Byte-by-byte Description of file: {path.name}", _RULE),
        *("    Bytes Format Units Label            Explanations", _RULE, *described, _RULE),
    ]
    path.write_text(
        "\n".join([*header, *map(" ".join, zip(*columns, strict=True))]) + "\n", "ascii"
    )


def _cells(field: pa.Field, values: list, unit: str) -> tuple[list[str], str, str]:
    if pa.types.is_floating(field.type):
        decimals = 9 if field.name == "period_err" else _DECIMALS.get(unit, 4)
        return ["" if v is None else f"{v:.{decimals}f}" for v in values], "F", f".{decimals}"
    if pa.types.is_string(field.type):
        return [_ascii(value or "") for value in values], "A", ""
    return ["" if value is None else str(int(value)) for value in values], "I", ""


def _ascii(text: str) -> str:
    return text.encode("unicode_escape").decode()
