"""Writes a VOTable. Astropy describes the columns, and Arrow makes the text of the rows.

Astropy's own writer takes a cell at a time, and minutes for the variables of a survey.
"""

import io
import warnings
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from astropy.io import votable

from carpyncho_like.formats.tables.arrow_output import ROWS_PER_BLOCK
from carpyncho_like.formats.tables.astropy_output import in_basic_type, to_astropy
from carpyncho_like.formats.tables.credit import credit_of

# The names of a table's credits, after the IVOA's note "Data Origin in the VO".
INFO_NAMES = {"authors": "creator", "licence": "rights", "citation": "citation"}
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"}
# XML cannot hold these characters, even escaped.
_FORBIDDEN_CHARACTER = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x{fffe}\x{ffff}]"
_SPECIAL_NUMBERS = {"nan": "NaN", "inf": "+Inf", "-inf": "-Inf"}


def write(table: pa.Table, path: Path) -> None:
    """Write the table as TABLEDATA, with an empty cell for each missing value."""
    columns = [in_basic_type(values) for values in table.columns]
    with warnings.catch_warnings(action="ignore"):  # Of names and units that the VO frowns on.
        document = _document_without_rows(table, columns)
    head, end_of_table, foot = document.rpartition("</TABLE>")
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(f"{head}<DATA><TABLEDATA>\n")
        for first_row in range(0, len(table), ROWS_PER_BLOCK):
            cells = [_cells(values.slice(first_row, ROWS_PER_BLOCK)) for values in columns]
            rows = pc.binary_join_element_wise(*cells, "</TD><TD>", null_handling="replace")
            file.writelines(f"<TR><TD>{row}</TD></TR>\n" for row in rows.to_pylist())
        file.write(f"</TABLEDATA></DATA>{end_of_table}{foot}")


def _document_without_rows(table: pa.Table, columns: list[pa.ChunkedArray]) -> str:
    document = votable.from_table(to_astropy(table.schema.empty_table()))
    for field, values in zip(document.get_first_table().fields, columns, strict=True):
        if pa.types.is_string(values.type):
            longest = pc.max(pc.utf8_length(values)).as_py()
            field.arraysize = str(longest or 1)
    for key, line in credit_of(table.schema).items():
        document.resources[0].infos.append(votable.tree.Info(name=INFO_NAMES[key], value=line))
    text = io.BytesIO()
    document.to_xml(text)
    return text.getvalue().decode()


def _cells(values: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_string(values.type):
        for character, escape in _ESCAPES.items():
            values = pc.replace_substring(values, character, escape)
        return pc.replace_substring_regex(values, _FORBIDDEN_CHARACTER, "\N{REPLACEMENT CHARACTER}")
    if pa.types.is_boolean(values.type):
        return values.cast(pa.int8()).cast(pa.string())
    cells = values.cast(pa.string())  # The shortest text that gives the same number back.
    for arrows_name, name in _SPECIAL_NUMBERS.items():
        cells = pc.if_else(pc.equal(cells, arrows_name), name, cells)
    return cells
