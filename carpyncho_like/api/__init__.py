"""The Python interface: a workspace's catalogue as Astropy tables, and the science on arrays."""

from carpyncho_like.api.arrays import (
    features,
    metallicity,
    read_light_curves,
    score,
)
from carpyncho_like.api.catalogue import Catalogue, open_workspace
from carpyncho_like.api.classifying import classify
from carpyncho_like.api.fitting import fit, fit_stars
from carpyncho_like.api.optical import optical_metallicity, refit_ridge

__all__ = [
    "Catalogue",
    "classify",
    "features",
    "fit",
    "fit_stars",
    "metallicity",
    "open_workspace",
    "optical_metallicity",
    "read_light_curves",
    "refit_ridge",
    "score",
]
