"""From the files of the VVV survey to a catalogue of RR Lyrae stars."""

import importlib
from typing import TYPE_CHECKING

from carpyncho_like.errors import CarpynchoError

__version__ = "0.2.0"

__all__ = [
    "CarpynchoError",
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

if TYPE_CHECKING:
    from carpyncho_like.api import (
        Catalogue,
        classify,
        features,
        fit,
        fit_stars,
        metallicity,
        open_workspace,
        optical_metallicity,
        read_light_curves,
        refit_ridge,
        score,
    )
else:

    def __getattr__(name: str) -> object:
        """The API is imported on first use, so that the command line starts quickly."""
        if name in __all__:
            return getattr(importlib.import_module("carpyncho_like.api"), name)
        raise AttributeError(f"module 'carpyncho_like' has no attribute {name!r}")
