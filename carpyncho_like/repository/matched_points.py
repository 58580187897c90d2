"""Matches a pawprint to the sources, and gathers a batch's points from all matched pawprints."""

from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import sqlalchemy as sa

from carpyncho_like.catalog import bulk
from carpyncho_like.catalog.models import ZeroPoint
from carpyncho_like.catalog.point_layout import ORIGINS_PER_PAWPRINT
from carpyncho_like.catalog.queries import ANY_TILE, SOURCES_PER_TILE
from carpyncho_like.engine.step import Job
from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.store.detections import read_measurements, read_stars
from carpyncho_like.formats.store.matches import Matches, read_matches, write_matches
from carpyncho_like.formats.store.photometry_records import (
    MAIN_RECORD,
    OTHERS_RECORD,
    unpack_err,
    unpack_mag,
)
from carpyncho_like.formats.store.position_index import Positions
from carpyncho_like.formats.survey.exposure_names import exposure_name
from carpyncho_like.repository.exposures import Exposure, read_exposures, repeats_among
from carpyncho_like.science.core.curves import SAME_TIME_DAYS, Curves, usable

# Light curves keep magnitudes to 0.0001.
MAG_DECIMALS = 4
# Pawprints that start further apart, as all real ones do, give no points that could be repeats.
MAY_REPEAT_WITHIN_DAYS = 2 * SAME_TIME_DAYS
# The place that pandas gives a value that is not in an index.
_NOT_FOUND = -1
_ZERO_POINTS = sa.select(ZeroPoint.__table__).where(ZeroPoint.tile == ANY_TILE)


def match_pawprint(sources: Positions, pawprint: Path, digest: str, path: Path) -> None:
    """Write the matches of the stored pawprint, which has this digest, to `path`."""
    stars = read_stars(pawprint)
    source, row = sources.index.match(stars.ra, stars.dec, rank=stars.mag)
    matches = Matches(_numbers_in_tile(sources.ids[source]), row)
    write_matches(matches, sources.batches[source], digest, path)


@dataclass(frozen=True)
class Exposures:
    """A tile's matched pawprints, and the user's correction in magnitudes for each origin.

    A point's origin is one number that tells its pawprint and its chip. The methods take the
    sorted ids of some sources of the job's batch, and return their curves in one band.
    """

    pawprints: list[Exposure]
    correction: np.ndarray

    @classmethod
    def read(cls, job: Job, db: sa.Connection) -> Self:
        """Read the pawprints that count: those that are matched, and repeat no other."""
        loaded = read_exposures(db, job.tile)
        counted = job.digests["match"].keys() - repeats_among(loaded).keys()
        pawprints = [pawprint for pawprint in loaded if pawprint.name in counted]
        return cls(pawprints, _corrections_by_origin(db, job.tile, pawprints))

    def main_curves(self, job: Job, ids: np.ndarray, band: str) -> Curves:
        """The curves in the main aperture."""
        points = self._points(job, ids, band, MAIN_RECORD)
        return points.curves(unpack_mag(points.photometry), unpack_err(points.photometry))

    def other_curves(self, job: Job, ids: np.ndarray, band: str) -> list[Curves]:
        """The curves in each of the other apertures, from the smallest."""
        points = self._points(job, ids, band, OTHERS_RECORD)
        mags = unpack_mag(points.photometry).T
        errs = unpack_err(points.photometry).T.copy()
        return [points.curves(mag, err) for mag, err in zip(mags, errs, strict=True)]

    def _points(self, job: Job, ids: np.ndarray, band: str, record: np.dtype) -> "_Points":
        pawprints = [pawprint for pawprint in self.pawprints if pawprint.band == band]
        found = _find_rows(job, pawprints, _numbers_in_tile(ids))
        paths = [job.stored("pawprints", pawprint.name) for pawprint in found.pawprints]
        measured = read_measurements(paths, found.rows_of_each, record)
        numbers = np.array([pawprint.number for pawprint in found.pawprints], np.int32)
        origin_of_run = _origin(numbers[measured.runs.pawprint], measured.runs.chip)

        # The pawprints are in order of time, which a stable sort keeps within each star. NumPy
        # sorts integers of 16 bits by radix, several times faster.
        by_star = np.argsort(found.star.astype(np.min_scalar_type(len(ids))), kind="stable")
        run = measured.run.take(by_star)
        gaps_days = np.diff([pawprint.mjd for pawprint in found.pawprints])
        return _Points(
            # Counted one place further on, so that each running sum is where a star starts.
            starts=np.cumsum(np.bincount(found.star + 1, minlength=len(ids) + 1)),
            hmjd=measured.runs.hmjd.take(run),
            origin=origin_of_run.take(run),
            correction=self.correction[origin_of_run].take(run),
            photometry=measured.photometry.take(by_star),
            may_repeat=bool(np.any(gaps_days < MAY_REPEAT_WITHIN_DAYS)),
        )


@dataclass(frozen=True)
class _Points:
    """Matched detections, in the order of `Curves`."""

    starts: np.ndarray
    hmjd: np.ndarray
    origin: np.ndarray
    correction: np.ndarray
    photometry: np.ndarray
    may_repeat: bool

    def curves(self, mag: np.ndarray, err: np.ndarray) -> Curves:
        """Correct one aperture's magnitudes, and leave out what is no measurement or a repeat."""
        mag = (mag + self.correction).round(MAG_DECIMALS)
        curves = Curves(self.starts, self.hmjd, mag, err, self.origin)
        if self.may_repeat:
            return Curves.from_points(curves.star, self.hmjd, mag, err, self.origin, len(curves))
        return curves.where(usable(self.hmjd, mag, err))


@dataclass(frozen=True)
class _FoundRows:
    """The pawprints that saw any of some sources, with their rows. `star` is each row's source."""

    pawprints: list[Exposure]
    rows_of_each: list[np.ndarray]
    star: np.ndarray


def _find_rows(job: Job, pawprints: list[Exposure], source_numbers: np.ndarray) -> _FoundRows:
    """Look these sources up in the matches. `star` is a place in `source_numbers`."""
    if not pawprints or len(source_numbers) == 0:
        return _FoundRows([], [], np.empty(0, np.int64))
    batch = int(job.key)
    digests = job.digests["pawprints"]
    matches = [
        read_matches(job.stored("match", pawprint.name), batch, digests[pawprint.name])
        for pawprint in pawprints
    ]
    star = pd.Index(source_numbers).get_indexer(np.concatenate([each.numbers for each in matches]))
    wanted = np.flatnonzero(star != _NOT_FOUND)
    rows = np.concatenate([each.rows for each in matches]).take(wanted)
    bounds = wanted.searchsorted(np.cumsum([0] + [len(each.rows) for each in matches]))

    seen_by = []
    rows_of_each = []
    for pawprint, (first, stop) in zip(pawprints, pairwise(bounds.tolist()), strict=True):
        if stop > first:
            seen_by.append(pawprint)
            rows_of_each.append(rows[first:stop])
    return _FoundRows(seen_by, rows_of_each, star.take(wanted))


def _numbers_in_tile(ids: np.ndarray) -> np.ndarray:
    """NumPy divides by a constant several times faster than it takes the remainder."""
    return ids - ids // SOURCES_PER_TILE * SOURCES_PER_TILE


def _origin(pawprint_number: np.ndarray, chip: np.ndarray) -> np.ndarray:
    return pawprint_number * ORIGINS_PER_PAWPRINT + chip


def _corrections_by_origin(db: sa.Connection, tile: str, pawprints: list[Exposure]) -> np.ndarray:
    """Return an array that has each origin's correction, or zero. Two files may agree on one."""
    last_number = max((pawprint.number for pawprint in pawprints), default=0)
    corrections = np.zeros((last_number + 1) * ORIGINS_PER_PAWPRINT)
    rows = db.execute(_ZERO_POINTS, {"tile": tile}).all()
    if not rows or not pawprints:
        return corrections
    given = bulk.to_frame(rows, list(_ZERO_POINTS.selected_columns))
    exposures = pd.DataFrame(
        {
            "pawprint": [exposure_name(pawprint.name) for pawprint in pawprints],
            "number": [pawprint.number for pawprint in pawprints],
        }
    )
    given = given.merge(exposures, on="pawprint").sort_values("file")
    given = given.drop_duplicates(["number", "chip", "correction"])
    clashing = given[given.duplicated(["number", "chip"], keep=False)]
    if len(clashing):
        files = " and ".join(clashing.file.unique())
        raise CarpynchoError(f"{files} correct one chip differently; `remove` one")
    corrections[_origin(given.number.to_numpy(), given.chip.to_numpy())] = given.correction
    return corrections
