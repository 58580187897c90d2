"""The real RR Lyrae of the reference data, and the shapes that examples copy from them."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from carpyncho_like.config import load_settings
from carpyncho_like.formats.store.model_files import BUNDLED
from carpyncho_like.repository.options import period_range
from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.core.fourier import fit_series
from carpyncho_like.science.core.star_types import RR_LYRAE_PERIOD_DAYS
from carpyncho_like.science.periods.group_trends import find_group_trends
from carpyncho_like.science.periods.ranking import alias_distance
from carpyncho_like.science.periods.search import search_periods
from carpyncho_like.science.rrlyrae.fit import fit_rrab
from carpyncho_like.science.rrlyrae.metallicity import RRabModel
from carpyncho_like.science.rrlyrae.results import U
from carpyncho_like.science.rrlyrae.waves import fourier_basis
from carpyncho_like.science.simulate.variables import PHASES
from training import DATA

PERIODS = period_range(load_settings())
# A star lends its shape or its noise only if it has this many points.
MIN_POINTS = 45
# The expected size of each harmonic of a template, over the amplitude that the search found.
TEMPLATE_HARMONICS = [2, 0.3, 0.2, 0.1]
# The folded curves have no errors, so every point gets this one.
FOLDED_ERROR_MAG = 0.02
# A sure period has a false-alarm probability below 0.3%, and is this far from a daily alias.
SURE_LOG_FAP = -2.5
ALIAS_WIDTH_PER_DAY = 0.012
# Half a day is an alias too, but a common period of RRab, so periods this near it are kept.
HALF_DAY_WIDTH_DAYS = 0.01


@dataclass(frozen=True)
class Templates:
    """The period of each of some real stars, and its magnitudes about the mean at PHASES."""

    period: np.ndarray
    shape: np.ndarray


@cache
def real_points() -> pd.DataFrame:
    """The points of the known RR Lyrae of eleven tiles, with each star's `tile` and `vs_type`."""
    b278 = pd.read_parquet(DATA / "b278/light_curves.parquet")
    b278 = b278.set_axis(["id", "hmjd", "mag", "err"], axis=1).assign(tile="b278")
    others = pd.read_parquet(DATA / "rrlyrae-tiles/light_curves.parquet")
    stars = pd.concat(
        pd.read_parquet(DATA / name / "stars.parquet") for name in ("b278", "rrlyrae-tiles")
    )
    return pd.concat([b278, others]).merge(stars[["id", "vs_type"]])


def real_tile(tile: str) -> tuple[pd.DataFrame, Curves]:
    """The `id` and `vs_type` of a tile's known RR Lyrae, and their curves in the same order."""
    points = real_points()
    points = points[points.tile == tile]
    stars = points.drop_duplicates("id").sort_values("id", ignore_index=True)[["id", "vs_type"]]
    star_of_point = np.searchsorted(stars.id, points.id)
    return stars, Curves.from_points(star_of_point, points.hmjd, points.mag, points.err)


def is_sure(period: np.ndarray, log_fap: np.ndarray) -> np.ndarray:
    """Whether a known RR Lyrae's period is significant, possible, and no alias of a drift."""
    near_alias = alias_distance(1 / period) < ALIAS_WIDTH_PER_DAY
    is_alias = near_alias & (np.abs(period - 0.5) > HALF_DAY_WIDTH_DAYS)
    shortest, longest = RR_LYRAE_PERIOD_DAYS
    return (log_fap < SURE_LOG_FAP) & (period > shortest) & (period < longest) & ~is_alias


@cache
def bulge_rrab_templates() -> Templates:
    """The fitted shapes of the 3,531 bulge RRab stars of Dekany & Grebel (2022)."""
    points = pd.read_parquet(DATA / "folded-rrab/light_curves.parquet")
    stars = pd.read_parquet(DATA / "folded-rrab/stars.parquet")
    star = pd.Index(stars.id).get_indexer(points.id)
    period = stars.period.to_numpy()
    err = np.full(len(star), FOLDED_ERROR_MAG)
    curves = Curves.from_points(star, points.phase * period[star], points.mag, err)
    shapes = BUNDLED["rrab"].load(RRabModel).shapes
    fits = fit_rrab(curves, period, shapes)[0]
    return Templates(period, shapes.curves(fits[U].to_numpy(), "Ks", PHASES))


@cache
def tile_templates(tile: str) -> dict[str, Templates]:
    """By type, the four-harmonic shapes of a tile's stars that have a sure period."""
    stars, curves = real_tile(tile)
    with_enough = np.flatnonzero(curves.counts >= MIN_POINTS)
    trends = find_group_trends(curves, PERIODS)
    curves = curves.where(curves.unclipped()).take(with_enough)
    curves = curves.with_mag(curves.mag - trends.zero_points(curves))
    found = search_periods(curves, trends.cadence, trends.modes, PERIODS)
    clean = curves.with_mag(curves.mag - trends.mode_offsets(curves, found.mode_coefficients))
    fit = fit_series(clean, 1 / found.period, found.best.amplitude(1) * TEMPLATE_HARMONICS)
    waves = fourier_basis(PHASES)[: 2 * len(TEMPLATE_HARMONICS)]
    shapes = fit.coefficients[:, 0, 1:] @ waves

    types = stars.vs_type.to_numpy()[with_enough]
    sure = is_sure(found.period, found.log_fap)
    templates = {}
    for kind in ("RRLyr-RRab", "RRLyr-RRc"):
        chosen = sure & (types == kind)
        if chosen.any():
            templates[kind] = Templates(found.period[chosen], shapes[chosen])
    return templates
