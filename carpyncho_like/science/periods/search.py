"""The period search: screen a grid for peaks, weigh each on the exact times, refine the best."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import gammaln

from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.core.fourier import Series, fit_series
from carpyncho_like.science.core.trees import Trees
from carpyncho_like.science.core.visits import ERROR_FLOOR_MAG, Cadence, visit_means
from carpyncho_like.science.periods.grid import PeriodRange
from carpyncho_like.science.periods.screen import highest_peaks, shares_cadence

MIN_VISITS = 8
SIDEREAL_FREQUENCY = 1.0027379
PEAKS = 20
# Peaks whose log evidence is further than this behind the best are never chosen.
CLOSE_EVIDENCE = 8
# Expected size of the first three harmonics' coefficients, in units of a star's scatter.
HARMONIC_PRIOR = np.array([1.0, 0.12, 0.06])


@dataclass(frozen=True)
class Modes:
    """Patterns over a group's visits that each star follows with a strength of its own.

    `shapes` has a row of unit length for each mode; `strength` is its typical coefficient, in
    units of a star's scatter.
    """

    shapes: np.ndarray
    strength: np.ndarray

    def at(self, visit: np.ndarray) -> np.ndarray:
        """The modes' values at these visits; zero at visit -1."""
        return np.pad(self.shapes, ((0, 0), (0, 1)))[:, visit]


@dataclass(frozen=True)
class Periods:
    """What the search found, with a row for each star.

    `best` is the fit to the visit means, `means`, at the period; its last coefficients are those
    of the modes. `rival_margin` is the natural log of the evidence against the rival
    period, which is negative where the ranker overruled it. `peaks` is what a ranker sees.
    """

    period: np.ndarray
    power: np.ndarray
    log_fap: np.ndarray
    rival_period: np.ndarray
    rival_margin: np.ndarray
    on_edge: np.ndarray
    shared: np.ndarray
    means: Curves
    best: Series
    peaks: np.ndarray

    @property
    def mode_coefficients(self) -> np.ndarray:
        return self.best.coefficients[:, 0, 1 + 2 * len(HARMONIC_PRIOR) :]


def why_no_period(curves: Curves, periods: PeriodRange) -> np.ndarray:
    """A reason for each star that cannot be searched, and None for the rest."""
    means = visit_means(curves, periods.visit_days)
    reason = np.full(len(curves), None, object)
    reason[_scatter(means) < 1e-9] = "all magnitudes are equal"
    for star in np.flatnonzero(means.counts < MIN_VISITS):
        reason[star] = f"{means.counts[star]} distinct times; a period needs {MIN_VISITS}"
    return reason


def search_periods(
    curves: Curves,
    cadence: Cadence,
    modes: Modes,
    periods: PeriodRange,
    ranker: Trees | None = None,
) -> Periods:
    """Find each star's period, fitting the group's modes along with every trial frequency.

    The peak with most evidence wins. Where others come close, a `ranker` chooses among them.
    """
    means = _softened(visit_means(curves, periods.visit_days))
    scatter = _scatter(means)[:, None]
    regressors = modes.at(cadence.locate(means.hmjd))

    def fit(frequency: np.ndarray, harmonics: np.ndarray, refinements: int = 0) -> Series:
        priors = scatter * harmonics, regressors, scatter * modes.strength
        return fit_series(means, frequency, *priors, refinements=refinements)

    # The priors are weighed against the noise, which each fit estimates better than the last.
    no_period = np.zeros(len(means)), np.empty(0)
    means = _with_noise(means, 0.6 * scatter[:, 0] ** 2)
    peaks = highest_peaks(means.with_mag(fit(*no_period).residual), cadence, periods, PEAKS)
    residual = fit(peaks[:, 0], HARMONIC_PRIOR).residual
    noise = 1.15 * means.mean(residual**2, means.err**-2)
    means = _with_noise(means, np.maximum(noise, 1e-6 * scatter[:, 0] ** 2))

    rivals = fit(peaks, HARMONIC_PRIOR, refinements=1)
    evidence = -0.5 * ((means.counts[:, None] - 1) * np.log(rivals.chi2) + rivals.log_determinant)
    behind = evidence.max(axis=1, keepdims=True) - evidence
    described = _describe(rivals, behind, means, noise)
    score = -behind
    if ranker is not None:
        close = behind < CLOSE_EVIDENCE
        close &= close.sum(axis=1, keepdims=True) > 1
        score = score - 100 * (close.any(axis=1, keepdims=True) & ~close)
        score[close] = ranker.score(described[close])[:, 0]
    stars = np.arange(len(means))
    choice = score.argmax(axis=1)
    best = fit(rivals.frequency[stars, choice], HARMONIC_PRIOR, refinements=3)
    low, high = 1 / periods.max_days, 1 / periods.min_days
    frequency = np.clip(best.frequency[:, 0], low, high)
    resolution = 1 / means.span_days

    distinct = np.abs(rivals.frequency - frequency[:, None]) > resolution[:, None]
    rival = np.where(distinct, score, -np.inf).argmax(axis=1)
    has_rival = np.where(distinct.any(axis=1), 1, np.nan)
    unexplained = fit(frequency, np.array([1e4])).chi2 / fit(*no_period).chi2
    power = np.clip(1 - unexplained[:, 0], 0, 1 - 1e-15)
    return Periods(
        period=1 / frequency,
        power=power,
        log_fap=log_false_alarm_probability(means, power, high),
        rival_period=has_rival / np.clip(rivals.frequency[stars, rival], low, high),
        rival_margin=has_rival * (evidence[stars, choice] - evidence[stars, rival]),
        on_edge=np.minimum(frequency - low, high - frequency) < resolution / 2,
        shared=shares_cadence(means, cadence),
        means=means,
        best=best,
        peaks=described,
    )


def strongest_frequency(curves: Curves, cadence: Cadence, periods: PeriodRange) -> np.ndarray:
    """The top of each star's periodogram, with no modes and no harmonics."""
    means = visit_means(curves, periods.visit_days)
    scatter = np.maximum(_scatter(means), 1e-9)
    means = _with_noise(means, 0.6 * scatter**2)
    peaks = highest_peaks(means, cadence, periods, 5, coarse=True)
    fits = fit_series(means, peaks, scatter[:, None], refinements=1)
    frequency = fits.frequency[np.arange(len(means)), fits.chi2.argmin(axis=1)]
    frequency = fit_series(means, frequency, scatter[:, None], refinements=1).frequency[:, 0]
    return np.clip(frequency, 1 / periods.max_days, 1 / periods.min_days)


def log_false_alarm_probability(
    means: Curves, power: np.ndarray, max_frequency: float
) -> np.ndarray:
    """log10 of the chance that noise gives such a peak anywhere in the band (Baluev 2008)."""
    weight, n = means.err**-2, means.counts
    days = means.hmjd - means.spread(means.mean(means.hmjd, weight))
    bandwidth = max_frequency * np.sqrt(4 * np.pi * means.mean(days**2, weight))
    log_single = 0.5 * (n - 3) * np.log1p(-power)
    log_crossings = (
        gammaln((n - 1) / 2)
        - gammaln((n - 2) / 2)
        + 0.5 * (n - 4) * np.log1p(-power)
        + np.log(bandwidth * np.sqrt(np.maximum(power, 1e-300)))
    )
    probability = -np.expm1(-np.exp(log_crossings)) + np.exp(log_single - np.exp(log_crossings))
    exact = np.log(np.clip(probability, 1e-300, 1))
    tiny = np.logaddexp(log_single, log_crossings)
    return np.where(tiny < -30, tiny, exact) / np.log(10)


def _describe(peaks: Series, behind: np.ndarray, means: Curves, noise: np.ndarray) -> np.ndarray:
    """For each star and peak: its frequency, its evidence, and the size and shape of its wave."""
    amplitude = peaks.amplitude(1)
    error = np.sqrt(2 * noise / means.counts)[:, None] + 1e-9
    second = peaks.amplitude(2) / error * np.exp(1j * peaks.relative_phase(2))
    third = peaks.amplitude(3) / error * np.exp(1j * peaks.relative_phase(3))
    columns = (
        *(
            peaks.frequency,
            behind,
            np.sort(behind, axis=1)[:, 1:2],
            alias_distance(peaks.frequency),
        ),
        *(amplitude, amplitude / error, second.real, second.imag, third.real, third.imag),
    )
    return np.stack(np.broadcast_arrays(*columns), axis=-1)


def alias_distance(frequency: np.ndarray) -> np.ndarray:
    """From the nearest whole number of cycles in a sidereal day, where slow drifts show."""
    return np.abs(frequency - np.rint(frequency / SIDEREAL_FREQUENCY) * SIDEREAL_FREQUENCY)


def _softened(means: Curves) -> Curves:
    """Outlying visits get larger errors, so that a few of them cannot make or spoil a peak."""
    distance = np.abs(means.mag - means.spread(means.median(means.mag)))
    limit = np.maximum(means.spread(2.5 * 1.4826 * means.median(distance)), ERROR_FLOOR_MAG)
    return replace(means, err=means.err * np.maximum(1, distance / limit))


def _scatter(means: Curves) -> np.ndarray:
    weight = means.err**-2
    deviation = means.mag - means.spread(means.mean(means.mag, weight))
    return np.sqrt(means.mean(deviation**2, weight))


def _with_noise(means: Curves, variance: np.ndarray) -> Curves:
    """The same relative errors, scaled so that a typical point has this variance."""
    return replace(
        means, err=means.err * means.spread(np.sqrt(variance * means.mean(means.err**-2)))
    )
