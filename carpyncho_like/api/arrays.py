"""The science on arrays, which needs no workspace or database."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from astropy.table import Table
from numpy.typing import ArrayLike

from carpyncho_like.api.units import with_units
from carpyncho_like.config import load_settings
from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.curves.bands import MAX_BANDS
from carpyncho_like.formats.curves.in_memory import as_points, in_unit
from carpyncho_like.formats.curves.read import ReadNotes, ReadOptions
from carpyncho_like.formats.curves.small_files import read_named_curves
from carpyncho_like.formats.tables.column_names import band_name
from carpyncho_like.operations.features_from_files import feature_table
from carpyncho_like.repository.model_store import find_model, load_classifier
from carpyncho_like.repository.options import trends_of
from carpyncho_like.science.core.curves import Curves, is_heliocentric
from carpyncho_like.science.periods.sampling import choose_sample
from carpyncho_like.science.rrlyrae import metallicity as near_infrared
from carpyncho_like.support.pandas_modes import pandas_3_modes


@pandas_3_modes()
def read_light_curves(
    path: str | Path,
    band: str | None = None,
    time: str | None = None,
    columns: Mapping[str, str | int] | None = None,
) -> Table:
    """Return a file's points as `carpyncho-like import` reads them.

    The table's `meta["notes"]` says what was dropped or assumed.

    Args:
        path: A file of light curves.
        band: As the command's `--band`: the band of the points, if the file does not say.
        time: As `--time`: the system of the times, such as "mjd" or "hjd-2450000".
        columns: As `--column`: the name or number of the column for a role, such as "mag".

    >>> points = {"hjd": [2455300.5, 2455301.5], "mag": [14.2, 14.4], "err": 0.02}
    >>> pd.DataFrame(points).to_csv("star.csv", index=False)
    >>> read_light_curves("star.csv")["hmjd"].tolist()
    [55300.0, 55301.0]
    """
    roles = [f"{role}={name}" for role, name in (columns or {}).items()]
    notes = ReadNotes()
    found = read_named_curves(Path(path), ReadOptions.parse(None, time, band, roles), notes)
    parts = []
    for band_of_curves, curves in found.bands.items():
        if len(curves.mag) == 0:
            continue
        points = {
            "id": found.names[curves.star],
            "band": band_of_curves,
            "hmjd": curves.hmjd,
            "mag": curves.mag,
            "err": curves.err,
            "is_heliocentric": is_heliocentric(curves.origin),
        }
        parts.append(pd.DataFrame(points))
    table = with_units(pd.concat(parts))
    table["mag"].description = "Magnitude as measured"
    table.meta["notes"] = list(notes.lines())
    return table


@pandas_3_modes()
def features(
    hmjd: ArrayLike,
    mag: ArrayLike,
    err: ArrayLike,
    ids: ArrayLike | None = None,
    band: str | Sequence[str] = "Ks",
    **settings: object,
) -> Table:
    """Return a row for each star, with its period and the other features of its light curve.

    Args:
        hmjd: Heliocentric times, as days from any origin or as an Astropy Time.
        mag: Magnitudes.
        err: Their errors.
        ids: The star of each point, for many stars of one tile. The trends that they share are
            then removed.
        band: The band of all points, or of each. The period comes from all bands, and the other
            features from Ks.
        **settings: Any setting of a workspace, such as `MAX_PERIOD_DAYS=10`.

    >>> hmjd = np.random.default_rng(0).uniform(55300, 57000, 80)
    >>> mag = 14.5 + 0.12 * np.sin(2 * np.pi * hmjd / 0.55)
    >>> print(features(hmjd, mag, np.full(80, 0.02))["period"][0].round(4))
    0.55
    """
    chosen = load_settings(**settings)
    names, points = as_points(hmjd, mag, err, ids)
    points["band"] = _bands_of_points(band, len(points))
    ks = _curves_in_band(points, "Ks", len(names))
    other_names = sorted(set(points.band.dropna()) - {"Ks"})
    others = [_curves_in_band(points, name, len(names)) for name in other_names]
    trends = trends_of(choose_sample(ks, chosen.MIN_POINTS), chosen)
    return with_units(feature_table(pd.DataFrame({"id": names}), ks, trends, chosen, others))


@pandas_3_modes()
def score(
    features: Table | pd.DataFrame, model: str | Path | None = None, threshold: float | None = None
) -> Table:
    """Classify stars: return their types, true periods and probabilities of being RR Lyrae.

    Args:
        features: Rows as the function `features` returns them.
        model: The folder of a classifier. By default, the bundled one.
        threshold: The probability that makes a candidate. By default, the classifier's own.

    >>> hmjd = np.random.default_rng(0).uniform(55300, 57000, 80)
    >>> noise = np.random.default_rng(1).normal(14.5, 0.02, 80)
    >>> print(score(features(hmjd, noise, np.full(80, 0.02)))["is_candidate"][0])
    False
    """
    rows = features if isinstance(features, pd.DataFrame) else Table(features).to_pandas()
    classifier = load_classifier(find_model(None, model, "classifier"))
    return with_units(classifier.score(rows, threshold))


@pandas_3_modes()
def metallicity(period: ArrayLike, u: ArrayLike, model: str | Path | None = None) -> Table:
    """Return the [Fe/H] of RRab stars from the shapes of their Ks light curves.

    Args:
        period: Each star's period in days.
        u: A row for each star, with `u1` to `u4` of its `fit`.
        model: The folder of an RRab model. By default, the bundled one.

    >>> hmjd = np.random.default_rng(0).uniform(55300, 57000, 80)
    >>> angle = 2 * np.pi * hmjd / 0.55
    >>> mag = 14.5 + 0.11 * np.sin(angle) + 0.04 * np.sin(2 * angle) + 0.02 * np.sin(3 * angle)
    >>> from carpyncho_like import fit
    >>> star = fit(hmjd, mag, np.full(80, 0.02), period=0.55)
    >>> again = metallicity(star["period"], star["u1", "u2", "u3", "u4"])
    >>> print(np.isclose(again["feh"][0], star["feh"][0]))
    True
    """
    amplitudes = u.to_pandas() if isinstance(u, Table) else u
    fits = pd.DataFrame(np.atleast_2d(in_unit(amplitudes, "mag")), columns=["u1", "u2", "u3", "u4"])
    fits["period"] = in_unit(period, "d")
    rrab_model = find_model(None, model, "rrab").load(near_infrared.RRabModel)
    return with_units(near_infrared.metallicity(fits, rrab_model))


def _bands_of_points(band: str | Sequence[str], count: int) -> pd.Series:
    """Each point's band, spelled as `import` stores it. A point without one gets none."""
    if isinstance(band, str):
        return pd.Series(band_name(band), range(count), "category")
    if len(band) != count:
        raise CarpynchoError(f"there are {len(band)} bands for {count} points")
    given = pd.Series(np.ma.asarray(band).tolist(), dtype="str").astype("category")
    if len(given.cat.categories) > MAX_BANDS:
        raise CarpynchoError(f"the points name over {MAX_BANDS} bands")
    return given.map(band_name, na_action="ignore")


def _curves_in_band(points: pd.DataFrame, band: str, stars: int) -> Curves:
    own = points[points.band == band]
    hmjd, mag, err = own[["hmjd", "mag", "err"]].to_numpy().T
    return Curves.from_points(own.star.to_numpy(), hmjd, mag, err, stars=stars)
