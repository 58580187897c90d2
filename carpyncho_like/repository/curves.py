"""Between the rows of `light_curve` and the arrays that the science takes."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import sqlalchemy as sa

from carpyncho_like.catalog.bulk import TypedRows
from carpyncho_like.catalog.models import LightCurve, Source, TrendOffsets
from carpyncho_like.catalog.points import pack_offsets, pack_points, unpack_offsets, unpack_points
from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.periods.sampling import sample_rank


class SourceCurves(NamedTuple):
    """Some sources' ids, in rising order, and a curve for each."""

    ids: np.ndarray
    curves: Curves


def read_curves(
    db: sa.Connection, sources: sa.ColumnElement[bool], band: str = "Ks", detrend: bool = False
) -> SourceCurves:
    """The curves of the sources that meet a condition. A curve may be empty."""
    of_band = (LightCurve.source_id == Source.id) & (LightCurve.band == band)
    query = sa.select(Source.id, LightCurve.points).outerjoin(LightCurve, of_band)
    if detrend:
        of_source = TrendOffsets.source_id == Source.id
        query = query.add_columns(TrendOffsets.offsets).outerjoin(TrendOffsets, of_source)
    # Sorted here, which spares the database from sorting the blobs.
    rows = sorted(db.execute(query.where(sources)), key=lambda row: row.id)
    curves = Curves(*unpack_points(row.points or b"" for row in rows))
    if detrend:
        trend_mag = unpack_offsets((row.offsets for row in rows), curves.counts)
        curves = curves.with_mag(curves.mag - trend_mag)
    return SourceCurves(np.array([row.id for row in rows], np.int64), curves)


def read_other_bands(
    db: sa.Connection, sources: sa.ColumnElement[bool], min_points: int
) -> list[Curves]:
    """Those sources' curves in each band but Ks, by name, if any of them has so many points."""
    is_wanted = (LightCurve.band != "Ks") & (LightCurve.n_points >= min_points)
    bands = db.scalars(sa.select(LightCurve.band).join(Source).where(sources, is_wanted).distinct())
    return [read_curves(db, sources, band).curves for band in sorted(bands)]


def offset_rows(stars: SourceCurves, trend_mag: np.ndarray) -> TypedRows:
    """A row of `TrendOffsets` for each star that had a trend taken from any of its points."""
    offsets = pack_offsets(stars.curves.starts, trend_mag)
    has_trend = stars.curves.sum(trend_mag != 0) > 0
    columns = {"source_id": stars.ids[has_trend], "offsets": np.array(offsets, object)[has_trend]}
    return TypedRows.of(TrendOffsets, columns)


def curve_rows(ids: np.ndarray, band: str, curves: Curves) -> pd.DataFrame:
    """A row for each curve that has points."""
    rows = {
        "source_id": ids,
        "band": band,
        "n_points": curves.counts,
        "sample_rank": sample_rank(curves),
        "points": pack_points(curves.starts, curves.hmjd, curves.mag, curves.err, curves.origin),
    }
    return pd.DataFrame(rows)[curves.counts > 0]
