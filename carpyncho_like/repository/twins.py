"""Pairs the sources that are one star: in overlapping tiles, or imported twice into one."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from carpyncho_like.formats.store.position_index import Positions
from carpyncho_like.science.core.sky import unit_vectors

# One pixel of VISTA's camera. A catalogue can hold two real stars well within the 1" that pairs
# tiles, but it cannot tell two apart that share a pixel.
SAME_PLACE_ARCSEC = 0.34
# More sources than this at one position are not one star in several catalogues: the position
# stands in for their own, as a field's centre or (0, 0) does.
MAX_COPIES = 5

_PAIR = ["source_id", "twin_id"]


@dataclass(frozen=True)
class TileSources:
    """The sources of one tile."""

    positions: Positions
    is_imported: bool

    @cached_property
    def copies(self) -> pd.DataFrame:
        """The `source_id` and `twin_id` of each pair at one place, both ways round.

        A master lists each star once, so a raw tile has none, however close its sources lie.
        """
        if not self.is_imported:
            return pd.DataFrame(columns=_PAIR, dtype=np.int64)
        index = self.positions.index
        ids = self.positions.ids[index.rows]
        places = pd.DataFrame({"id": ids, "ra": index.ra, "dec": index.dec})
        sources_at_place = places.groupby(["ra", "dec"]).id.transform("size")
        places = places[sources_at_place <= MAX_COPIES]
        tree = KDTree(unit_vectors(places.ra.to_numpy(), places.dec.to_numpy()))
        close_rows = tree.query_pairs(np.radians(SAME_PLACE_ARCSEC / 3600), output_type="ndarray")
        pairs = places.id.to_numpy()[close_rows]
        return pd.DataFrame(np.vstack([pairs, np.fliplr(pairs)]), columns=_PAIR)


def find_twins(own: TileSources, neighbours: Iterable[TileSources]) -> pd.DataFrame:
    """Return the rows of `twin` for one tile's sources."""
    pairs = [own.copies]
    for neighbour in neighbours:
        pairs.append(_twins_between(own, neighbour))
    return pd.concat(pairs).sort_values(_PAIR)


def _twins_between(own: TileSources, other: TileSources) -> pd.DataFrame:
    """Pair the mutual nearest neighbours of two tiles. A source's copies share its twins."""
    other_index = other.positions.index
    own_rows, other_places = own.positions.index.match(other_index.ra, other_index.dec)
    other_rows = other_index.rows[other_places]
    pairs = pd.DataFrame(
        {"source_id": own.positions.ids[own_rows], "twin_id": other.positions.ids[other_rows]}
    )
    pairs = pd.concat([pairs, _chained(own.copies, pairs)])
    pairs = pd.concat([pairs, _chained(pairs, other.copies)])
    return pairs.drop_duplicates()


def _chained(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """Return the pair (a, c) for each (a, b) of the first and (b, c) of the second."""
    left = first.rename(columns={"twin_id": "between"})
    right = second.rename(columns={"source_id": "between"})
    return left.merge(right, on="between").drop(columns="between")
