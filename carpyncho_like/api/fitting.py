"""Fits and distances of stars whose periods are known, with no workspace."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from astropy.table import Table
from numpy.typing import ArrayLike

from carpyncho_like.api.scratch_files import FileOrTable, scratch_folder
from carpyncho_like.api.units import plain_with_units, with_units
from carpyncho_like.config import load_settings
from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.curves.in_memory import as_points, in_unit
from carpyncho_like.formats.curves.read import ReadNotes, ReadOptions
from carpyncho_like.operations.fits_from_files import (
    NO_POINTS,
    FitFiles,
    Method,
    fit_curves,
    fit_many_files,
)
from carpyncho_like.repository.model_store import find_model
from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.properties.characterise import Observed
from carpyncho_like.science.properties.given import of_one_star
from carpyncho_like.science.rrlyrae.metallicity import RRabModel
from carpyncho_like.support.pandas_modes import pandas_3_modes

# The times, magnitudes and errors of one band.
Points = Sequence[ArrayLike]


@pandas_3_modes()
def fit(
    hmjd: ArrayLike,
    mag: ArrayLike,
    err: ArrayLike,
    period: float,
    j: Points | None = None,
    h: Points | None = None,
    model: str | Path | None = None,
    *,
    fix_period: bool = False,
    type: str | None = None,
    feh: float | None = None,
    feh_err: float | None = None,
    e_jk: float | None = None,
    e_jk_err: float | None = None,
    j_mean: float | None = None,
    h_mean: float | None = None,
    **settings: object,
) -> Table:
    """Fit one star, and return a row with its shape, mean magnitudes, [Fe/H] and distance.

    The columns `reason` and `distance_reason` say why any of these is missing, and `given` lists
    the values that are yours.

    Args:
        hmjd: Heliocentric times, as days from any origin or as an Astropy Time.
        mag: Ks magnitudes.
        err: Their errors.
        period: The period in days, which the fit refines.
        j: The times, magnitudes and errors in J, which give the reddening.
        h: The same in H.
        model: The folder of an RRab model. By default, the bundled one.
        fix_period: Hold the period as it is given.
        type: The star's type, such as "RRc" or "T2Cep". By default, it is an RRab.
        feh: Its [Fe/H] on Carretta's scale, if you know it.
        feh_err: The error of that.
        e_jk: Its E(J-Ks), if you know it.
        e_jk_err: The error of that.
        j_mean: Its intensity mean in J, if you know it.
        h_mean: The same in H.
        **settings: Any setting of a workspace.

    >>> hmjd = np.random.default_rng(0).uniform(55300, 57000, 80)
    >>> mag = 14.5 + 0.05 * np.sin(2 * np.pi * hmjd / 0.3)
    >>> star = fit(hmjd, mag, np.full(80, 0.02), period=0.3, type="RRc", feh=-1.5, e_jk=0.2)[0]
    >>> print(f"{star['distance_kpc']:.1f} kpc; given: {star['given']}")
    8.1 kpc; given: type, feh, e_jk
    """
    in_mag = {"e_jk": e_jk, "e_jk_err": e_jk_err, "j_mean": j_mean, "h_mean": h_mean}
    values = {name: _one_number(name, value, "mag") for name, value in in_mag.items()}
    values["feh"] = _one_number("feh", feh, "")
    values["feh_err"] = _one_number("feh_err", feh_err, "")
    given = of_one_star(type, values)
    star = Observed(
        apertures={"Ks": [_curve((hmjd, mag, err))], "J": [_curve(j)], "H": [_curve(h)]},
        period=np.array([_one_number("period", period, "d")], float),
        fit_type=given.fit_type(),
        fix_period=fix_period,
    )
    fitted = fit_curves(star, given, _method(model, fix_period, settings))
    return plain_with_units(fitted.published)


@pandas_3_modes()
def fit_stars(
    points: FileOrTable,
    stars: FileOrTable,
    *,
    fix_period: bool = False,
    time: str | None = None,
    columns: Mapping[str, str | int] | None = None,
    model: str | Path | None = None,
    **settings: object,
) -> Table:
    """Fit many stars as `carpyncho-like fit --stars` does, and return a row for each.

    The table's `meta["notes"]` says what was dropped or assumed.

    Args:
        points: A file or table of the stars' points in Ks, and in J and H if there are any.
        stars: A file or table of id and period, with any of type, feh, e_jk, j_mean and h_mean.
        fix_period: Hold the periods as they are given.
        time: As the command's `--time`: the system of the times.
        columns: As `--column`: the name or number of the column for a role, such as "mag".
        model: The folder of an RRab model. By default, the bundled one.
        **settings: Any setting of a workspace.
    """
    roles = [f"{role}={name}" for role, name in (columns or {}).items()]
    options = ReadOptions.parse(time_system=time, columns=roles)
    notes = ReadNotes()
    with scratch_folder() as scratch:
        files = FitFiles(scratch.file_of(points, "points"), {}, options, notes)
        method = _method(model, fix_period, settings)
        table = with_units(fit_many_files(files, scratch.file_of(stars, "stars"), method))
    table.meta["notes"] = [scratch.hidden_in(note) for note in notes.lines()]
    return table


def _method(model: str | Path | None, fix_period: bool, settings: Mapping[str, object]) -> Method:
    rrab_model = find_model(None, model, "rrab").load(RRabModel)
    return Method(rrab_model, load_settings(**settings), fix_period)


def _one_number(name: str, value: float | None, unit: str) -> float | None:
    if value is None:
        return None
    numbers = in_unit(value, unit).ravel()
    if numbers.size != 1:
        raise CarpynchoError(f"one star takes one {name}, not {numbers.size}")
    return numbers[0]


def _curve(points: Points | None) -> Curves:
    return NO_POINTS if points is None else as_points(*points).curves()
