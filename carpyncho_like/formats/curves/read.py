"""Reads ready-made light curves, including the exports of the VIRAC2, VSA and ZTF archives."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.curves.chunks import (
    DEFAULT_TILE,
    FLAGGED,
    LIMIT,
    Chunk,
    FilePoints,
    FileRows,
    PointReader,
)
from carpyncho_like.formats.curves.columns import POINT_COLUMNS, find_columns, parse_columns
from carpyncho_like.formats.tables.column_names import band_name, tile_name
from carpyncho_like.formats.tables.joined import JoinedFiles, read_joined
from carpyncho_like.formats.tables.opening import FileError, naming_file, stem
from carpyncho_like.formats.tables.read import read_chunks
from carpyncho_like.formats.tables.times import check_system, read_best_times

__all__ = ["DEFAULT_TILE", "REPEATED", "ReadNotes", "ReadOptions", "read_files"]

# As many as a point's `file` can tell apart.
FILE_NUMBERS = 2**16
# So many small files are read together, which is at most 32 MiB of text.
FILES_AT_ONCE = 256
# A reason for which a point is dropped.
REPEATED = "repeated"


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


def read_files(
    paths: Sequence[Path], options: ReadOptions, notes: ReadNotes
) -> Iterator[tuple[Path, Chunk]]:
    """The files' usable points, in chunks.

    Refuses two files that only their names would make into one curve.
    """
    owners: dict[tuple[str, str, str], Path] = {}
    kept = 0
    for number, (path, pieces) in enumerate(_points_of_each(paths, options)):
        for chunk in _noted_chunks(path, pieces, notes):
            chunk.points["file"] = number % FILE_NUMBERS
            kept += len(chunk.points)
            if chunk.named_after_file:
                _claim_curves(path, chunk, owners)
            yield path, chunk
    if paths and kept == 0:
        raise FileError(paths[0], _why_no_points(notes.dropped))


def _claim_curves(path: Path, chunk: Chunk, owners: dict[tuple[str, str, str], Path]) -> None:
    """`owners` holds the file of each tile, name and band so far."""
    tile, name = chunk.stars.tiles[0].as_py(), chunk.stars.names[0].as_py()
    codes = np.flatnonzero(np.bincount(chunk.points["band"]))
    for band in sorted(chunk.bands[code] for code in codes):
        other = owners.setdefault((tile, name, band), path)
        if other != path and not other.samefile(path):
            raise FileError(
                path,
                f"it has no id, and would be one {band} curve with {other}; "
                "rename one, or import them one at a time, each with its --band",
            )


def _noted_chunks(path: Path, pieces: Iterable[FilePoints], notes: ReadNotes) -> Iterator[Chunk]:
    """A file's chunks. What the user should know of them goes into `notes`."""
    dropped = Counter[str]()
    kept = 0
    with naming_file(path):
        for piece in pieces:
            dropped.update(piece.dropped)
            notes.time_systems.setdefault(path, set()).update(piece.time_systems)
            if piece.assumed_ks:
                notes.assumed_ks.add(path)
            kept += sum(len(chunk.points) for chunk in piece.chunks)
            yield from piece.chunks
        # A star that was never seen, or never well, is no reason to refuse the other files.
        if not (kept or dropped[LIMIT] or dropped[FLAGGED]):
            raise CarpynchoError(_why_no_points(dropped))
    notes.dropped += dropped


def _why_no_points(dropped: Counter[str]) -> str:
    causes = ", ".join(f"{count} {reason}" for reason, count in (+dropped).items())
    return f"it has no usable points ({causes or 'no rows'})"


def _points_of_each(
    paths: Sequence[Path], options: ReadOptions
) -> Iterator[tuple[Path, Iterable[FilePoints]]]:
    """Each file with its points, a piece at a time. Small files are read together."""
    for first in range(0, len(paths), FILES_AT_ONCE):
        some = paths[first : first + FILES_AT_ONCE]
        ready: dict[int, FilePoints] = {}
        for joined in read_joined(some, POINT_COLUMNS, options.columns):
            # After a fault each is read alone, so that the error is that of the file that has it.
            with suppress(CarpynchoError, ValueError):
                ready |= _read_together(joined, some, options)
        for place, path in enumerate(some):
            yield path, [ready[place]] if place in ready else _read_alone(path, options)


def _read_together(
    joined: JoinedFiles, paths: Sequence[Path], options: ReadOptions
) -> dict[int, FilePoints]:
    """Each file's own rows decide its columns' roles and its times. Empty, if the roles differ."""
    roles = [
        find_columns(part, options.columns, options.time_system) for part in joined.parts.values()
    ]
    columns = roles[0]
    if any(own != columns for own in roles):
        return {}
    files = []
    for place, part in joined.parts.items():
        times = read_best_times(part, columns.times, options.time_system)
        files.append(FileRows(part, times, stem(paths[place])))
    points = PointReader(joined.table, columns, files).read(options.tile, options.band)
    return dict(zip(joined.parts, points, strict=True))


def _read_alone(path: Path, options: ReadOptions) -> Iterator[FilePoints]:
    """A file's first rows decide the columns' roles."""
    columns = None
    for table in read_chunks(path, POINT_COLUMNS, options.columns):
        if len(table) == 0:
            yield FilePoints([], table.margin.skipped)
            continue
        columns = columns or find_columns(table, options.columns, options.time_system)
        times = read_best_times(table, columns.times, options.time_system)
        reader = PointReader(table, columns, [FileRows(table, times, stem(path))])
        yield from reader.read(options.tile, options.band)
