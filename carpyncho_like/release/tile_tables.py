"""A release's light curves and features, a batch of sources at a time."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
import sqlalchemy as sa

from carpyncho_like.catalog import bulk
from carpyncho_like.catalog.models import ExtraFeature, LightCurve, Pawprint, Source, TrendOffsets
from carpyncho_like.catalog.models.features import feature
from carpyncho_like.catalog.point_layout import ORIGINS_PER_PAWPRINT
from carpyncho_like.catalog.points import UnpackedPoints, unpack_offsets, unpack_points
from carpyncho_like.catalog.queries import in_tile, is_among, tile_id
from carpyncho_like.catalog.views import catalog, observation
from carpyncho_like.science.core.curves import is_heliocentric

LIGHT_CURVES_FILE = "light_curves.parquet"
FEATURES_FILE = "features.parquet"

_FEATURE_COLUMNS = [
    catalog.c.tile,
    feature.c.source_id,
    *catalog.c["name", "ra", "dec", "is_primary", "vs_type", "vs_catalog"],
    *catalog.c["var_type", "var_type_probability", "period", "period_is_doubtful"],
    *[column for column in feature.c if column.name != "source_id"],
]


def _field_like(name: str, kind: pa.DataType, column: sa.Column) -> pa.Field:
    """Return a field with the unit, description and UCD of a view's column."""
    return pa.field(name, kind, metadata={key: column.info[key] for key in bulk.DESCRIPTIONS})


def _new_field(name: str, kind: pa.DataType, description: str, unit: str = "") -> pa.Field:
    return pa.field(name, kind, metadata={"unit": unit, "description": description, "ucd": ""})


_FEATURE_SCHEMA = pa.schema(
    _field_like(column.name, bulk.arrow_type(column), column) for column in _FEATURE_COLUMNS
)
# Text that repeats on many rows is stored once.
_REPEATED_TEXT = pa.dictionary(pa.int32(), pa.string())
POINT_SCHEMA = pa.schema(
    [
        _field_like("tile", _REPEATED_TEXT, catalog.c.tile),
        _field_like("source_id", pa.int64(), catalog.c.source_id),
        _field_like("name", _REPEATED_TEXT, catalog.c.name),
        _field_like("band", _REPEATED_TEXT, observation.c.band),
        _field_like("hmjd", pa.float64(), observation.c.hmjd),
        _field_like("mag", pa.float64(), observation.c.raw_mag),
        _field_like("err", pa.float64(), observation.c.err),
        _new_field("trend_mag", pa.float64(), "Subtract it to remove trends", unit="mag"),
        _field_like("pawprint", _REPEATED_TEXT, observation.c.pawprint),
        _field_like("chip", pa.int8(), observation.c.chip),
        _new_field(
            "is_heliocentric",
            pa.bool_(),
            description="False for a star with no position, or days of unknown zero",
        ),
    ]
)
# A star's points in one cell, as a list for each of these, which is how HATS nests a table.
_NESTED_FIELDS = [
    POINT_SCHEMA.field("band").with_type(pa.string()),
    *map(POINT_SCHEMA.field, ["hmjd", "mag", "err", "trend_mag", "is_heliocentric"]),
]
NESTED_CURVE = _new_field(
    "light_curve",
    pa.struct([field.with_type(pa.list_(field.type)) for field in _NESTED_FIELDS]),
    description="Every point, by band and time",
)

_HAS_TREND = (TrendOffsets.source_id == Source.id) & (LightCurve.band == "Ks")
_CURVES = (
    sa.select(Source.id, LightCurve.band, Source.name, LightCurve.points, TrendOffsets.offsets)
    .join_from(Source, LightCurve)
    .outerjoin(TrendOffsets, _HAS_TREND)
)


def light_curves(db: sa.Connection, tile: str) -> Iterator[pa.Table]:
    """Yield a table for each batch of sources, with a row for each point."""
    pawprint_names, place_of_number = _pawprints_by_name(db, tile)
    for batch in _batches(db, tile):
        curves = db.execute(_CURVES.where(in_tile(tile, batch))).all()
        curves = sorted(curves, key=lambda curve: (curve.id, curve.band))
        points = unpack_points(curve.points for curve in curves)
        curve_of_point = _curve_of_point(points)
        is_imported = points.origin <= 0
        pawprint_number, chip = np.divmod(np.maximum(points.origin, 0), ORIGINS_PER_PAWPRINT)
        pawprint_place = pa.array(place_of_number[pawprint_number], mask=is_imported)
        columns = {
            "tile": _repeated_text([tile], np.zeros_like(curve_of_point)),
            "source_id": np.array([curve.id for curve in curves], np.int64)[curve_of_point],
            "name": _repeated_text([curve.name for curve in curves], curve_of_point),
            "pawprint": _repeated_text(pawprint_names, pawprint_place),
            "chip": pa.array(chip.astype(np.int8), mask=is_imported),
        }
        yield pa.table(columns | _measurements(curves, points), schema=POINT_SCHEMA)


def nested_curves(db: sa.Connection, source_ids: list[int]) -> pa.StructArray:
    """Return the value of `NESTED_CURVE` for each of these sources, in their order."""
    place_of_source = {source_id: place for place, source_id in enumerate(source_ids)}
    curves = db.execute(_CURVES.where(Source.id.in_(source_ids))).all()
    curves = sorted(curves, key=lambda curve: (place_of_source[curve.id], curve.band))
    points = unpack_points(curve.points for curve in curves)
    place_of_curve = [place_of_source[curve.id] for curve in curves]
    first_curves = np.searchsorted(place_of_curve, np.arange(len(source_ids) + 1))
    first_points = pa.array(points.starts[first_curves], pa.int32())
    values = _measurements(curves, points)
    lists = [
        pa.ListArray.from_arrays(first_points, values[field.name].cast(field.type))
        for field in _NESTED_FIELDS
    ]
    return pa.StructArray.from_arrays(lists, fields=list(NESTED_CURVE.type))


def _measurements(curves: list[sa.Row], points: UnpackedPoints) -> dict[str, pa.Array]:
    """Return the columns that the flat and the nested curves share."""
    trend_mag = unpack_offsets((curve.offsets for curve in curves), np.diff(points.starts))
    return {
        "band": _repeated_text([curve.band for curve in curves], _curve_of_point(points)),
        "hmjd": pa.array(points.hmjd),
        "mag": pa.array(points.mag),
        "err": pa.array(points.err),
        "trend_mag": pa.array(trend_mag),
        "is_heliocentric": pa.array(is_heliocentric(points.origin)),
    }


def _curve_of_point(points: UnpackedPoints) -> np.ndarray:
    point_counts = np.diff(points.starts)
    return np.repeat(np.arange(len(point_counts), dtype=np.int32), point_counts)


def features(db: sa.Connection, tile: str) -> Iterator[pa.Table]:
    """Yield a table for each batch, with a row for each source.

    The features that the setting FEETS_FEATURES adds come last, with `feets_` before their names.
    """
    query = sa.select(*_FEATURE_COLUMNS).join_from(
        catalog, feature, feature.c.source_id == catalog.c.source_id
    )
    names_query = sa.select(ExtraFeature.name).join(Source).where(in_tile(tile)).distinct()
    feets_names = sorted(db.scalars(names_query))
    for batch in _batches(db, tile):
        ids = sa.select(Source.id).where(in_tile(tile, batch))
        rows = db.execute(query.where(is_among(db, catalog.c.source_id, ids))).all()
        rows = sorted(rows, key=lambda row: row.source_id)
        # Arrow takes whole rows several times as fast as a data frame does.
        records = pa.array(map(tuple, rows), pa.struct(_FEATURE_SCHEMA), from_pandas=True)
        table = pa.Table.from_struct_array(records)
        if feets_names:
            feets_values = _feets_features(db, tile, batch)
            feets_values = feets_values.reindex(
                index=table["source_id"].to_numpy(), columns=feets_names
            )
            for name, values in feets_values.items():
                field = _new_field(f"feets_{name}", pa.float64(), f"{name} of feets")
                table = table.append_column(field, pa.array(values, pa.float64(), from_pandas=True))
        yield table


def _feets_features(db: sa.Connection, tile: str, batch: int) -> pd.DataFrame:
    """Return a row for each source, and a column for each feature."""
    query = sa.select(ExtraFeature.__table__).join(Source).where(in_tile(tile, batch))
    return bulk.read(db, query).pivot(index="source_id", columns="name", values="value")


def _pawprints_by_name(db: sa.Connection, tile: str) -> tuple[list[str], np.ndarray]:
    """Return the pawprints' names in order, and the place in that list of each pawprint number.

    Numbers follow the order of loading, on which a release's bytes must not depend.
    """
    query = sa.select(Pawprint.name, Pawprint.number).where(Pawprint.tile_id == tile_id(tile))
    pawprints = sorted(db.execute(query))
    numbers = [pawprint.number for pawprint in pawprints]
    place_of_number = np.zeros(max(numbers, default=0) + 1, np.int32)
    place_of_number[numbers] = np.arange(len(pawprints))
    return [pawprint.name for pawprint in pawprints], place_of_number


def _batches(db: sa.Connection, tile: str) -> list[int]:
    """Return those that have sources. Imported ids may leave most of a tile's batches empty."""
    return sorted(db.scalars(sa.select(Source.batch).where(in_tile(tile)).distinct()))


def _repeated_text(texts: list[str], places: np.ndarray | pa.Array) -> pa.DictionaryArray:
    """Return `texts[place]` for each place, with each distinct text stored once."""
    encoded = pa.array(texts, pa.string()).dictionary_encode()
    return pa.DictionaryArray.from_arrays(encoded.indices.take(places), encoded.dictionary)
