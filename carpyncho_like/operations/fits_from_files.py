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
from carpyncho_like.science.rrlyrae.characterise import (
    OTHER_BANDS,
    Observed,
    characterise,
    fit_best_aperture,
    is_rrab,
    undated_magnitudes,
)
from carpyncho_like.science.rrlyrae.distance import distances
from carpyncho_like.science.rrlyrae.fit import U_NOISE
from carpyncho_like.science.rrlyrae.means import days_from_fit
from carpyncho_like.science.rrlyrae.metallicity import RRabModel

# Bounds the memory that the fits of a large file take.
STARS_PER_PASS = 2000
# Columns of `characterise` that say nothing to someone who gives the curves and the periods.
_UNPUBLISHED = [*U_NOISE, "visits", "aperture", "period_origin"]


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

    def paths(self) -> dict[str, Path]:
        """Each file, by the band that it was given for."""
        return {"Ks": self.ks, **self.others}

    def read(self, band: str) -> NamedCurves:
        """The curves that a band's file gives. Columns are stated for the file of Ks alone."""
        path = self.paths()[band]
        is_main = band == "Ks"
        options = self.options if is_main else replace(self.options, band=band, columns={})
        found = read_named_curves(path, options, self.notes)
        require_band(path, found, band)
        wanted = BANDS if is_main else [band]
        unused = [curves for name, curves in found.bands.items() if name not in wanted]
        self.notes.dropped["in other bands"] += sum(len(curves.mag) for curves in unused)
        return NamedCurves(found.names, {name: found.bands[name] for name in wanted})


def fit_curves(
    curves: dict[str, Curves],
    period: np.ndarray,
    model: RRabModel,
    settings: Settings,
    stars: pd.DataFrame | None = None,
) -> Fitted:
    """Each star's fit, means, [Fe/H] and distance, from its curves in Ks, J and H.

    `stars` may give their types, and undated J and H. A star counts as an RRab unless its type
    says otherwise.
    """
    apertures = {band: [curves[band]] for band in BANDS}
    if stars is None:
        observed = Observed(apertures, period, may_be_rrab=np.ones(len(period), bool))
    else:
        may_be_rrab = is_rrab(stars.vs_type, otherwise="RRab").to_numpy()
        observed = Observed(apertures, period, may_be_rrab, undated=undated_magnitudes(stars))
    found = characterise(observed, model)
    fits = found.table.drop(columns=_UNPUBLISHED)
    _require_one_time_system(fits, curves)

    reason = fits.reason
    if stars is not None:
        types = stars.vs_type.set_axis(fits.index)
        reason = reason.fillna(("its type is " + types).where(~observed.may_be_rrab))
    fits["reason"] = reason.mask(reason.isna() & fits.feh.isna(), "no RRab has this period")

    distance_relations, to_relation_scale = relations(settings, model)
    fits = fits.join(distances(fits, distance_relations, to_relation_scale))
    return Fitted(fits, curves, found.kept[0])


def fit_one_file(files: FitFiles, period: float, model: RRabModel, settings: Settings) -> Fitted:
    """Fit the one star that the files hold. If its Ks file has several apertures, use the best."""
    periods = np.array([period])
    curves = dict.fromkeys(BANDS, _no_points())
    unread = files.paths()
    aperture = None
    apertures = read_apertures(files.ks, files.options, files.notes)
    if apertures:
        best, _ = fit_best_aperture(apertures, periods, model.shapes)
        aperture = int(best.aperture[0])
        curves["Ks"] = apertures[aperture - 1]
        del unread["Ks"]
    for band, path in unread.items():
        found = files.read(band)
        count = len(found.names)
        if count > 1:
            raise FileError(path, f"it holds {count} stars; give their periods with --stars")
        curves |= found.bands
    fitted = fit_curves(curves, periods, model, settings)
    if fitted.table.period.isna().all():
        raise CarpynchoError(f"{files.ks}: {fitted.table.reason[0]}")
    fitted.table["aperture"] = aperture
    return fitted


def fit_many_files(
    files: FitFiles, stars_file: Path, model: RRabModel, settings: Settings
) -> pd.DataFrame:
    """Fit the stars that a table lists with their periods. Returns a row for each, in its order."""
    stars = read_stars(stars_file, files.notes.of_stars.append)
    if stars.period.isna().all():
        raise FileError(stars_file, "it has no column period")
    curves = _curves_in_order(files, stars.name, stars_file)
    tables = []
    for first in range(0, len(stars), STARS_PER_PASS):
        some = stars[first : first + STARS_PER_PASS]
        rows = some.index.to_numpy()
        their_curves = {
            band: with_heliocentric_times(
                in_band.take(rows), some.ra.to_numpy(), some.dec.to_numpy()
            )
            for band, in_band in curves.items()
        }
        tables.append(fit_curves(their_curves, some.period.to_numpy(), model, settings, some).table)
    table = pd.concat(tables, ignore_index=True)
    table.insert(0, "id", stars.name)
    return table


def _curves_in_order(files: FitFiles, names: pd.Series, stars_file: Path) -> dict[str, Curves]:
    """In each band, a curve for each name. It is empty if the files lack that star."""
    curves = {}
    for given_band, path in files.paths().items():
        found = files.read(given_band)
        rows = found.names.get_indexer(names)
        is_absent = rows < 0
        if is_absent.all():
            raise FileError(stars_file, f"none of its ids is in {path}")
        # Absent stars point to an empty curve, which is put after the file's own.
        rows[is_absent] = len(found.names)
        for band, in_band in found.bands.items():
            curves[band] = in_band.followed_by(_no_points()).take(rows)
    return curves


def _require_one_time_system(fits: pd.DataFrame, curves: dict[str, Curves]) -> None:
    for band in OTHER_BANDS:
        apart = days_from_fit(fits, curves[band]).max(initial=0)
        if apart > MAX_SPAN_DAYS:
            raise CarpynchoError(
                f"the {band} times lie {apart:,.0f} days from those of Ks; give both in one system"
            )


def _no_points() -> Curves:
    """One star, with an empty curve."""
    return Curves.from_points([], [], [], [])
