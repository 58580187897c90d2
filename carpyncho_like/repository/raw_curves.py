"""Builds the rows of `light_curve` for a batch of a tile that was loaded from raw files."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import sqlalchemy as sa

from carpyncho_like.engine.step import Job
from carpyncho_like.repository.curves import curve_rows
from carpyncho_like.repository.matched_points import Exposures
from carpyncho_like.repository.sources import PHOTOMETRY, read_sources
from carpyncho_like.science.core.curves import BANDS, Curves

# A detection this close in time to the master's epoch is what the master was made from.
SAME_VISIT_DAYS = 0.01
# For a master that gives J or H without an error.
UNKNOWN_ERROR_MAG = 0.05


@dataclass(frozen=True)
class RawBatch:
    """A batch's sources with their master's photometry, and the tile's pawprints."""

    sources: pd.DataFrame
    exposures: Exposures

    @classmethod
    def read(cls, job: Job, db: sa.Connection) -> Self:
        """Read what the job's batch needs from the database."""
        return cls(read_sources(db, job.sources, "id", *PHOTOMETRY), Exposures.read(job, db))

    def light_curve_rows(self, job: Job) -> pd.DataFrame:
        """Return a row for each source and band that has points."""
        ids = self.sources.id.to_numpy()
        rows = []
        for band in BANDS:
            curves = self.exposures.main_curves(job, ids, band)
            if band != "Ks":
                curves = self._with_masters_point(curves, band)
            rows.append(curve_rows(ids, band, curves))
        return pd.concat(rows).sort_values(["source_id", "band"])

    def _with_masters_point(self, curves: Curves, band: str) -> Curves:
        """Add the master's magnitude to each curve that lacks a detection from that visit."""
        hmjd = self.sources[f"{band.lower()}_hmjd"]
        mag = self.sources[f"{band.lower()}_mag"]
        err = self.sources[f"{band.lower()}_err"].fillna(UNKNOWN_ERROR_MAG)
        days_from_master = np.abs(curves.hmjd - curves.spread(hmjd.to_numpy()))
        has_that_visit = curves.sum(days_from_master < SAME_VISIT_DAYS) > 0
        hmjd = hmjd.mask(has_that_visit)  # A point without a time is dropped.
        points = Curves.from_points(self.sources.index, hmjd, mag, err, stars=len(self.sources))
        return curves.merged(points)
