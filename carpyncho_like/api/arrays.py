"""The science on arrays, which needs no workspace or database."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from astropy.table import Table
from numpy.typing import ArrayLike

from carpyncho_like.api.units import plain_with_units, with_units
from carpyncho_like.config import load_settings
from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.curves.bands import MAX_BANDS
from carpyncho_like.formats.curves.in_memory import Points, as_points, in_unit
from carpyncho_like.formats.curves.read import ReadNotes, ReadOptions
from carpyncho_like.formats.curves.small_files import read_named_curves
from carpyncho_like.formats.tables.column_names import band_name
from carpyncho_like.operations.features_from_files import feature_table
from carpyncho_like.repository.model_store import find_model, load_classifier
from carpyncho_like.repository.options import trends_of
from carpyncho_like.science.core.curves import Curves, as_floats, is_heliocentric
from carpyncho_like.science.periods.sampling import choose_sample
from carpyncho_like.science.rrlyrae.metallicity import RRabModel, metallicity_of_arrays
from carpyncho_like.science.rrlyrae.results import RESULTS, U_NOISE, U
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
    points = as_points(hmjd, mag, err, ids)
    by_band = _curves_by_band(points, band)
    ks = by_band.pop("Ks")
    others = [by_band[name] for name in sorted(by_band)]
    trends = trends_of(choose_sample(ks, chosen.MIN_POINTS), chosen)
    found = feature_table(ks, trends, chosen, others)
    numbered = {"id": np.arange(len(ks)), **found.columns}
    table = plain_with_units(replace(found, columns=numbered, counts={"id", *found.counts}))
    if ids is not None:
        table["id"] = with_units(pd.DataFrame({"id": points.ids}))["id"]
    return table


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
    classifier = load_classifier(find_model(None, model, "classifier"))
    if isinstance(features, pd.DataFrame):
        return with_units(classifier.score(features, threshold))
    table = features if isinstance(features, Table) else Table(features)
    decided = classifier.score_arrays(_as_arrays(table, classifier.needs), threshold)
    return plain_with_units(RESULTS.as_plain(decided))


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
    if isinstance(u, Table):
        u = np.column_stack([as_floats(column) for column in u.itercols()])
    amplitudes = np.atleast_2d(in_unit(u, "mag"))
    period_days = in_unit(period, "d").ravel()
    stars = len(amplitudes)
    if amplitudes.shape != (stars, len(U)) or len(period_days) not in (1, stars):
        raise CarpynchoError("each star must have one period, and a row of u1 to u4")
    no_noise = np.zeros((stars, len(U_NOISE)))
    rrab_model = find_model(None, model, "rrab").load(RRabModel)
    found = metallicity_of_arrays(np.resize(period_days, stars), amplitudes, no_noise, rrab_model)
    return plain_with_units(found)


def _curves_by_band(points: Points, band: str | Sequence[str]) -> dict[str, Curves]:
    """The curves in Ks and in each other band, which is spelled as `import` stores it."""
    if isinstance(band, str):
        name = band_name(band)
        curves = {name: points.curves()}
        return curves if name == "Ks" else {"Ks": points.curves(slice(0)), **curves}
    if len(band) != len(points.mag):
        raise CarpynchoError(f"there are {len(band)} bands for {len(points.mag)} points")
    # A point without a band gets the code -1, and is in no curve.
    codes, spellings = pd.factorize(pd.array(np.ma.asarray(band).tolist(), "str"))
    if len(spellings) > MAX_BANDS:
        raise CarpynchoError(f"the points name over {MAX_BANDS} bands")
    codes_of_band: dict[str, list[int]] = {"Ks": []}
    for code, spelling in enumerate(spellings):
        codes_of_band.setdefault(band_name(spelling), []).append(code)
    return {name: points.curves(np.isin(codes, own)) for name, own in codes_of_band.items()}


def _as_arrays(features: Table, names: Sequence[str]) -> dict[str, np.ndarray]:
    """The named columns as floats, with NaN for masked values; and any `source_id`."""
    arrays = {}
    for name in names:
        if name not in features.columns:
            raise CarpynchoError(f"the classifier needs the feature {name}")
        column = features.columns[name]
        arrays[name] = np.where(np.ma.getmask(column), np.nan, np.asarray(column, float))
    if "source_id" in features.columns:
        arrays["source_id"] = np.asarray(features["source_id"])
    return arrays
