"""The same work, done with the established libraries."""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import feets
import light_curve
import nifty_ls
import numpy as np
from astropy.coordinates import EarthLocation, SkyCoord
from astropy.io import fits
from astropy.time import Time
from astropy.utils import iers
from astropy.wcs import WCS
from scipy.optimize import least_squares

from carpyncho_like.catalog.models.features import RELEASED_FEATURES
from carpyncho_like.science.rrlyrae.shapes import Shapes

# What feets 1.0 calls the released features that it has renamed.
RENAMED = ["MedianAmplitude", "WeightedBeyondNStd", "EtaE", "MeanVariance", "PercentageRatio"]


def feets_features() -> Callable[..., object]:
    """Computes the release's features of one curve, on the release's frequency grid."""
    known = feets.extractor_registry.registered_features
    grid = {"minimum_frequency": 0.005, "maximum_frequency": 10, "samples_per_peak": 5}
    space = feets.FeatureSpace(
        only=[*(name for name in RELEASED_FEATURES if name in known), *RENAMED],
        dask_options={"scheduler": "synchronous"},
        AstropyLombScargle={"lscargle_kwds": {"autopower_kwds": grid}},
    )

    def extract(t: np.ndarray, mag: np.ndarray, err: np.ndarray) -> object:
        with warnings.catch_warnings(action="ignore"):
            return space.extract(time=t, magnitude=mag, error=err)

    return extract


def light_curve_statistics(curves: list[Any]) -> Callable[[], object]:
    """Those of the release's features that light-curve has, for all these curves in one call."""
    plain = (
        *("Amplitude", "Cusum", "EtaE", "Kurtosis", "LinearTrend", "MaximumSlope", "Mean"),
        *("MeanVariance", "MedianAbsoluteDeviation", "PercentAmplitude", "Skew"),
        *("StandardDeviation", "StetsonK", "BeyondNStd", "InterPercentileRange"),
        *("MagnitudePercentageRatio", "MedianBufferRangePercentage"),
        *("PercentDifferenceMagnitudePercentile", "Median"),
    )
    extractor = light_curve.Extractor(*(getattr(light_curve, name)() for name in plain))
    return lambda: extractor.many(curves, sorted=True, check=False, fill_value=np.nan, n_jobs=1)


def nifty_period(t: np.ndarray, mag: np.ndarray, err: np.ndarray, per_peak: float = 5) -> float:
    """The top of the weighted periodogram, with nifty-ls at its fastest settings."""
    count = int(9.995 * per_peak * np.ptp(t)) + 1
    tuned = {"eps": 1e-4, "upsampfac": 1.25}
    power = nifty_ls.lombscargle(
        t - t[0], mag, err, fmin=0.005, fmax=10, Nf=count, nthreads=1, finufft_kwargs=tuned
    ).power
    return 1 / (0.005 + 9.995 * power.argmax() / (count - 1))


def astropy_pawprint(ra_deg: Any, dec_deg: Any) -> Callable[[Path], object]:
    """Reads one pawprint and matches it both ways. The master's tree is built only once."""
    master = SkyCoord(ra_deg, dec_deg, unit="deg")
    centre = EarthLocation.from_geocentric(0, 0, 0, "m")

    def match(path: Path) -> object:
        positions, mags = [], []
        with warnings.catch_warnings(action="ignore"), fits.open(path) as hdus:
            time = Time(hdus[0].header["MJD-OBS"], format="mjd", location=centre)
            for hdu in hdus[1:]:
                x, y = hdu.data["X_coordinate"], hdu.data["Y_coordinate"]
                positions.append(WCS(hdu.header, keysel=["pixel"]).all_pix2world(x, y, 1))
                for n in range(1, 6):
                    flux = hdu.data[f"Aper_flux_{n}"]
                    err = hdu.data[f"Aper_flux_{n}_err"]
                    zero_point = hdu.header["MAGZPT"] - hdu.header[f"APCOR{n}"]
                    mags.append((zero_point - 2.5 * np.log10(flux), 2.5 * np.log10(1 + err / flux)))
        found = SkyCoord(*np.concatenate(positions, axis=1), unit="deg")
        with iers.conf.set_temp("auto_download", False):
            hmjd = time.mjd + time.light_travel_time(found, "heliocentric").jd
        nearest, distance, _ = found.match_to_catalog_sky(master)
        mutual = master.match_to_catalog_sky(found)[0][nearest] == np.arange(len(found))
        return mags, hmjd, nearest[mutual & (distance.arcsec < 1)]

    return match


def scipy_fit(t: np.ndarray, mag: np.ndarray, period: float, shapes: Shapes) -> float:
    """The method of Hajdu et al. on `least_squares`, from five phases. Returns the first cost."""
    harmonics = np.arange(1, 13)

    def residual(x: np.ndarray, t: np.ndarray, mag: np.ndarray) -> np.ndarray:
        angles = 2 * np.pi * np.outer(harmonics, t / x[6] - x[5])
        series = x[1] * np.r_[1, x[2:5]] @ shapes.ks
        return x[0] + series[::2] @ np.sin(angles) + series[1::2] @ np.cos(angles) - mag

    def best_of_five(t: np.ndarray, mag: np.ndarray) -> Any:
        bounds = [9, *shapes.lower, -1, period - 0.001], [20, *shapes.upper, 2, period + 0.001]
        options = {"bounds": bounds, "loss": "huber", "f_scale": 0.05, "args": (t, mag)}
        starts = ([np.median(mag), 0.7, 0, 0, 0, phase / 5, period] for phase in range(5))
        return min(
            (least_squares(residual, x, **options) for x in starts), key=lambda fit: fit.cost
        )

    near = np.abs(mag - np.median(mag)) < 0.5
    t, mag = t[near] - t.mean(), mag[near]
    first = best_of_five(t, mag)
    kept = np.abs(first.fun) < 3.5 * 1.4826 * np.median(np.abs(first.fun))
    best_of_five(t[kept], mag[kept])
    return first.cost
