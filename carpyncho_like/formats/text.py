"""Text tables as people save them: finds the separator and the header, and lets pandas parse."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import IO

import pandas as pd

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.names import plain_name, with_angle_unit

BYTES_PER_CHUNK = 1 << 25
MAX_LINE_BYTES = 1 << 20
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eEdD][-+]?\d+)?")
_COMMENT = re.compile(r"\s*([#%!\\]|//)")
# A comment, a ruler, a row of empty cells, or a spreadsheet's sums.
_NO_DATA = re.compile(_COMMENT.pattern + r'|[-+=|,;:"\s\x1a]*$|```|"?(?i:total)"?[,;\t]')
_UNIT_WORDS = {"", "d", "day", "days", "mag", "deg", "degrees", "rad", "h", "dex", "hms", "dms"}
_REMARK = re.compile(r'(?<=\d)[ \t]+#[^,;\t|"\n]{0,200}$', re.MULTILINE)
_SPACED_POSITION = re.compile(r"\b(\d\d) (\d\d) (\d\d\.?\d* +[-+]\d\d) (\d\d) (?=\d\d)")


@dataclass(frozen=True)
class Layout:
    separator: str | None  # None is any run of blanks.
    names: list[str] | list[int]  # Numbers, where the file has no header.
    header: str | None
    first_row: int


def read_text(
    file: IO[bytes], expected: Collection[str], text_columns: Collection[str]
) -> Iterator[pd.DataFrame]:
    """`expected` holds plain names that mark the header; `text_columns` are never made numbers."""
    with io.TextIOWrapper(file, "utf-8-sig", errors="replace") as stream:
        lines = _read_lines(stream)
        layout = _layout(lines[:5000], expected)
        as_text = {n: str for n in layout.names if n == 0 or plain_name(n) in text_columns}
        del lines[: layout.first_row]
        while lines:
            rows = [line for line in lines if not _NO_DATA.match(line) and line != layout.header]
            # The widest row comes first, or pandas would take a longer one's cells for an index.
            padding = (layout.separator or " ").join("0" * len(layout.names)) + "\n"
            yield pd.read_csv(
                io.StringIO(padding + "".join(rows)),
                sep=layout.separator or r"\s+",
                names=layout.names,
                dtype=as_text,
                skipinitialspace=layout.separator != "\t",
                keep_default_na=False,
                na_values=["", "nan", "NaN"],
                low_memory=False,
            ).iloc[1:]
            lines = _read_lines(stream)


def with_colons(text: str) -> str:
    """Makes two cells of `18 03 00.7 -30 51 49`, where blanks would make six."""
    return _SPACED_POSITION.sub(r"\1:\2:\3:\4:", text)


def _read_lines(stream: IO[str]) -> list[str]:
    text = stream.read(BYTES_PER_CHUNK) + stream.readline(MAX_LINE_BYTES)
    if "\0" in text:
        raise CarpynchoError("not a text, Parquet, FITS or VOTable table; save it as CSV in UTF-8")
    if max(map(len, text.split("\n"))) > MAX_LINE_BYTES:
        raise CarpynchoError(f"a line is over {MAX_LINE_BYTES:,} characters long")
    if " #" in text or "\t#" in text:
        text = _REMARK.sub("", text)
    if _SPACED_POSITION.search(text, 0, 1 << 16):
        text = with_colons(text)
    return [line + "\n" for line in text.removesuffix("\n").split("\n")] if text else []


def _layout(lines: list[str], expected: Collection[str]) -> Layout:
    body = [number for number, line in enumerate(lines) if not _NO_DATA.match(line)]
    if not body:
        raise CarpynchoError("it holds no rows")
    with_digits = [lines[n] for n in body if re.search(r"\d", lines[n])] or [lines[body[-1]]]
    tail = with_digits[-max(1, min(200, len(with_digits) // 2)) :]
    separator = _separator(tail)
    width = Counter(len(_cells(line, separator)) for line in tail).most_common(1)[0][0]

    def is_row(number: int) -> bool:
        cells = [cell for cell in _cells(lines[number], separator) if cell]
        numbers = sum(bool(_NUMBER.fullmatch(cell)) for cell in cells)
        return numbers > 0 and len(_cells(lines[number], separator)) >= width

    def names_in(number: int) -> list[str]:
        line = (
            _COMMENT.sub("", lines[number], 1) if _COMMENT.match(lines[number]) else lines[number]
        )
        if separator is None:
            line = re.sub(
                r"(?<=\w)\s+(?=[(\[][a-z]+[)\]])", "", line
            )  # Keeps a unit with its name.
            line = re.sub(r"\s+-\s+(?=\d)", "-", line)
        return _cells(line, separator)

    def known(number: int) -> int:
        names = names_in(number)
        if len(names) != width and _COMMENT.match(lines[number]):
            return 0
        count = sum(plain_name(name) in expected for name in names)
        return count * (1 + (len(names) == width)) if count >= min(2, width) else 0

    def is_mostly_numbers(number: int) -> bool:
        cells = [cell for cell in _cells(lines[number], separator) if cell]
        return 2 * sum(bool(_NUMBER.fullmatch(cell)) for cell in cells) >= max(len(cells), 3)

    stop = next((n for n in body if is_row(n) and is_mostly_numbers(n)), min(len(lines), 500))
    header = max(range(stop), key=lambda number: (known(number), -number), default=None)
    if header is not None and known(header):
        return _headed(lines, separator, width, header, names_in(header))
    first = stop if stop < min(len(lines), 500) else next(filter(is_row, body), body[0])
    above = [n for n in body if n < first and len(names_in(n)) == width]
    if above and not any(_NUMBER.fullmatch(name) for name in names_in(above[-1])):
        return _headed(lines, separator, width, above[-1], names_in(above[-1]))
    widest = max(len(_cells(lines[n], separator)) for n in body if n >= first)
    return Layout(separator, list(range(widest)), None, first)


def _headed(
    lines: list[str], separator: str | None, width: int, header: int, names: list[str]
) -> Layout:
    first = header + 1
    while first < len(lines) and _UNIT_WORDS.issuperset(
        map(plain_name, _cells(lines[first], separator))
    ):
        if len(units := _cells(lines[first], separator)) == len(names):
            names = list(map(with_angle_unit, names, units))
        first += 1
    rows = [_cells(line, separator) for line in lines[first:] if not _NO_DATA.match(line)]
    if width == len(names) + 1 and [row[0] for row in rows[:3]] == ["1", "2", "3"]:
        names.insert(0, "")  # R numbers the rows, and gives that column no name.
    for cells in rows:
        if any(cells[len(names) :]) or (separator is None and len(cells) < len(names)):
            raise CarpynchoError(
                f"the header has {len(names)} names, but a row has {len(cells)} values: "
                f"{' '.join(cells)[:60]!r}"
            )
    names += [""] * (max(map(len, rows), default=width) - len(names))
    if twice := [name for name, count in Counter(names).items() if name and count > 1]:
        raise CarpynchoError(f"two columns are named {twice[0]}")
    return Layout(separator, [n or f"_{i}" for i, n in enumerate(names)], lines[header], first)


def _separator(rows: list[str]) -> str | None:
    unquoted = [re.sub(r'"[^"]*"', "x", row) for row in rows]
    for separator in "\t;|,":
        split = [row for row in unquoted if separator in row.strip(" \n")]
        if 2 * len(split) > len(rows) and not (separator == "," and _has_decimal_commas(split)):
            return separator
    return None


def _has_decimal_commas(rows: list[str]) -> bool:
    words = [row.split() for row in rows]
    with_commas = [word for row in words for word in row if "," in word]
    return min(map(len, words)) > 1 and all(re.fullmatch(r"-?\d+,\d+", w) for w in with_commas)


def _cells(line: str, separator: str | None) -> list[str]:
    if '"' not in line:
        return [cell.strip() for cell in line.rstrip("\n").split(separator)]
    line = line if separator else " ".join(line.split())
    cells = next(csv.reader([line], delimiter=separator or " ", skipinitialspace=True))
    return [cell.strip() for cell in cells]
