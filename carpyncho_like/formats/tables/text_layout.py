"""Finds the header and the separator of a text table.

The header is the line with the most column names that we know, and its separator is the file's.
Without such a line, the separator is the one that splits the rows into the most numbers.
"""

import csv
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from itertools import filterfalse

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.tables.column_names import plain_name, with_unit

BLANKS = " "
# Of two that split a line equally well, the first is taken.
_UNMISTAKABLE = ("\t", ";", "|")
SEPARATORS = (*_UNMISTAKABLE, ",", BLANKS)
MIN_COLUMNS = 3
# Titles hold few numbers, so this many lines of them show that the table has begun.
MAX_NUMERIC_LINES_ABOVE_HEADER = 10
MAX_LINES_ABOVE_HEADER = 2000
ROWS_SAMPLED = 50

COMMENT = re.compile(r"\s*([#%!\\]+|//)")
# A blank line, a row of empty cells, a ruler, or the fence of a block of code.
EMPTY = re.compile(r'[-+=|,;:"\s\x1a]*$|```')
NO_ROW = re.compile(f"{COMMENT.pattern}|{EMPTY.pattern}")
_DIGIT = re.compile(r"\d")
_NUMBER = re.compile(r"[-+<>]?(\d+[.,]?\d*|[.,]\d+)([eEdD][-+]?\d+)?")
_UNITS = {"", "d", "day", "days", "mag", "mmag", "deg", "degrees", "rad", "h", "dex", "hms", "dms"}
_BLANK_BEFORE_UNIT = re.compile(r"(?<=\w)\s+(?=[(\[][A-Za-z]+[)\]])")
_SPACED_OFFSET = re.compile(r"\s+-\s+(?=\d)")


@dataclass(frozen=True)
class Layout:
    """`names` are numbers from 0 where the file has no `header` line."""

    separator: str
    names: list[str] | list[int]
    header: str | None
    first_row: int
    width: int

    @cached_property
    def is_regular(self) -> bool:
        """Whether the header, if there is one, and the rows have one cell for each column."""
        header_fits = not self.header or len(_names_in(self.header, self.separator)) == self.width
        return header_fits and len(self.names) == self.width

    def looks_like_row(self, line: str) -> bool:
        """Whether the line could be one of this table's rows."""
        cells = split_line(line, self.separator)
        return len(cells) >= self.width and _count_numbers(cells) >= 2


def is_row(line: str) -> bool:
    """Whether the line is neither empty nor a comment."""
    return not NO_ROW.match(line)


def uncommented(line: str) -> str:
    """The line without the mark that makes it a comment."""
    mark = COMMENT.match(line)
    return line[mark.end() :] if mark else line


def split_line(line: str, separator: str) -> list[str]:
    """The cells of one line."""
    return list(map(str.strip, _padded_cells(line, separator)))


def _padded_cells(line: str, separator: str) -> list[str]:
    if '"' not in line:
        return line.split(None if separator == BLANKS else separator)
    spaced = " ".join(line.split()) if separator == BLANKS else line
    return next(csv.reader([spaced], delimiter=separator, skipinitialspace=True))


def find_layout(lines: list[str], expected: Collection[str]) -> Layout:
    """From a file's first lines. `expected` holds the plain names that mark the header."""
    rows = list(filterfalse(NO_ROW.match, lines))
    if not rows:
        raise CarpynchoError("it holds no rows")
    # Titles stand at the top and footnotes at the end, so the later middle shows the table best.
    with_digits = list(filter(_DIGIT.search, rows)) or rows[-1:]
    sample = with_digits[len(with_digits) // 2 :][:ROWS_SAMPLED]
    widths = {separator: _usual_width(sample, separator) for separator in SEPARATORS}

    found = _known_header(lines, widths, expected)
    if found:
        header, separator = found
        return _with_header(lines, header, separator, widths[separator])
    # Blanks and commas also stand inside cells, so the other separators go first.
    plain = [separator for separator in _UNMISTAKABLE if widths[separator] >= MIN_COLUMNS]
    separator = max(plain or SEPARATORS, key=lambda separator: _numbers_in(sample, separator))
    return _without_known_names(lines, separator, widths[separator])


def _known_header(
    lines: list[str], widths: dict[str, int], expected: Collection[str]
) -> tuple[int, str] | None:
    """The number of the header's line, and its separator."""
    separators = [separator for separator in SEPARATORS if widths[separator] > 1] or [BLANKS]
    best, best_score = None, (False, 0)
    numeric_lines = 0
    for number, line in enumerate(lines[:MAX_LINES_ABOVE_HEADER]):
        if any(_count_numbers(_names_in(line, separator)) >= 2 for separator in separators):
            numeric_lines += is_row(line)
            if numeric_lines > MAX_NUMERIC_LINES_ABOVE_HEADER:
                break
            continue
        for separator in separators:
            names, width = _names_in(line, separator), widths[separator]
            known = sum(plain_name(name) in expected for name in names)
            fits = _fits_rows(names, width, separator)
            # A comment may name columns in a sentence; only one as wide as the rows is a header.
            if known < min(2, width) or (COMMENT.match(line) and not fits):
                continue
            if (fits, known) > best_score:
                best, best_score = (number, separator), (fits, known)
    return best


def _without_known_names(lines: list[str], separator: str, width: int) -> Layout:
    """A line of words right above the first row is still a header, whose names errors can show."""
    rows = {n: split_line(line, separator) for n, line in enumerate(lines) if is_row(line)}
    full = {n: cells for n, cells in rows.items() if len(cells) >= width}
    most = max(map(_count_numbers, list(full.values())[:ROWS_SAMPLED]), default=0)
    numeric = (n for n, cells in full.items() if _count_numbers(cells) > most // 2)
    first = next(numeric, min(rows))
    above = [n for n in rows if n < first]
    if above:
        names = _names_in(lines[above[-1]], separator)
        if _fits_rows(names, width, separator) and _count_numbers(names) == 0:
            return _with_header(lines, above[-1], separator, width)
    widest = max(len(cells) for n, cells in rows.items() if n >= first)
    return Layout(separator, list(range(widest)), None, first, width)


def _with_header(lines: list[str], header: int, separator: str, width: int) -> Layout:
    names = _names_in(lines[header], separator)
    first = header + 1
    while first < len(lines):
        cells = split_line(lines[first], separator)
        if not _UNITS.issuperset(map(plain_name, cells)):
            break
        if len(cells) == len(names):
            names = list(map(with_unit, names, cells))
        first += 1

    rows = [_padded_cells(line, separator) for line in filterfalse(NO_ROW.match, lines[first:])]
    if width == len(names) + 1 and [row[0].strip() for row in rows[:3]] == ["1", "2", "3"]:
        names.insert(0, "")  # R numbers the rows, and gives that column no name.
    for cells in rows:
        too_few = separator == BLANKS and len(cells) < len(names)
        too_many = len(cells) > len(names) and "".join(cells[len(names) :]).strip()
        if too_few or too_many:
            raise CarpynchoError(
                f"the header has {len(names)} names, but a row has {len(cells)} values: "
                f"{' '.join(map(str.strip, cells))[:60]!r}"
            )
    twice = [name for name, count in Counter(names).items() if name and count > 1]
    if twice:
        raise CarpynchoError(f"two columns are named {twice[0]}")
    names += [""] * (max(map(len, rows), default=width) - len(names))
    names = [name or f"_{place}" for place, name in enumerate(names)]
    return Layout(separator, names, lines[header], first, width)


def _names_in(line: str, separator: str) -> list[str]:
    line = uncommented(line)
    if separator == BLANKS:  # `HJD - 2450000` and `mag (V)` are one name each.
        line = _SPACED_OFFSET.sub("-", _BLANK_BEFORE_UNIT.sub("", line))
    return split_line(line, separator)


def _fits_rows(names: list[str], width: int, separator: str) -> bool:
    """Some archives end each row, but not the header, with a separator; others the reverse."""
    slack = 0 if separator == BLANKS else 1
    return len(names) > min(1, width - 1) and abs(len(names) - width) <= slack


def _usual_width(rows: list[str], separator: str) -> int:
    if separator != BLANKS and separator not in "".join(rows):
        return 1
    widths = Counter(len(_padded_cells(row, separator)) for row in rows)
    return widths.most_common(1)[0][0]


def _numbers_in(rows: list[str], separator: str) -> int:
    return sum(_count_numbers(split_line(row, separator)) for row in rows)


def _count_numbers(cells: list[str]) -> int:
    return sum(_NUMBER.fullmatch(cell) is not None for cell in cells)
