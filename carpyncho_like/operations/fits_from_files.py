"""Fits and distances from files, with no workspace."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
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
from carpyncho_like.formats.reference.given_values import read_stars_to_fit
from carpyncho_like.formats.tables.opening import FileError
from carpyncho_like.repository.options import calibration
from carpyncho_like.science.classify.var_types import RRAB
from carpyncho_like.science.core.curves import BANDS, MAX_SPAN_DAYS, Curves
from carpyncho_like.science.core.records import PlainTable, columns_of, is_none
from carpyncho_like.science.core.sky import with_heliocentric_times
from carpyncho_like.science.properties.characterise import (
    OTHER_BANDS,
    Observed,
    characterise,
    undated_magnitudes,
)
from carpyncho_like.science.properties.distance import add_distances
from carpyncho_like.science.properties.given import Given
from carpyncho_like.science.properties.means import days_from_fit
from carpyncho_like.science.rrlyrae.metallicity import RRabModel
from carpyncho_like.science.rrlyrae.results import RESULTS, WORKING_COLUMNS

# Bounds the memory that the fits of a large file take.
STARS_PER_PASS = 2000
# One star, with an empty curve.
NO_POINTS = Curves.from_points([], [], [], [])
# Columns that say nothing to someone who gives the curves and the periods.
_UNPUBLISHED = [*WORKING_COLUMNS, "aperture", "period_origin", "period_is_doubtful"]
_UNPUBLISHED += ["rival_period", "rival_margin"]
_PUBLISHED = [name for name in RESULTS.names if name not in _UNPUBLISHED]


@dataclass(frozen=True)
class Method:
    """How to fit: with which RRab model and settings, and whether the period stays as given."""

    model: RRabModel
    settings: Settings
    fix_period: bool = False


@dataclass(frozen=True)
class Fitted:
    """The stars' rows, with the curves that were fitted and which Ks points were kept."""

    fits: np.recarray
    published: PlainTable
    curves: dict[str, Curves]
    kept: np.ndarray

    @cached_property
    def table(self) -> pd.DataFrame:
        """The published columns as a frame."""
        return self.published.as_frame()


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


def fit_curves(stars: Observed, given: Given, method: Method) -> Fitted:
    """Each star's fit, means, [Fe/H] and distance, with the given values in place of our own."""
    found = characterise(stars, method.model)
    fits = found.fits
    best = 0 if np.isnan(fits.aperture[0]) else int(fits.aperture[0]) - 1
    curves = {band: stars.apertures[band][best if band == "Ks" else 0] for band in BANDS}
    _require_one_time_system(fits, curves)

    given.apply_to(fits)
    add_distances(fits, calibration(method.settings, method.model))
    _say_why_no_abundance(fits)
    columns = columns_of(fits, _PUBLISHED)
    columns["given"] = np.array(given.in_words(fits, stars.fix_period), object)
    return Fitted(fits, RESULTS.as_plain(columns), curves, found.kept[best])


def fit_one_file(files: FitFiles, period: float, given: Given, method: Method) -> Fitted:
    """Fit the one star that the files hold. If its Ks file has several apertures, use the best."""
    apertures = {band: [NO_POINTS] for band in BANDS}
    unread = files.paths()
    ks_apertures = read_apertures(files.ks, files.options, files.notes)
    if ks_apertures:
        apertures["Ks"] = ks_apertures
        del unread["Ks"]
    for band, path in unread.items():
        found = files.read(band)
        count = len(found.names)
        if count > 1:
            raise FileError(path, f"it holds {count} stars; give their periods with --stars")
        apertures |= {name: [curves] for name, curves in found.bands.items()}
    star = Observed(apertures, np.array([period]), given.fit_type(), method.fix_period)
    fitted = fit_curves(star, given, method)
    if np.isnan(fitted.fits.period[0]):
        raise CarpynchoError(f"{files.ks}: {fitted.fits.reason[0]}")
    columns = {**fitted.published.columns, "aperture": fitted.fits.aperture}
    return replace(fitted, published=RESULTS.as_plain(columns))


def fit_many_files(
    files: FitFiles, stars_file: Path, method: Method, take_feh: bool = True
) -> pd.DataFrame:
    """Fit the stars that a table lists with their periods. Returns a row for each, in its order."""
    stars, given = read_stars_to_fit(stars_file, files.notes.of_stars.append)
    if stars.period.isna().all():
        raise FileError(stars_file, "it has no column period")
    if not take_feh:
        given = replace(given, values={**given.values, "feh": np.full(len(stars), np.nan)})
    curves = _curves_in_order(files, stars.name, stars_file)
    tables = []
    for first in range(0, len(stars), STARS_PER_PASS):
        some = stars[first : first + STARS_PER_PASS]
        rows = some.index.to_numpy()
        their_given = given.take(rows)
        position = some.ra.to_numpy(), some.dec.to_numpy()
        observed = Observed(
            apertures={
                band: [with_heliocentric_times(in_band.take(rows), *position)]
                for band, in_band in curves.items()
            },
            period=some.period.to_numpy(),
            fit_type=their_given.fit_type(),
            fix_period=method.fix_period,
            undated=undated_magnitudes(some),
        )
        tables.append(fit_curves(observed, their_given, method).table)
    table = pd.concat(tables, ignore_index=True)
    table.insert(0, "id", stars.name)
    return table


def _say_why_no_abundance(fits: np.recarray) -> None:
    for star in np.flatnonzero(is_none(fits.reason) & np.isnan(fits.feh)):
        if fits.fit_type[star] != RRAB:
            fits.reason[star] = f"its type is {fits.fit_type[star]}, whose shape gives no [Fe/H]"
        elif np.isnan(fits.u1[star]):
            fits.reason[star] = "too few visits for [Fe/H]"
        else:
            fits.reason[star] = "no RRab has this period"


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
            curves[band] = in_band.followed_by(NO_POINTS).take(rows)
    return curves


def _require_one_time_system(fits: np.recarray, curves: dict[str, Curves]) -> None:
    for band in OTHER_BANDS:
        if len(curves[band].mag) == 0:
            continue
        apart = days_from_fit(fits, curves[band]).max(initial=0)
        if apart > MAX_SPAN_DAYS:
            raise CarpynchoError(
                f"the {band} times lie {apart:,.0f} days from those of Ks; give both in one system"
            )
