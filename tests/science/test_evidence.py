import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats

from carpyncho_like.formats.store.model_files import FEATURE_MODELS
from carpyncho_like.science.classify.decision import DECISION_NEEDS, decide
from carpyncho_like.science.classify.var_types import CLASSES
from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.core.visits import VISIT_DAYS, Cadence
from carpyncho_like.science.evidence import template_fit, templates
from carpyncho_like.science.evidence.accounts import log_density, periodic_accounts
from carpyncho_like.science.evidence.names import PERIODIC_ACCOUNTS
from carpyncho_like.science.evidence.weigh import may_vary, prepare, weigh_accounts
from carpyncho_like.science.features.measure import FeatureModels
from carpyncho_like.science.periods.grid import PeriodRange
from carpyncho_like.science.periods.search import Modes

SHAPES = FEATURE_MODELS.load(FeatureModels).shapes
NO_CADENCE = Cadence.none(VISIT_DAYS)
ERROR_MAG = 0.03


def nights(visits, seed=0):
    """Five seasons, seen for a few hours around one sidereal time."""
    rng = np.random.default_rng(seed)
    day = rng.integers(5, size=visits) * 365 + rng.integers(200, size=visits)
    return np.sort(55300 + (day + rng.uniform(0, 0.25, visits)) / 1.0027379)


def curve(signal, visits=70, seed=0):
    days = nights(visits, seed)
    noise = np.random.default_rng(seed + 1).normal(0, 0.02, visits)
    return Curves.from_points(0, days, 14 + signal(days) + noise, np.full(visits, ERROR_MAG))


def alone(curves):
    return prepare(curves, NO_CADENCE, Modes.none(0))


def weigh(star):
    found = weigh_accounts(alone(star), PeriodRange(0.1, 1000), SHAPES)
    return pd.DataFrame(found).iloc[0]


def winner(found):
    return found.filter(like="evidence_").idxmax().removeprefix("evidence_")


def sawtooth(days):
    phase = days / 0.5712 % 1
    return 0.28 * np.where(phase < 0.8, phase / 0.8, (1 - phase) / 0.2)


def algol(days):
    phase = (days / 2.3171 + 0.25) % 1
    primary = np.maximum(1 - np.abs(phase - 0.25) / 0.08, 0)
    secondary = np.maximum(1 - np.abs(phase - 0.75) / 0.08, 0)
    return 0.6 * primary + 0.35 * secondary


def contact(days):
    return -0.4 * np.abs(np.sin(2 * np.pi * days / 0.4137)) ** 1.3


def sine(period, amplitude):
    return lambda days: amplitude / 2 * np.sin(2 * np.pi * days / period)


@pytest.mark.parametrize(
    ("signal", "account", "period"),
    [
        (sawtooth, "rrab", 0.5712),
        (sine(0.3071, 0.1), "rrc", 0.3071),
        (contact, "contact", 0.4137),
        (algol, "detached", 2.3171),
        (sine(7.431, 0.3), "cepheid", 7.431),
        (sine(569, 0.8), "slow", 569),
    ],
)
def test_the_true_account_wins_with_the_true_period(signal, account, period):
    found = weigh(curve(signal))
    assert winner(found) == account
    assert found[f"period_{account}"] == pytest.approx(period, rel=max(1e-4, period / 50_000))


def test_an_rrab_is_found_from_twenty_visits_of_which_one_is_wild():
    star = curve(sawtooth, visits=20)
    star.mag[7] += 0.5
    found = weigh(star)
    assert found.period_rrab == pytest.approx(0.5712, rel=1e-4)
    assert found.evidence_rrab > 0


@pytest.mark.parametrize(
    ("signal", "accounts"),
    [
        (lambda days: -1.5 / np.hypot(1, (days - 56130) / 20), {"event"}),
        (lambda days: 0.4 * (np.random.default_rng(5).random(len(days)) < 0.4), {"blended"}),
        (lambda days: np.random.default_rng(5).normal(0, 0.08, len(days)).cumsum(), {"irregular"}),
    ],
)
def test_a_star_with_no_period_gets_no_periodic_account(signal, accounts):
    assert winner(weigh(curve(signal))) in accounts


def test_noise_rarely_has_evidence():
    """An evidence averages 1 over constant stars, so under 1 in 150 can have e^5 (Markov)."""
    stars, visits = 300, 25
    days = np.tile(nights(visits), stars)
    noise = 0.02 * np.random.default_rng(1).standard_t(4, stars * visits)
    star = np.repeat(np.arange(stars), visits)
    constants = Curves.from_points(star, days, 14 + noise, np.full(len(days), ERROR_MAG))
    found = pd.DataFrame(weigh_accounts(alone(constants), PeriodRange(0.1, 1000), SHAPES))
    assert (found.evidence_rrab > 5).sum() <= 2
    assert found.evidence_rrab.median() < 0


def test_eclipses_are_weighed_though_no_sine_shows_them():
    constant = curve(np.zeros_like)
    eclipsing = curve(np.zeros_like)
    eclipsing.mag[::17] += 0.2
    no_peak = np.zeros(2)
    chosen = may_vary(alone(constant.followed_by(eclipsing)), no_peak)
    assert chosen.tolist() == [False, True]


@pytest.mark.parametrize("name", PERIODIC_ACCOUNTS)
def test_each_prior_of_the_period_adds_up_to_one(name):
    account = periodic_accounts(SHAPES)[name]
    shortest, longest = account.period_limits
    frequency = np.geomspace(1 / longest, 1 / shortest, 5000)
    log_prior = [log_density(account.period_prior, each) for each in frequency]
    total = integrate.trapezoid(np.exp(log_prior), frequency)
    assert total == pytest.approx(1, abs=0.05)


def test_laplaces_approximation_agrees_with_a_sum_over_a_grid():
    """A sine of known frequency against a constant, summed over level, amplitude, phase and s."""
    star = curve(sine(0.5, 0.08), visits=40)
    days, mag = star.centred(star.hmjd), star.mag - np.median(star.mag)
    median, sigma = 0.1, 0.5

    level = np.linspace(-0.03, 0.03, 15)[:, None, None, None, None]
    amplitude_z = np.linspace(-3, 3, 25)[:, None, None, None]
    phase = np.linspace(0, 1, 100, endpoint=False)[:, None, None]
    scale = np.geomspace(0.25, 2, 15)[:, None]

    def summed(signal):
        likelihood = stats.t.logpdf(mag - level - signal, 4, scale=scale * ERROR_MAG).sum(axis=-1)
        prior = stats.invgamma.logpdf(scale[:, 0] ** 2, 1, scale=0.36) + np.log(scale[:, 0] ** 2)
        return np.exp(likelihood + prior).sum(axis=(0, -1))

    wave = median * np.exp(sigma * amplitude_z) / 2 * np.cos(2 * np.pi * (2 * days + phase))
    on_grid = summed(wave)
    by_amplitude = on_grid.mean(axis=1)
    of_sine = np.average(by_amplitude, weights=stats.norm.pdf(amplitude_z.ravel()))
    expected = np.log(of_sine / summed(0).item())

    visits = template_fit.Visits(star.starts, days, mag, star.err**-2, np.empty((0, 40)))
    best_phase = phase.ravel()[on_grid.sum(axis=0).argmax()]
    cell, one = np.ones((1, 1)), np.ones(1)
    trial = template_fit.Trials(2 * cell, 0 * cell, best_phase * cell, 0 * cell, median * one, one)

    def evidence(template, absorbed_visits):
        shape = template_fit.Shape(template.table, True, median, sigma, absorbed_visits)
        return template_fit.fit_template(visits, shape, trial).evidence.item()

    cosine = templates.Template.of(np.cos(2 * np.pi * templates.PHASES))
    assert expected > 10
    assert evidence(cosine, 4.0) - evidence(templates.flat(), 1.0) == pytest.approx(expected, abs=1)


def decided(chances, threshold=0.3, **features):
    table = pd.DataFrame(np.nan, [0], DECISION_NEEDS).assign(
        PeriodLS=0.3, Mean=14.0, span_days=1500.0, scatter_constant=2.0
    )
    for name in PERIODIC_ACCOUNTS:
        table[[f"evidence_{name}", f"period_{name}", f"margin_{name}"]] = [0.0, 0.3, 10.0]
    probabilities = np.array([[chances.get(name, 0.0) for name in CLASSES]])
    return decide(table.assign(**features), probabilities, threshold).iloc[0]


def test_a_binary_takes_its_orbit_from_the_leading_binary_account():
    star = decided({"ECL-NC": 0.9, "ECL-C": 0.1}, evidence_contact=30, period_contact=0.6)
    assert star.var_type == "ECL-NC"
    assert star.var_type_probability == 0.9
    assert star.period == 0.6
    assert not star.period_is_doubtful


def test_a_candidate_is_an_rr_lyrae_even_where_a_binary_is_likelier():
    star = decided({"RRLyr-RRab": 0.1, "RRLyr-RRc": 0.3, "ECL-C": 0.6})
    assert star.probability == pytest.approx(0.4)
    assert star.var_type == "RRLyr-RRc"
    assert star.subtype == "RRc"


@pytest.mark.parametrize(
    ("chances", "threshold"),
    [({"constant": 0.45, "ECL-C": 0.55}, 0.3), ({"RRLyr-RRab": 0.9}, 0.95)],
)
def test_an_unsure_star_has_no_type_and_a_doubtful_period(chances, threshold):
    star = decided(chances, threshold)
    assert pd.isna(star.var_type)
    assert star.period_is_doubtful


@pytest.mark.parametrize(
    ("var_type", "features"),
    [
        ("RRLyr-RRab", {"margin_rrab": 1.0}),
        ("Cep", {"period_cepheid": 0.9973}),
        ("ECL-C", {"evidence_contact": 30, "period_contact": 2 * 0.9973}),
        ("LPV", {"period_slow": 366.0}),
    ],
)
def test_a_period_that_may_be_an_alias_is_flagged(var_type, features):
    assert decided({var_type: 1}, **features).period_is_doubtful
