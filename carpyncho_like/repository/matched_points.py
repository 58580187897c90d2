"""Matches a pawprint to the sources, and gathers a batch's points from all matched pawprints."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import sqlalchemy as sa

from carpyncho_like.catalog import bulk
from carpyncho_like.catalog.models import ZeroPoint
from carpyncho_like.catalog.point_layout import ORIGINS_PER_PAWPRINT
from carpyncho_like.catalog.queries import SOURCES_PER_TILE
from carpyncho_like.engine.step import Job
from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.store.detections import (
    ERRS,
    MAGS,
    MAIN_MAG,
    MATCHED,
    read_detections,
    read_matched,
)
from carpyncho_like.formats.store.position_index import Positions
from carpyncho_like.formats.survey.exposure_names import exposure_name
from carpyncho_like.repository.exposures import repeated_pawprints, select_pawprints
from carpyncho_like.science.core.curves import Curves

# Light curves keep magnitudes to 0.0001, and an error must not round to zero.
MAG_DECIMALS = 4
MIN_ERR_MAG = 1e-4


def match_pawprint(sources: Positions, pawprint: Path, mjd: float) -> np.ndarray:
    """Return the stored detections that belong to a source, as `MATCHED` records by batch."""
    detections = read_detections(pawprint, ["ra", "dec", "chip", "hmjd", *MAGS, *ERRS])
    source, row = sources.index.match(detections.ra, detections.dec, rank=detections[MAIN_MAG])
    by_source = np.argsort(source)
    source = source[by_source]
    row = row[by_source]
    matched = np.empty(len(row), MATCHED)
    matched["batch"] = sources.batches[source]
    matched["number"] = sources.ids[source] % SOURCES_PER_TILE
    matched["chip"] = detections.chip.to_numpy()[row]
    matched["light_days"] = detections.hmjd.to_numpy()[row] - mjd
    matched["mag"] = detections[MAGS].to_numpy().take(row, axis=0)
    matched["err"] = detections[ERRS].to_numpy().take(row, axis=0)
    return matched


@dataclass(frozen=True)
class Exposures:
    """A tile's matched pawprints, and the user's correction in magnitudes for each origin.

    A point's origin is one number that tells its pawprint and its chip.
    """

    pawprints: pd.DataFrame
    correction: np.ndarray

    @classmethod
    def read(cls, job: Job, db: sa.Connection) -> Self:
        """Read the pawprints that count: those that are matched, and repeat no other."""
        pawprints = bulk.read(db, select_pawprints(job.tile))
        counted = job.digests["match"].keys() - repeated_pawprints(db, job.tile).keys()
        pawprints = pawprints[pawprints.name.isin(counted)].sort_values("name")
        return cls(pawprints, _corrections_by_origin(db, job.tile, pawprints))

    def curves(self, job: Job, ids: np.ndarray, band: str, apertures: list[int]) -> list[Curves]:
        """Return the curves of these sources of the job's batch, by aperture. `ids` is sorted."""
        pawprints = self.pawprints[self.pawprints.band == band]
        batch = int(job.key)
        parts = [read_matched(job.stored("match", name), batch) for name in pawprints.name]
        # Joined as bytes, since NumPy copies records field by field.
        points = np.frombuffer(b"".join(part.data for part in parts), MATCHED)
        pawprint_of_point = np.repeat(np.arange(len(parts)), [len(part) for part in parts])

        source_numbers = ids % SOURCES_PER_TILE
        wanted = np.flatnonzero(np.isin(points["number"], source_numbers))
        points = points.take(wanted)
        pawprint_of_point = pawprint_of_point[wanted]

        star = np.searchsorted(source_numbers, points["number"])
        hmjd = pawprints.mjd.to_numpy()[pawprint_of_point] + points["light_days"]
        origin = _origin(pawprints.number.to_numpy()[pawprint_of_point], points["chip"])
        by_aperture = []
        for aperture in apertures:
            mag = (points["mag"][:, aperture] + self.correction[origin]).round(MAG_DECIMALS)
            err = points["err"][:, aperture].astype(float).round(MAG_DECIMALS)
            err = np.maximum(err, MIN_ERR_MAG)
            by_aperture.append(Curves.from_points(star, hmjd, mag, err, origin, stars=len(ids)))
        return by_aperture


def _origin(pawprint_number: np.ndarray, chip: np.ndarray) -> np.ndarray:
    return pawprint_number * ORIGINS_PER_PAWPRINT + chip


def _corrections_by_origin(db: sa.Connection, tile: str, pawprints: pd.DataFrame) -> np.ndarray:
    """Return an array that has each origin's correction, or zero. Two files may agree on one."""
    given = bulk.read(db, sa.select(ZeroPoint.__table__).where(ZeroPoint.tile == tile))
    exposures = pawprints.assign(pawprint=pawprints.name.map(exposure_name).astype("str"))
    given = given.merge(exposures, on="pawprint").sort_values("file")
    given = given.drop_duplicates(["number", "chip", "correction"])
    clashing = given[given.duplicated(["number", "chip"], keep=False)]
    if len(clashing):
        files = " and ".join(clashing.file.unique())
        raise CarpynchoError(f"{files} correct one chip differently; `remove` one")
    last_number = pawprints.number.to_numpy().max(initial=0)
    corrections = np.zeros((last_number + 1) * ORIGINS_PER_PAWPRINT)
    corrections[_origin(given.number.to_numpy(), given.chip.to_numpy())] = given.correction
    return corrections
