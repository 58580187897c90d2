"""Weighs every account of each star, and finds the period that each periodic one would give."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.core.fourier import fit_series
from carpyncho_like.science.core.kernels import kernel
from carpyncho_like.science.core.visits import Cadence
from carpyncho_like.science.evidence import templates
from carpyncho_like.science.evidence.accounts import (
    Account,
    LogNormal,
    PeriodPrior,
    log_density,
    periodic_accounts,
)
from carpyncho_like.science.evidence.aperiodic import blended_evidence, irregular_evidence
from carpyncho_like.science.evidence.peaks import Peaks, find_peaks, only_dips
from carpyncho_like.science.evidence.template_fit import (
    ABSORBED_VISITS,
    EVIDENCE_DECIMALS,
    Fits,
    Shape,
    Trials,
    Visits,
    fit_template,
)
from carpyncho_like.science.evidence.templates import Template
from carpyncho_like.science.periods.grid import PeriodRange
from carpyncho_like.science.periods.search import Modes, softened
from carpyncho_like.science.rrlyrae.shapes import Shapes

Columns = dict[str, np.ndarray]

# A star may vary if its peak's false-alarm probability is under 3%, ...
GATE_LOG_FAP = -1.5
# ... if its scale s as a constant star is over that for its visits (most have 0.6), ...
GATE_VISITS = (20, 70)
GATE_SCALES = (0.85, 1.1)
# ... or if it has so many more outlying visits on one side than on the other. A visit counts
# more as it goes from the first of these distances to the second.
MIN_LOPSIDED_VISITS = 2.5
OUTLIER_SIGMAS = (2, 4)

MIN_SCATTER_MAG = 0.001
# A fit looks for its frequency within about this share of a peak's width, 1 / span.
REACH_IN_PEAK_WIDTHS = 0.4
# A fit starts with noise of this share of the star's scatter.
FIRST_NOISE_SHARE = 0.6
# The evidence of an account that has no possible period in the range searched.
LOWEST_EVIDENCE = -100.0
# Two periods are rivals if they drift so many cycles apart over the span.
MIN_DRIFT_CYCLES = 0.5
# A star without a rival period has this margin.
HIGHEST_MARGIN = 100.0

EVENT_AMPLITUDE_MAG = LogNormal(0.6, 1)
# Events are tried at the brightest few visits, with these half widths.
EVENT_CENTRES = 3
EVENT_WIDTHS_DAYS = (4.0, 15.0, 60.0, 200.0)
# A fit may change an event's width by about this share.
EVENT_WIDTH_REACH = 0.35


@dataclass(frozen=True)
class Stars:
    """Unclipped visit means, in the forms that the fits and the screens need."""

    means: Curves
    cadence: Cadence
    modes: Modes
    detrended: Curves
    softened_detrended: Curves
    visits: Visits
    scatter_mag: np.ndarray
    first_scale: np.ndarray

    @cached_property
    def constant(self) -> Fits:
        """The fit of a constant star."""
        zero = np.zeros((len(self.means), 1))
        unit = np.ones(len(self.means))
        trial = Trials(zero, zero, zero, zero, amplitude=unit, scale=self.first_scale)
        return self.fit(templates.flat(), LogNormal(1, 1), trial)

    def take(self, stars: np.ndarray) -> "Stars":
        """The stars at these indices."""
        means = self.means.take(stars)
        return self if means is self.means else prepare(means, self.cadence, self.modes)

    def fit(self, template: Template, prior: LogNormal, trials: Trials) -> Fits:
        """Fit a template, whose amplitude has this prior."""
        is_flat = template.scatter == 0
        absorbed_visits = 1.0 if is_flat else ABSORBED_VISITS
        median, sigma = float(prior.median), float(prior.sigma)
        shape = Shape(template.table, template.is_periodic, median, sigma, absorbed_visits)
        return fit_template(self.visits, shape, trials)


class _Chosen(NamedTuple):
    """Peaks to try, in the star's own cycles. The `log_prior` of a place without one is -inf."""

    frequency: np.ndarray
    faint_phase: np.ndarray
    log_prior: np.ndarray


def weigh_accounts(
    stars: Stars,
    periods: PeriodRange,
    shapes: Shapes,
    known_frequency: np.ndarray | None = None,
) -> Columns:
    """The evidence of each account against a constant star, and what each periodic one found.

    A star with a `known_frequency` that is not NaN is tried only at that peak, its half and its
    double.

    >>> from carpyncho_like.formats.store.model_files import FEATURE_MODELS
    >>> from carpyncho_like.science.features.measure import FeatureModels
    >>> days = np.random.default_rng(0).uniform(0, 300, 60)
    >>> wave = np.cos(2 * np.pi * days / 0.2)
    >>> binary = Curves.from_points(0, days, 14 + 0.2 * wave + 0.05 * wave**2, [0.02] * 60)
    >>> shapes = FEATURE_MODELS.load(FeatureModels).shapes
    >>> stars = prepare(binary, Cadence.none(0.005), Modes.none(0))
    >>> found = weigh_accounts(stars, PeriodRange(0.1, 9), shapes)
    >>> print(found["period_contact"].round(3), found["evidence_contact"] > 20)
    [0.4] [ True]
    """
    means, cadence, constant = stars.means, stars.cadence, stars.constant
    if known_frequency is None:
        known_frequency = np.full(len(means), np.nan)
    waves = find_peaks(stars.softened_detrended, cadence, periods, known_frequency)
    dips = find_peaks(only_dips(stars.detrended), cadence, periods, known_frequency)

    columns = {"scatter_constant": constant.scale[:, 0]}
    for name, account in periodic_accounts(shapes).items():
        fits = _fit_account(stars, account, waves, dips)
        # A fit may have slid beyond the longest period that was asked for.
        lowest = periods.min_frequency / max(account.harmonics)
        np.maximum(fits.frequency, lowest, out=fits.frequency)
        found = _summarise(fits, constant, means.span_days * max(account.harmonics))
        columns |= {f"{quantity}_{name}": values for quantity, values in found.items()}

    columns["evidence_event"] = _against(_fit_event(stars), constant)
    # These two fit no modes, so they are first weighed against a constant that fits none either.
    without_modes = stars.visits._replace(modes=stars.visits.modes[:0])
    plain = replace(stars, visits=without_modes).constant if len(stars.visits.modes) else constant
    cost_of_no_modes = _against(plain, constant)
    for name, evidence in {"blended": blended_evidence, "irregular": irregular_evidence}.items():
        of_account = evidence(without_modes).round(EVIDENCE_DECIMALS)
        columns[f"evidence_{name}"] = of_account + cost_of_no_modes
    return columns


def may_vary(stars: Stars, log_fap: np.ndarray) -> np.ndarray:
    """Which stars are worth weighing. Any one sign will do: a peak, scatter, or lopsided outliers.

    With few visits a periodogram shows little, so less scatter is asked for.
    """
    means = stars.means
    scale = stars.constant.scale[:, 0]
    lowest_scale = np.interp(means.counts, GATE_VISITS, GATE_SCALES)

    deviation = stars.detrended.mag - means.spread(means.median(stars.detrended.mag))
    sigmas = deviation / (means.err * means.spread(scale))
    dips = means.sum(np.interp(sigmas, OUTLIER_SIGMAS, (0, 1)))
    flares = means.sum(np.interp(-sigmas, OUTLIER_SIGMAS, (0, 1)))
    is_lopsided = np.abs(dips - flares) >= MIN_LOPSIDED_VISITS
    return (log_fap < GATE_LOG_FAP) | (scale > lowest_scale) | is_lopsided


def prepare(means: Curves, cadence: Cadence, modes: Modes) -> Stars:
    """Make one group's unclipped visit means ready to be weighed."""
    soft = softened(means)
    scatter_mag = np.maximum(soft.scatter(weights=soft.weight), MIN_SCATTER_MAG)
    mode_rows = modes.at(cadence.locate(means.hmjd)) * modes.strength[:, None]
    visits = Visits(
        starts=means.starts,
        days=means.centred(means.hmjd),
        mag=means.mag - means.spread(means.median(means.mag)),
        weight=means.weight,
        modes=np.ascontiguousarray(mode_rows * means.spread(scatter_mag)),
    )
    first_scale = FIRST_NOISE_SHARE * scatter_mag * np.sqrt(means.mean(visits.weight))
    trend_mag = _trend(soft, visits.modes, first_scale)
    return Stars(
        means=means,
        cadence=cadence,
        modes=modes,
        detrended=means.with_mag(means.mag - trend_mag),
        softened_detrended=soft.with_mag(soft.mag - trend_mag),
        visits=visits,
        scatter_mag=scatter_mag,
        first_scale=first_scale,
    )


def _trend(means: Curves, mode_rows: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """The part of each visit that the modes explain, if the star is constant."""
    no_frequency = np.zeros(len(means))
    no_harmonics = np.empty((len(means), 0))
    one_sigma = np.ones((len(means), len(mode_rows)))
    noisy = means.with_errors_scaled(scale)
    fit = fit_series(noisy, no_frequency, no_harmonics, mode_rows, one_sigma)
    return means.mag - fit.residual


def _fit_account(stars: Stars, account: Account, waves: Peaks, dips: Peaks) -> Fits:
    """Every template at every peak that is worth trying, side by side."""
    reach = REACH_IN_PEAK_WIDTHS / stars.means.span_days[:, None]
    # A shape that repeats within its cycle fits equally well at each repeat.
    repeats = max(account.harmonics)
    fits = []
    for harmonic in account.harmonics:
        chosen = [_most_promising(waves, account, harmonic, account.wave_trials)]
        if account.dip_trials:
            chosen.append(_most_promising(dips, account, harmonic, account.dip_trials))
        frequency, faint_phase, of_period = map(_side_by_side, zip(*chosen, strict=True))
        sigma = np.minimum(reach / harmonic, frequency / 4)
        share = sigma * (math.sqrt(2 * math.pi) * repeats / len(account.templates))
        log_prior = of_period + np.log(share)
        for template, own_phase in zip(account.templates, account.faint_phases, strict=True):
            phase = own_phase - faint_phase
            amplitude = stars.scatter_mag / template.scatter
            for amplitude_mag, amplitude_share in account.amplitudes_mag.items():
                shared = log_prior + math.log(amplitude_share)
                trials = Trials(frequency, sigma, phase, shared, amplitude, stars.first_scale)
                fits.append(stars.fit(template, amplitude_mag, trials))
    return Fits(*map(_side_by_side, zip(*fits, strict=True)))


def _side_by_side(trials: Sequence[np.ndarray]) -> np.ndarray:
    return trials[0] if len(trials) == 1 else np.concatenate(trials, axis=1)


def _most_promising(peaks: Peaks, account: Account, harmonic: int, count: int) -> _Chosen:
    """The peaks whose sines fit best, given how likely the account finds their periods."""
    chosen = _Chosen(*np.empty((3, len(peaks.frequency), count)))
    _choose(peaks, harmonic, account.period_prior, chosen)
    return chosen


@kernel
def _choose(peaks: Peaks, harmonic: int, prior: PeriodPrior, chosen: _Chosen) -> None:
    stars, places = peaks.frequency.shape
    log_prior, promise = np.empty(places), np.empty(places)
    for star in range(stars):
        for place in range(places):
            log_prior[place] = log_density(prior, peaks.frequency[star, place] / harmonic)
            promise[place] = peaks.evidence[star, place] + log_prior[place]
        for trial in range(chosen.frequency.shape[1]):
            best = 0
            for place in range(places):
                if promise[place] > promise[best]:
                    best = place
            chosen.frequency[star, trial] = peaks.frequency[star, best] / harmonic
            chosen.faint_phase[star, trial] = peaks.faint_phase[star, best] / harmonic
            chosen.log_prior[star, trial] = log_prior[best] if promise[best] > -np.inf else -np.inf
            promise[best] = -np.inf


def _fit_event(stars: Stars) -> Fits:
    """One brightening. To the fit it is a cycle that does not repeat."""
    means = stars.means
    brightest_first = np.lexsort((means.mag, means.star))
    brightest = brightest_first[means.starts[:-1, None] + np.arange(EVENT_CENTRES)]
    centre_days = np.repeat(stars.visits.days[brightest], len(EVENT_WIDTHS_DAYS), axis=1)
    width_days = np.tile(EVENT_WIDTHS_DAYS, brightest.shape)
    frequency = 1 / (templates.EVENT_WIDTHS * width_days)
    trials = Trials(
        frequency=frequency,
        frequency_sigma=EVENT_WIDTH_REACH * frequency,
        phase=0.5 - centre_days * frequency,
        log_prior=np.full(frequency.shape, -np.log(frequency.shape[1])),
        amplitude=stars.scatter_mag - stars.visits.mag[brightest[:, 0]],
        scale=stars.first_scale,
    )
    return stars.fit(templates.event(), EVENT_AMPLITUDE_MAG, trials)


def _against(fits: Fits, constant: Fits) -> np.ndarray:
    """ln of the evidence of all trials together, over that of a constant."""
    relative = np.maximum(fits.evidence - constant.evidence, LOWEST_EVIDENCE)
    return np.logaddexp.reduce(relative, axis=1)


def _summarise(fits: Fits, constant: Fits, cycles_per_frequency: np.ndarray) -> Columns:
    """What an account found: its evidence, and the values of its best trial and of the rival."""
    period, amplitude, scatter, rival, margin = _best_and_rival(fits, cycles_per_frequency)
    return {
        "evidence": _against(fits, constant),
        "period": period,
        "amplitude": amplitude,
        "scatter": scatter,
        "rival": rival,
        "margin": margin,
    }


@kernel
def _best_and_rival(fits: Fits, cycles_per_frequency: np.ndarray) -> np.ndarray:
    """Rows of the best trial's period, amplitude and scale, and of its rival's period and margin.

    The rival is the best trial that has drifted a cycle from the best over the span.
    """
    evidence, frequency = fits.evidence, fits.frequency
    found = np.empty((5, len(evidence)))
    for star in range(len(evidence)):
        best = 0
        for trial in range(evidence.shape[1]):
            if evidence[star, trial] > evidence[star, best]:
                best = trial
        rival_period, rival_evidence = np.nan, -np.inf
        for trial in range(evidence.shape[1]):
            drift = abs(frequency[star, trial] - frequency[star, best]) * cycles_per_frequency[star]
            if drift > MIN_DRIFT_CYCLES and evidence[star, trial] > rival_evidence:
                rival_period, rival_evidence = 1 / frequency[star, trial], evidence[star, trial]
        was_tried = evidence[star, best] > -np.inf
        margin = evidence[star, best] - rival_evidence if was_tried else np.inf
        found[0, star] = 1 / frequency[star, best] if was_tried else np.nan
        found[1, star] = fits.amplitude[star, best]
        found[2, star] = fits.scale[star, best]
        found[3, star] = rival_period
        found[4, star] = min(margin, HIGHEST_MARGIN)
    return found
