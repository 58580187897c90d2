"""Finds what the loaded lists of known variables say about a tile's sources."""

import numpy as np
import pandas as pd

from carpyncho_like.engine.step import Job
from carpyncho_like.formats.store.position_index import load_positions
from carpyncho_like.science.classify.known_types import GIVEN
from carpyncho_like.science.core.star_types import NO_STATED_TYPE


def find_entries(job: Job, given_types: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each match in any list, and for each type given with a star.

    `given_types` has the columns `id` and `vs_type`. The result has `source_id`, `vs_type`,
    `catalog`, `vs_id` and `period`.
    """
    sources = load_positions(job.stored("positions"))
    given = given_types.rename(columns={"id": "source_id"})
    given = given.assign(catalog=GIVEN, vs_id=pd.Series(dtype="str"), period=np.nan)
    parts = [given]
    # OGLE keeps its periods in files of their own, which have ids but no positions.
    ogle_periods = []
    for filename in job.digests["known"]:
        known = _read_list(job, filename)
        source, row = sources.index.match(known.ra, known.dec)
        matches = known.iloc[row].drop(columns=["ra", "dec"])
        parts.append(matches.assign(source_id=sources.ids[source]))
        is_ogle = known.vs_id.str.startswith("OGLE-")
        ogle_periods.append(known.loc[is_ogle, ["vs_id", "period"]].dropna())

    entries = pd.concat(parts, ignore_index=True)
    if ogle_periods:
        period_by_id = pd.concat(ogle_periods).groupby("vs_id").period.first()
        entries["period"] = entries.period.fillna(entries.vs_id.map(period_by_id).astype(float))
    return entries


def _read_list(job: Job, filename: str) -> pd.DataFrame:
    """Read a stored list. Its stars without a type get the one that the settings name for it."""
    known = pd.read_parquet(job.stored("known", filename))
    stated_type = job.workspace.settings.KNOWN_TYPES.get(filename)
    if stated_type:
        known["vs_type"] = known.vs_type.replace(NO_STATED_TYPE, stated_type)
    return known
