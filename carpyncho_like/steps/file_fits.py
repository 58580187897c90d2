"""RRab fits from files, with no workspace."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from carpyncho_like.config import Settings
from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.opening import FileError
from carpyncho_like.formats.small_curves import read_apertures, read_curves_by_name
from carpyncho_like.formats.stars import read_stars
from carpyncho_like.science.curves import BANDS, MAX_SPAN_DAYS, Curves
from carpyncho_like.science.distance import distances
from carpyncho_like.science.metallicity import RRabModel, metallicity
from carpyncho_like.science.rrab_fit import (
    U_NOISE,
    band_means,
    best_aperture,
    days_from_fit,
    fit_rrab,
)
from carpyncho_like.science.sky import with_heliocentric_times
from carpyncho_like.science.star_types import is_undecided, rr_lyrae_subtype
from carpyncho_like.steps.options import relations

STARS_PER_PASS = 2000


@dataclass(frozen=True)
class Fitted:
    """A row for each star, with the curves that were fitted and which Ks points were kept."""

    table: pd.DataFrame
    curves: dict[str, Curves]
    kept: np.ndarray


def fit_curves(
    curves: dict[str, Curves],
    period: np.ndarray,
    model: RRabModel,
    settings: Settings,
    stars: pd.DataFrame | None = None,
) -> Fitted:
    """The fit, the means, [Fe/H] and the distance. `stars` has types, and undated J and H."""
    fits, kept = fit_rrab(curves["Ks"], period, model.shapes)
    for band in ("J", "H"):
        if (apart := days_from_fit(fits, curves[band]).max(initial=0)) > MAX_SPAN_DAYS:
            raise CarpynchoError(
                f"the {band} times lie {apart:,.0f} days from those of Ks; give both in one system"
            )
        single = None if stars is None else stars.filter(regex=f"^{band.lower()}_").to_numpy()
        fits = fits.join(band_means(fits, band, curves[band], model.shapes, single))
    if stars is not None:
        types = stars.vs_type.set_axis(fits.index)
        other = ~is_undecided(types) & rr_lyrae_subtype(types).ne("RRab")
        fits["reason"] = fits.reason.fillna(("its type is " + types).where(other))
    fits = fits.join(metallicity(fits, model))
    fits = fits.join(distances(fits, *relations(settings, model))).drop(
        columns=[*U_NOISE, "visits"]
    )
    fits["reason"] = fits.reason.mask(
        fits.reason.isna() & fits.feh.isna(), "no RRab has this period"
    )
    return Fitted(fits, curves, kept)


def fit_one_file(
    files: Mapping[str, Path | None],
    period: float,
    model: RRabModel,
    settings: Settings,
    time_system: str | None,
    dropped: Counter[str],
) -> Fitted:
    """`files` holds the star's file in each band."""
    curves, aperture = {}, None
    if apertures := read_apertures(path := Path(str(files["Ks"])), time_system):
        fits = [fit_rrab(one, np.array([period]), model.shapes)[0] for one in apertures]
        aperture = int(best_aperture(fits).aperture[0])
        curves = dict.fromkeys(BANDS, Curves.from_points([], [], [], [])) | {
            "Ks": apertures[aperture - 1]
        }
    for band, file in files.items():
        if file and not (band == "Ks" and apertures):
            names, found = read_curves_by_name(path := file, time_system, band, dropped)
            if len(names) > 1:
                raise FileError(
                    path, f"it holds {len(names)} stars; give their periods with --stars"
                )
            curves |= found if band == "Ks" else {band: found[band]}
    fitted = fit_curves(curves, np.array([period]), model, settings)
    fitted.table["aperture"] = aperture
    return fitted


def fit_many_files(
    files: Mapping[str, Path | None],
    stars_file: Path,
    model: RRabModel,
    settings: Settings,
    time_system: str | None,
    dropped: Counter[str],
) -> pd.DataFrame:
    """A row for each star of the table, in its order."""
    stars = read_stars(stars_file)
    curves = dict[str, Curves]()
    if stars.period.isna().all():
        raise FileError(stars_file, "it has no column period")
    for band, file in files.items():
        if file:
            names, found = read_curves_by_name(file, time_system, band, dropped)
            if (rows := names.get_indexer(stars.name)).max() < 0:
                raise FileError(stars_file, f"none of its ids is in {file}")
            nothing = Curves.from_points([], [], [], [])  # What a star at row -1 gets.
            found = {
                name: c.followed_by(nothing).take(rows % (len(c) + 1)) for name, c in found.items()
            }
            curves |= found if band == "Ks" else {band: found[band]}
    tables = []
    for first in range(0, len(stars), STARS_PER_PASS):
        some = stars[first : first + STARS_PER_PASS]
        rows = some.index.to_numpy()
        position = (some.ra.to_numpy(), some.dec.to_numpy())
        own = {band: with_heliocentric_times(c.take(rows), *position) for band, c in curves.items()}
        tables.append(fit_curves(own, some.period.to_numpy(), model, settings, some).table)
    table = pd.concat(tables, ignore_index=True)
    table.insert(0, "id", stars.name)
    return table
