"""The shapes of real binaries, Cepheids, Miras and delta Scuti stars, to lay on VVV's noise."""

from functools import cache

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d

from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.core.fourier import best_period_nearby, fit_series
from carpyncho_like.science.core.visits import Cadence
from carpyncho_like.science.periods.grid import PeriodRange
from carpyncho_like.science.periods.search import Modes, search_periods
from carpyncho_like.science.rrlyrae.waves import fourier_basis
from carpyncho_like.science.simulate.variables import PHASES
from training import DATA
from training.real_stars import Templates

# A shape is used only if its amplitude is so many times the scatter about it.
MIN_AMPLITUDE_PER_SCATTER = 5
# A catalogued period is refined within this share of itself.
PERIOD_REACH = 5e-5
REFINING_TRIALS = 41
# The width, in cycles, over which each kind of binary is smoothed.
SMOOTHING = {"contact": 0.014, "semi-detached": 0.009, "detached": 0.005}
# Points further than so many sigmas from a first smoothing are left out of the second.
OUTLIER_SIGMAS = 5
SIGMA_PER_MAD = 1.4826
# The expected size of each harmonic of a pulsator, over its scatter.
PULSATOR_HARMONICS = [2, 0.4, 0.2, 0.1]
SEARCHED = {"Mira": PeriodRange(80, 1000), "delta Scuti": PeriodRange(0.04, 0.3)}
# The Cepheids' periods come from a logarithm with four decimals.
CEPHEID_REACH_DAYS = 0.002


@cache
def real_shapes(name: str) -> Templates:
    """The usable shapes of one of ASAS's types, in V, or of "Cepheid", in K."""
    if name == "Cepheid":
        stars, curves = _read("cepheids-jhk", "classical Cepheid", "K")
        period = best_period_nearby(curves, stars.period.to_numpy(), CEPHEID_REACH_DAYS)
        return _pulsators(curves, period)
    stars, curves = _read("asas", name, "V")
    if name in SMOOTHING:
        return _binaries(curves, stars.period.to_numpy(), SMOOTHING[name])
    curves = curves.where(curves.unclipped())
    periods = SEARCHED[name]
    found = search_periods(curves, Cadence.none(periods.visit_days), Modes.none(0), periods)
    return _pulsators(curves, found.period)


def _read(folder: str, kind: str, band: str) -> tuple[pd.DataFrame, Curves]:
    stars = pd.read_parquet(DATA / folder / "stars.parquet")
    stars = stars[stars.type == kind]
    wanted = [("id", "in", stars.id.tolist()), ("band", "==", band)]
    points = pd.read_parquet(DATA / folder / "light_curves.parquet", filters=wanted)
    star = pd.Index(stars.id).get_indexer(points.id)
    return stars, Curves.from_points(star, points.hmjd, points.mag, points.err, stars=len(stars))


def _pulsators(curves: Curves, period: np.ndarray) -> Templates:
    prior = np.outer(curves.scatter(), PULSATOR_HARMONICS)
    misfit = np.sqrt(fit_series(curves, 1 / period, prior).chi2[:, 0] / curves.counts)
    fit = fit_series(curves.with_errors_scaled(misfit), 1 / period, prior)
    shape = fit.coefficients[:, 0, 1:] @ fourier_basis(PHASES)[: 2 * len(PULSATOR_HARMONICS)]
    return _clear_ones(period, shape, SIGMA_PER_MAD * curves.median(np.abs(fit.residual)))


def _binaries(curves: Curves, period: np.ndarray, smoothing: float) -> Templates:
    shapes = np.empty((len(curves), len(PHASES)))
    scatter = np.empty(len(curves))
    for star in range(len(curves)):
        curve = curves.take(np.array([star]))
        trials = period[star] * (1 + PERIOD_REACH * np.linspace(-1, 1, REFINING_TRIALS))
        days = curve.centred(curve.hmjd)
        misfit = [np.abs(_smooth(days / p, curve.mag, smoothing)[1]).mean() for p in trials]
        cycles = days / trials[np.argmin(misfit)]
        _, residual = _smooth(cycles, curve.mag, smoothing)
        scatter[star] = SIGMA_PER_MAD * np.median(np.abs(residual))
        kept = np.abs(residual) <= OUTLIER_SIGMAS * scatter[star]
        shapes[star], _ = _smooth(cycles[kept], curve.mag[kept], smoothing)
    return _clear_ones(period, shapes, scatter)


def _smooth(cycles: np.ndarray, mag: np.ndarray, width: float) -> tuple[np.ndarray, np.ndarray]:
    """The running mean of a folded curve at PHASES, and each point's residual about it."""
    nodes = len(PHASES)
    node = np.rint(cycles * nodes).astype(int) % nodes
    sums = [np.bincount(node, mag, nodes), np.bincount(node, minlength=nodes).astype(float)]
    total, count = gaussian_filter1d(sums, width * nodes, mode="wrap")
    seen = count > 0
    shape = np.interp(PHASES, PHASES[seen], total[seen] / count[seen], period=1)
    return shape, mag - shape[node]


def _clear_ones(period: np.ndarray, shape: np.ndarray, scatter: np.ndarray) -> Templates:
    is_clear = np.ptp(shape, axis=1) > MIN_AMPLITUDE_PER_SCATTER * scatter
    about_mean = shape - shape.mean(axis=1, keepdims=True)
    return Templates(period[is_clear], about_mean[is_clear])
