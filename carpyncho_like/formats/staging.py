"""Sorts any number of points into groups of stars on disk, in bounded memory."""

import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from carpyncho_like.formats.light_curves import POINT, Chunk

POINTS_PER_BLOCK = 1_000_000


class Staging:
    """`stars` has a row for each tile and name; a point's `star` is the number of that row."""

    def __init__(self, folder: Path | None = None) -> None:
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        self._keys = pd.Index([], dtype="str")
        self._positions = np.empty((0, 2))
        self._waiting: list[Chunk] = []
        self._waiting_points = 0
        self._block_sizes: list[int] = []
        self.counts = np.zeros(0, int)
        self.dropped = Counter[str]()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def add(self, chunk: Chunk) -> None:
        self._waiting.append(chunk)
        self._waiting_points += len(chunk.points)
        self.dropped += chunk.dropped
        if self._waiting_points >= POINTS_PER_BLOCK // 2:
            self._flush()

    def stars(self) -> pd.DataFrame:
        """Those with a usable point, by tile and then by name, with numbers in numerical order."""
        self._flush()
        keys = pd.Series(self._keys.array)
        tiles = keys.str.replace("(?s)\n.*", "", regex=True)
        names = keys.str.replace("^.*\n", "", n=1, regex=True)
        stars = pd.DataFrame({"tile": tiles, "name": names, "length": names.str.len()})
        stars[["ra", "dec"]] = self._positions
        return stars[self.counts > 0].sort_values(["tile", "length", "name"]).drop(columns="length")

    def split(self, groups: list[np.ndarray]) -> "Groups":
        """Arrange the points so that each of these lists of stars can be read by itself."""
        group, place = np.zeros((2, len(self._keys)), np.int32)
        for number, stars in enumerate(groups):
            group[stars] = number
            place[stars] = np.arange(len(stars))
        bounds, first = [], 0
        for size in self._block_sizes:
            points = self.read(first, first + size)
            of_point = group[points["star"]]
            points["star"] = place[points["star"]]
            self._file.seek(first * POINT.itemsize)
            self._file.write(points.take(np.argsort(of_point, kind="stable")).data)
            bounds.append(first + np.cumsum([0, *np.bincount(of_point, minlength=len(groups))]))
            first += size
        return Groups(self, np.array(bounds, int).reshape(-1, len(groups) + 1))

    def read(self, first: int, stop: int) -> np.ndarray:
        points = np.empty(stop - first, POINT)
        self._file.seek(first * POINT.itemsize)
        self._file.readinto(points.view(np.uint8).data)
        return points

    def _flush(self) -> None:
        if not self._waiting:
            return
        stars = pd.concat([chunk.stars for chunk in self._waiting])
        codes, keys = pd.factorize(
            pd.concat([self._keys.to_series(), stars.tile + "\n" + stars.name])
        )
        rows = codes[len(self._keys) :]
        added = len(keys) - len(self._keys)
        self._keys, self.counts = keys, np.pad(self.counts, (0, added))
        self._positions = np.pad(self._positions, ((0, added), (0, 0)), constant_values=np.nan)
        if stars.ra.notna().any():
            np.fmin.at(self._positions, rows, stars[["ra", "dec"]].to_numpy())
        for chunk in self._waiting:
            chunk.points["star"] = rows[chunk.points["star"]]
            rows = rows[len(chunk.stars) :]
        points = np.concatenate([chunk.points for chunk in self._waiting])
        self.counts += np.bincount(points["star"], minlength=len(self.counts))
        self._file.write(points.data)
        self._block_sizes.append(len(points))
        self._waiting, self._waiting_points = [], 0


class Groups:
    """Staged points by group. A point's `star` is now its place in the group."""

    def __init__(self, staging: Staging, bounds: np.ndarray) -> None:
        self._staging, self._bounds = staging, bounds

    def __iter__(self) -> Iterator[np.ndarray]:
        for firsts, stops in zip(self._bounds.T[:-1], self._bounds.T[1:], strict=True):
            yield np.concatenate([np.empty(0, POINT), *map(self._staging.read, firsts, stops)])
