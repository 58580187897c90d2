"""Reads ready-made light curves, including the exports of the VIRAC2, VSA and ZTF archives."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.curves.bands import MagnitudeColumns, band_in_comments, bands_of_rows
from carpyncho_like.formats.curves.columns import (
    POINT_COLUMNS,
    PointColumns,
    find_columns,
    parse_columns,
)
from carpyncho_like.formats.curves.quality import flagged_rows, limit_rows
from carpyncho_like.formats.curves.star_ids import require_one_star
from carpyncho_like.formats.tables.column_names import TILE, band_name, tile_name
from carpyncho_like.formats.tables.opening import FileError, naming_file, stem
from carpyncho_like.formats.tables.positions import has_positions, read_positions
from carpyncho_like.formats.tables.read import Column, Table, read_chunks
from carpyncho_like.formats.tables.times import check_system, read_best_times
from carpyncho_like.science.core.curves import is_magnitude, usable

DEFAULT_TILE = "imported"
CARPYNCHO_ID = re.compile(r"[34]\d{3}00\d{8}")
# Magnitudes are rounded as they are stored.
MAG_DECIMALS = 6
MMAG_PER_MAG = 1000
# As many as a point's `file` can tell apart.
FILE_NUMBERS = 2**16
# Reasons for which a point is dropped.
LIMIT = "only a limit"
FLAGGED = "flagged by the archive"
REPEATED = "repeated"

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
class ReadOptions:
    """What the user says of the files. `tile` overrides theirs; `band` is for those with none."""

    tile: str | None = None
    time_system: str | None = None
    band: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def parse(
        cls,
        tile: str | None = None,
        time_system: str | None = None,
        band: str | None = None,
        columns: Sequence[str] | None = None,
    ) -> "ReadOptions":
        """Check and tidy the options as the command line gives them."""
        check_system(time_system)
        if band is not None and not (band.strip() and band.isprintable()):
            raise CarpynchoError("--band needs a name, such as Ks or V")
        return cls(
            None if tile is None else tile_name(tile),
            time_system,
            None if band is None else band_name(band),
            parse_columns(columns or ()),
        )


@dataclass
class ReadNotes:
    """What the user should know of a read: the rows left out, by reason, and what was assumed."""

    dropped: Counter[str] = field(default_factory=Counter)
    time_systems: dict[Path, set[str]] = field(default_factory=dict)
    assumed_ks: set[Path] = field(default_factory=set)
    of_stars: list[str] = field(default_factory=list)

    def lines(self) -> Iterator[str]:
        """The notes, as a line each."""
        systems = set().union(*self.time_systems.values())
        if systems:
            yield f"times were read as {' and '.join(sorted(systems))}"
        if self.assumed_ks:
            more = len(self.assumed_ks) - 1
            files = f"{min(self.assumed_ks)}" + (f" and {more:,} more files" if more else "")
            yield f"no band is stated in {files}: assumed Ks; --band names another"
        for reason, count in (+self.dropped).items():
            yield f"dropped {count:,} points: {reason}"
        for note in self.of_stars:
            yield f"--stars: {note}"


@dataclass(frozen=True)
class Stars:
    """Each star's tile and name, and a row with its RA and Dec, which may be NaN."""

    tiles: pa.Array
    names: pa.Array
    positions: np.ndarray


@dataclass(frozen=True)
class Chunk:
    """Usable points. A point's `star` is a place in `stars`."""

    stars: Stars
    bands: list[str]
    points: np.ndarray
    named_after_file: bool


def read_files(
    paths: Sequence[Path], options: ReadOptions, notes: ReadNotes
) -> Iterator[tuple[Path, Chunk]]:
    """The files' usable points, in chunks.

    Refuses two files that only their names would make into one curve.
    """
    owners: dict[tuple[str, str, str], Path] = {}
    kept = 0
    for number, path in enumerate(paths):
        for chunk in _read_file(path, options, notes):
            chunk.points["file"] = number % FILE_NUMBERS
            kept += len(chunk.points)
            bands_without_id = (
                np.unique(chunk.points["band"]).tolist() if chunk.named_after_file else []
            )
            for code in bands_without_id:
                band = chunk.bands[code]
                other = owners.setdefault((chunk.stars.tiles[0].as_py(), stem(path), band), path)
                if other != path and not other.samefile(path):
                    raise FileError(
                        path,
                        f"it has no id, and would be one {band} curve with {other}; "
                        "rename one, or import them one at a time, each with its --band",
                    )
            yield path, chunk
    if paths and kept == 0:
        raise FileError(paths[0], _why_no_points(notes.dropped))


def _read_file(path: Path, options: ReadOptions, notes: ReadNotes) -> Iterator[Chunk]:
    reader = _FileReader(path, options, notes)
    with naming_file(path):
        for table in read_chunks(path, POINT_COLUMNS, options.columns):
            reader.dropped += table.margin.skipped
            if len(table):
                yield from reader.chunks(table)
        # A star that was never seen, or never well, is no reason to refuse the other files.
        if not (reader.kept or reader.dropped[LIMIT] or reader.dropped[FLAGGED]):
            raise CarpynchoError(_why_no_points(reader.dropped))
    notes.dropped += reader.dropped


def _why_no_points(dropped: Counter[str]) -> str:
    causes = ", ".join(f"{count} {reason}" for reason, count in (+dropped).items())
    return f"it has no usable points ({causes or 'no rows'})"


class _FileReader:
    def __init__(self, path: Path, options: ReadOptions, notes: ReadNotes) -> None:
        self._path = path
        self._options = options
        self._notes = notes
        self._columns: PointColumns | None = None
        self.kept = 0
        self.dropped = Counter[str]()

    def chunks(self, table: Table) -> Iterator[Chunk]:
        """One for each column of magnitudes. A file's first rows decide the columns' roles."""
        options = self._options
        columns = self._columns or find_columns(table, options.columns, options.time_system)
        self._columns = columns
        points = np.zeros(len(table), READ_POINT)
        times = read_best_times(table, columns.times, options.time_system)
        points["hmjd"], points["origin"] = times.hmjd, times.origin
        self._notes.time_systems.setdefault(self._path, set()).update(times.systems)
        points["star"], stars = self._stars(table, columns.id)
        flagged = flagged_rows(table)

        # With a column for each band, an empty cell is no point; a row of only such is one lost.
        is_wide = len(columns.magnitudes) > 1
        has_any = np.zeros(len(table), bool)
        for pair in columns.magnitudes:
            points["mag"], points["err"], is_limit = _photometry(table, pair)
            points["band"], bands = self._bands(table, None if is_wide else columns.band, pair)
            present = is_magnitude(points["mag"]) | is_limit | (not is_wide)
            has_any |= present
            is_limit = is_limit | limit_rows(table, pair.mag)
            keep = self._keep(points, present, is_limit, flagged)
            if columns.unclaimed is not None and (columns.unclaimed or table.margin.breaks):
                require_one_star(table, columns.unclaimed, pd.DataFrame(points)[keep])
            yield Chunk(stars, bands, points[keep], columns.id is None)
        self.dropped["unusable"] += int(np.count_nonzero(~has_any))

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
            self.dropped[reason] += int(np.count_nonzero(keep & bad))
            keep &= ~bad
        self.kept += int(np.count_nonzero(keep))
        return keep

    def _bands(
        self, table: Table, column: Column | None, pair: MagnitudeColumns
    ) -> tuple[np.ndarray | int, list[str]]:
        if column is not None:
            codes, bands = bands_of_rows(table, column)
            if bands:
                return codes, bands
        band = pair.band or self._options.band or band_in_comments(table)
        if band is None:
            self._notes.assumed_ks.add(self._path)
        return 0, [band or "Ks"]

    def _stars(self, table: Table, column: Column | None) -> tuple[np.ndarray, Stars]:
        """Each row's star, and the stars."""
        if column is None:
            star, names = np.zeros(len(table), int), _texts([stem(self._path)])
        else:
            star, names = table.labels(column)
        if self._options.tile:
            tiles = _texts([self._options.tile] * len(names))
        elif table.find(TILE) is None:
            tiles = _texts(_tiles_of_ids(names))
        else:
            star, tiles, names = _by_tile(table, table.require(TILE), star, names)
        return star, Stars(tiles, names, _median_positions(table, star, len(names)))


def _texts(values: list[str]) -> pa.Array:
    return pa.array(values, pa.large_string())


def _median_positions(table: Table, star: np.ndarray, star_count: int) -> np.ndarray:
    if not has_positions(table):
        return np.full((star_count, 2), np.nan)
    positions = np.column_stack(read_positions(table))
    is_one_placed_star = star_count == 1 and (star == 0).all() and np.isfinite(positions).all()
    if is_one_placed_star:  # As in most small files, where grouping would be half of the work.
        return np.median(positions, axis=0, keepdims=True)
    return pd.DataFrame(positions).groupby(star).median().reindex(range(star_count)).to_numpy()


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
    named = star >= 0
    star[named], pairs = pd.factorize(star[named] * len(labels) + tile[named])
    name_of_pair, tile_of_pair = np.divmod(pairs, len(labels))
    tiles = _texts([tile_name(label) for label in labels.to_pylist()])
    return star, tiles.take(tile_of_pair), names.take(name_of_pair)


def _tiles_of_ids(names: pa.Array) -> list[str]:
    """Carpyncho's ids start with their tile: 32780000000001 is in b278."""
    zones = {"3": "b", "4": "d"}
    return [
        zones[name[0]] + name[1:4] if CARPYNCHO_ID.fullmatch(name) else DEFAULT_TILE
        for name in names.to_pylist()
    ]
