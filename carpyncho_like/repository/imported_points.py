"""Joins the points of an import with those that a batch of sources has already."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

import numpy as np
import pandas as pd
import pyarrow as pa
import sqlalchemy as sa

from carpyncho_like.catalog import bulk
from carpyncho_like.catalog.models import LightCurve, Source
from carpyncho_like.catalog.queries import in_tile
from carpyncho_like.engine import commits
from carpyncho_like.engine.ledger import batch_key
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.curves.staging import Staging
from carpyncho_like.repository.curves import curve_rows, read_curves
from carpyncho_like.science.core.clashes import first_clash
from carpyncho_like.science.core.curves import BANDS, BARYCENTRIC, GEOCENTRIC, Curves
from carpyncho_like.science.core.sky import with_heliocentric_times, without_corrections

# In place of the row in the staging of a source that the files give no points.
NOT_STAGED = -1
REMEDY = "add --replace to put the new curves in place of the stored ones"


@dataclass(frozen=True)
class Batch:
    """The batch of this number in one tile, or in several. `sources` has a row for each, by id.

    `staged` is a source's row in the staging, or `NOT_STAGED`. A source that has just been
    moved has its former position too.
    """

    COLUMNS: ClassVar = [
        "id",
        "tile",
        "name",
        "ra",
        "dec",
        "former_ra",
        "former_dec",
        "staged",
    ]

    number: int
    sources: pd.DataFrame

    @cached_property
    def condition(self) -> sa.ColumnElement[bool]:
        """What picks its sources from the table `source`."""
        tiles = self.sources.tile.unique()
        if len(tiles) > 1:
            return Source.id.in_(self.sources.id.tolist())
        return in_tile(tiles[0], int(self.number))

    @property
    def places_with_points(self) -> np.ndarray:
        """The places in `sources` of those that the files give points."""
        return np.flatnonzero(self.sources.staged != NOT_STAGED)

    @property
    def staged_stars(self) -> np.ndarray:
        """The rows in the staging of those same sources."""
        return self.sources.staged.to_numpy()[self.places_with_points]


@dataclass
class PointCounts:
    """`stored` counts by band. `uncorrected_curves` wait for their star's position."""

    stored: Counter[str] = field(default_factory=Counter)
    replaced: int = 0
    uncorrected_curves: int = 0


@dataclass(frozen=True)
class PointWriter:
    """Stores the staged points of one import, batch by batch, and adds them up in `counts`.

    With `replace`, a new curve takes the place of the stored one, and is not joined to it.
    """

    workspace: Workspace
    db: sa.Connection
    staging: Staging
    replace: bool
    counts: PointCounts

    def store(self, batch: Batch, points: np.ndarray) -> None:
        """Store a batch's staged `points`, and tell the steps of its curves as they now are."""
        points["star"] = batch.places_with_points[points["star"]]
        stored_bands = sa.select(LightCurve.band).join(Source).where(batch.condition).distinct()
        other_bands = {*self.db.scalars(stored_bands), *self.staging.bands} - set(BANDS)
        bands = [*BANDS, *sorted(other_bands)]
        tables: dict[str, list[pa.Table]] = {tile: [] for tile in batch.sources.tile.unique()}
        for band in bands:
            rows = self._store_band(batch, points, band)
            places = rows.groupby(batch.sources.tile.to_numpy()[rows.index]).indices
            parts = bulk.parts_to_arrow(LightCurve, rows, places.values())
            for tile, part in zip(places, parts, strict=True):
                tables[tile].append(part)
        digests = {tile: commits.digest(*parts) for tile, parts in tables.items()}
        commits.record_stored(self.workspace, self.db, "curves", batch_key(batch.number), digests)

    def _store_band(self, batch: Batch, points: np.ndarray, band: str) -> pd.DataFrame:
        """Write the curves that change. Return all in this band, by their place in the batch."""
        ids, stored = read_curves(self.db, batch.condition, band)
        new = self.staging.curves(points, band, batch.sources)
        kept = stored.where(stored.spread(new.counts == 0)) if self.replace else stored
        curves = _joined(new, _at_new_positions(kept, batch.sources), batch, band)

        rows = curve_rows(ids, band, curves)
        has_row = curves.counts > 0
        changed = rows[curves.differs_from(stored)[has_row]]
        if len(stored.mag):
            outdated = LightCurve.source_id.in_(changed.source_id.tolist())
            self.db.execute(sa.delete(LightCurve).where(outdated, LightCurve.band == band))
        bulk.insert(self.db, LightCurve, changed)

        self.counts.stored[band] += len(curves.mag) - len(kept.mag)
        self.counts.replaced += len(stored.mag) - len(kept.mag)
        uncorrected = np.isin(curves.origin, (GEOCENTRIC, BARYCENTRIC))
        self.counts.uncorrected_curves += int(np.count_nonzero(curves.sum(uncorrected)))
        return rows


def _at_new_positions(curves: Curves, sources: pd.DataFrame) -> Curves:
    """Undo the heliocentric corrections of the stars that have moved, and make them anew."""
    as_read = without_corrections(curves, sources.former_ra.values, sources.former_dec.values)
    return with_heliocentric_times(as_read, sources.ra.values, sources.dec.values)


def _joined(new: Curves, stored: Curves, batch: Batch, band: str) -> Curves:
    """Each star's points from both. Refuses two values for one point."""
    if len(new.mag) == 0 or len(stored.mag) == 0:
        return stored if len(stored.mag) else new
    star_of_curve = np.tile(np.arange(len(new)), 2)
    star = first_clash(new.followed_by(stored), star_of_curve)
    if star is not None:
        name = batch.sources.name.iloc[star]
        raise CarpynchoError(f"it has other values for stored {band} points of {name}; {REMEDY}")
    try:
        both = new.merged(stored)
    except CarpynchoError as error:
        raise CarpynchoError(f"with the stored points, {error}; or {REMEDY}") from None
    # Nothing but repeats, perhaps with their times rounded another way.
    return stored if len(both.mag) == len(stored.mag) else both
