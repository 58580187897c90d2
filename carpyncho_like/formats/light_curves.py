"""Reads ready-made light curves, including the exports of the VIRAC2 and VSA archives."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.names import TILE, band_name, tile_name
from carpyncho_like.formats.opening import FileError, blaming, stem
from carpyncho_like.formats.point_columns import (
    POINT_COLUMNS,
    band_column,
    id_column,
    photometry_columns,
    with_header,
)
from carpyncho_like.formats.positions import has_positions, read_positions
from carpyncho_like.formats.tables import Table, read_chunks
from carpyncho_like.formats.times import TIME, correction_needed, read_times
from carpyncho_like.science.curves import BANDS, Curves, usable

DEFAULT_TILE = "imported"
_CARPYNCHO_ID = re.compile(r"[34]\d{3}00\d{8}").fullmatch
VIRAC_MAX_CHI2 = 28.74

POINT = np.dtype(
    [("star", "i4"), ("band", "i1"), ("origin", "i1"), ("hmjd", "f8"), ("mag", "f8"), ("err", "f8")]
)


@dataclass(frozen=True)
class Chunk:
    """Usable points, whose `star` is a row of `stars`: `tile`, `name`, `ra` and `dec`."""

    stars: pd.DataFrame
    points: np.ndarray
    time_system: str
    dropped: Counter[str]
    named_after_file: bool


def read_files(
    paths: Sequence[Path],
    tile: str | None = None,
    time_system: str | None = None,
    band: str | None = None,
) -> Iterator[tuple[Path, Chunk]]:
    """Refuses two files that only their names would make into one curve."""
    owners: dict[tuple[str, str, int], Path] = {}
    for path in paths:
        for chunk in read_points(path, tile, time_system, band):
            for code in np.unique(chunk.points["band"]) if chunk.named_after_file else ():
                other = owners.setdefault((chunk.stars.tile[0], stem(path), code), path)
                if not other.samefile(path):
                    raise FileError(
                        path,
                        f"it has no id, and would be one {BANDS[code]} curve with {other}; "
                        "rename one, or import them one at a time, each with its --band",
                    )
            yield path, chunk


def read_points(
    path: Path, tile: str | None = None, time_system: str | None = None, band: str | None = None
) -> Iterator[Chunk]:
    """`tile` overrides the file's own; `band` is for a file that names none."""
    kept, dropped = 0, Counter[str]()
    with blaming(path):
        for table in filter(len, read_chunks(path, POINT_COLUMNS)):
            for chunk in _chunks(with_header(table), stem(path), tile, time_system, band or "Ks"):
                kept += len(chunk.points)
                dropped += chunk.dropped
                yield chunk
        if kept == 0:
            causes = ", ".join(f"{count} {cause}" for cause, count in dropped.items())
            raise CarpynchoError(f"it has no usable points ({causes or 'no rows'})")


def curves_of(points: np.ndarray, band: str, stars: int) -> Curves:
    """The curves in one band of some points."""
    chosen = points["band"] == BANDS.index(band)
    star, hmjd, mag, err, origin = (
        points[n][chosen] for n in ("star", "hmjd", "mag", "err", "origin")
    )
    return Curves.from_points(star, hmjd, mag, err, origin, stars)


def _chunks(
    table: Table, file_stem: str, tile: str | None, time_system: str | None, band: str
) -> Iterator[Chunk]:
    """One for each column of magnitudes."""
    points = np.empty(len(table), POINT)
    name = id_column(table)
    points["hmjd"], time_system = read_times(table, table.require(TIME), time_system)
    points["origin"] = correction_needed(time_system)
    points["star"], stars = _stars(table, name, file_stem, tile)
    columns = photometry_columns(table, len(stars))
    named_bands = band_column(table) if len(columns) == 1 else None
    flagged = _flagged(table)
    for own_band, (mag, err) in columns.items():
        # To a millionth of a magnitude, as they are stored.
        points["mag"], points["err"] = table.numbers(mag).round(6), table.numbers(err).round(6)
        points["band"] = _bands(table, named_bands, own_band or band)
        reasons = {
            "without an id": points["star"] < 0,
            "in other bands": points["band"] < 0,
            "flagged by the archive": flagged,
            "unusable": ~usable(points["hmjd"], points["mag"], points["err"]),
        }
        keep = np.ones(len(table), bool)
        dropped = Counter[str]()
        for reason, bad in reasons.items():
            dropped[reason] = int(np.sum(keep & bad))
            keep &= ~bad
        yield Chunk(stars, points[keep], time_system, +dropped, name is None)


def _bands(table: Table, column: Any, default: str) -> np.ndarray | int:
    if column is None:
        return BANDS.index(default)
    codes, names = table.labels(column)
    if names.empty:
        return BANDS.index(default)
    bands = [BANDS.index(band) if (band := band_name(name)) else -1 for name in names]
    return np.array([*bands, -1])[codes]


def _stars(
    table: Table, column: Any, file_stem: str, tile: str | None
) -> tuple[np.ndarray, pd.DataFrame]:
    one = np.zeros(len(table), int), pd.Series([file_stem], dtype="str")
    star, names = one if column is None else table.labels(column)
    stars = pd.DataFrame({"tile": tile or _tiles_of_ids(names), "name": names})
    if tile is None and (tiles := table.find(TILE)) is not None:
        codes, labels = table.labels(tiles)
        if codes.min() < 0:
            raise CarpynchoError(f"a row has no {tiles}")
        named = star >= 0
        star[named], pairs = pd.factorize(star[named] * len(labels) + codes[named])
        stars = pd.DataFrame(
            {
                "tile": labels.map(tile_name).array[pairs % len(labels)],
                "name": names.array[pairs // len(labels)],
            }
        )
    stars["ra"] = stars["dec"] = np.nan
    if has_positions(table):
        positions = pd.DataFrame(np.column_stack(read_positions(table)))
        stars[["ra", "dec"]] = positions.groupby(star).median().reindex(stars.index)
    return star, stars


def _tiles_of_ids(names: pd.Series) -> list[str]:
    """Carpyncho's ids start with their tile: 32780000000001 is in b278."""
    zones = {"3": "b", "4": "d"}
    return [
        zones[name[0]] + name[1:4] if _CARPYNCHO_ID(name) else DEFAULT_TILE
        for name in names.tolist()
    ]


def _flagged(table: Table) -> np.ndarray:
    bad = np.zeros(len(table), bool)
    is_vsa = table.find(["apermag3"]) is not None
    for name in ("photflag", "ambiguousmatch", *(["flag"] if is_vsa else [])):
        if (column := table.find([name])) is not None:
            bad |= np.nan_to_num(table.numbers(column)) != 0
    return bad | (table.numbers(table.find(["astreschisq"])) >= VIRAC_MAX_CHI2)
