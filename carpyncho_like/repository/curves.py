"""Between the rows of `light_curve` and the arrays that the science takes."""

from typing import Any

import numpy as np
import pandas as pd
import sqlalchemy as sa

from carpyncho_like.catalog.models import LightCurve, Source, TrendOffsets
from carpyncho_like.catalog.points import pack_points, unpack_offsets, unpack_points
from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.periods.sampling import sample_rank


def read_curves(
    db: sa.Connection, sources: sa.ColumnElement[bool], band: str = "Ks", detrend: bool = False
) -> tuple[np.ndarray, Curves]:
    """The ids and curves of the sources that meet a condition, by id. A curve may be empty."""
    of_band = (LightCurve.source_id == Source.id) & (LightCurve.band == band)
    query: Any = sa.select(Source.id, LightCurve.points).outerjoin(LightCurve, of_band)
    if detrend:
        query = query.add_columns(TrendOffsets.offsets).outerjoin(
            TrendOffsets, TrendOffsets.source_id == Source.id
        )
    rows = sorted(db.execute(query.where(sources)), key=lambda row: row[0])
    curves = Curves(*unpack_points(row[1] or b"" for row in rows))
    if detrend:
        curves = curves.with_mag(curves.mag - unpack_offsets((r[2] for r in rows), curves.counts))
    return np.array([row[0] for row in rows], np.int64), curves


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
