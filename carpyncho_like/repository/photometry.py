"""Gathers what the colour features need."""

import sqlalchemy as sa

from carpyncho_like.catalog import bulk
from carpyncho_like.catalog.models import Reddening, Source
from carpyncho_like.repository.curves import read_curves
from carpyncho_like.repository.sources import PHOTOMETRY, read_sources
from carpyncho_like.science.features.colours import Photometry


def read_photometry(db: sa.Connection, sources: sa.ColumnElement[bool]) -> Photometry:
    """A source's own single-epoch magnitudes or, failing those, its first J and H points."""
    stars = read_sources(db, sources, "id", *PHOTOMETRY)
    for band in ("J", "H"):
        curves = read_curves(db, sources, band).curves
        mag_column = f"{band.lower()}_mag"
        time_column = f"{band.lower()}_hmjd"
        from_curve = stars[mag_column].isna().to_numpy() & (curves.counts > 0)
        first_point = curves.starts[:-1][from_curve]
        stars.loc[from_curve, mag_column] = curves.mag[first_point]
        stars.loc[from_curve, time_column] = curves.hmjd[first_point]
    mapped = bulk.read(db, sa.select(Reddening.__table__).join(Source).where(sources))
    reddening = mapped.set_index("source_id").reindex(stars.id)
    return Photometry(
        j=stars.j_mag.to_numpy(),
        h=stars.h_mag.to_numpy(),
        ks=stars.ks_mag.to_numpy(),
        hmjd=stars[["j_hmjd", "h_hmjd", "ks_hmjd"]].mean(axis=1).to_numpy(),
        reddening=reddening.e_jk.to_numpy(),
        # A star with no reddening has neither True nor False here.
        on_vista_system=reddening.on_vista_system.eq(True).to_numpy(),
    )
