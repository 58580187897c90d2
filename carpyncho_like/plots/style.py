"""The look that all figures share, and saving them."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.support.files import replacing

# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE = "#0072B2"
ORANGE = "#E69F00"
GREEN = "#009E73"
RED = "#D55E00"
SKY_BLUE = "#56B4E9"
YELLOW = "#F0E442"
GREY = "#999999"
_BAND_COLOURS = {"Ks": BLUE, "J": ORANGE, "H": GREEN}
SUBTYPE_COLOURS = {"RRab": BLUE, "RRc": ORANGE}
_BAND_LABELS = {"Ks": r"$K_\mathrm{s}$ (mag)", "J": "$J$ (mag)", "H": "$H$ (mag)"}
SCREEN_DPI = 110
# Matplotlib's own type for these keys is not public in every version that we support.
_STYLE: dict[Any, object] = {
    "font.size": 10,
    "axes.titlesize": 10,
    "axes.formatter.useoffset": False,
    "figure.constrained_layout.use": True,
    "legend.frameon": False,
    "legend.fontsize": 9,
    "savefig.dpi": 160,
    "svg.hashsalt": "carpyncho-like",
    "xtick.direction": "in",
    "ytick.direction": "in",
    "xtick.top": True,
    "ytick.right": True,
    "xtick.minor.visible": True,
    "ytick.minor.visible": True,
}


class NotebookFigure(Figure):
    """A figure that a notebook displays by itself. A plain one needs pyplot to be set up first."""

    def _repr_png_(self) -> bytes:
        return as_png(self)


def band_colour(band: str) -> str:
    """Return the colour in which a band's points are drawn."""
    return _BAND_COLOURS.get(band, BLUE)


def band_label(band: str) -> str:
    """Return the label for an axis of magnitudes in a band."""
    return _BAND_LABELS.get(band, f"{literal(band)} (mag)")


def literal(text: str) -> str:
    """Escape a user's text, since Matplotlib takes what is between dollar signs for a formula."""
    return text.replace("$", r"\$")


@contextmanager
def styled() -> Iterator[None]:
    """Apply our style inside a `with` block, or as a decorator of a function that draws."""
    with matplotlib.rc_context(_STYLE):
        yield


@styled()
def save(figure: Figure, path: Path) -> None:
    """Write a figure, whole or not at all, in the format that the file's name says."""
    if path.suffix.lower() not in (".png", ".pdf", ".svg"):
        raise CarpynchoError(f"{path}: a figure's name must end in .png, .pdf or .svg")
    with replacing(path) as draft:
        figure.savefig(draft)


@styled()
def as_png(figure: Figure) -> bytes:
    """Return an image for the screen. The same figure always gives the same bytes."""
    content = io.BytesIO()
    figure.savefig(content, format="png", dpi=SCREEN_DPI, metadata={"Software": None})
    return content.getvalue()
