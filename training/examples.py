"""Simulated signals on real noise.

A model that sees real RR Lyrae against curves from anywhere else learns only to tell the data sets
apart. So every class here is built on the same noise: what is left of real RR Lyrae after their own
signal, shuffled by visit, with the seeing of their tile.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd
from numpy.random import Generator

from carpyncho_like.formats.store.model_files import BUNDLED
from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.core.fourier import fit_series
from carpyncho_like.science.features.shape import is_possible_rr_lyrae
from carpyncho_like.science.periods.grid import PeriodRange
from carpyncho_like.science.periods.group_trends import find_group_trends
from carpyncho_like.science.periods.search import alias_distance, search_periods
from carpyncho_like.science.rrlyrae.fit import U, fit_rrab
from carpyncho_like.science.rrlyrae.metallicity import RRabModel
from carpyncho_like.science.rrlyrae.shapes import fourier_basis
from carpyncho_like.science.simulate import variables
from carpyncho_like.science.simulate.field import draw_visits
from carpyncho_like.science.simulate.variables import PHASES, Variables
from training import DATA

CONSTANT, ARTEFACT = "", "artefact"
PERIODS = PeriodRange()
BinaryShapes = Callable[[Generator, np.ndarray], np.ndarray]


@cache
def real_points() -> pd.DataFrame:
    """The known RR Lyrae of eleven tiles."""
    b278 = pd.read_parquet(DATA / "b278/light_curves.parquet").set_axis(
        ["id", "hmjd", "mag", "err"], axis=1
    )
    points = pd.concat(
        [b278.assign(tile="b278"), pd.read_parquet(DATA / "rrlyrae-tiles/light_curves.parquet")]
    )
    stars = pd.concat(
        pd.read_parquet(DATA / f"{name}/stars.parquet") for name in ("b278", "rrlyrae-tiles")
    )
    return points.merge(stars[["id", "vs_type"]])


def real_tile(tile: str) -> tuple[pd.DataFrame, Curves]:
    points = real_points().query("tile == @tile")
    stars = points.drop_duplicates("id").sort_values("id", ignore_index=True)[["id", "vs_type"]]
    return stars, Curves.from_points(
        np.searchsorted(stars.id, points.id), points.hmjd, points.mag, points.err
    )


@dataclass(frozen=True)
class Noise:
    """`blocks` holds the residuals with each visit of each host as a curve of its own."""

    hmjd: np.ndarray
    blocks: Curves
    first_block: np.ndarray
    visit: np.ndarray
    mean_mag: np.ndarray
    mode_shapes: np.ndarray
    mode_coefficients: np.ndarray


@cache
def noise_of(tile: str) -> Noise:
    curves = real_tile(tile)[1]
    trends = find_group_trends(curves, PERIODS)
    curves = curves.where(trends.cadence.locate(curves.hmjd) >= 0)
    curves = curves.take(np.flatnonzero(curves.counts >= 45))
    curves = curves.with_mag(curves.mag - trends.zero_points(curves))
    found = search_periods(curves.where(curves.unclipped()), trends.cadence, trends.modes, PERIODS)
    clean = curves.with_mag(curves.mag - trends.mode_offsets(curves, found.mode_coefficients))
    prior = found.best.amplitude(1) * [2, 0.5, 0.3, 0.2, 0.1]
    # Stars with no clear period stay in: they are the noisiest, and their signal is small.
    residual = fit_series(clean, 1 / found.period, prior).residual
    residual *= clean.spread(np.sqrt(found.means.counts / np.maximum(found.means.counts - 10, 10)))
    visit = trends.cadence.locate(curves.hmjd)
    opens = np.flatnonzero(
        (np.diff(visit, prepend=-1) != 0) | (np.diff(curves.star, prepend=-1) != 0)
    )
    lag = curves.hmjd - trends.cadence.hmjd[visit]
    return Noise(
        trends.cadence.hmjd,
        Curves(np.append(opens, len(visit)), lag, residual, curves.err, curves.origin),
        np.searchsorted(curves.star[opens], np.arange(len(curves) + 1)),
        visit[opens],
        curves.mean(curves.mag),
        trends.modes.shapes,
        found.mode_coefficients,
    )


def constant_stars(rng: Generator, tile: str, stars: int, vary_cadence: bool = False) -> Curves:
    """On the tile's own visits, or on 25 to 300 simulated ones with one point or several each."""
    noise = noise_of(tile)
    host = rng.integers(len(noise.mean_mag), size=stars)
    first = noise.first_block[host]
    count = np.diff(noise.first_block)[host]
    if vary_cadence:
        visits = draw_visits(
            rng, int(np.exp(rng.uniform(np.log(25), np.log(300)))), int(rng.integers(2, 12))
        )
        hmjd = visits.mjd
        modes = np.zeros((len(noise.mode_shapes), len(visits.mjd)))
        modes[:1] = visits.seeing / np.sqrt(len(noise.hmjd))
        star, visit = np.nonzero(rng.random((stars, len(hmjd))) > rng.uniform(0, 0.2, (stars, 1)))
        block = first[star] + rng.integers(count[star])
    else:
        hmjd = noise.hmjd
        modes = noise.mode_shapes
        star = np.repeat(np.arange(stars), count)
        own = np.arange(len(star)) + np.repeat(first - np.cumsum(count) + count, count)
        visit = noise.visit[own]
        block = own[np.lexsort((rng.random(len(star)), star))]
    points = noise.blocks.take(block)
    if vary_cadence and rng.random() < 0.5:
        points = points.where(np.diff(points.star, prepend=-1) > 0)
    star, visit = points.spread(star), points.spread(visit)
    seeing = np.sum(noise.mode_coefficients[host[star]].T * modes[:, visit], axis=0)
    # A third are fainter than their hosts, by up to two magnitudes.
    fainter = np.where(
        rng.random(stars) < 0.33, rng.uniform(0, 2, stars), rng.uniform(-0.5, 0.2, stars)
    )
    scale = 10 ** (0.35 * fainter[star])
    mag = (noise.mean_mag[host] + fainter)[star] + scale * (points.mag + seeing)
    return Curves.from_points(star, hmjd[visit] + points.hmjd, mag, scale * points.err, stars=stars)


def with_signals(
    rng: Generator,
    curves: Curves,
    kinds: np.ndarray,
    binary_shapes: BinaryShapes,
    share: float = 1,
    tile: str | None = None,
) -> tuple[Curves, Variables]:
    """`binary_shapes` takes the place of the simulator's discs for this share of the binaries.

    Up to half of the RR Lyrae copy the real stars of `tile`, with their blends and oddities.
    """
    stars = variables.draw_variables(rng, kinds)
    eclipsing = np.isin(kinds, ["ECL-C", "ECL-NC"]) & (rng.random(len(kinds)) < share)
    stars.shape[eclipsing] = binary_shapes(rng, kinds[eclipsing] == "ECL-C")
    real = (kinds == "RRLyr-RRab") & (rng.random(len(kinds)) < 0.75)
    periods, shapes = _real_rrab()
    chosen = rng.integers(len(periods), size=real.sum())
    stars.period[real] = periods[chosen] * rng.normal(1, 0.01, real.sum())
    stars.shape[real] = shapes[chosen]
    blended = np.char.startswith(kinds, "RRLyr") & (rng.random(len(kinds)) < 0.25)
    stars.shape[blended] *= rng.uniform(0.3, 1, (blended.sum(), 1))
    for kind, (periods, shapes) in _templates(tile).items() if tile else ():
        real = (kinds == kind) & (rng.random(len(kinds)) < min(0.5, len(periods) / 100))
        chosen = rng.integers(len(periods), size=real.sum())
        stars.period[real] = periods[chosen] * rng.normal(1, 0.03, real.sum())
        stars.shape[real] = shapes[chosen] * rng.uniform(0.8, 1.1, (real.sum(), 1))
    signal = (
        stars.signal(curves.star, curves.hmjd)
        + _artefacts(rng, curves) * (kinds == ARTEFACT)[curves.star]
    )
    err = curves.err * 10 ** (0.36 * signal)
    return replace(
        curves, mag=(curves.mag + signal).round(3), err=np.maximum(err.round(3), 0.001)
    ), stars


def cusped_eclipses(rng: Generator, contact: np.ndarray) -> np.ndarray:
    """Eclipses from boxes to cusps, on a tidal wave."""
    n = len(contact)
    shape = np.zeros((len(contact), len(PHASES)))
    depth = np.exp(rng.uniform(np.log(0.06), np.log(0.7), (n, 1)))
    ratio = np.where(contact, rng.uniform(0.8, 1, n), rng.uniform(0.1, 1, n))[:, None]
    width = np.where(contact, rng.uniform(0.12, 0.25, n), rng.uniform(0.025, 0.13, n))[:, None]
    sharpness = rng.uniform(0.6, 2.5, (n, 1))
    for centre, size in ((0, depth), (0.5, depth * ratio)):
        apart = np.minimum(np.abs((PHASES - centre + 0.5) % 1 - 0.5) / width, 1)
        shape += size * (1 - np.sin(np.pi / 2 * apart) ** (2 * sharpness)) ** rng.uniform(
            1, 2, (n, 1)
        )
    tide = depth * rng.uniform(0, np.where(contact, 0.5, 0.2))[:, None] * np.cos(4 * np.pi * PHASES)
    return shape + tide + depth * rng.normal(0, 0.03, (n, 1)) * np.sin(2 * np.pi * PHASES)


def _artefacts(rng: Generator, curves: Curves) -> np.ndarray:
    """Yearly offsets, slow drifts and a dependence on hour angle: all show at daily aliases."""
    stars, days = len(curves), curves.hmjd - 55_200
    sizes = (
        rng.normal(0, 1, (3, stars))
        * (rng.random((3, stars)) < 0.6)
        * rng.uniform(0.01, 0.1, stars)
    )
    yearly = rng.normal(0, 1, (stars, 20))[curves.star, (days // 365.25).astype(int)]
    slow = np.sin(
        2
        * np.pi
        * (days / curves.spread(rng.uniform(150, 3000, stars)) + curves.spread(rng.random(stars)))
    )
    hour = 2 * np.cos(
        2
        * np.pi
        * (
            days * 1.0027379 * curves.spread(rng.integers(1, 3, stars))
            + curves.spread(rng.random(stars))
        )
    )
    return np.sum(sizes[:, curves.star] * [yearly, slow, hour], axis=0)


@cache
def _real_rrab() -> tuple[np.ndarray, np.ndarray]:
    """The periods and fitted shapes of 3,531 bulge RRab stars."""
    points, stars = (
        pd.read_parquet(DATA / f"folded-rrab/{n}.parquet") for n in ("light_curves", "stars")
    )
    star = pd.Index(stars.id).get_indexer(points.id)
    shapes = BUNDLED["rrab"].load(RRabModel).shapes
    period = stars.period.to_numpy()
    curves = Curves.from_points(
        star, points.phase * period[star], points.mag, np.full(len(star), 0.02)
    )
    return period, shapes.curves(fit_rrab(curves, period, shapes)[0][U].to_numpy(), "Ks", PHASES)


@cache
def _templates(tile: str) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """By type: the periods and four-harmonic shapes of a tile's stars that have a sure period."""
    stars, curves = real_tile(tile)
    enough = np.flatnonzero(curves.counts >= 45)
    trends = find_group_trends(curves, PERIODS)
    curves = curves.where(curves.unclipped()).take(enough)
    curves = curves.with_mag(curves.mag - trends.zero_points(curves))
    found = search_periods(curves, trends.cadence, trends.modes, PERIODS)
    clean = curves.with_mag(curves.mag - trends.mode_offsets(curves, found.mode_coefficients))
    fit = fit_series(clean, 1 / found.period, found.best.amplitude(1) * [2, 0.3, 0.2, 0.1])
    shapes = fit.coefficients[:, 0, 1:] @ fourier_basis(PHASES)[:8]
    types = stars.vs_type.to_numpy()[enough]
    sure = is_sure(found.period, found.log_fap)
    chosen = {kind: sure & (types == kind) for kind in ("RRLyr-RRab", "RRLyr-RRc")}
    return {kind: (found.period[own], shapes[own]) for kind, own in chosen.items() if own.any()}


def is_sure(period: np.ndarray, log_fap: np.ndarray) -> np.ndarray:
    """Whether a known RR Lyrae's period is significant, possible, and no alias of a drift."""
    at_alias = (alias_distance(1 / period) < 0.012) & (np.abs(period - 0.5) > 0.01)
    return (log_fap < -2.5) & is_possible_rr_lyrae(period, log_fap) & ~at_alias
