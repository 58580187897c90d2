"""Constant stars with real noise.

A model that sees real RR Lyrae against curves from anywhere else learns only to tell the data sets
apart. So every class of example is built on the same noise: what is left of real RR Lyrae, the
hosts, after their own signal, shuffled by visit, with the seeing of their tile.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.random import Generator

from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.core.fourier import fit_series
from carpyncho_like.science.periods.group_trends import find_group_trends
from carpyncho_like.science.periods.search import search_periods
from carpyncho_like.science.simulate.field import draw_visits
from training.real_stars import MIN_POINTS, PERIODS, real_tile

# The expected size of each harmonic of a host, over the amplitude that the search found.
HOST_HARMONICS = [2, 0.5, 0.3, 0.2, 0.1]
# Simulated cadences: the ranges of their visits and seasons, and the most that a star misses.
VISITS = 15, 300
SEASONS = 2, 12
MAX_SHARE_MISSED = 0.2
# The share of simulated cadences that have only one point in each visit.
SINGLE_POINT_SHARE = 0.5
# A third of the stars are made much fainter than their hosts, and the rest stay near them.
FAINT_SHARE = 0.33
FAINT_OFFSET_MAG = 0, 2
NEAR_OFFSET_MAG = -0.5, 0.2
NOISE_DEX_PER_MAG = 0.35


@dataclass(frozen=True)
class Noise:
    """The noise of one tile's hosts.

    A block is the residuals of one host in one visit, with times counted from the visit's. Host
    `h` owns blocks `first_block[h]` to `first_block[h + 1]`. The modes are the tile's trends.
    """

    visit_hmjd: np.ndarray
    blocks: Curves
    first_block: np.ndarray
    visit_of_block: np.ndarray
    mean_mag: np.ndarray
    mode_shapes: np.ndarray
    mode_coefficients: np.ndarray


@dataclass(frozen=True)
class _Schedule:
    """The visits and their trends, and which star gets which block in which visit."""

    visit_hmjd: np.ndarray
    mode_shapes: np.ndarray
    star: np.ndarray
    visit: np.ndarray
    block: np.ndarray


@cache
def noise_of(tile: str) -> Noise:
    """What is left of a tile's real RR Lyrae after their signal and the tile's trends."""
    _, curves = real_tile(tile)
    trends = find_group_trends(curves, PERIODS)
    curves = curves.where(trends.cadence.locate(curves.hmjd) >= 0)
    curves = curves.take(np.flatnonzero(curves.counts >= MIN_POINTS))
    curves = curves.with_mag(curves.mag - trends.zero_points(curves))
    found = search_periods(curves.where(curves.unclipped()), trends.cadence, trends.modes, PERIODS)
    clean = curves.with_mag(curves.mag - trends.mode_offsets(curves, found.mode_coefficients))
    # Stars with no clear period stay in: they are the noisiest, and their signal is small.
    prior = found.best.amplitude(1) * HOST_HARMONICS
    residual = fit_series(clean, 1 / found.period, prior).residual
    # The fit has absorbed some of the noise, which this restores.
    parameters = 2 * len(HOST_HARMONICS)
    degrees_of_freedom = np.maximum(found.means.counts - parameters, parameters)
    residual *= clean.spread(np.sqrt(found.means.counts / degrees_of_freedom))

    visit = trends.cadence.locate(curves.hmjd)
    is_new_visit = np.diff(visit, prepend=-1) != 0
    is_new_star = np.diff(curves.star, prepend=-1) != 0
    block_starts = np.flatnonzero(is_new_visit | is_new_star)
    lag_days = curves.hmjd - trends.cadence.hmjd[visit]
    starts = np.append(block_starts, len(visit))
    return Noise(
        visit_hmjd=trends.cadence.hmjd,
        blocks=Curves(starts, lag_days, residual, curves.err, curves.origin),
        first_block=np.searchsorted(curves.star[block_starts], np.arange(len(curves) + 1)),
        visit_of_block=visit[block_starts],
        mean_mag=curves.mean(curves.mag),
        mode_shapes=trends.modes.shapes,
        mode_coefficients=found.mode_coefficients,
    )


def constant_stars(
    rng: Generator,
    tile: str,
    stars: int,
    vary_cadence: bool = False,
    faint_share: float = FAINT_SHARE,
) -> Curves:
    """Curves of noise alone: on the tile's own visits or, with `vary_cadence`, simulated ones."""
    noise = noise_of(tile)
    host = rng.integers(len(noise.mean_mag), size=stars)
    if vary_cadence:
        schedule = _simulated_schedule(rng, noise, host)
    else:
        schedule = _shuffled_schedule(rng, noise, host)
    points = noise.blocks.take(schedule.block)
    if vary_cadence and rng.random() < SINGLE_POINT_SHARE:
        is_first_of_block = np.diff(points.star, prepend=-1) > 0
        points = points.where(is_first_of_block)
    star = points.spread(schedule.star)
    visit = points.spread(schedule.visit)
    trend = np.sum(noise.mode_coefficients[host[star]].T * schedule.mode_shapes[:, visit], axis=0)

    is_faint = rng.random(stars) < faint_share
    if_faint = rng.uniform(*FAINT_OFFSET_MAG, stars)
    if_near = rng.uniform(*NEAR_OFFSET_MAG, stars)
    offset_mag = np.where(is_faint, if_faint, if_near)
    mean_mag = noise.mean_mag[host] + offset_mag
    scale = 10 ** (NOISE_DEX_PER_MAG * offset_mag[star])
    hmjd = schedule.visit_hmjd[visit] + points.hmjd
    mag = mean_mag[star] + scale * (points.mag + trend)
    return Curves.from_points(star, hmjd, mag, scale * points.err, stars=stars)


def _shuffled_schedule(rng: Generator, noise: Noise, host: np.ndarray) -> _Schedule:
    """Each star has its host's visits, with the host's blocks in a random order."""
    block_count = np.diff(noise.first_block)[host]
    star = np.repeat(np.arange(len(host)), block_count)
    first_of_star = np.cumsum(block_count) - block_count
    place_in_star = np.arange(len(star)) - first_of_star[star]
    block = noise.first_block[host][star] + place_in_star
    shuffled_within_stars = np.lexsort((rng.random(len(star)), star))
    return _Schedule(
        visit_hmjd=noise.visit_hmjd,
        mode_shapes=noise.mode_shapes,
        star=star,
        visit=noise.visit_of_block[block],
        block=block[shuffled_within_stars],
    )


def _simulated_schedule(rng: Generator, noise: Noise, host: np.ndarray) -> _Schedule:
    """New visits, each with any block of the star's host. The seeing is the only trend."""
    fewest, most = VISITS
    visit_count = int(np.exp(rng.uniform(np.log(fewest), np.log(most))))
    visits = draw_visits(rng, visit_count, int(rng.integers(*SEASONS)))
    mode_shapes = np.zeros((len(noise.mode_shapes), len(visits.mjd)))
    mode_shapes[:1] = visits.seeing / np.sqrt(len(noise.visit_hmjd))

    luck = rng.random((len(host), len(visits.mjd)))
    share_missed = rng.uniform(0, MAX_SHARE_MISSED, (len(host), 1))
    star, visit = np.nonzero(luck > share_missed)
    block_count = np.diff(noise.first_block)[host]
    block = noise.first_block[host][star] + rng.integers(block_count[star])
    return _Schedule(visits.mjd, mode_shapes, star, visit, block)
