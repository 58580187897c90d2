"""Joins the points of an import with those that a batch of sources has already."""

from collections import Counter
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
import pandas as pd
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

REMEDY = "add --replace to put the new curves in place of the stored ones"


@dataclass(frozen=True)
class Batch:
    """`sources` has a row for every source of the batch, by id.

    `staged` is a source's row in the staging, or -1 if the files give it no points. A source that
    has just been moved has its former position too.
    """

    COLUMNS: ClassVar = ["id", "name", "ra", "dec", "former_ra", "former_dec", "staged"]

    tile: str
    number: int
    sources: pd.DataFrame

    @property
    def places_with_points(self) -> np.ndarray:
        return np.flatnonzero(self.sources.staged >= 0)

    @property
    def staged_stars(self) -> np.ndarray:
        return self.sources.staged.to_numpy()[self.places_with_points]


@dataclass
class PointCounts:
    """`stored` counts by band. `uncorrected_curves` wait for their star's position."""

    stored: Counter[str] = field(default_factory=Counter)
    replaced: int = 0
    uncorrected_curves: int = 0


def store_points(
    workspace: Workspace,
    db: sa.Connection,
    batch: Batch,
    staging: Staging,
    points: np.ndarray,
    replace: bool,
    counts: PointCounts,
) -> None:
    """Store a batch's staged `points`, and tell the steps of its curves as they now are."""
    points["star"] = batch.places_with_points[points["star"]]
    of_batch = in_tile(batch.tile, batch.number)
    stored_bands = db.scalars(sa.select(LightCurve.band).join(Source).where(of_batch).distinct())
    other_bands = sorted({*stored_bands, *staging.bands} - set(BANDS))
    tables = []
    for band in (*BANDS, *other_bands):
        ids, stored = read_curves(db, of_batch, band)
        new = staging.curves(points, band, batch.sources)
        kept = stored.where(stored.spread(new.counts == 0)) if replace else stored
        curves = _joined(new, _at_new_positions(kept, batch.sources), batch, band)

        rows = curve_rows(ids, band, curves)
        changed = rows[curves.differs_from(stored)[curves.counts > 0]]
        if len(stored.mag):
            outdated = LightCurve.source_id.in_(changed.source_id.tolist())
            db.execute(sa.delete(LightCurve).where(outdated, LightCurve.band == band))
        bulk.insert(db, LightCurve, changed)
        tables.append(bulk.to_arrow(LightCurve, rows))

        counts.stored[band] += len(curves.mag) - len(kept.mag)
        counts.replaced += len(stored.mag) - len(kept.mag)
        uncorrected = np.isin(curves.origin, (GEOCENTRIC, BARYCENTRIC))
        counts.uncorrected_curves += int(np.count_nonzero(curves.sum(uncorrected)))
    result = commits.digest(*tables)
    commits.record(workspace, db, "curves", batch.tile, batch_key(batch.number), result)


def _at_new_positions(curves: Curves, sources: pd.DataFrame) -> Curves:
    as_read = without_corrections(curves, sources.former_ra.values, sources.former_dec.values)
    return with_heliocentric_times(as_read, sources.ra.values, sources.dec.values)


def _joined(new: Curves, stored: Curves, batch: Batch, band: str) -> Curves:
    if len(new.mag) == 0 or len(stored.mag) == 0:
        return stored if len(stored.mag) else new
    star = first_clash(new.followed_by(stored), np.tile(np.arange(len(new)), 2))
    if star is not None:
        name = batch.sources.name.iloc[star]
        raise CarpynchoError(f"it has other values for stored {band} points of {name}; {REMEDY}")
    try:
        both = new.merged(stored)
    except CarpynchoError as error:
        raise CarpynchoError(f"with the stored points, {error}; or {REMEDY}") from None
    # Nothing but repeats, perhaps with their times rounded another way.
    return stored if len(both.mag) == len(stored.mag) else both
