"""[Fe/H] and the Oosterhoff group from the I band, on arrays."""

from pathlib import Path

import numpy as np
import pandas as pd
from astropy.table import Table
from numpy.typing import ArrayLike

from carpyncho_like.api.units import plain_with_units
from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.curves.in_memory import in_unit
from carpyncho_like.formats.reference.ridge_files import read_ridge, write_ridge
from carpyncho_like.plots import oosterhoff, style
from carpyncho_like.science.rrlyrae import optical_metallicity as optical
from carpyncho_like.science.rrlyrae import optical_refit
from carpyncho_like.science.rrlyrae.optical_ridge import PUBLISHED_RIDGE, Ridge
from carpyncho_like.support.pandas_modes import pandas_3_modes


@pandas_3_modes()
def optical_metallicity(
    period: ArrayLike,
    a1: ArrayLike,
    a2: ArrayLike,
    phi31: ArrayLike,
    ridge: Ridge | str | Path = PUBLISHED_RIDGE,
) -> Table:
    """Return the rectified [Fe/H] and Oosterhoff group of RRab stars, from I-band sine series.

    Args:
        period: Each star's period in days.
        a1: The amplitude of the first harmonic, in magnitudes.
        a2: That of the second.
        phi31: The phase of the third harmonic less three times that of the first, in radians.
        ridge: What `refit_ridge` returned, or a file that it saved. By default, the published one.

    >>> print(optical_metallicity(0.604163, a1=0.2556, a2=0.1301, phi31=5.5733)["oosterhoff"][0])
    II
    """
    given = _as_series(period, a1, a2, phi31)
    if not isinstance(ridge, Ridge):
        ridge = read_ridge(Path(ridge))
    return plain_with_units(optical.optical_metallicity_of_arrays(given, ridge))


@pandas_3_modes()
def refit_ridge(
    period: ArrayLike,
    a1: ArrayLike,
    a2: ArrayLike,
    phi31: ArrayLike,
    plot: str | Path | None = None,
    save: str | Path | None = None,
) -> Ridge:
    """Return the Oosterhoff ridge and the rectification, fitted to your own sample of RRab stars.

    The first four arguments are those of `optical_metallicity`, for at least 300 stars.

    Args:
        plot: A figure of the fit to write: .png, .pdf or .svg.
        save: A JSON file to write the ridge to.
    """
    stars = pd.DataFrame(_as_series(period, a1, a2, phi31)._asdict())
    if optical.looks_like_cosine(stars.phi31):
        raise CarpynchoError("phi31 looks like that of a cosine series; add pi")
    refit = optical_refit.refit(stars)
    if plot:
        style.save(oosterhoff.refit_figure(refit), Path(plot))
    if save:
        write_ridge(refit.ridge, Path(save))
    return refit.ridge


def _as_series(
    period: ArrayLike, a1: ArrayLike, a2: ArrayLike, phi31: ArrayLike
) -> optical.SineSeries:
    series = optical.SineSeries(
        period=np.atleast_1d(in_unit(period, "d")),
        a1=np.atleast_1d(in_unit(a1, "mag")),
        a2=np.atleast_1d(in_unit(a2, "mag")),
        phi31=np.atleast_1d(in_unit(phi31, "rad")),
    )
    if {values.shape for values in series} != {(len(series.period),)}:
        raise CarpynchoError("period, a1, a2 and phi31 must each have one value for each star")
    return series
