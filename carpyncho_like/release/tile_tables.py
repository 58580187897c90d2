"""A tile's light curves and features, a batch at a time."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import sqlalchemy as sa

from carpyncho_like.catalog import bulk
from carpyncho_like.catalog.models import ExtraFeature, LightCurve, Pawprint, Source, TrendOffsets
from carpyncho_like.catalog.models.features import feature
from carpyncho_like.catalog.points import unpack_offsets, unpack_points
from carpyncho_like.catalog.queries import in_tile, tile_id
from carpyncho_like.catalog.views import ORIGINS_PER_PAWPRINT, catalog, observation
from carpyncho_like.science.core.curves import is_heliocentric

_LABELS = catalog.c["tile", "name", "ra", "dec", "is_primary", "vs_type", "vs_catalog"]


def _field(name: str, kind: pa.DataType, like: sa.Column | None = None, **changes: str) -> pa.Field:
    info = (like.info if like is not None else dict.fromkeys(bulk.DESCRIPTIONS, "")) | changes
    return pa.field(name, kind, metadata={key: info[key] for key in bulk.DESCRIPTIONS})


_WORD = pa.dictionary(pa.int32(), pa.string())
POINTS = pa.schema(
    [
        _field("tile", _WORD, catalog.c.tile),
        _field("source_id", pa.int64(), catalog.c.source_id),
        _field("name", _WORD, catalog.c.name),
        _field("band", _WORD, observation.c.band),
        _field("hmjd", pa.float64(), observation.c.hmjd),
        _field("mag", pa.float64(), observation.c.raw_mag),
        _field("err", pa.float64(), observation.c.err),
        _field("trend_mag", pa.float64(), unit="mag", description="Subtract it to remove trends"),
        _field("pawprint", _WORD, observation.c.pawprint),
        _field("chip", pa.int8(), observation.c.chip),
        _field(
            "is_heliocentric",
            pa.bool_(),
            description="False for a star with no position, or days of unknown zero",
        ),
    ]
)


def light_curves(db: sa.Connection, tile: str) -> Iterator[pa.Table]:
    """A row for each point. Pawprints are in order of name, whatever their order of loading."""
    own = sa.select(Pawprint.name, Pawprint.number).where(Pawprint.tile_id == tile_id(tile))
    pawprints = sorted(db.execute(own))
    place = np.zeros(max((row.number for row in pawprints), default=0) + 1, np.int32)
    place[[row.number for row in pawprints]] = np.arange(len(pawprints))
    has_trend = (TrendOffsets.source_id == Source.id) & (LightCurve.band == "Ks")
    query = sa.select(
        Source.id, LightCurve.band, Source.name, LightCurve.points, TrendOffsets.offsets
    )
    query = query.select_from(Source).join(LightCurve).outerjoin(TrendOffsets, has_trend)
    for batch in _batches(db, tile):
        rows = sorted(db.execute(query.where(in_tile(tile, batch))), key=lambda row: row[:2])
        starts, hmjd, mag, err, origin = unpack_points(row.points for row in rows)
        curve = np.repeat(np.arange(len(rows), dtype=np.int32), np.diff(starts))
        number, chip = np.divmod(np.maximum(origin, 0), ORIGINS_PER_PAWPRINT)
        columns = [
            _words([tile], np.zeros_like(curve)),
            np.array([row.id for row in rows], np.int64)[curve],
            _words([row.name for row in rows], curve),
            _words([row.band for row in rows], curve),
            *(hmjd, mag, err, unpack_offsets((row.offsets for row in rows), np.diff(starts))),
            _words([row.name for row in pawprints], pa.array(place[number], mask=origin <= 0)),
            pa.array(chip.astype(np.int8), mask=origin <= 0),
            is_heliocentric(origin),
        ]
        yield pa.table(columns, schema=POINTS)


def features(db: sa.Connection, tile: str) -> Iterator[pa.Table]:
    """A row for each source. Those of FEETS_FEATURES come last, with `feets_` before them."""
    columns = [_LABELS[0], feature.c.source_id, *_LABELS[1:], *list(feature.c)[1:]]
    query = (
        sa.select(*columns)
        .select_from(Source)
        .join(feature)
        .join(catalog, catalog.c.source_id == Source.id)
    )
    extra = sa.select(ExtraFeature.__table__).join(Source)
    names = sorted(
        db.scalars(extra.with_only_columns(ExtraFeature.name).where(in_tile(tile)).distinct())
    )
    for batch in _batches(db, tile):
        frame = bulk.read(db, query.where(in_tile(tile, batch))).sort_values("source_id")
        table = bulk.described(frame, columns)
        if names:
            values = bulk.read(db, extra.where(in_tile(tile, batch))).pivot(
                index="source_id", columns="name", values="value"
            )
            for name, column in values.reindex(index=frame.source_id, columns=names).items():
                field = _field(f"feets_{name}", pa.float64(), description=f"{name} of feets")
                table = table.append_column(field, pa.array(column, pa.float64(), from_pandas=True))
        yield table


def _batches(db: sa.Connection, tile: str) -> range:
    return range((db.scalar(sa.select(sa.func.max(Source.batch)).where(in_tile(tile))) or 0) + 1)


def _words(words: list[str], index: np.ndarray) -> pa.DictionaryArray:
    distinct = pa.array(words, pa.string()).dictionary_encode()
    return pa.DictionaryArray.from_arrays(distinct.indices.take(index), distinct.dictionary)
