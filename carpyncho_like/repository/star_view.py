"""Sources as a person looks at them: the catalogue's row, the curves and the fitted model."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import sqlalchemy as sa

from carpyncho_like.catalog.models import Fit, LightCurve, Source
from carpyncho_like.catalog.views import catalog
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.errors import CarpynchoError
from carpyncho_like.repository.curves import read_curves
from carpyncho_like.repository.model_store import stored_model
from carpyncho_like.science.core.curves import BARYCENTRIC, UNKNOWN_ZERO, Curves, is_heliocentric
from carpyncho_like.science.core.visits import visit_means
from carpyncho_like.science.periods.grid import PeriodRange
from carpyncho_like.science.periods.periodogram import periodogram
from carpyncho_like.science.rrlyrae.fit import U
from carpyncho_like.science.rrlyrae.metallicity import RRabModel
from carpyncho_like.science.rrlyrae.shapes import Shapes, fourier_basis

PERIODOGRAM_POINTS = 1500


@dataclass(frozen=True)
class Star:
    """`model` gives magnitudes at phases from `epoch`: the RRab fit, or else three harmonics.

    `curve` is the one in Ks. For a star with none, it is that of the band with most points.
    """

    row: dict[str, Any]
    band: str
    curve: Curves
    kept: np.ndarray
    epoch: float
    model: Callable[[np.ndarray], np.ndarray]
    periods: PeriodRange

    @property
    def time_label(self) -> str:
        origin = self.curve.origin
        if is_heliocentric(origin).all():
            return "Heliocentric MJD"
        if (origin == UNKNOWN_ZERO).any():
            return "Days from an unknown zero"
        return "Barycentric MJD" if (origin == BARYCENTRIC).all() else "MJD"

    def periodogram(self) -> tuple[np.ndarray, np.ndarray]:
        """Frequencies, and the highest power near each."""
        means = visit_means(self.curve.where(self.kept), self.periods.visit_days)
        low, step, count = self.periods.grid(2 * means.span_days[0])
        firsts = np.arange(0, count, max(count // PERIODOGRAM_POINTS, 1))
        return low + step * firsts, np.maximum.reduceat(
            periodogram(means, low, step, count), firsts
        )


def find_source(db: sa.Connection, star: str | int, tile: str | None = None) -> int:
    """By name, else by id."""
    query = sa.select(catalog.c.source_id, catalog.c.tile).where(
        catalog.c.tile == tile if tile else sa.true()
    )
    found = db.execute(query.where(catalog.c.name == str(star))).all()
    if not found and str(star).isdecimal() and int(star) < 2**63:
        found = db.execute(query.where(catalog.c.source_id == int(star))).all()
    if len(found) != 1:
        tiles = " and ".join(row.tile for row in found)
        raise CarpynchoError(
            f"{star} is in {tiles}; name the tile" if found else f"no source {star}"
        )
    return found[0].source_id


def read_stars(workspace: Workspace, db: sa.Connection, ids: list[int]) -> dict[int, Star]:
    rows = {
        row.source_id: row
        for row in db.execute(catalog.select().where(catalog.c.source_id.in_(ids)))
    }
    fits = {fit.source_id: fit for fit in db.execute(sa.select(Fit).where(Fit.source_id.in_(ids)))}
    shapes = {
        name: stored_model(workspace, name).load(RRabModel).shapes
        for name in {f.model for f in fits.values()}
    }
    found, curves = read_curves(db, Source.id.in_(ids), detrend=True)
    periods = PeriodRange(workspace.settings.MIN_PERIOD_DAYS, workspace.settings.MAX_PERIOD_DAYS)
    kept, stars = curves.unclipped(), {}
    for place, source in enumerate(found.tolist()):
        row = rows[source]
        fit = fits.get(source)
        points = slice(*curves.starts[place : place + 2])
        curve = curves.take(np.array([place]))
        band, own_kept = "Ks", kept[points]
        if len(curve.mag) == 0:
            band, curve = _longest_curve(db, source)
            own_kept = np.ones(len(curve.mag), bool)
        if fit and row.ks_mean_err is not None:
            epoch, model = _rrab_model(fit, shapes[fit.model], curve.where(own_kept))
        else:
            epoch, model = _free_model(curve.where(own_kept), row.period or 1)
        stars[source] = Star(row._asdict(), band, curve, own_kept, epoch, model, periods)
    return stars


def _longest_curve(db: sa.Connection, source: int) -> tuple[str, Curves]:
    bands = sa.select(LightCurve.band).where(LightCurve.source_id == source)
    band = db.scalar(bands.order_by(LightCurve.n_points.desc(), LightCurve.band).limit(1)) or "Ks"
    return band, read_curves(db, Source.id == source, band)[1]


def _rrab_model(fit: Any, shapes: Shapes, curve: Curves) -> tuple[float, Callable[..., np.ndarray]]:
    shape = partial(shapes.curves, np.array([getattr(fit, name) for name in U]), "Ks")
    # The stored curve is that of the third aperture, which may not be the one that was fitted.
    level = np.median(curve.mag - shape((curve.hmjd - fit.epoch) / fit.period))
    return fit.epoch, lambda phase: level + shape(phase)


def _free_model(curve: Curves, period: float) -> tuple[float, Callable[..., np.ndarray]]:
    """With minimum light at phase 0, as for an RRab."""
    level = curve.mean(curve.mag)[0]
    basis = fourier_basis(curve.hmjd / period)[:6]
    series = np.linalg.solve(basis @ basis.T + np.eye(6), basis @ (curve.mag - level))
    faintest = np.argmax(series @ fourier_basis(np.arange(100) / 100)[:6]) / 100
    return faintest * period, lambda phase: level + series @ fourier_basis(phase + faintest)[:6]
