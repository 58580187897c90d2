"""Tells which columns of a table of points hold photometry, and in which bands."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.tables.column_names import (
    BAND,
    ERR,
    ERR_IN,
    MAG,
    MAG_IN,
    band_name,
    plain_name,
)
from carpyncho_like.formats.tables.read import Column, Table
from carpyncho_like.science.core.curves import BANDS, is_magnitude

MAX_BANDS = 100
# Archives that number their filters: the VISTA Science Archive, and ZTF.
_VSA_FILTERS = {"1": "Z", "2": "Y", "3": "J", "4": "H", "5": "Ks"}
_ZTF_FILTERS = {"1": "zg", "2": "zr", "3": "zi"}
_FILTER = re.compile(r"(?i)[ubvrigzyjhk]|ks|[ri]c|z[gri]|[br]p|w[1-4]|[ugriz]['p]|f\d{3}[wmn]")
# Their letters look like filters.
_GRADES = re.compile("grade|flag|qual|class|type|status")
_STATED_BAND = re.compile(r"(?i)\b(?:filter|band|passband)\s*[:=]\s*(\w+)")


@dataclass(frozen=True)
class MagnitudeColumns:
    """`band` is the one that the columns name, if they do."""

    mag: Column
    err: Column
    band: str | None


def magnitude_columns(
    table: Table, stars: int, mag: Column | None, err: Column | None
) -> list[MagnitudeColumns]:
    """One pair, or one for each band. `mag` and `err` are the columns known already."""
    mag = table.find(MAG) if mag is None else mag
    if mag is not None:
        band = _band_in_name(table, mag)
        err = table.require(ERR + ERR_IN.get(band or "Ks", ())) if err is None else err
        return [MagnitudeColumns(mag, err, band)]

    found: list[MagnitudeColumns] = []
    for letter, names in MAG_IN.items():
        column = table.find(names)
        # A lone lower-case y or b is a coordinate.
        if column is None or (letter not in BANDS and column == letter.lower()):
            continue
        own_err = table.find(ERR_IN[letter])
        if not found:
            own_err = err if err is not None else own_err or table.require(ERR)
        # Beside another band, one without errors or with one value for each star is a colour.
        elif own_err is None or _is_constant(table.measurements(column)[0], stars):
            continue
        found.append(MagnitudeColumns(column, own_err, _band_in_name(table, column)))
    if not found:
        table.require(MAG)
    return found


def band_column(table: Table, unclaimed: list[Column]) -> Column | None:
    """Known by its name, or else by holding the names of filters. One with Ks, J or H leads."""
    named = table.find(BAND)
    if named is not None:
        return named
    found: list[tuple[bool, int, Column]] = []
    for column in unclaimed:
        if table.is_numeric(column) or _GRADES.search(plain_name(column)):
            continue
        rows_by_band = _commonest_as_bands(table.cells(column))
        in_filters = sum(rows for band, rows in rows_by_band.items() if _FILTER.fullmatch(band))
        if in_filters >= rows_by_band.total() / 2 > 0:
            found.append((rows_by_band.keys().isdisjoint(BANDS), len(found), column))
    return min(found)[2] if found else None


def _commonest_as_bands(cells: pa.Array) -> Counter[str]:
    """The number of rows with each of the commonest texts, spelled as the names of bands."""
    texts, counts = cells.drop_null().value_counts().flatten()
    commonest = np.argsort(-counts.to_numpy(), kind="stable")[:MAX_BANDS]
    rows_by_band = Counter[str]()
    for place in commonest.tolist():
        rows_by_band[band_name(texts[place].as_py())] += counts[place].as_py()
    return rows_by_band


def bands_of_rows(table: Table, column: Column) -> tuple[np.ndarray, list[str]]:
    """Each row's index into the bands, or -1 where its cell is empty."""
    codes, labels = table.labels(column)
    if len(labels) > MAX_BANDS:
        raise CarpynchoError(
            f"column {column} has {len(labels):,} different values, too many for bands; "
            "name the right one with --column band=NAME, or none with --column band="
        )
    numbered = _numbered_filters(table, column)
    return codes, [numbered.get(label) or band_name(label) for label in labels.to_pylist()]


def band_in_comments(table: Table) -> str | None:
    """As in `# filter: V`."""
    stated = {band_name(name) for name in _STATED_BAND.findall("\n".join(table.comments))}
    filters = [band for band in stated if _FILTER.fullmatch(band)]
    return filters[0] if len(filters) == 1 else None


def _numbered_filters(table: Table, column: Column) -> dict[str, str]:
    if plain_name(column) == "fid" or table.find(["catflags"]) is not None:
        return _ZTF_FILTERS
    if plain_name(column) == "filterid" or table.find(["apermag3"]) is not None:
        return _VSA_FILTERS
    return {}


def _band_in_name(table: Table, column: Column) -> str | None:
    """As in `Vmag`, `ks_mag` or `mag (I)`."""
    name = str(column)
    if plain_name(name) == "pwpstacksrcmag3":  # Carpyncho's release holds only Ks.
        return "Ks"
    for bracketed in re.findall(r"[(\[](\w+)[)\]]", name):
        if _FILTER.fullmatch(bracketed):
            return band_name(bracketed)
    letter = next((band for band, names in MAG_IN.items() if plain_name(name) in names), None)
    if letter is None or letter in BANDS:
        return letter
    # Sloan's filters are in lower case. VISTA's Z and Y are often written so beside its Ks.
    is_vista = letter in "ZY" and table.find(MAG_IN["Ks"]) is not None
    is_sloan = letter in "UGRIZY" and letter.lower() in re.sub("(?i)mag", "", name)
    return letter.lower() if is_sloan and not is_vista else letter


def _is_constant(mag: np.ndarray, stars: int) -> bool:
    measured = mag[is_magnitude(mag)]
    return len(measured) > 2 * stars and len(np.unique(measured)) <= stars
