"""Sources as a person looks at them: the catalogue's row, the curves and the fitted model."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import sqlalchemy as sa

from carpyncho_like.catalog.models import Fit, LightCurve, Source
from carpyncho_like.catalog.star_rules import fit_is_shown
from carpyncho_like.catalog.views import catalog
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.repository.curves import read_curves
from carpyncho_like.repository.model_store import stored_model
from carpyncho_like.repository.options import period_range
from carpyncho_like.science.classify.var_types import RRAB, RRC
from carpyncho_like.science.core.curves import BARYCENTRIC, UNKNOWN_ZERO, Curves, is_heliocentric
from carpyncho_like.science.core.visits import visit_means
from carpyncho_like.science.periods.grid import PeriodRange
from carpyncho_like.science.periods.periodogram import periodogram
from carpyncho_like.science.rrlyrae.metallicity import RRabModel
from carpyncho_like.science.rrlyrae.results import U
from carpyncho_like.science.rrlyrae.shapes import Shapes
from carpyncho_like.science.rrlyrae.waves import fourier_basis

# A plot shows about this many frequencies, from a grid twice as fine as the search's.
PERIODOGRAM_POINTS = 1500
PERIODOGRAM_REFINEMENT = 2
# A star that is no RRab is drawn with a Fourier series. An orbit, with its two eclipses, needs
# more harmonics than a pulsation does, and the narrow eclipses of a detached binary need most.
HARMONICS = 3
HARMONICS_OF_TYPE = {"ECL-C": 6, "ECL-NC": 12}
# A series with fewer points than this for each harmonic would swing between them.
MIN_POINTS_PER_HARMONIC = 8
# The phases among which that series' minimum light is sought.
TRIAL_PHASES = np.arange(100) / 100

MagnitudesAtPhases = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Star:
    """All that a plot or a page shows of one source.

    `row` is its row of `catalog`. `curve` is the one in Ks or, for a star with none, in the `band`
    with most points. `kept` marks the points that survive clipping. `model` gives magnitudes at
    phases counted from `epoch`, the time of minimum light.
    """

    row: sa.Row
    band: str
    curve: Curves
    kept: np.ndarray
    epoch: float
    model: MagnitudesAtPhases
    periods: PeriodRange

    @property
    def time_label(self) -> str:
        """The name of the curve's time system, for an axis."""
        origin = self.curve.origin
        if is_heliocentric(origin).all():
            return "Heliocentric MJD"
        if (origin == UNKNOWN_ZERO).any():
            return "Days from an unknown zero"
        return "Barycentric MJD" if (origin == BARYCENTRIC).all() else "MJD"

    def periodogram(self) -> tuple[np.ndarray, np.ndarray]:
        """Return frequencies in cycles a day, and the highest power from each to the next."""
        means = visit_means(self.curve.where(self.kept), self.periods.visit_days)
        lowest, step, count = self.periods.grid(PERIODOGRAM_REFINEMENT * means.span_days[0])
        power = periodogram(means, lowest, step, count)
        bin_size = max(count // PERIODOGRAM_POINTS, 1)
        bin_starts = np.arange(0, count, bin_size)
        return lowest + step * bin_starts, np.maximum.reduceat(power, bin_starts)


def read_stars(workspace: Workspace, db: sa.Connection, ids: list[int]) -> dict[int, Star]:
    """Return these sources by id, with trends removed from their Ks curves."""
    rows_query = catalog.select().where(catalog.c.source_id.in_(ids))
    rows = {row.source_id: row for row in db.execute(rows_query)}
    fits_query = sa.select(Fit.__table__).where(
        Fit.source_id.in_(ids), Fit.u1.is_not(None), fit_is_shown()
    )
    rrab_fits = {fit.source_id: fit for fit in db.execute(fits_query)}
    model_names = {fit.model for fit in rrab_fits.values()}
    shapes = {name: stored_model(workspace, name).load(RRabModel).shapes for name in model_names}
    periods = period_range(workspace.settings)
    source_ids, ks_curves = read_curves(db, Source.id.in_(ids), detrend=True)
    ks_kept = ks_curves.unclipped()

    stars = {}
    for place, source_id in enumerate(source_ids.tolist()):
        band = "Ks"
        curve = ks_curves.take(np.array([place]))
        kept = ks_kept[ks_curves.starts[place] : ks_curves.starts[place + 1]]
        row = rows[source_id]
        if len(curve.mag) == 0:
            band, curve = _longest_curve(db, source_id)
        # Clipping would take out the eclipses or the outburst that give a variable its type.
        if band != "Ks" or row.var_type not in (None, RRAB, RRC):
            kept = np.ones(len(curve.mag), bool)
        if source_id in rrab_fits:
            fit = rrab_fits[source_id]
            epoch = fit.epoch
            model = _rrab_model(fit, shapes[fit.model], curve.where(kept))
        else:
            epoch, model = _fourier_model(curve.where(kept), row.period or 1, row.var_type)
        stars[source_id] = Star(row, band, curve, kept, epoch, model, periods)
    return stars


def _longest_curve(db: sa.Connection, source_id: int) -> tuple[str, Curves]:
    bands = sa.select(LightCurve.band).where(LightCurve.source_id == source_id)
    longest_first = bands.order_by(LightCurve.n_points.desc(), LightCurve.band)
    band = db.scalar(longest_first.limit(1)) or "Ks"
    _, curve = read_curves(db, Source.id == source_id, band)
    return band, curve


def _rrab_model(fit: sa.Row, shapes: Shapes, curve: Curves) -> MagnitudesAtPhases:
    """Return the fitted shape, at the level of this curve."""
    amplitudes = np.array([getattr(fit, name) for name in U])
    observed_phase = (curve.hmjd - fit.epoch) / fit.period
    # The stored curve is that of the third aperture, which may not be the one that was fitted.
    level = np.median(curve.mag - shapes.curves(amplitudes, "Ks", observed_phase))
    return lambda phase: level + shapes.curves(amplitudes, "Ks", phase)


def _fourier_model(
    curve: Curves, period: float, var_type: str | None
) -> tuple[float, MagnitudesAtPhases]:
    """Return the epoch of minimum light, and a Fourier series that has it at phase 0."""
    supported = max(len(curve.mag) // MIN_POINTS_PER_HARMONIC, HARMONICS)
    harmonics = min(HARMONICS_OF_TYPE.get(var_type or "", HARMONICS), supported)
    terms = 2 * harmonics  # A sine and a cosine of each.
    level = curve.mean(curve.mag)[0]
    basis = fourier_basis(curve.hmjd / period)[:terms]
    # Least squares, with a ridge that keeps it solvable for a curve of very few points.
    normal_matrix = basis @ basis.T + np.eye(terms)
    coefficients = np.linalg.solve(normal_matrix, basis @ (curve.mag - level))

    def series(phase: np.ndarray) -> np.ndarray:
        return coefficients @ fourier_basis(phase)[:terms]

    faintest_phase = TRIAL_PHASES[np.argmax(series(TRIAL_PHASES))]
    return faintest_phase * period, lambda phase: level + series(phase + faintest_phase)
