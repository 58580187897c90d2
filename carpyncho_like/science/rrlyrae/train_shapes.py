"""Learns RRab shapes from good light curves (Hajdu et al. 2018, section 2)."""

import itertools
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import i0
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Lasso
from sklearn.model_selection import KFold

from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.rrlyrae import huber as huber_fit
from carpyncho_like.science.rrlyrae.shapes import COMPONENTS, Shapes, fourier_basis

PHASES = np.arange(100) / 100
KAPPA, ALPHA = 6.0, 10**-4.5
MAX_TERMS = 6
# A folded curve: phases and magnitudes.
Folded = tuple[np.ndarray, np.ndarray]


class SmoothCurve:
    """A sparse sum of 100 von Mises functions, fitted by LASSO."""

    def __init__(self, curve: Folded, kappa: float = KAPPA, alpha: float = ALPHA) -> None:
        self._kappa = kappa
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            self._fit = Lasso(alpha, max_iter=2000, precompute=True).fit(
                self._basis(curve[0]), curve[1]
            )

    def __call__(self, phase: np.ndarray) -> np.ndarray:
        return self._basis(phase) @ self._fit.coef_ + self._fit.intercept_

    @property
    def minimum_light(self) -> float:
        fine = np.arange(1000) / 1000
        return float(fine[self(fine).argmax()])

    def shape(self, origin: float) -> np.ndarray:
        """Magnitudes about their mean, at 100 phases counted from `origin`."""
        mag = self(PHASES + origin)
        return mag - mag.mean()

    def _basis(self, phase: np.ndarray) -> np.ndarray:
        waves = np.exp(self._kappa * np.cos(2 * np.pi * (phase[:, None] - PHASES)))
        return waves / (2 * np.pi * i0(self._kappa))


def cross_validate(curves: Sequence[Folded]) -> list[dict[str, float]]:
    """The five-fold error of each kappa and alpha, the best first."""
    trials = []
    for kappa, alpha in itertools.product((3.0, 6.0, 12.0), (1e-4, ALPHA, 1e-5)):
        misses = [
            mag[test] - SmoothCurve((phase[rest], mag[rest]), kappa, alpha)(phase[test])
            for phase, mag in curves
            for rest, test in KFold(5, shuffle=True, random_state=0).split(phase)
        ]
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
    _, singular, components = np.linalg.svd(aligned / aligned.std(axis=1, keepdims=True), False)
    components = components[:COMPONENTS]
    # Signs are arbitrary: U1 is made positive, and each other component's largest value too.
    components *= np.sign(components[range(COMPONENTS), np.abs(components).argmax(axis=1)])[:, None]
    components[0] *= np.sign(components[0] @ aligned.mean(axis=0))
    u = aligned @ components.T
    limited = np.c_[u[:, 0], u[:, 1:] / u[:, :1]]
    low, high = np.percentile(limited, [trim_percent, 100 - trim_percent], axis=0)
    margin = (high - low) / 10
    series = _as_series(components)
    lower = np.maximum(low - margin, [0.01, -np.inf, -np.inf, -np.inf])
    shapes = Shapes(series, series, lower, high + margin)
    return shapes, u, singular**2 / np.sum(singular**2)


def j_regression(u: np.ndarray, j_shapes: np.ndarray) -> tuple[np.ndarray, float]:
    """The Fourier coefficients that turn U into a J shape, and their leave-one-out error."""
    return _as_series(np.linalg.lstsq(u, j_shapes)[0]), _left_out_error(u, j_shapes)


def search_j_terms(period: np.ndarray, u: np.ndarray, j_shapes: np.ndarray) -> list[dict[str, Any]]:
    """The best set of one to six products of P and U1 to U4, up to the third order.

    Each size extends the 20 best sets of the last, where the paper tried them all.
    """
    values = dict(zip(("P", "U1", "U2", "U3", "U4"), (period, *u.T), strict=True))
    terms = {
        "*".join(names): np.prod([values[name] for name in names], axis=0)
        for order in (1, 2, 3)
        for names in itertools.combinations_with_replacement(values, order)
    }
    leaders: list[tuple[str, ...]] = [()]
    best = []
    for _ in range(min(MAX_TERMS, len(u) - 2)):
        grown = {tuple(sorted({*old, new})) for old in leaders for new in terms if new not in old}
        ranked = sorted(
            (_left_out_error(np.array([terms[t] for t in s]).T, j_shapes), s) for s in grown
        )
        leaders = [names for _, names in ranked[:20]]
        best.append({"terms": list(ranked[0][1]), "rmse": ranked[0][0]})
    return best


def borrowed_j_shapes(aligned: np.ndarray, teacher: Shapes) -> np.ndarray:
    """The J shapes that another model predicts for these Ks shapes, at the same phases."""
    star = np.repeat(np.arange(len(aligned)), len(PHASES))
    curves = Curves.from_points(
        star, np.tile(PHASES, len(aligned)), aligned.ravel(), np.ones(len(star))
    )
    fit = huber_fit.fit_from_phases(curves, np.ones(len(aligned)), teacher, 12)
    return np.array(
        [teacher.curves(u, "J", PHASES - at) for u, at in zip(fit.u, fit.epoch, strict=True)]
    )


def _as_series(curves: np.ndarray) -> np.ndarray:
    return np.linalg.lstsq(fourier_basis(PHASES).T, curves.T)[0].T


def _left_out_error(design: np.ndarray, targets: np.ndarray) -> float:
    """Least squares gives each star's left-out residual without a refit."""
    basis = np.linalg.qr(design)[0]
    residual = targets - basis @ (basis.T @ targets)
    leverage = np.sum(basis**2, axis=1, keepdims=True)
    return float(np.sqrt(np.mean((residual / np.maximum(1 - leverage, 1e-9)) ** 2)))
