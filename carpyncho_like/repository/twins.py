"""Pairs the sources that are one star: in overlapping tiles, or imported twice into one."""

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from carpyncho_like.formats.store.position_index import Positions

# One pixel of VISTA's camera. A catalogue can hold two real stars well within the 1" that pairs
# tiles, but it cannot tell two apart that share a pixel.
SAME_PLACE_ARCSEC = 0.34
# More sources than this at one position are not one star in several catalogues: the position
# stands in for their own, as a field's centre or (0, 0) does.
MAX_COPIES = 5


def copies_within(sources: Positions, is_imported: bool) -> pd.DataFrame:
    """The `source_id` and `twin_id` of each pair at one place, both ways round.

    A master lists each star once, so a raw tile has none, however close its sources lie.
    """
    index = sources.index
    places = pd.DataFrame({"id": sources.ids[index.rows], "ra": index.ra, "dec": index.dec})
    if not is_imported:
        places = places[:0]
    places = places[places.groupby(["ra", "dec"]).id.transform("size") <= MAX_COPIES]
    ra, dec = np.radians(places.ra), np.radians(places.dec)
    directions = np.column_stack([np.cos(dec) * np.cos(ra), np.cos(dec) * np.sin(ra), np.sin(dec)])
    reach = np.radians(SAME_PLACE_ARCSEC / 3600)
    pairs = places.id.to_numpy()[KDTree(directions).query_pairs(reach, output_type="ndarray")]
    return pd.DataFrame(np.vstack([pairs, pairs[:, ::-1]]), columns=["source_id", "twin_id"])


def twins_between(
    own: Positions, own_copies: pd.DataFrame, other: Positions, other_copies: pd.DataFrame
) -> pd.DataFrame:
    """The mutual nearest neighbours of two tiles. A source's copies share its twins."""
    ours, theirs = own.index.match(other.index.ra, other.index.dec)
    pairs = pd.DataFrame(
        {"source_id": own.ids[ours], "twin_id": other.ids[other.index.rows[theirs]]}
    )
    pairs = pd.concat([pairs, _chained(own_copies, pairs)])
    return pd.concat([pairs, _chained(pairs, other_copies)]).drop_duplicates()


def _chained(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """The pair (a, c) for each (a, b) of the first and (b, c) of the second."""
    left = first.rename(columns={"twin_id": "between"})
    right = second.rename(columns={"source_id": "between"})
    return left.merge(right, on="between").drop(columns="between")
