"""Finds what the loaded lists of known variables say about a tile's sources."""

import numpy as np
import pandas as pd

from carpyncho_like.engine.step import Job
from carpyncho_like.formats.store.position_index import load_positions
from carpyncho_like.science.classify.known_types import GIVEN
from carpyncho_like.science.core.star_types import NO_STATED_TYPE
from carpyncho_like.science.detections.matching import RADIUS_DEG, SkyIndex

# A list is read this far beyond a tile's sources.
MARGIN_DEG = 2 * RADIUS_DEG


def find_entries(job: Job, given_types: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each match in any list, and for each type given with a star.

    `given_types` has the columns `id` and `vs_type`. The result has `source_id`, `vs_type`,
    `catalog`, `vs_id` and `period`.
    """
    sources = load_positions(job.stored("positions"))
    given = given_types.rename(columns={"id": "source_id"})
    given = given.assign(catalog=GIVEN, vs_id=pd.Series(dtype="str"), period=np.nan)
    parts = [given]
    for filename in job.digests["known"]:
        known = _read_near(job, filename, sources.index)
        source, row = sources.index.match(known.ra, known.dec)
        matches = known.iloc[row].drop(columns=["ra", "dec"])
        parts.append(matches.assign(source_id=sources.ids[source]))

    entries = pd.concat(parts, ignore_index=True)
    lacks_period = entries.vs_id.str.startswith("OGLE-") & entries.period.isna()
    if lacks_period.any():
        period_by_id = _read_periods(job, entries.vs_id[lacks_period].unique().tolist())
        entries["period"] = entries.period.fillna(entries.vs_id.map(period_by_id).astype(float))
    return entries


def _read_near(job: Job, filename: str, index: SkyIndex) -> pd.DataFrame:
    """Read a stored list's stars at the declinations of these positions.

    Those without a type get the one that the settings name for the list.
    """
    in_strip = [
        ("dec", ">", index.dec.min(initial=90) - MARGIN_DEG),
        ("dec", "<", index.dec.max(initial=-90) + MARGIN_DEG),
    ]
    known = pd.read_parquet(job.stored("known", filename), filters=in_strip)
    stated_type = job.workspace.settings.KNOWN_TYPES.get(filename)
    if stated_type:
        known["vs_type"] = known.vs_type.replace(NO_STATED_TYPE, stated_type)
    return known


def _read_periods(job: Job, ogle_ids: list[str]) -> pd.Series:
    """OGLE keeps its periods in files of their own, which have ids but no positions."""
    wanted = [("period", ">", 0), ("vs_id", "in", ogle_ids)]
    parts = [
        pd.read_parquet(job.stored("known", filename), columns=["vs_id", "period"], filters=wanted)
        for filename in job.digests["known"]
    ]
    return pd.concat(parts).groupby("vs_id").period.first()
