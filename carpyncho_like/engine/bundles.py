"""Puts the units of small tiles together, so that they share the fixed cost of a unit."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from carpyncho_like.catalog.models import Source, Tile
from carpyncho_like.engine.task import Task

# A full bundle then holds about as many sources as one batch of a large tile.
MAX_SOURCES_IN_SMALL_TILE = 100
MAX_UNITS_IN_BUNDLE = 64


@dataclass(frozen=True)
class Bundle:
    """What a worker is given at once: one unit, or those of one step and key in small tiles."""

    tasks: tuple[Task, ...]
    of_small_tiles: bool

    def one_by_one(self) -> list["Bundle"]:
        return [Bundle((task,), self.of_small_tiles) for task in self.tasks]


def small_tiles(db: sa.Connection) -> set[str]:
    """The imported tiles that have few sources."""
    own_sources = sa.select(Source.id).where(Source.tile_id == Tile.id)
    one_too_many = own_sources.offset(MAX_SOURCES_IN_SMALL_TILE).limit(1).scalar_subquery()
    return set(db.scalars(sa.select(Tile.name).where(Tile.imported, one_too_many.is_(None))))


def make_bundles(tasks: Sequence[Task], small: set[str], workers: int) -> list[Bundle]:
    """Share out a step's units. Bundles stay small enough to leave no worker idle.

    >>> tasks = [Task("fit", tile, "0000") for tile in "abcde"]
    >>> [len(bundle.tasks) for bundle in make_bundles(tasks, set("bcde"), workers=2)]
    [1, 2, 2]
    """
    bundles = []
    small_by_key = defaultdict(list)
    for task in tasks:
        if task.tile in small:
            small_by_key[task.key].append(task)
        else:
            bundles.append(Bundle((task,), of_small_tiles=False))
    for alike in small_by_key.values():
        size = min(MAX_UNITS_IN_BUNDLE, math.ceil(len(alike) / workers))
        for first in range(0, len(alike), size):
            bundles.append(Bundle(tuple(alike[first : first + size]), of_small_tiles=True))
    return bundles
