"""Features from file to file, with no workspace. They equal those that `import` and `run` give."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby, islice
from pathlib import Path

import numpy as np
import pandas as pd

from carpyncho_like.catalog.models.features import feature
from carpyncho_like.catalog.queries import SOURCES_PER_BATCH
from carpyncho_like.config import Settings
from carpyncho_like.engine.pools import Pool
from carpyncho_like.formats.curves.read import REPEATED, ReadNotes, ReadOptions, read_files
from carpyncho_like.formats.curves.staging import Staging
from carpyncho_like.formats.tables.opening import naming_file
from carpyncho_like.repository.options import feature_options, trends_of
from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.core.records import PlainTable
from carpyncho_like.science.features import feets_bridge
from carpyncho_like.science.features.measure import measure
from carpyncho_like.science.periods.sampling import sample_of_batches
from carpyncho_like.science.periods.trends import Trends
from carpyncho_like.support.memory import keep_freed_memory

# Enough to keep the workers busy, and few enough to hold in memory.
BATCHES_PER_WORKER = 4
_FEATURE_NAMES = [column.key for column in feature.columns if column.key != "source_id"]


@dataclass(frozen=True)
class _Batch:
    """Some stars of one tile: their `id` and `tile`, their Ks curves, and their other bands."""

    tile: str
    names: pd.DataFrame
    curves: Curves
    other_bands: list[Curves]


@dataclass(frozen=True)
class _Task:
    """A batch with its tile's trends, and its place in the output."""

    number: int
    batch: _Batch
    trends: Trends


def features_of_files(
    paths: Sequence[Path], options: ReadOptions, notes: ReadNotes, settings: Settings, pool: Pool
) -> Iterator[pd.DataFrame]:
    """A row for each star, by tile and id, a batch at a time."""
    keep_freed_memory()
    with Staging() as staging:
        for _, chunk in read_files(paths, options, notes):
            staging.add(chunk)
        groups = [
            tile[first : first + SOURCES_PER_BATCH]
            for _, tile in staging.stars().groupby("tile")
            for first in range(0, len(tile), SOURCES_PER_BATCH)
        ]
        staged = staging.split([stars.index.to_numpy() for stars in groups])
        other_names = sorted(set(staging.bands) - {"Ks"})

        def batches() -> Iterator[_Batch]:
            """Each pass counts the repeated points afresh."""
            repeated = 0
            for stars, points in zip(groups, staged, strict=True):
                with naming_file(paths[0]):
                    ks = staging.curves(points, "Ks", stars)
                    others = [staging.curves(points, band, stars) for band in other_names]
                repeated += len(points) - sum(len(curves.mag) for curves in [ks, *others])
                names = pd.DataFrame({"id": stars.name.array, "tile": stars.tile.array})
                yield _Batch(stars.tile.iloc[0], names, ks, others)
            notes.dropped[REPEATED] = repeated

        # The first pass over the curves finds the trends, and the second measures.
        trends = _trends_by_tile(batches(), settings)
        tasks = (_Task(number, batch, trends[batch.tile]) for number, batch in enumerate(batches()))
        yield from _measure_in_order(tasks, settings, pool)


def _measure_in_order(
    tasks: Iterator[_Task], settings: Settings, pool: Pool
) -> Iterator[pd.DataFrame]:
    while True:
        some = list(islice(tasks, BATCHES_PER_WORKER * pool.workers))
        if not some:
            return
        finished = pool.map(partial(_measure, settings), some)
        tables = {task.number: table for task, table in finished}
        yield from (tables[task.number] for task in some)


def _trends_by_tile(batches: Iterator[_Batch], settings: Settings) -> dict[str, Trends]:
    trends = {}
    for tile, of_tile in groupby(batches, key=lambda batch: batch.tile):
        sample = sample_of_batches((batch.curves for batch in of_tile), settings.MIN_POINTS)
        trends[tile] = trends_of(sample, settings)
    return trends


def _measure(settings: Settings, task: _Task) -> pd.DataFrame:
    keep_freed_memory()
    batch = task.batch
    table = feature_table(batch.curves, task.trends, settings, batch.other_bands)
    return pd.concat([batch.names, table.as_frame()], axis=1)


def feature_table(
    curves: Curves, trends: Trends, settings: Settings, other_bands: Sequence[Curves] = ()
) -> PlainTable:
    """Each star's period, and the features of its Ks curve in the order of the table `feature`."""
    options = feature_options(settings)
    measured = measure(curves, trends, options, other_bands=other_bands)
    found = measured.plain.columns
    of_bands = found["period_of_bands"]
    columns = {"period": np.where(np.isnan(of_bands), found["PeriodLS"], of_bands)}
    missing = np.full(len(curves), np.nan)
    columns |= {name: found.get(name, missing) for name in _FEATURE_NAMES}
    if settings.FEETS_FEATURES:
        clean = curves.with_mag(curves.mag - measured.trend_mag)
        extra = feets_bridge.extra_features(curves, clean, settings.FEETS_FEATURES, options)
        for name, values in extra.reindex(range(len(curves))).items():
            # A feature of feets that has the name of one of ours gets a suffix.
            columns[f"{name}_feets" if name in columns else str(name)] = values.to_numpy()
    return replace(measured.plain, columns=columns)
