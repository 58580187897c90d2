"""Gathers what the colour features need."""

import numpy as np
import sqlalchemy as sa

from carpyncho_like.catalog.models import LightCurve, Reddening, Source
from carpyncho_like.repository.curves import read_curves
from carpyncho_like.science.features.colours import Photometry

_COLUMNS = [
    *Source.__table__.c["j_mag", "h_mag", "ks_mag", "j_hmjd", "h_hmjd", "ks_hmjd"],
    *Reddening.__table__.c["e_jk", "on_vista_system"],
]
_STARS = sa.select(*_COLUMNS).outerjoin_from(Source, Reddening).order_by(Source.id)
_BANDS = sa.select(LightCurve.band).join(Source).where(LightCurve.band.in_(["J", "H"])).distinct()


def read_photometry(db: sa.Connection, sources: sa.ColumnElement[bool]) -> Photometry:
    """A source's own single-epoch magnitudes or, failing those, its first J and H points."""
    rows = [tuple(row) for row in db.execute(_STARS.where(sources))]
    values = np.array(rows, float).reshape(len(rows), len(_COLUMNS))
    stars = {column.name: values[:, place].copy() for place, column in enumerate(_COLUMNS)}
    for band in db.scalars(_BANDS.where(sources)).all():
        mag_column = f"{band.lower()}_mag"
        time_column = f"{band.lower()}_hmjd"
        lacking = np.flatnonzero(np.isnan(stars[mag_column]))
        curves = read_curves(db, sources & Source.__table__.c[mag_column].is_(None), band).curves
        has_points = curves.counts > 0
        first_point = curves.starts[:-1][has_points]
        stars[mag_column][lacking[has_points]] = curves.mag[first_point]
        stars[time_column][lacking[has_points]] = curves.hmjd[first_point]
    return Photometry(
        j=stars["j_mag"],
        h=stars["h_mag"],
        ks=stars["ks_mag"],
        hmjd=_mean_of_known(np.array([stars["j_hmjd"], stars["h_hmjd"], stars["ks_hmjd"]])),
        reddening=stars["e_jk"],
        # A star with no reddening has neither True nor False here.
        on_vista_system=stars["on_vista_system"] == 1,
    )


def _mean_of_known(times: np.ndarray) -> np.ndarray:
    """Down each column. Unlike `np.nanmean`, it does not warn of one that is all NaN."""
    with np.errstate(invalid="ignore"):
        return np.nansum(times, axis=0) / np.isfinite(times).sum(axis=0)
