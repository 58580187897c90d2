"""Learns RRab shapes from good light curves (Hajdu et al. 2018, section 2)."""

import itertools
import warnings
from collections.abc import Sequence
from typing import TypedDict

import numpy as np
from scipy.special import i0
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Lasso
from sklearn.model_selection import KFold

from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.rrlyrae import huber
from carpyncho_like.science.rrlyrae.shapes import COMPONENTS, Shapes
from carpyncho_like.science.rrlyrae.waves import fourier_basis

PHASES = np.arange(100) / 100
FINE_PHASES = np.arange(1000) / 1000
# How narrow the basis functions are and how strong the LASSO penalty is, and the values to try.
KAPPA = 6.0
ALPHA = 10**-4.5
TRIED_KAPPAS = (3.0, KAPPA, 12.0)
TRIED_ALPHAS = (1e-4, ALPHA, 1e-5)
FOLDS = 5
MIN_U1_MAG = 0.01
# The search for the J shape's terms: its largest set, and the sets of each size that it extends.
MAX_TERMS = 6
LEADING_SETS = 20
# A folded curve: phases and magnitudes.
Folded = tuple[np.ndarray, np.ndarray]


class TermsTrial(TypedDict):
    """A set of terms that predicts the J shape, and its leave-one-out error, for a model's card."""

    terms: list[str]
    rmse: float


class SmoothCurve:
    """A folded curve as a sparse sum of 100 von Mises functions, fitted by LASSO.

    The function centred on the phase c is exp(kappa cos 2 pi (phase - c)) / (2 pi I0(kappa)).
    """

    def __init__(self, curve: Folded, kappa: float = KAPPA, alpha: float = ALPHA) -> None:
        phase, mag = curve
        self._kappa = kappa
        self._lasso = Lasso(alpha, max_iter=2000, precompute=True)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            self._lasso.fit(self._basis(phase), mag)

    def __call__(self, phase: np.ndarray) -> np.ndarray:
        return self._basis(phase) @ self._lasso.coef_ + self._lasso.intercept_

    @property
    def minimum_light(self) -> float:
        """The phase at which the star is faintest."""
        return float(FINE_PHASES[self(FINE_PHASES).argmax()])

    def shape(self, origin: float) -> np.ndarray:
        """Magnitudes about their mean, at 100 phases counted from `origin`."""
        mag = self(PHASES + origin)
        return mag - mag.mean()

    def _basis(self, phase: np.ndarray) -> np.ndarray:
        waves = np.exp(self._kappa * np.cos(2 * np.pi * (phase[:, None] - PHASES)))
        return waves / (2 * np.pi * i0(self._kappa))


def cross_validate(curves: Sequence[Folded]) -> list[dict[str, float]]:
    """The five-fold error of each kappa and alpha, the best first."""
    folds = KFold(FOLDS, shuffle=True, random_state=0)
    trials = []
    for kappa, alpha in itertools.product(TRIED_KAPPAS, TRIED_ALPHAS):
        misses = []
        for phase, mag in curves:
            for train, test in folds.split(phase):
                smooth = SmoothCurve((phase[train], mag[train]), kappa, alpha)
                misses.append(mag[test] - smooth(phase[test]))
        trials.append({"kappa": kappa, "alpha": alpha, "rmse": float(np.concatenate(misses).std())})
    return sorted(trials, key=lambda trial: trial["rmse"])


def principal_shapes(
    aligned: np.ndarray, trim_percent: float = 0
) -> tuple[Shapes, np.ndarray, np.ndarray]:
    """From aligned Ks shapes: the components and bounds, each star's U, and the variance explained.

    Each curve is normalised by itself and the phases are not centred, so the first component is
    the mean shape. The bounds leave out `trim_percent` of the stars at each end, for noisy
    curves. The J shape starts as that of Ks.
    """
    normalised = aligned / aligned.std(axis=1, keepdims=True)
    _, singular, components = np.linalg.svd(normalised, full_matrices=False)
    components = components[:COMPONENTS]
    # Signs are arbitrary: U1 is made positive, and each other component's largest value too.
    for component in components:
        component *= np.sign(component[np.abs(component).argmax()])
    components[0] *= np.sign(components[0] @ aligned.mean(axis=0))

    u = aligned @ components.T
    lower, upper = _bounds(u, trim_percent)
    series = _as_series(components)
    explained = singular**2 / np.sum(singular**2)
    return Shapes(series, series, lower, upper), u, explained


def j_regression(u: np.ndarray, j_shapes: np.ndarray) -> tuple[np.ndarray, float]:
    """The Fourier coefficients that turn U into a J shape, and their leave-one-out error."""
    j_components = np.linalg.lstsq(u, j_shapes)[0]
    return _as_series(j_components), _left_out_error(u, j_shapes)


def left_out_residuals(design: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """In least squares, a star's left-out residual is its residual / (1 - its leverage)."""
    basis = np.linalg.qr(design)[0]
    residual = targets - basis @ (basis.T @ targets)
    leverage = np.sum(basis**2, axis=1, keepdims=True)
    return residual / np.maximum(1 - leverage, 1e-9)


def search_j_terms(period: np.ndarray, u: np.ndarray, j_shapes: np.ndarray) -> list[TermsTrial]:
    """The best set of each size, from one to six products of P and U1 to U4 up to the third order.

    Each size extends the 20 best sets of the last, where the paper tried them all.
    """
    factors = {"P": period, "U1": u[:, 0], "U2": u[:, 1], "U3": u[:, 2], "U4": u[:, 3]}
    terms = {}
    for order in (1, 2, 3):
        for names in itertools.combinations_with_replacement(factors, order):
            terms["*".join(names)] = np.prod([factors[name] for name in names], axis=0)

    def error_of(names: tuple[str, ...]) -> float:
        return _left_out_error(np.array([terms[name] for name in names]).T, j_shapes)

    leaders: list[tuple[str, ...]] = [()]
    best = []
    for _ in range(min(MAX_TERMS, len(u) - 2)):
        grown = set()
        for leader in leaders:
            for term in terms.keys() - leader:
                grown.add(tuple(sorted([*leader, term])))
        leaders = sorted(sorted(grown), key=error_of)[:LEADING_SETS]
        best.append(TermsTrial(terms=list(leaders[0]), rmse=error_of(leaders[0])))
    return best


def borrowed_j_shapes(aligned: np.ndarray, teacher: Shapes) -> np.ndarray:
    """The J shapes that another model predicts for these Ks shapes, at the same phases."""
    stars = len(aligned)
    star = np.repeat(np.arange(stars), len(PHASES))
    # With a period of one day, a phase serves as a time.
    curves = Curves.from_points(star, np.tile(PHASES, stars), aligned.ravel(), np.ones(len(star)))
    fit = huber.fit_from_phases(curves, np.ones(stars), teacher)
    j_shapes = []
    for u, minimum_light in zip(fit.u, fit.epoch, strict=True):
        j_shapes.append(teacher.curves(u, "J", PHASES - minimum_light))
    return np.array(j_shapes)


def _bounds(u: np.ndarray, trim_percent: float) -> tuple[np.ndarray, np.ndarray]:
    """The range of U1 and of the three ratios to it, widened by a tenth at each end."""
    bounded = np.column_stack([u[:, 0], u[:, 1:] / u[:, :1]])
    low, high = np.percentile(bounded, [trim_percent, 100 - trim_percent], axis=0)
    margin = (high - low) / 10
    lower = low - margin
    lower[0] = max(lower[0], MIN_U1_MAG)
    return lower, high + margin


def _as_series(curves: np.ndarray) -> np.ndarray:
    """The Fourier coefficients of curves that are given at PHASES."""
    return np.linalg.lstsq(fourier_basis(PHASES).T, curves.T)[0].T


def _left_out_error(design: np.ndarray, targets: np.ndarray) -> float:
    return float(np.sqrt(np.mean(left_out_residuals(design, targets) ** 2)))
