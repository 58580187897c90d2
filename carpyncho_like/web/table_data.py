"""The explorer's table, as scripts: a browser loads those from disk too.

`table/index.js` describes the columns. Each column has a script of its own, which the page loads
when it first needs it. Numbers travel as their eight bytes, so they stay exact. Anything else
travels as its distinct values, in order, and each row's place among them.
"""

import base64
import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import sqlalchemy as sa

from carpyncho_like.catalog import bulk
from carpyncho_like.repository.candidates import COLUMNS
from carpyncho_like.web.helper_columns import helper_columns

# These are searched by a part of their text. Other text is filtered by choosing among its values.
FREE_TEXT_COLUMNS = ("source_id", "name", "vs_id", "other_names", "note", "reviewed_at")
DIGITS_OF_LARGEST_ID = 19


def table_data(db: sa.Connection, stars: pd.DataFrame) -> dict[str, str]:
    """Return the text of each script, by its name under `site/`. `stars` has all of `COLUMNS`.

    The rows are put in order of id.
    """
    stars = stars.sort_values("source_id", ignore_index=True)
    released = bulk.described(stars, COLUMNS)
    helpers = helper_columns(db, stars)

    scripts = {}
    descriptions = []
    for table in (released, helpers):
        for field, values in zip(table.schema, table.columns, strict=True):
            descriptions.append(_describe(field, is_saved=table is released))
            name = f"table/{field.name}.js"
            scripts[name] = data_script(name, _encode(field, values))
    index = {"rowCount": len(stars), "columns": descriptions}
    scripts["table/index.js"] = data_script("table/index.js", index)
    return scripts


def data_script(name: str, content: object) -> str:
    """Return the script that hands `content` to the page, when it asks for `site/<name>`."""
    text = json.dumps(content, separators=(",", ":"), allow_nan=False)
    # A browser reads JSON faster than the same data written as JavaScript.
    # In single quotes, its many double ones need no escape.
    escaped = text.replace("\\", "\\\\").replace("'", "\\'")
    return f"Files.receive({json.dumps(name)}, JSON.parse('{escaped}'));\n"


def _kind(field: pa.Field) -> str:
    if field.name in FREE_TEXT_COLUMNS:
        return "text"
    if pa.types.is_floating(field.type) or pa.types.is_integer(field.type):
        return "number"
    return "choice"


def _datatype(field: pa.Field) -> str:
    """The name that a VOTable has for the field's type."""
    if pa.types.is_floating(field.type):
        return "double"
    if pa.types.is_integer(field.type):
        return "long"
    if pa.types.is_boolean(field.type):
        return "boolean"
    return "unicodeChar"


def _describe(field: pa.Field, is_saved: bool) -> dict[str, object]:
    metadata = {key.decode(): text.decode() for key, text in field.metadata.items()}
    return {
        "name": field.name,
        "kind": _kind(field),
        "datatype": _datatype(field),
        "isSaved": is_saved,
        **metadata,
    }


def _encode(field: pa.Field, values: pa.ChunkedArray) -> dict[str, object]:
    if _kind(field) == "number":
        return {"numbers": _base64(values.cast(pa.float64()).to_numpy().astype("<f8"))}
    texts = values.cast(pa.string())
    labels = _in_natural_order(texts.drop_null().unique())
    # Code 0 stands for a missing value, so the first label has code 1.
    codes = pc.index_in(texts, labels).fill_null(-1).to_numpy() + 1
    code_type = np.min_scalar_type(len(labels)).newbyteorder("<")
    return {
        "labels": labels.to_pylist(),
        "codes": _base64(codes.astype(code_type)),
        "bytesPerCode": code_type.itemsize,
    }


def _in_natural_order(labels: pa.Array) -> pa.Array:
    """Sort without regard to letter case, and with V2 before V10."""
    zeros = "0" * DIGITS_OF_LARGEST_ID
    padded = pc.replace_substring_regex(pc.utf8_lower(labels), r"\d+", zeros + r"\0")
    keys = pc.replace_substring_regex(padded, rf"0*(\d{{{DIGITS_OF_LARGEST_ID}}})", r"\1")
    return labels.take(pc.sort_indices(keys))


def _base64(values: np.ndarray) -> str:
    return base64.b64encode(values.tobytes()).decode()
