"""Turns the rows of a table into usable points. The table may hold the rows of several files."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.curves.bands import MagnitudeColumns, band_in_comments, bands_of_rows
from carpyncho_like.formats.curves.columns import PointColumns
from carpyncho_like.formats.curves.quality import flagged_rows, limit_rows
from carpyncho_like.formats.curves.star_ids import require_one_star
from carpyncho_like.formats.tables.column_names import TILE, tile_name
from carpyncho_like.formats.tables.positions import HOURS_PER_TURN, has_positions, read_positions
from carpyncho_like.formats.tables.read import Column, Table
from carpyncho_like.formats.tables.times import Times
from carpyncho_like.science.core.curves import is_magnitude, usable

DEFAULT_TILE = "imported"
CARPYNCHO_ID = re.compile(r"[34]\d{3}00\d{8}")
# Magnitudes are rounded as they are stored.
MAG_DECIMALS = 6
MMAG_PER_MAG = 1000
# Reasons for which a point is dropped.
LIMIT = "only a limit"
FLAGGED = "flagged by the archive"

# `band` and `file` are places in lists of the same read.
READ_POINT = np.dtype(
    [
        ("star", "i4"),
        ("file", "u2"),
        ("band", "i1"),
        ("origin", "i1"),
        ("hmjd", "f8"),
        ("mag", "f8"),
        ("err", "f8"),
    ]
)


@dataclass(frozen=True)
class Stars:
    """Each star's tile and name, and a row with its RA and Dec, which may be NaN."""

    tiles: pa.Array
    names: pa.Array
    positions: np.ndarray

    def __getitem__(self, some: slice) -> "Stars":
        return Stars(self.tiles[some], self.names[some], self.positions[some])


@dataclass(frozen=True)
class Chunk:
    """Usable points of one file. A point's `star` is a place in `stars`."""

    stars: Stars
    bands: list[str]
    points: np.ndarray
    named_after_file: bool


@dataclass(frozen=True)
class FileRows:
    """One file's rows and their times. `name` is that of its star, if it has no column of ids."""

    table: Table
    times: Times
    name: str


@dataclass
class FilePoints:
    """A chunk for each column of magnitudes, and what the user should know of them."""

    time_systems: list[str]
    dropped: Counter[str]
    assumed_ks: bool = False
    chunks: list[Chunk] = field(default_factory=list)


class PointReader:
    """Reads a table that holds the rows of these `files`, one after the other."""

    def __init__(self, table: Table, columns: PointColumns, files: Sequence[FileRows]) -> None:
        self._table = table
        self._columns = columns
        self._files = files
        self._row_starts = np.cumsum([0, *(len(file.table) for file in files)])
        self._rows = [slice(*ends) for ends in pairwise(self._row_starts.tolist())]
        self._found = [
            FilePoints(file.times.systems, file.table.margin.skipped.copy()) for file in files
        ]

    def read(self, tile: str | None, band: str | None) -> list[FilePoints]:
        """The points of each file. `tile` overrides theirs; `band` is for those with none."""
        table, columns = self._table, self._columns
        points = np.zeros(len(table), READ_POINT)
        points["hmjd"] = np.concatenate([file.times.hmjd for file in self._files])
        points["origin"] = np.concatenate([file.times.origin for file in self._files])
        points["star"], stars_of_files = self._stars(tile)
        flagged = flagged_rows(table)

        # With a column for each band, an empty cell is no point; a row of only such is one lost.
        is_wide = len(columns.magnitudes) > 1
        has_any = np.zeros(len(table), bool)
        for pair in columns.magnitudes:
            points["mag"], points["err"], is_limit = _photometry(table, pair)
            points["band"], bands = self._bands(
                None if is_wide else columns.band, pair.band or band
            )
            present = is_magnitude(points["mag"]) | is_limit | (not is_wide)
            has_any |= present
            is_limit = is_limit | limit_rows(table, pair.mag)
            keep = self._keep(points, present, is_limit, flagged)
            for place, rows in enumerate(self._rows):
                kept = points[rows].compress(keep[rows])
                if columns.unclaimed is not None:
                    require_one_star(self._files[place].table, columns.unclaimed, kept, keep[rows])
                chunk = Chunk(stars_of_files[place], bands[place], kept, columns.id is None)
                self._found[place].chunks.append(chunk)
        self._count_dropped("unusable", ~has_any)
        return self._found

    def _keep(
        self, points: np.ndarray, present: np.ndarray, is_limit: np.ndarray, flagged: np.ndarray
    ) -> np.ndarray:
        """Counts each of the others under its first reason."""
        reasons = {
            "without an id": points["star"] < 0,
            "without a band": points["band"] < 0,
            LIMIT: is_limit,
            FLAGGED: flagged,
            "unusable": ~usable(points["hmjd"], points["mag"], points["err"]),
        }
        keep = present.copy()
        for reason, bad in reasons.items():
            self._count_dropped(reason, keep & bad)
            keep &= ~bad
        return keep

    def _count_dropped(self, reason: str, is_dropped: np.ndarray) -> None:
        counts = np.diff(np.searchsorted(np.flatnonzero(is_dropped), self._row_starts))
        for found, count in zip(self._found, counts.tolist(), strict=True):
            found.dropped[reason] += count

    def _bands(self, column: Column | None, band: str | None) -> tuple[np.ndarray, list[list[str]]]:
        """Each row's place among its file's bands, or -1, and the bands of each file."""
        if column is None:
            codes, named = np.full(len(self._table), -1, np.int8), list[str]()
        else:
            codes, named = bands_of_rows(self._table, column)
        bands = []
        for file, rows, found in zip(self._files, self._rows, self._found, strict=True):
            if named and codes[rows].max() >= 0:
                bands.append(named)
                continue
            stated = band or band_in_comments(file.table)
            found.assumed_ks |= stated is None
            codes[rows] = 0
            bands.append([stated or "Ks"])
        return codes, bands

    def _stars(self, tile: str | None) -> tuple[np.ndarray, list[Stars]]:
        """Each row's place among its file's stars, or -1, and the stars of each file."""
        table = self._table
        file_of_row = np.repeat(np.arange(len(self._files)), np.diff(self._row_starts))
        if self._columns.id is None:
            star, names = file_of_row.copy(), _texts([file.name for file in self._files])
        else:
            star, names = table.labels(self._columns.id)
            if len(self._files) > 1:
                star, name_of_star, _ = _split_stars(star, file_of_row)
                names = names.take(name_of_star)
        if tile:
            tiles = _texts([tile] * len(names))
        elif table.find(TILE) is None:
            tiles = _texts(_tiles_of_ids(names))
        else:
            star, tiles, names = _by_tile(table, table.require(TILE), star, names)
        stars = Stars(tiles, names, self._median_positions(star, len(names)))

        # Stars are numbered as they first appear, so those of one file stand together.
        last_stars = np.maximum.accumulate(np.maximum.reduceat(star, self._row_starts[:-1]))
        star_starts = np.append(0, last_stars + 1)
        of_files = [stars[first:stop] for first, stop in pairwise(star_starts.tolist())]
        return np.where(star < 0, -1, star - star_starts[file_of_row]), of_files

    def _median_positions(self, star: np.ndarray, star_count: int) -> np.ndarray:
        if not has_positions(self._table):
            return np.full((star_count, 2), np.nan)
        ra, dec = read_positions(self._table)
        if len(self._files) > 1:
            # Whether small RAs are degrees is judged for each file by itself.
            may_be_hours = np.logical_or.reduceat(ra < HOURS_PER_TURN, self._row_starts[:-1])
            for place in np.flatnonzero(may_be_hours).tolist():
                read_positions(self._files[place].table)
        positions = np.column_stack([ra, dec])
        is_one_placed_star = star_count == 1 and (star == 0).all() and np.isfinite(positions).all()
        if is_one_placed_star:  # As in most small files, where grouping would be half of the work.
            return np.median(positions, axis=0, keepdims=True)
        return pd.DataFrame(positions).groupby(star).median().reindex(range(star_count)).to_numpy()


def _texts(values: list[str]) -> pa.Array:
    return pa.array(values, pa.large_string())


def _photometry(table: Table, pair: MagnitudeColumns) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Magnitudes, errors, and which rows hold only a limit."""
    mag, is_limit = table.measurements(pair.mag)
    err, err_is_limit = table.measurements(pair.err)
    is_limit = is_limit | err_is_limit
    if "mmag" in str(pair.mag):
        mag = mag / MMAG_PER_MAG
    if "mmag" in str(pair.err):
        err = err / MMAG_PER_MAG
    with np.errstate(over="ignore"):
        return mag.round(MAG_DECIMALS), err.round(MAG_DECIMALS), is_limit


def _by_tile(
    table: Table, column: Column, star: np.ndarray, names: pa.Array
) -> tuple[np.ndarray, pa.Array, pa.Array]:
    """A star for each pair of an id and a tile: each row's, and the stars' tiles and names."""
    tile, labels = table.labels(column)
    if tile.min() < 0:
        raise CarpynchoError(f"a row has no {column}")
    star, name_of_star, tile_of_star = _split_stars(star, tile)
    tiles = _texts([tile_name(label) for label in labels.to_pylist()])
    return star, tiles.take(tile_of_star), names.take(name_of_star)


def _split_stars(star: np.ndarray, group: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A new star for each pair of a star and a group: each row's, and the two parts of each."""
    groups = group.max() + 1
    named = star >= 0
    split = star.copy()
    split[named], pairs = pd.factorize(star[named] * groups + group[named])
    old_star, own_group = np.divmod(pairs, groups)
    return split, old_star, own_group


def _tiles_of_ids(names: pa.Array) -> list[str]:
    """Carpyncho's ids start with their tile: 32780000000001 is in b278."""
    zones = {"3": "b", "4": "d"}
    return [
        zones[name[0]] + name[1:4] if CARPYNCHO_ID.fullmatch(name) else DEFAULT_TILE
        for name in names.to_pylist()
    ]
