"""What an expert would put together from the fastest libraries, to find a tile's RR Lyrae.

fitsio reads, cKDTree matches, nifty-ls makes the release's three period searches, light-curve
gives the simple statistics, and LightGBM scores. Where there is a choice, it favours the chain.
It takes CASU's own RA and Dec and one aperture, searches visit means in batches on our coarse grid,
and keeps all in memory. It stores nothing, and has no trends, evidence, fits or distances.
"""

from pathlib import Path

import erfa
import fitsio
import lightgbm
import numpy as np
import pandas as pd
from scipy.spatial import cKDTree

from benchmarks.matching import match_by_tree
from benchmarks.peers import MAX_FREQUENCY, MIN_FREQUENCY, light_curve_statistics, nifty_periodogram
from carpyncho_like.catalog.models.features import RELEASED_FEATURES
from carpyncho_like.science.core.visits import VISIT_DAYS
from carpyncho_like.science.periods.grid import STEP_PER_SPAN

SEARCHES = 3
HARMONICS = 4
# The curves of a batch share nifty-ls's set-up, which is over a third of a lone search.
STARS_PER_BATCH = 32
# The size of the bundled classifier's trees for one class.
BOOSTED_TREES = {"num_iterations": 150, "num_leaves": 24, "num_threads": 1, "verbosity": -1}
TRAINING_ROWS = 5000


def read_and_match(path: Path, master: cKDTree) -> pd.DataFrame:
    """One pawprint's detections that belong to a source: `source_id`, `hmjd`, `mag` and `err`."""
    chips = []
    with fitsio.FITS(path, lower=True) as extensions:
        mjd = _header(extensions[0])["MJD-OBS"]
        for chip in extensions[1:]:
            header = _header(chip)
            rows = chip.read()
            flux = rows["aper_flux_3"].clip(min=1)
            mag = header["MAGZPT"] - header["APCOR3"] - 2.5 * np.log10(flux)
            err = 2.5 * np.log10(1 + rows["aper_flux_3_err"] / flux)
            chips.append([np.degrees(rows["ra"]), np.degrees(rows["dec"]), mag, err])
    ra, dec, mag, err = np.concatenate(chips, axis=1, dtype=float)
    source, detection = match_by_tree(master, ra, dec)
    earth_au = erfa.epv00(erfa.DJM0, mjd)[0]["p"]
    delay_days = master.data[source] @ earth_au / erfa.DC
    return pd.DataFrame(
        {
            "source_id": source,
            "hmjd": mjd + delay_days,
            "mag": mag[detection],
            "err": err[detection],
        }
    )


def _header(extension: fitsio.hdu.base.HDUBase) -> dict[str, float]:
    """Parses only the cards that are needed, which is quicker than `read_header`."""
    wanted = ("MJD-OBS", "MAGZPT", "APCOR3")
    cards = extension.read_header_list()
    return {card["name"]: float(card["value"]) for card in cards if card["name"] in wanted}


def load_pawprints(paths: list[Path], master: cKDTree) -> pd.DataFrame:
    """The matched points of these pawprints, gathered by source."""
    points = pd.concat(read_and_match(path, master) for path in paths)
    return points.sort_values("source_id", kind="stable")


def measure_stars(points: pd.DataFrame) -> pd.Series:
    """Compute the features of points that are sorted by source and time. Return the periods."""
    _, starts = np.unique(points.source_id, return_index=True)
    columns = [np.split(points[name].to_numpy(), starts[1:]) for name in ("hmjd", "mag", "err")]
    light_curve_statistics(list(zip(*columns, strict=True)))()

    days, mag, weight = _visit_means(points)
    frequencies = []
    for first in range(0, len(mag), STARS_PER_BATCH):
        batch = slice(first, first + STARS_PER_BATCH)
        frequencies.append(_search(days, mag.to_numpy()[batch], weight.to_numpy()[batch]))
    return pd.Series(1 / np.concatenate(frequencies), mag.index)


def _visit_means(points: pd.DataFrame) -> tuple[np.ndarray, pd.DataFrame, pd.DataFrame]:
    """The visits' times, and each star's mean and weight at each. A missed visit weighs nothing."""
    points = points.sort_values("hmjd")
    points = points.assign(
        visit=(points.hmjd.diff() > VISIT_DAYS).cumsum(),
        weight=points.err**-2,
        weighted_mag=points.mag * points.err**-2,
    )
    days = points.groupby("visit").hmjd.mean().to_numpy()
    sums = points.groupby(["source_id", "visit"])[["weight", "weighted_mag"]].sum()
    mag = (sums.weighted_mag / sums.weight).unstack(fill_value=0)
    return days - days[0], mag, sums.weight.unstack(fill_value=0)


def _search(days: np.ndarray, mag: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Find a frequency, take its harmonics out, and search again. Return the first frequency."""
    count = int((MAX_FREQUENCY - MIN_FREQUENCY) * days[-1] / STEP_PER_SPAN)
    with np.errstate(divide="ignore"):
        err = np.ascontiguousarray(weight**-0.5)
    found = []
    for _ in range(SEARCHES):
        periodogram = nifty_periodogram(days, np.ascontiguousarray(mag), err, count)
        frequency = periodogram.freq()[periodogram.power.argmax(axis=1)]
        mag = mag - _harmonic_fit(days, mag, weight, frequency)
        found.append(frequency)
    return found[0]


def _harmonic_fit(
    days: np.ndarray, mag: np.ndarray, weight: np.ndarray, frequency: np.ndarray
) -> np.ndarray:
    """Weighted least squares for all stars at once. The axes are star, visit and term."""
    angle = 2 * np.pi * np.outer(frequency, days)[:, :, None] * np.arange(1, HARMONICS + 1)
    design = np.dstack([np.ones_like(mag), np.sin(angle), np.cos(angle)])
    weighted = design.mT * weight[:, None, :]
    coefficients = np.linalg.pinv(weighted @ design, hermitian=True) @ weighted @ mag[:, :, None]
    return (design @ coefficients)[:, :, 0]


def trained_trees() -> tuple[lightgbm.Booster, np.ndarray]:
    """A classifier and rows to score. Only its size matters, so it learns from random numbers."""
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(TRAINING_ROWS, len(RELEASED_FEATURES)))
    labels = rng.normal(rows[:, 0]) > 1
    settings = BOOSTED_TREES | {"objective": "binary"}
    return lightgbm.train(settings, lightgbm.Dataset(rows, labels)), rows
