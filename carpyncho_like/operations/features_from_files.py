"""Features from file to file, with no workspace. They equal those that `import` and `run` give."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby, islice
from pathlib import Path

import pandas as pd

from carpyncho_like.catalog.bulk import to_arrow
from carpyncho_like.catalog.models.features import feature
from carpyncho_like.catalog.queries import SOURCES_PER_BATCH
from carpyncho_like.config import Settings
from carpyncho_like.engine.pools import Pool
from carpyncho_like.formats.curves.read import REPEATED, ReadNotes, ReadOptions, read_files
from carpyncho_like.formats.curves.staging import Staging
from carpyncho_like.formats.tables.opening import naming_file
from carpyncho_like.repository.options import feature_options, trends_of
from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.features.measure import measure
from carpyncho_like.science.periods.sampling import sample_of_batches
from carpyncho_like.science.periods.trends import Trends

Batch = tuple[pd.DataFrame, Curves]


def features_of_files(
    paths: Sequence[Path], options: ReadOptions, notes: ReadNotes, settings: Settings, pool: Pool
) -> Iterator[pd.DataFrame]:
    """A row for each star, by tile and id, a batch at a time."""
    with Staging() as staging:
        for _, chunk in read_files(paths, options, notes):
            staging.add(chunk)
        groups = [
            tile[first : first + SOURCES_PER_BATCH]
            for _, tile in staging.stars().groupby("tile")
            for first in range(0, len(tile), SOURCES_PER_BATCH)
        ]
        staged = staging.split([stars.index.to_numpy() for stars in groups])

        def batches() -> Iterator[Batch]:
            """Each pass counts the unused points afresh."""
            other_bands = repeated = 0
            ks_code = staging.bands.index("Ks") if "Ks" in staging.bands else -1
            for stars, points in zip(groups, staged, strict=True):
                with naming_file(paths[0]):
                    curves = staging.curves(points, "Ks", stars)
                in_ks = int((points["band"] == ks_code).sum())
                other_bands += len(points) - in_ks
                repeated += in_ks - len(curves.mag)
                yield stars, curves
            notes.dropped["in other bands than Ks"] = other_bands
            notes.dropped[REPEATED] = repeated

        trends = _trends_by_tile(batches(), settings)
        work = ((*batch, trends[batch[0].tile.iloc[0]]) for batch in batches())
        while some := list(islice(work, 4 * pool.workers)):
            done = {id(item): table for item, table in pool.map(partial(_measure, settings), some)}
            yield from (done[id(item)] for item in some)


def _trends_by_tile(batches: Iterator[Batch], settings: Settings) -> dict[str, Trends]:
    trends = {}
    for tile, of_tile in groupby(batches, key=lambda batch: batch[0].tile.iloc[0]):
        sample = sample_of_batches((curves for _, curves in of_tile), settings.MIN_POINTS)
        trends[tile] = trends_of(sample, settings)
    return trends


def _measure(settings: Settings, work: tuple[pd.DataFrame, Curves, Trends]) -> pd.DataFrame:
    stars, curves, trends = work
    names = pd.DataFrame({"id": stars.name.array, "tile": stars.tile.array})
    return feature_table(names, curves, trends, settings)


def feature_table(
    names: pd.DataFrame, curves: Curves, trends: Trends, settings: Settings
) -> pd.DataFrame:
    """`names`, followed by each curve's period and features."""
    measured = measure(curves, trends, feature_options(settings))
    columns = [name for name in feature.c.keys() if name != "source_id"]  # noqa: SIM118
    table = to_arrow(feature, measured.table.reindex(columns=columns))
    frame = table.to_pandas(types_mapper=pd.ArrowDtype)
    frame = pd.concat([names.assign(period=frame.PeriodLS), frame], axis=1)
    if settings.FEETS_FEATURES:
        from carpyncho_like.science.features.feets_bridge import extra_features

        clean = curves.with_mag(curves.mag - measured.trend_mag)
        extra = extra_features(curves, clean, settings.FEETS_FEATURES, feature_options(settings))
        frame = frame.join(extra.rename(columns={name: f"{name}_feets" for name in frame}))
    return frame
