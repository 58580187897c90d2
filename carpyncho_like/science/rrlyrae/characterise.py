"""From light curves to the properties of RRab stars: the Ks fit, the J and H means, then [Fe/H].

The pipeline, the `fit` command and the Python function all go through `characterise`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.core.star_types import is_undecided, rr_lyrae_subtype
from carpyncho_like.science.rrlyrae.fit import best_aperture, fit_rrab
from carpyncho_like.science.rrlyrae.means import band_means
from carpyncho_like.science.rrlyrae.metallicity import RRAB_PERIOD_DAYS, RRabModel, metallicity
from carpyncho_like.science.rrlyrae.shapes import Shapes

OTHER_BANDS = ("J", "H")
# Two fits whose periods agree within this many errors have ended on one peak.
SAME_PEAK_SIGMA = 3


@dataclass(frozen=True)
class Observed:
    """What is known of some stars before their fit. Every array has a row for each star."""

    # For each of Ks, J and H, the curves in each aperture. Imported curves have only one.
    apertures: Mapping[str, Sequence[Curves]]
    period: np.ndarray
    # The stars that are to get [Fe/H].
    may_be_rrab: np.ndarray
    # A catalogue's period, to try as well; NaN for a star that has none.
    listed_period: np.ndarray | None = None
    # For J and H, a magnitude of unknown date and its error.
    undated: Mapping[str, np.ndarray] = field(default_factory=dict)


@dataclass(frozen=True)
class Characterised:
    """A row for each star and, for each aperture, the Ks points kept in the fit from `period`."""

    table: pd.DataFrame
    kept: list[np.ndarray]


def is_rrab(catalogued_type: pd.Series, otherwise: pd.Series | str) -> pd.Series:
    """Whether each star counts as an RRab.

    A catalogue's type decides, unless there is none or it says no more than "RR Lyrae". Then the
    subtype `otherwise` does: the classifier's, or "RRab" for stars that a user gives as such.

    >>> is_rrab(pd.Series(["RRAB", "RRc", "EW", "RR Lyr", None]), otherwise="RRab").tolist()
    [True, False, False, True, True]
    """
    subtype = rr_lyrae_subtype(catalogued_type)
    return subtype.mask(is_undecided(catalogued_type), otherwise).eq("RRab")


def undated_magnitudes(stars: pd.DataFrame) -> dict[str, np.ndarray]:
    """`Observed.undated`, from a table with the columns j_mag, j_err, h_mag and h_err."""
    return {
        "J": stars[["j_mag", "j_err"]].to_numpy(),
        "H": stars[["h_mag", "h_err"]].to_numpy(),
    }


def characterise(stars: Observed, model: RRabModel) -> Characterised:
    """Fit each star in its best aperture, and find its mean J and H and its [Fe/H].

    `aperture` is missing if there was no choice. `period_origin` is "search" for a fit from
    `period`, and "catalogue" for one from `listed_period`.
    """
    ks = stars.apertures["Ks"]
    fits, kept = fit_best_aperture(ks, stars.period, model.shapes)
    fits["period_origin"] = "search"
    if stars.listed_period is not None:
        listed, _ = fit_best_aperture(ks, stars.listed_period, model.shapes)
        listed["period_origin"] = "catalogue"
        fits = _choose_period(fits, listed)

    for band in OTHER_BANDS:
        fits = fits.join(_means_in_best_aperture(fits, band, stars, model.shapes))
    if len(ks) == 1:
        fits["aperture"] = None

    fits = fits.join(metallicity(fits[stars.may_be_rrab], model))
    return Characterised(fits, kept)


def fit_best_aperture(
    apertures: Sequence[Curves], period: np.ndarray, shapes: Shapes
) -> tuple[pd.DataFrame, list[np.ndarray]]:
    """Each star's best fit among the apertures, and the points that each aperture's fit kept."""
    tables, kept = [], []
    for curves in apertures:
        table, kept_points = fit_rrab(curves, period, shapes)
        tables.append(table)
        kept.append(kept_points)
    return best_aperture(tables), kept


def _choose_period(searched: pd.DataFrame, listed: pd.DataFrame) -> pd.DataFrame:
    """The listed period wins if it fits better, or if no RRab can have the searched one."""
    is_same_peak = (listed.period - searched.period).abs() < SAME_PEAK_SIGMA * searched.period_err
    fits_as_well = _misfit(searched) <= _misfit(listed)
    searched_stands = fits_as_well & searched.period.between(*RRAB_PERIOD_DAYS)
    take_listed = listed.period.notna() & ~is_same_peak & ~searched_stands
    return pd.concat([searched[~take_listed], listed[take_listed]]).sort_index()


def _misfit(fits: pd.DataFrame) -> pd.Series:
    """The cost for each point before the clip, so that two fits are judged on the same points."""
    return fits.first_pass_cost / fits.n_initial


def _means_in_best_aperture(
    fits: pd.DataFrame, band: str, stars: Observed, shapes: Shapes
) -> pd.DataFrame:
    """Each star's means in this band, measured in the aperture of its Ks fit."""
    undated = stars.undated.get(band)
    means = [band_means(fits, band, curves, shapes, undated) for curves in stars.apertures[band]]
    if len(means) == 1:
        return means[0]
    chosen = [table[fits.aperture == aperture] for aperture, table in enumerate(means, 1)]
    return pd.concat(chosen)
