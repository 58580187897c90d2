"""Looks a tile's sources up in the stored reddening maps."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from carpyncho_like.formats.store.position_index import Positions
from carpyncho_like.science.core.sky import galactic
from carpyncho_like.science.features.extinction import look_up

# Nodes are read this far around the tile, to fill a gap at its edge from all sides.
MARGIN_DEG = 0.3


def reddening_rows(sources: Positions, maps: Sequence[Path]) -> pd.DataFrame:
    """Return a row of `reddening` for each source that a map covers."""
    longitude, latitude = galactic(sources.index.ra, sources.index.dec)
    around_tile = [
        ("l", ">", longitude.min() - MARGIN_DEG),
        ("l", "<", longitude.max() + MARGIN_DEG),
        ("b", ">", latitude.min() - MARGIN_DEG),
        ("b", "<", latitude.max() + MARGIN_DEG),
    ]
    nodes = pd.concat(pd.read_parquet(path, filters=around_tile) for path in maps)
    rows = look_up(nodes, longitude, latitude)
    ids_as_indexed = sources.ids[sources.index.rows]
    rows["source_id"] = ids_as_indexed[rows.index]
    return rows.sort_values("source_id")
