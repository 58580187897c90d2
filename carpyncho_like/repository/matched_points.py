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
from carpyncho_like.formats.store.detections import read_measurements, read_stars
from carpyncho_like.formats.store.matches import Matches, read_matches, write_matches
from carpyncho_like.formats.store.photometry_records import RECORD, unpack_err, unpack_mag
from carpyncho_like.formats.store.position_index import Positions
from carpyncho_like.formats.survey.exposure_names import exposure_name
from carpyncho_like.repository.exposures import repeated_pawprints, select_pawprints
from carpyncho_like.science.core.curves import Curves

# Light curves keep magnitudes to 0.0001.
MAG_DECIMALS = 4
# The place that pandas gives a value that is not in an index.
_NOT_FOUND = -1


def match_pawprint(sources: Positions, pawprint: Path, digest: str, path: Path) -> None:
    """Write the matches of the stored pawprint, which has this digest, to `path`."""
    stars = read_stars(pawprint)
    source, row = sources.index.match(stars.ra, stars.dec, rank=stars.mag)
    matches = Matches(_numbers_in_tile(sources.ids[source]), row)
    write_matches(matches, sources.batches[source], digest, path)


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
        pawprints = pawprints[pawprints.name.isin(counted)].sort_values("mjd")
        return cls(pawprints, _corrections_by_origin(db, job.tile, pawprints))

    def curves(self, job: Job, ids: np.ndarray, band: str, apertures: list[int]) -> list[Curves]:
        """Return the curves of these sources of the job's batch, by aperture. `ids` is sorted."""
        pawprints = self.pawprints[self.pawprints.band == band]
        if pawprints.empty or len(ids) == 0:
            return [Curves.from_points([], [], [], [], stars=len(ids)) for _ in apertures]
        points = _read_points(job, pawprints, _numbers_in_tile(ids))
        correction = self.correction[points.origin]
        by_aperture = []
        for aperture in apertures:
            mag = (unpack_mag(points.photometry, aperture) + correction).round(MAG_DECIMALS)
            err = unpack_err(points.photometry, aperture)
            curves = Curves.from_points(points.star, points.hmjd, mag, err, points.origin, len(ids))
            by_aperture.append(curves)
        return by_aperture


@dataclass(frozen=True)
class _Points:
    """Matched detections. `star` is the place of each one's source among those asked for."""

    star: np.ndarray
    hmjd: np.ndarray
    origin: np.ndarray
    photometry: np.ndarray


def _read_points(job: Job, pawprints: pd.DataFrame, source_numbers: np.ndarray) -> _Points:
    """Gather the detections of these sources, which are of the job's batch, from the store."""
    batch = int(job.key)
    names = pawprints.name.tolist()
    matches = [
        read_matches(job.stored("match", name), batch, job.digests["pawprints"][name])
        for name in names
    ]
    star = pd.Index(source_numbers).get_indexer(np.concatenate([each.numbers for each in matches]))
    is_wanted = star != _NOT_FOUND
    ends = np.cumsum([len(each.rows) for each in matches])
    parts = [
        read_measurements(job.stored("pawprints", name), each.rows[wanted])
        for name, each, wanted in zip(names, matches, np.split(is_wanted, ends[:-1]), strict=True)
    ]
    pawprint_number = np.repeat(pawprints.number.to_numpy(), [len(part.chip) for part in parts])
    return _Points(
        star=star[is_wanted],
        hmjd=np.concatenate([part.hmjd for part in parts]),
        origin=_origin(pawprint_number, np.concatenate([part.chip for part in parts])),
        # Joined as bytes, since NumPy copies records field by field.
        photometry=np.frombuffer(b"".join(part.photometry.data for part in parts), RECORD),
    )


def _numbers_in_tile(ids: np.ndarray) -> np.ndarray:
    """NumPy divides by a constant several times faster than it takes the remainder."""
    return ids - ids // SOURCES_PER_TILE * SOURCES_PER_TILE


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
