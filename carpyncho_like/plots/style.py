"""The look that all figures share, and saving them."""

import io
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.support.files import replacing

# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, RED, GREY = "#0072B2", "#E69F00", "#009E73", "#D55E00", "#999999"
_BAND_COLOURS = {"Ks": BLUE, "J": ORANGE, "H": GREEN}
SUBTYPE_COLOURS = {"RRab": BLUE, "RRc": ORANGE}
_BAND_LABELS = {"Ks": r"$K_\mathrm{s}$ (mag)", "J": "$J$ (mag)", "H": "$H$ (mag)"}
_STYLE: Any = {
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


def band_colour(band: str) -> str:
    return _BAND_COLOURS.get(band, BLUE)


def band_label(band: str) -> str:
    return _BAND_LABELS.get(band, f"{literal(band)} (mag)")


def literal(text: str) -> str:
    """A user's text, of which Matplotlib would take a part between dollar signs for a formula."""
    return text.replace("$", r"\$")


def styled() -> Any:
    """Also a decorator, for a function that draws."""
    return matplotlib.rc_context(_STYLE)


@styled()
def save(figure: Figure, path: Path) -> None:
    if path.suffix.lower() not in (".png", ".pdf", ".svg"):
        raise CarpynchoError(f"{path}: a figure's name must end in .png, .pdf or .svg")
    with replacing(path) as draft:
        figure.savefig(draft)


@styled()
def as_png(figure: Figure) -> bytes:
    content = io.BytesIO()
    figure.savefig(content, format="png", dpi=110, metadata={"Software": None})
    return content.getvalue()
