"""Sorts any number of points into groups of stars on disk, in bounded memory."""

import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.curves.bands import MAX_BANDS
from carpyncho_like.formats.curves.chunks import CARPYNCHO_ID, READ_POINT, Chunk
from carpyncho_like.science.core.clashes import first_clash
from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.core.sky import unit_vectors, with_heliocentric_times
from carpyncho_like.science.detections.matching import RADIUS_DEG

POINTS_PER_BLOCK = 500_000
# VIRAC2's, the VSA's and Gaia's long numbers, and names that start with their survey.
_SURVEY_WIDE_ID = r"\d{10,}|(?i:ogle|vvv|virac|gaia|2mass|ztf)\W?.*\d.*"


def is_survey_wide(names: pd.Series) -> pd.Series:
    """Whether an id means one star in every tile. A short one may be counted afresh in each."""
    return names.str.fullmatch(_SURVEY_WIDE_ID) & ~names.str.fullmatch(CARPYNCHO_ID.pattern)


class Staging:
    """Holds a row for each tile and name. A point's `star` is the number of that row."""

    def __init__(self, folder: Path | None = None) -> None:
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        # A key is a star's tile, a line break, and its name.
        self._keys = pd.Index([], dtype="str")
        self._positions = np.empty((0, 2))
        self._counts = np.zeros(0, int)
        # The row that stands for each row: its own, or that of the same star in an earlier tile.
        self._leading_row = np.zeros(0, int)
        self._waiting: list[Chunk] = []
        self._waiting_points = 0
        self._block_sizes: list[int] = []
        self.bands: list[str] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    @property
    def point_count(self) -> int:
        """The number of points added so far."""
        return int(self._counts.sum()) + self._waiting_points

    def add(self, chunk: Chunk) -> None:
        """Take a chunk's points. Their `star` and `band` are renumbered in place."""
        self.bands += [band for band in dict.fromkeys(chunk.bands) if band not in self.bands]
        if len(self.bands) > MAX_BANDS:
            raise CarpynchoError(f"the files name over {MAX_BANDS} bands")
        codes = np.array([self.bands.index(band) for band in chunk.bands], np.int8)
        chunk.points["band"] = codes[chunk.points["band"]]
        self._waiting.append(chunk)
        self._waiting_points += len(chunk.points)
        if self._waiting_points >= POINTS_PER_BLOCK:
            self._flush()

    def stars(self) -> pd.DataFrame:
        """Those with a usable point, by tile and then by name, with numbers in numerical order.

        A star that the files give in several tiles stands once, under the first.
        """
        self._flush()
        keys = pd.Series(self._keys.array)
        tiles = keys.str.replace("(?s)\n.*", "", regex=True)
        names = keys.str.replace("^.*\n", "", n=1, regex=True)
        stars = pd.DataFrame({"tile": tiles, "name": names, "length": names.str.len()})
        stars[["ra", "dec"]] = self._positions
        stars = stars[self._counts > 0].sort_values(["tile", "length", "name"])
        leaders = _same_star_in_first_tile(stars)
        self._leading_row = np.arange(len(keys))
        self._leading_row[leaders.index] = leaders
        return stars.drop(index=leaders.index, columns="length")

    def split(self, groups: list[np.ndarray]) -> "Groups":
        """Arrange the points so that each of these lists of `stars` can be read by itself."""
        group = np.zeros(len(self._keys), np.int32)
        place = np.zeros(len(self._keys), np.int32)
        for number, stars in enumerate(groups):
            group[stars] = number
            place[stars] = np.arange(len(stars))
        group = group[self._leading_row]
        place = place[self._leading_row]
        # Each block is sorted by group where it lies. `bounds` has each group's start in each.
        bounds = []
        first = 0
        for size in self._block_sizes:
            points = self.read(first, first + size)
            of_point = group[points["star"]]
            points["star"] = place[points["star"]]
            self._file.seek(first * READ_POINT.itemsize)
            self._file.write(points.take(np.argsort(of_point, kind="stable")).data)
            group_sizes = np.bincount(of_point, minlength=len(groups))
            bounds.append(first + np.cumsum([0, *group_sizes]))
            first += size
        return Groups(self, np.array(bounds, int).reshape(-1, len(groups) + 1))

    def read(self, first: int, stop: int) -> np.ndarray:
        """The points from place `first` in the file up to, but without, `stop`."""
        points = np.empty(stop - first, READ_POINT)
        self._file.seek(first * READ_POINT.itemsize)
        self._file.readinto(points.view(np.uint8).data)
        return points

    def curves(self, points: np.ndarray, band: str, stars: pd.DataFrame) -> Curves:
        """A group's curves in one band, with heliocentric times for the stars with a position.

        `stars` has the `name`, `ra` and `dec` of each star of the group.
        """
        code = self.bands.index(band) if band in self.bands else -1
        chosen = points["band"] == code
        points = points if chosen.all() else points[chosen]
        columns = points["hmjd"], points["mag"], points["err"], points["origin"]
        ra, dec = stars.ra.to_numpy(), stars.dec.to_numpy()
        some_file = np.zeros(len(stars), points["file"].dtype)
        some_file[points["star"]] = points["file"]
        each_star_has_one_file = np.array_equal(some_file[points["star"]], points["file"])
        if each_star_has_one_file:
            curves = Curves.from_points(points["star"], *columns, stars=len(stars))
            return with_heliocentric_times(curves, ra, dec)

        # A part is what one file gives of one star.
        part, pairs = pd.factorize(points["file"].astype(np.int64) * len(stars) + points["star"])
        star_of_part = pairs % len(stars)
        parts = Curves.from_points(part, *columns, stars=len(pairs))
        parts = with_heliocentric_times(parts, ra[star_of_part], dec[star_of_part])
        star = first_clash(parts, star_of_part)
        if star is not None:
            raise CarpynchoError(
                f"two files give different values for the same {band} points of "
                f"{stars.name.iloc[star]}; give only the right one, with --replace in `import`"
            )
        return Curves.from_points(
            star_of_part[parts.star], parts.hmjd, parts.mag, parts.err, parts.origin, len(stars)
        )

    def _flush(self) -> None:
        """Give the waiting chunks' stars their rows, and write their points as one block."""
        if not self._waiting:
            return
        stars = [chunk.stars for chunk in self._waiting]
        tiles = pd.Series(pa.concat_arrays([each.tiles for each in stars]), dtype="str")
        names = pd.Series(pa.concat_arrays([each.names for each in stars]), dtype="str")
        positions = np.concatenate([each.positions for each in stars])
        codes, keys = pd.factorize(pd.concat([self._keys.to_series(), tiles + "\n" + names]))
        rows = codes[len(self._keys) :]
        added = len(keys) - len(self._keys)
        self._keys = keys
        self._counts = np.pad(self._counts, (0, added))
        self._positions = np.pad(self._positions, ((0, added), (0, 0)), constant_values=np.nan)
        if np.isfinite(positions).any():
            np.fmin.at(self._positions, rows, positions)
        for chunk in self._waiting:
            chunk.points["star"] = rows[chunk.points["star"]]
            rows = rows[len(chunk.stars.names) :]
        points = _joined(chunk.points for chunk in self._waiting)
        self._counts += np.bincount(points["star"], minlength=len(self._counts))
        self._file.write(points.data)
        self._block_sizes.append(len(points))
        self._waiting = []
        self._waiting_points = 0


class Groups:
    """Staged points by group. A point's `star` is now its place in the group."""

    def __init__(self, staging: Staging, bounds: np.ndarray) -> None:
        self._staging = staging
        self._bounds = bounds

    def __iter__(self) -> Iterator[np.ndarray]:
        for firsts, stops in zip(self._bounds.T[:-1], self._bounds.T[1:], strict=True):
            yield _joined(map(self._staging.read, firsts, stops))


def _joined(parts: Iterable[np.ndarray]) -> np.ndarray:
    """As bytes, since NumPy copies records a field at a time, which is ten times slower."""
    as_bytes = [part.view(np.uint8) for part in parts]
    return np.concatenate([np.empty(0, np.uint8), *as_bytes]).view(READ_POINT)


def _same_star_in_first_tile(stars: pd.DataFrame) -> pd.Series:
    """For each row that repeats an earlier tile's star, that row. Positions decide, if known."""
    if stars.tile.nunique() < 2:
        return pd.Series([], dtype=int)
    is_repeat = stars.name.duplicated()
    repeats = stars[is_repeat]
    firsts = stars[~is_repeat].reset_index(names="row").set_index("name").loc[repeats.name]
    here = unit_vectors(repeats.ra.fillna(0), repeats.dec.fillna(0))
    there = unit_vectors(firsts.ra.fillna(0), firsts.dec.fillna(0))
    is_near = np.linalg.norm(here - there, axis=1) < np.radians(RADIUS_DEG)
    both_placed = repeats.ra.notna().to_numpy() & firsts.ra.notna().to_numpy()
    same = np.where(both_placed, is_near, is_survey_wide(repeats.name)).astype(bool)
    return pd.Series(firsts.row.to_numpy(), repeats.index)[same]
