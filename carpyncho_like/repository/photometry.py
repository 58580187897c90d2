"""Gathers what the colour features need."""

import numpy as np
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
        curves = read_curves(db, sources, band)[1]
        columns = [f"{band.lower()}_{c}" for c in ("mag", "hmjd")]
        wanted = stars[columns[0]].isna().to_numpy() & (curves.counts > 0)
        first = curves.starts[:-1][wanted]
        stars.loc[wanted, columns] = np.c_[curves.mag[first], curves.hmjd[first]]
    mapped = bulk.read(db, sa.select(Reddening.__table__).join(Source).where(sources))
    reddening = mapped.set_index("source_id").reindex(stars.id)
    return Photometry(
        stars.j_mag.to_numpy(),
        stars.h_mag.to_numpy(),
        stars.ks_mag.to_numpy(),
        stars[["j_hmjd", "h_hmjd", "ks_hmjd"]].mean(axis=1).to_numpy(),
        reddening.e_jk.to_numpy(),
        reddening.on_vista_system.eq(True).to_numpy(),
    )
