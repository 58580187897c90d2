"""RRab fits from files, with no workspace."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from carpyncho_like.config import Settings
from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.curves.read import ReadNotes, ReadOptions
from carpyncho_like.formats.curves.small_files import (
    NamedCurves,
    read_apertures,
    read_named_curves,
    require_band,
)
from carpyncho_like.formats.reference.stars import read_stars
from carpyncho_like.formats.tables.opening import FileError
from carpyncho_like.repository.options import relations
from carpyncho_like.science.core.curves import BANDS, MAX_SPAN_DAYS, Curves
from carpyncho_like.science.core.sky import with_heliocentric_times
from carpyncho_like.science.core.star_types import is_undecided, rr_lyrae_subtype
from carpyncho_like.science.rrlyrae.distance import distances
from carpyncho_like.science.rrlyrae.fit import (
    U_NOISE,
    band_means,
    best_aperture,
    days_from_fit,
    fit_rrab,
)
from carpyncho_like.science.rrlyrae.metallicity import RRabModel, metallicity

STARS_PER_PASS = 2000


@dataclass(frozen=True)
class Fitted:
    """A row for each star, with the curves that were fitted and which Ks points were kept."""

    table: pd.DataFrame
    curves: dict[str, Curves]
    kept: np.ndarray


@dataclass(frozen=True)
class FitFiles:
    """The file of Ks points, which may hold J and H too, and any files of those bands."""

    ks: Path
    others: Mapping[str, Path]
    options: ReadOptions
    notes: ReadNotes

    def read(self, band: str) -> NamedCurves:
        """The curves that a band's file gives. Columns are stated for the file of Ks alone."""
        if band == "Ks":
            path, options = self.ks, self.options
        else:
            path, options = self.others[band], replace(self.options, band=band, columns={})
        found = read_named_curves(path, options, self.notes)
        require_band(path, found, band)
        wanted = BANDS if band == "Ks" else [band]
        unused = (curves for name, curves in found.bands.items() if name not in wanted)
        self.notes.dropped["in other bands"] += sum(len(curves.mag) for curves in unused)
        return NamedCurves(found.names, {name: found.bands[name] for name in wanted})

    def paths(self) -> dict[str, Path]:
        return {"Ks": self.ks, **self.others}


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


def fit_one_file(files: FitFiles, period: float, model: RRabModel, settings: Settings) -> Fitted:
    curves = dict.fromkeys(BANDS, Curves.from_points([], [], [], []))
    aperture = None
    if apertures := read_apertures(files.ks, files.options, files.notes):
        fits = [fit_rrab(one, np.array([period]), model.shapes)[0] for one in apertures]
        aperture = int(best_aperture(fits).aperture[0])
        curves["Ks"] = apertures[aperture - 1]
    for band, path in files.paths().items():
        if band == "Ks" and apertures:
            continue
        found = files.read(band)
        if len(found.names) > 1:
            count = len(found.names)
            raise FileError(path, f"it holds {count} stars; give their periods with --stars")
        curves |= found.bands
    fitted = fit_curves(curves, np.array([period]), model, settings)
    fitted.table["aperture"] = aperture
    return fitted


def fit_many_files(
    files: FitFiles, stars_file: Path, model: RRabModel, settings: Settings
) -> pd.DataFrame:
    """A row for each star of the table, in its order."""
    stars = read_stars(stars_file, files.notes.of_stars.append)
    if stars.period.isna().all():
        raise FileError(stars_file, "it has no column period")
    curves = dict[str, Curves]()
    no_points = Curves.from_points([], [], [], [])
    for band, path in files.paths().items():
        found = files.read(band)
        rows = found.names.get_indexer(stars.name)
        if rows.max() < 0:
            raise FileError(stars_file, f"none of its ids is in {path}")
        rows[rows < 0] = len(found.names)
        for name, in_band in found.bands.items():
            curves[name] = in_band.followed_by(no_points).take(rows)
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
