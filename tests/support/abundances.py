"""Real RRab stars on which [Fe/H] is judged, by the tests and by the benchmark."""

import numpy as np
import pandas as pd

from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.rrlyrae.fit import fit_rrab
from carpyncho_like.science.rrlyrae.metallicity import metallicity
from tests.support.curves import read_b278

# Field stars are brighter than the fit's cuts allow, so every folded curve is moved to this mean.
MEAN_MAG = 14.5
POINT_ERROR_MAG = 0.02


def against_spectroscopy(data, model):
    """The model's [Fe/H] for the field RRab with a K curve.

    `catalogued` is each one's spectroscopic value in the catalogue, and `high_resolution` that on
    the scale DG22, which only some have.
    """
    stars = pd.read_parquet(data / "rrlyrae-jhk/stars.parquet").set_index("id")
    points = pd.read_parquet(data / "rrlyrae-jhk/smoothed_curves.parquet")
    points = points[points.band == "K"]
    stars = stars[(stars.type == "RRab") & stars.index.isin(points.id)]
    fits = _fit_folded(stars, points[points.id.isin(stars.index)], model.shapes)
    return metallicity(fits, model).assign(catalogued=stars.feh, high_resolution=stars.feh_chr)


def labelled_bulge_fits(data, shapes):
    """The good fits of Dekany & Grebel's folded curves, with their [Fe/H] as `feh`."""
    stars = pd.read_parquet(data / "folded-rrab/stars.parquet").set_index("id")
    points = pd.read_parquet(data / "folded-rrab/light_curves.parquet")
    first_cycle = points[points.phase < 1]  # The rest repeats it.
    fits = _fit_folded(stars, first_cycle, shapes).assign(feh=stars.feh)
    return fits[fits.reason.isna()]


def differences_of_halves(data, model):
    """[Fe/H] from the even nights of b278's RRab less that from the odd ones, over its noise."""
    stars, curves = read_b278(data)
    chosen = np.flatnonzero(stars.vs_type == "RRLyr-RRab")
    curves = curves.take(chosen)
    period = stars.ogle_period.to_numpy()[chosen]
    is_even_night = np.floor(curves.hmjd) % 2 == 0
    even = metallicity(fit_rrab(curves.where(is_even_night), period, model.shapes)[0], model)
    odd = metallicity(fit_rrab(curves.where(~is_even_night), period, model.shapes)[0], model)
    return ((even.feh - odd.feh) / np.hypot(even.feh_noise, odd.feh_noise)).dropna()


def rms(values):
    return float(np.sqrt(np.mean(values**2)))


def _fit_folded(stars, points, shapes):
    star = stars.index.get_indexer(points.id)
    period = stars.period.to_numpy()
    days = points.phase.to_numpy() * period[star]
    mag = MEAN_MAG + points.mag - points.groupby("id").mag.transform("mean")
    err = np.full(len(points), POINT_ERROR_MAG)
    curves = Curves.from_points(star, days, mag, err, stars=len(stars))
    return fit_rrab(curves, period, shapes)[0].set_axis(stars.index)
