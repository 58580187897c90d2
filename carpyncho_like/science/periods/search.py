"""The period search: screen a grid for peaks, weigh each on the exact times, refine the best."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.core.fourier import Series, fit_series
from carpyncho_like.science.core.trees import Trees
from carpyncho_like.science.core.visits import ERROR_FLOOR_MAG, Cadence, visit_means
from carpyncho_like.science.periods.false_alarms import log_false_alarm_probability
from carpyncho_like.science.periods.grid import PeriodRange
from carpyncho_like.science.periods.ranking import describe_peaks, score_peaks
from carpyncho_like.science.periods.screen import highest_peaks, shares_cadence

# One more than the coefficients of a constant and three harmonics.
MIN_VISITS = 8
# A scatter below this is rounding error.
MIN_SCATTER_MAG = 1e-9
# How many of the screen's peaks are fitted exactly: for a period, and for `strongest_frequency`.
PEAKS = 20
PEAKS_OF_PLAIN_SEARCH = 5
FINAL_REFINEMENTS = 3

# Priors on the harmonics' coefficients, in units of a star's scatter.
HARMONIC_PRIOR = np.array([1.0, 0.12, 0.06])
# So wide that it is no prior, as in a Lomb-Scargle periodogram.
FREE_SINE = np.array([1e4])
NO_HARMONICS = np.empty(0)

# The priors are weighed against the noise. It is first guessed as this share of a star's variance.
FIRST_NOISE_SHARE = 0.6
# It is then the variance about the highest peak's fit, raised for the noise that the fit absorbed.
NOISE_PER_RESIDUAL_VARIANCE = 1.15
MIN_NOISE_SHARE = 1e-6
# A power of exactly 1 would have no finite false-alarm probability.
MAX_POWER = 1 - 1e-15

# A visit is outlying beyond so many sigmas from the median.
OUTLIER_SIGMAS = 2.5
# A Gaussian's sigma over its median absolute deviation.
SIGMA_PER_MAD = 1.4826


@dataclass(frozen=True)
class Modes:
    """Patterns over a group's visits that each star follows with a strength of its own.

    `shapes` has a row of unit length for each mode; `strength` is its typical coefficient, in
    units of a star's scatter.
    """

    shapes: np.ndarray
    strength: np.ndarray

    @classmethod
    def none(cls, visits: int) -> Self:
        """No modes, for a group with so many visits."""
        return cls(np.empty((0, visits)), np.empty(0))

    def at(self, visit: np.ndarray) -> np.ndarray:
        """The modes' values at these visits; zero at `NO_VISIT`."""
        return self._with_zeros_last.take(visit, axis=1)

    @cached_property
    def _with_zeros_last(self) -> np.ndarray:
        return np.hstack([self.shapes, np.zeros((len(self.shapes), 1))])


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
        """How strongly each star follows each mode, in magnitudes."""
        fourier_terms = 1 + 2 * len(HARMONIC_PRIOR)
        return self.best.coefficients[:, 0, fourier_terms:]


def why_no_period(curves: Curves, periods: PeriodRange) -> np.ndarray:
    """A reason for each star that cannot be searched, and None for the rest."""
    means = visit_means(curves, periods.visit_days)
    reason = np.full(len(curves), None, object)
    reason[_scatter(means) < MIN_SCATTER_MAG] = "all magnitudes are equal"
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
    With n visits, and the fit's chi2 and normal matrix A (both with the priors), the evidence is

        ln Z = -((n - 1) ln chi2 + ln det A) / 2,

    which is the likelihood integrated over the coefficients and over the scale of the errors.

    >>> days = np.random.default_rng(0).uniform(0, 300, 60)
    >>> curve = Curves.from_points(0, days, 14 + 0.1 * np.sin(2 * np.pi * days / 0.55), [0.02] * 60)
    >>> periods = PeriodRange(0.2, 10)
    >>> found = search_periods(curve, Cadence.none(periods.visit_days), Modes.none(0), periods)
    >>> found.period.round(3).tolist()
    [0.55]
    """
    means = softened(visit_means(curves, periods.visit_days))
    model = _Model(_scatter(means), modes.at(cadence.locate(means.hmjd)), modes.strength)

    # Screen the grid, with the modes taken out.
    means = _with_noise(means, FIRST_NOISE_SHARE * model.scatter**2)
    without_modes = means.with_mag(model.fit_without_period(means).residual)
    peaks = highest_peaks(without_modes, cadence, periods, PEAKS)

    # The highest peak tells the noise better.
    residual = model.fit(means, peaks[:, 0]).residual
    noise = NOISE_PER_RESIDUAL_VARIANCE * means.mean(residual**2, means.weight)
    means = _with_noise(means, np.maximum(noise, MIN_NOISE_SHARE * model.scatter**2))

    # Weigh every peak, and choose one.
    fits = model.fit(means, peaks, refinements=1)
    evidence = -0.5 * ((means.counts[:, None] - 1) * np.log(fits.chi2) + fits.log_determinant)
    described = describe_peaks(fits, evidence, amplitude_error=np.sqrt(2 * noise / means.counts))
    score = score_peaks(described, ranker)
    stars = np.arange(len(means))
    choice = score.argmax(axis=1)
    best = model.fit(means, fits.frequency[stars, choice], refinements=FINAL_REFINEMENTS)
    low, high = periods.min_frequency, periods.max_frequency
    frequency = np.clip(best.frequency[:, 0], low, high)

    # The rival is the best of the peaks that are not the chosen one over again.
    peak_width = 1 / means.span_days
    distinct = np.abs(fits.frequency - frequency[:, None]) > peak_width[:, None]
    has_rival = distinct.any(axis=1)
    rival = np.where(distinct, score, -np.inf).argmax(axis=1)
    rival_frequency = np.clip(fits.frequency[stars, rival], low, high)
    rival_margin = evidence[stars, choice] - evidence[stars, rival]

    power = model.power(means, frequency)
    return Periods(
        period=1 / frequency,
        power=power,
        log_fap=log_false_alarm_probability(means, power, high),
        rival_period=np.where(has_rival, 1 / rival_frequency, np.nan),
        rival_margin=np.where(has_rival, rival_margin, np.nan),
        on_edge=np.minimum(frequency - low, high - frequency) < peak_width / 2,
        shared=shares_cadence(means, cadence),
        means=means,
        best=best,
        peaks=described,
    )


def power_at(means: Curves, frequency: np.ndarray) -> np.ndarray:
    """The Lomb-Scargle power of visit means that have no trends, at each star's frequency."""
    no_modes = _Model(_scatter(means), np.empty((0, len(means.mag))), np.empty(0))
    return no_modes.power(softened(means), frequency)


def strongest_frequency(curves: Curves, cadence: Cadence, periods: PeriodRange) -> np.ndarray:
    """The top of each star's periodogram, with no modes and no harmonics."""
    means = visit_means(curves, periods.visit_days)
    scatter = np.maximum(_scatter(means), MIN_SCATTER_MAG)
    prior = scatter[:, None]
    means = _with_noise(means, FIRST_NOISE_SHARE * scatter**2)
    peaks = highest_peaks(means, cadence, periods, PEAKS_OF_PLAIN_SEARCH, coarse=True)
    fits = fit_series(means, peaks, prior, refinements=1)
    frequency = fits.frequency[np.arange(len(means)), fits.chi2.argmin(axis=1)]
    frequency = fit_series(means, frequency, prior, refinements=1).frequency[:, 0]
    return np.clip(frequency, periods.min_frequency, periods.max_frequency)


@dataclass(frozen=True)
class _Model:
    """Harmonics plus the group's modes, with priors in proportion to each star's scatter."""

    scatter: np.ndarray
    mode_values: np.ndarray
    mode_strength: np.ndarray

    def fit(
        self,
        means: Curves,
        frequency: np.ndarray,
        harmonics: np.ndarray = HARMONIC_PRIOR,
        refinements: int = 0,
    ) -> Series:
        return fit_series(
            means,
            frequency,
            harmonic_prior=self.scatter[:, None] * harmonics,
            regressors=self.mode_values,
            regressor_prior=self.scatter[:, None] * self.mode_strength,
            refinements=refinements,
        )

    def fit_without_period(self, means: Curves) -> Series:
        return self.fit(means, np.zeros(len(means)), NO_HARMONICS)

    def power(self, means: Curves, frequency: np.ndarray) -> np.ndarray:
        """The share of the variance left by the modes that a plain sine explains."""
        unexplained = (
            self.fit(means, frequency, FREE_SINE).chi2 / self.fit_without_period(means).chi2
        )
        return np.clip(1 - unexplained[:, 0], 0, MAX_POWER)


def softened(means: Curves) -> Curves:
    """Outlying visits get larger errors, so that a few of them cannot make or spoil a peak."""
    distance = np.abs(means.mag - means.spread(means.median(means.mag)))
    limit = np.maximum(
        means.spread(OUTLIER_SIGMAS * SIGMA_PER_MAD * means.median(distance)), ERROR_FLOOR_MAG
    )
    return means.with_err(means.err * np.maximum(1, distance / limit))


def _scatter(means: Curves) -> np.ndarray:
    return means.scatter(weights=means.weight)


def _with_noise(means: Curves, variance: np.ndarray) -> Curves:
    """The same relative errors, scaled so that a typical point has this variance."""
    return means.with_errors_scaled(np.sqrt(variance * means.mean(means.weight)))
