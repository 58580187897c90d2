"""[Fe/H] from an I-band curve or from a table of parameters, with no workspace."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.curves.read import ReadNotes
from carpyncho_like.formats.curves.small_files import read_optical_curve
from carpyncho_like.formats.store.model_files import Model
from carpyncho_like.science.rrlyrae.metallicity import RRabModel, metallicity
from carpyncho_like.science.rrlyrae.optical_metallicity import (
    looks_like_cosine,
    optical_metallicity,
    optical_parameters,
)
from carpyncho_like.science.rrlyrae.optical_ridge import Ridge


@dataclass(frozen=True)
class Comparison:
    """How our [Fe/H] differs from a user's, in dex, over the stars that have both."""

    stars: int
    median_difference: float
    scatter: float
    mean_absolute_difference: float

    def __str__(self) -> str:
        return (
            f"stars {self.stars}, median difference {self.median_difference:.4g}, "
            f"scatter {self.scatter:.4g}, "
            f"mean absolute difference {self.mean_absolute_difference:.4g}"
        )


def of_optical_curve(path: Path, period: float, notes: ReadNotes, ridge: Ridge) -> pd.DataFrame:
    """One row, for the star whose I-band points the file holds."""
    curve = read_optical_curve(path, notes)
    return optical_metallicity(optical_parameters(curve, np.array([period])), ridge)


def as_sine_series(stars: pd.DataFrame, is_cosine: bool, path: Path) -> pd.DataFrame:
    """The I-band Fourier parameters that were read from `path`, with phi31 of a sine series."""
    if is_cosine:
        return stars.assign(phi31=stars.phi31 + np.pi)
    if looks_like_cosine(stars.phi31):
        raise CarpynchoError(f"{path}: phi31 looks like that of a cosine series; add --cosine")
    return stars


def of_ks_parameters(stars: pd.DataFrame, model: Model) -> pd.DataFrame:
    """Add [Fe/H] to a table of periods and U1 to U4."""
    return stars.join(metallicity(stars, model.load(RRabModel)))


def compare(ours: pd.Series, theirs: pd.Series) -> Comparison:
    """Sum up the differences between two sets of [Fe/H] for the same stars."""
    difference = (ours - theirs).dropna()
    return Comparison(
        len(difference), difference.median(), difference.std(), difference.abs().mean()
    )
