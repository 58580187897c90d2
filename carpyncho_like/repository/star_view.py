"""Sources as a person looks at them: the catalogue's row, the curves and the fitted model."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import sqlalchemy as sa

from carpyncho_like.catalog.models import Fit, LightCurve, Source
from carpyncho_like.catalog.star_rules import fit_is_shown
from carpyncho_like.catalog.views import catalog
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.formats.store.model_files import BUNDLED
from carpyncho_like.repository.curves import read_curves
from carpyncho_like.repository.model_store import stored_model
from carpyncho_like.repository.options import period_range
from carpyncho_like.science.core.curves import BARYCENTRIC, UNKNOWN_ZERO, Curves, is_heliocentric
from carpyncho_like.science.core.visits import visit_means
from carpyncho_like.science.periods.grid import PeriodRange
from carpyncho_like.science.periods.periodogram import periodogram
from carpyncho_like.science.properties.drawn_curve import DrawnCurves, drawn_curves, from_epoch
from carpyncho_like.science.rrlyrae.metallicity import RRabModel
from carpyncho_like.science.rrlyrae.results import RESULTS, U
from carpyncho_like.science.rrlyrae.shapes import Shapes
from carpyncho_like.science.rrlyrae.waves import at_phases

# A plot shows about this many frequencies, from a grid twice as fine as the search's.
PERIODOGRAM_POINTS = 1500
PERIODOGRAM_REFINEMENT = 2
# The columns of `fit` that its curves are drawn from.
_MODEL_COLUMNS = [*U, "epoch", "aperture", "ks_mag_mean", "j_mag_mean", "h_mag_mean"]


@dataclass(frozen=True)
class Model:
    """A curve about its `level`, as the coefficients of `fourier_basis` from the star's epoch."""

    kind: str
    level: float
    waves: np.ndarray

    def at(self, phase: np.ndarray) -> np.ndarray:
        """Return the magnitudes at these phases."""
        return self.level + at_phases(self.waves, phase)


@dataclass(frozen=True)
class BandView:
    """A star's curve in one band. `kept` marks the points that survive clipping."""

    band: str
    curve: Curves
    kept: np.ndarray
    model: Model | None


@dataclass(frozen=True)
class Star:
    """All that a plot or a page shows of one source.

    `row` is its row of `catalog`, and `fit` that of the fit which `catalog` shows. `bands` start
    with the main one: Ks or, for a star with none, the band with most points. `epoch` is the time
    of minimum light in that band.
    """

    row: sa.Row
    fit: sa.Row | None
    bands: list[BandView]
    epoch: float
    periods: PeriodRange

    @property
    def main(self) -> BandView:
        """The main band. It has no points if the star has none at all."""
        return self.bands[0]

    @property
    def time_label(self) -> str:
        """The name of the main band's time system, for an axis."""
        origin = self.main.curve.origin
        if is_heliocentric(origin).all():
            return "Heliocentric MJD"
        if (origin == UNKNOWN_ZERO).any():
            return "Days from an unknown zero"
        return "Barycentric MJD" if (origin == BARYCENTRIC).all() else "MJD"

    def periodogram(self) -> tuple[np.ndarray, np.ndarray]:
        """Return frequencies in cycles a day, and the highest power from each to the next."""
        means = visit_means(self.main.curve.where(self.main.kept), self.periods.visit_days)
        lowest, step, count = self.periods.grid(PERIODOGRAM_REFINEMENT * means.span_days[0])
        power = periodogram(means, lowest, step, count)
        bin_size = max(count // PERIODOGRAM_POINTS, 1)
        bin_starts = np.arange(0, count, bin_size)
        return lowest + step * bin_starts, np.maximum.reduceat(power, bin_starts)


def read_stars(workspace: Workspace, db: sa.Connection, ids: list[int]) -> dict[int, Star]:
    """Return those of these sources that exist, by id, with trends removed from their Ks curves."""
    rows = db.execute(catalog.select().where(catalog.c.source_id.in_(ids))).all()
    fits_query = sa.select(Fit.__table__).where(Fit.source_id.in_(ids), fit_is_shown())
    fits = {fit.source_id: fit for fit in db.execute(fits_query)}

    # Each set of RRab models has its own shapes. A star with no fit needs none, so any will do.
    rows_of_model = defaultdict(list)
    for row in sorted(rows, key=lambda row: row.source_id):
        fit = fits.get(row.source_id)
        rows_of_model[fit.model if fit else BUNDLED["rrab"].name].append(row)
    periods = period_range(workspace.settings)
    stars: dict[int, Star] = {}
    for name, group in rows_of_model.items():
        shapes = stored_model(workspace, name).load(RRabModel).shapes
        stars |= _stars_of_one_model(db, group, fits, shapes, periods)
    return stars


def _stars_of_one_model(
    db: sa.Connection,
    rows: list[sa.Row],
    fits: dict[int, sa.Row],
    shapes: Shapes,
    periods: PeriodRange,
) -> dict[int, Star]:
    """`rows` are in order of id, as curves are read."""
    chosen = Source.id.in_([row.source_id for row in rows])
    records = _as_records(rows, fits)
    curves = {"Ks": read_curves(db, chosen, detrend=True).curves}
    drawn = {"Ks": drawn_curves(records, "Ks", curves["Ks"], shapes)}
    others = sa.select(LightCurve.band).join(Source).where(chosen, LightCurve.band != "Ks")
    for band in sorted(db.scalars(others.distinct())):
        curves[band] = read_curves(db, chosen, band).curves
        drawn[band] = drawn_curves(records, band, curves[band], shapes, drawn["Ks"])

    bands_of_star = [_bands_in_order(curves, place) for place in range(len(rows))]
    epoch = np.array([drawn[bands[0]].epoch[place] for place, bands in enumerate(bands_of_star)])
    epoch = np.nan_to_num(epoch)
    drawn = {band: from_epoch(models, epoch, records.period) for band, models in drawn.items()}

    stars = {}
    for place, row in enumerate(rows):
        views = [_view(band, curves[band], drawn[band], place) for band in bands_of_star[place]]
        stars[row.source_id] = Star(row, fits.get(row.source_id), views, epoch[place], periods)
    return stars


def _as_records(rows: list[sa.Row], fits: dict[int, sa.Row]) -> np.recarray:
    """Each star's type and period, and whatever its stored fit says of its curves."""
    records = RESULTS.blank(len(rows))
    records.period = np.array([row.period for row in rows], float)
    records.fit_type = [row.fit_type or row.var_type for row in rows]
    fitted = [place for place, row in enumerate(rows) if row.source_id in fits]
    their_fits = [fits[rows[place].source_id] for place in fitted]
    for name in _MODEL_COLUMNS:
        records[name][fitted] = np.array([getattr(fit, name) for fit in their_fits], float)
    return records


def _bands_in_order(curves: dict[str, Curves], place: int) -> list[str]:
    """The bands in which a star has points: Ks, and then the fullest first."""
    bands = [band for band in curves if curves[band].counts[place]]
    bands.sort(key=lambda band: (band != "Ks", -curves[band].counts[place]))
    return bands or ["Ks"]


def _view(band: str, curves: Curves, drawn: DrawnCurves, place: int) -> BandView:
    model = None
    if np.isfinite(drawn.level[place]):
        model = Model(drawn.kind[place], drawn.level[place], drawn.waves[place])
    kept = drawn.kept[curves.starts[place] : curves.starts[place + 1]]
    return BandView(band, curves.take(np.array([place])), kept, model)
