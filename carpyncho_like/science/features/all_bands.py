"""Which stars take their period from all their bands, and what that period is."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.core.visits import Cadence, visit_means, visit_times
from carpyncho_like.science.evidence import names
from carpyncho_like.science.evidence.weigh import prepare, weigh_accounts
from carpyncho_like.science.periods.band_model import LEVEL_AND_SCALE, MIN_VISITS_IN_BAND, Bands
from carpyncho_like.science.periods.grid import PeriodRange
from carpyncho_like.science.periods.joint import JointPeak, search_bands
from carpyncho_like.science.periods.orbits import log_odds_of_binary
from carpyncho_like.science.periods.ranking import alias_distance
from carpyncho_like.science.periods.search import MIN_SCATTER_MAG, MIN_VISITS, Modes
from carpyncho_like.science.rrlyrae.shapes import Shapes

# A band's spare visits are those beyond the two that set its level and scale. A star that Ks alone
# gives no period needs the fewest in its other bands.
FEWEST_SPARE_VISITS = MIN_VISITS - LEVEL_AND_SCALE
# Any other star needs more than VVV has in Z, Y, J and H together, which would only add noise, ...
ENOUGH_SPARE_VISITS = 13
# ... or else one band that could be searched by itself, and this share of the visits in Ks.
SPARE_VISITS_PER_KS_VISIT = 1 / 3
# A star with a longer period is slow, and its daily aliases lie within 1 / SLOW_DAYS of a whole
# number of cycles a day.
SLOW_DAYS = 30.0
# A peak is sure if noise makes it less than once in a thousand times, and the next best is twenty
# times less likely.
SURE_LOG_FAP = -3
SURE_MARGIN = 3


@dataclass(frozen=True)
class BandsPeriod:
    """A star's period from all its bands. `peak` is half of it for a binary.

    `peak_margin` is the natural log of the evidence against the next best peak. `rival_peak` is
    that one or, if it is the closer call, the half or double that undoes the choice of a binary.
    """

    peak: float
    peak_margin: float
    period: float
    log_fap: float
    rival_peak: float
    rival_margin: float
    on_edge: bool
    span_days: float

    @property
    def is_sure(self) -> bool:
        """Whether the peak is beyond doubt. One with no rival has no margin."""
        return self.log_fap < SURE_LOG_FAP and not self.peak_margin < SURE_MARGIN


def periods_of_all_bands(
    ks: Curves, other_bands: Sequence[Curves], periods: PeriodRange, min_points: int, shapes: Shapes
) -> dict[int, BandsPeriod]:
    """The period of each star whose other bands add enough to Ks, by its index.

    Each of `other_bands` has a curve, perhaps empty, for every star of `ks`.
    """
    if not other_bands:
        return {}
    stars = _worth_searching(ks, other_bands, periods.visit_days, min_points)
    if len(stars) == 0:
        return {}
    means = [visit_means(band.take(stars), periods.visit_days) for band in [ks, *other_bands]]
    found = {}
    for place, star in enumerate(stars.tolist()):
        own = reduce(Curves.followed_by, [band.take(np.array([place])) for band in means])
        is_useful = (own.counts >= MIN_VISITS_IN_BAND) & (own.scatter() > MIN_SCATTER_MAG)
        own = own.take(np.flatnonzero(is_useful))
        if len(own.mag) >= MIN_VISITS:
            bands = Bands.of(own, periods.visit_days)
            if len(bands.in_magnitudes.mag) >= MIN_VISITS:
                found[star] = period_of_bands(bands, periods, shapes)
    return found


def better_than_ks(
    joint: Mapping[int, BandsPeriod], ks_log_fap: np.ndarray
) -> dict[int, BandsPeriod]:
    """The periods that may replace the peak of Ks alone. A sure peak yields only to another.

    `ks_log_fap` has a value for every star, which is NaN if Ks gave it no peak.
    """
    better = {}
    for star, found in joint.items():
        of_ks = ks_log_fap[star]
        is_likelier = of_ks >= SURE_LOG_FAP and found.log_fap < of_ks
        if np.isnan(of_ks) or found.is_sure or is_likelier:
            better[star] = found
    return better


def period_of_bands(bands: Bands, periods: PeriodRange, shapes: Shapes) -> BandsPeriod:
    """Search the bands for a wave, and let the accounts say if eclipses or a drift explain more."""
    peak = search_bands(bands, periods)
    no_cadence = Cadence.none(periods.visit_days)
    columns = weigh_accounts(
        prepare(bands.in_magnitudes, no_cadence, Modes.none(0)), periods, shapes
    )
    accounts = {name: values[0] for name, values in columns.items()}

    is_alias = peak.period < SLOW_DAYS and alias_distance(np.array(1 / peak.period)) < 1 / SLOW_DAYS
    wanders = accounts["evidence_irregular"] > peak.log_odds
    if is_alias and wanders and periods.max_days > SLOW_DAYS:
        slow = PeriodRange(max(periods.min_days, SLOW_DAYS), periods.max_days)
        peak = search_bands(bands, slow)

    binary_odds = log_odds_of_binary(bands, peak.period)
    all_accounts = names.PERIODIC_ACCOUNTS + names.APERIODIC_ACCOUNTS
    best_account = max(names.columns("evidence", all_accounts), key=accounts.__getitem__)
    if best_account == "evidence_detached" and accounts[best_account] > peak.log_odds:
        # Narrow eclipses, which a few harmonics take for outliers.
        peak = JointPeak(
            period=accounts["period_detached"] / 2,
            log_odds=accounts["evidence_detached"],
            rival_period=accounts["rival_detached"] / 2,
            rival_margin=accounts["margin_detached"],
        )
        binary_odds = np.inf
    return _true_period(peak, binary_odds, periods, bands.merged.span_days[0])


def _true_period(
    peak: JointPeak, binary_odds: float, periods: PeriodRange, span_days: float
) -> BandsPeriod:
    cycles = 2 if binary_odds > 0 else 1
    frequency = 1 / peak.period
    from_edge = min(frequency - periods.min_frequency, periods.max_frequency - frequency)
    found = BandsPeriod(
        peak=peak.period,
        peak_margin=peak.rival_margin,
        period=cycles * peak.period,
        # Noise reaches the odds B at most once in B times.
        log_fap=min(0, -peak.log_odds / np.log(10)),
        rival_peak=peak.rival_period,
        rival_margin=peak.rival_margin,
        on_edge=from_edge < 0.5 / span_days,
        span_days=span_days,
    )
    if abs(binary_odds) < np.nan_to_num(peak.rival_margin, nan=np.inf):
        other_answer = peak.period / 2 if binary_odds > 0 else 2 * peak.period
        return replace(found, rival_peak=other_answer, rival_margin=abs(binary_odds))
    return found


def _worth_searching(
    ks: Curves, other_bands: Sequence[Curves], visit_days: float, min_points: int
) -> np.ndarray:
    """The stars with enough points in all, and enough visits in their other bands."""
    spare_visits = np.zeros(len(ks))
    has_long_band = np.zeros(len(ks), bool)
    points = ks.counts.copy()
    for band in other_bands:
        visits = visit_times(band, visit_days).counts
        spare_visits += np.maximum(visits - LEVEL_AND_SCALE, 0)
        has_long_band |= visits >= MIN_VISITS
        points += np.where(visits >= MIN_VISITS_IN_BAND, band.counts, 0)
    stars = np.flatnonzero((spare_visits >= FEWEST_SPARE_VISITS) & (points >= min_points))

    ks_visits = visit_times(ks.take(stars), visit_days).counts
    ks_is_too_short = (ks_visits < MIN_VISITS) | (ks.counts[stars] < min_points)
    rivals_ks = has_long_band[stars] & (
        spare_visits[stars] >= SPARE_VISITS_PER_KS_VISIT * ks_visits
    )
    return stars[ks_is_too_short | rivals_ks | (spare_visits[stars] >= ENOUGH_SPARE_VISITS)]
