"""Gathers a batch's points from the matched detections of all its tile's pawprints."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import sqlalchemy as sa

from carpyncho_like.catalog import bulk
from carpyncho_like.catalog.models import Pawprint, ZeroPoint
from carpyncho_like.catalog.queries import SOURCES_PER_TILE, tile_id
from carpyncho_like.catalog.views import ORIGINS_PER_PAWPRINT
from carpyncho_like.engine.step import Job
from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.store.detections import MATCHED, read_matched
from carpyncho_like.formats.survey.exposure_names import exposure_name
from carpyncho_like.repository.exposures import repeated_pawprints
from carpyncho_like.science.core.curves import Curves


@dataclass(frozen=True)
class Exposures:
    """A tile's matched pawprints, and the user's correction for each origin."""

    pawprints: pd.DataFrame
    correction: np.ndarray

    @classmethod
    def read(cls, job: Job, db: sa.Connection) -> Self:
        columns = sa.select(Pawprint.name, Pawprint.number, Pawprint.band, Pawprint.mjd)
        pawprints = bulk.read(db, columns.where(Pawprint.tile_id == tile_id(job.tile)))
        pawprints = pawprints[pawprints.name.isin(list(job.digests["match"]))].sort_values("name")
        pawprints = pawprints[~pawprints.name.isin(list(repeated_pawprints(db, job.tile)))]
        given = bulk.read(db, sa.select(ZeroPoint.__table__).where(ZeroPoint.tile == job.tile))
        named = pawprints.assign(pawprint=pawprints.name.map(exposure_name).astype("str"))
        given = (
            given.merge(named).sort_values("file").drop_duplicates(["number", "chip", "correction"])
        )
        if len(twice := given[given.duplicated(["number", "chip"], keep=False)]):
            raise CarpynchoError(
                f"{' and '.join(twice.file.unique())} correct one chip differently; `remove` one"
            )
        size = (pawprints.number.to_numpy().max(initial=0) + 1) * ORIGINS_PER_PAWPRINT
        origin = given.number * ORIGINS_PER_PAWPRINT + given.chip
        return cls(pawprints, np.bincount(origin, given.correction, size))

    def curves(self, job: Job, ids: np.ndarray, band: str, apertures: list[int]) -> list[Curves]:
        """For each aperture, the curves of these sources of the job's batch. `ids` is sorted."""
        pawprints = self.pawprints[self.pawprints.band == band]
        numbers = ids % SOURCES_PER_TILE
        parts = [read_matched(job.stored("match", name), int(job.key)) for name in pawprints.name]
        counts = list(map(len, parts))
        points = np.frombuffer(b"".join(part.data for part in parts), MATCHED)
        wanted = np.flatnonzero(np.isin(points["number"], numbers))
        mjd, number = (
            np.repeat(pawprints[c].to_numpy(), counts)[wanted] for c in ("mjd", "number")
        )
        points = points.take(wanted)
        star = np.searchsorted(numbers, points["number"])
        hmjd = mjd + points["light_days"]
        origin = number * ORIGINS_PER_PAWPRINT + points["chip"]
        found = []
        for aperture in apertures:
            mag = (points["mag"][:, aperture] + self.correction[origin]).round(4)
            err = np.maximum(points["err"][:, aperture].astype(float).round(4), 1e-4)
            found.append(Curves.from_points(star, hmjd, mag, err, origin, len(ids)))
        return found
