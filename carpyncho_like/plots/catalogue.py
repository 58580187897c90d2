"""Figures of a table of candidates."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.plots.style import (
    BLUE,
    GREY,
    SUBTYPE_COLOURS,
    NotebookFigure,
    band_label,
    literal,
    styled,
)
from carpyncho_like.science.core.sky import galactic

# Markers shrink as stars grow in number. Areas are in square points, chosen by eye.
MARKER_AREA_OF_ONE_STAR = 280
MIN_MARKER_AREA = 0.7
MAX_MARKER_AREA = 9.8
LEGEND_MARKER_AREA = 14
# More markers than this are stored as an image, which keeps a PDF or SVG file small.
MAX_VECTOR_MARKERS = 5000
# A histogram of n stars has about this many times the root of n bins.
BINS_PER_ROOT = 1.5
MIN_BINS = 8
MAX_BINS = 80


def _scatter_by_subtype(axes: Axes, stars: pd.DataFrame, x: pd.Series, y: pd.Series) -> bool:
    has_values = x.notna() & y.notna()
    if not has_values.any():
        return False
    area = MARKER_AREA_OF_ONE_STAR / np.sqrt(has_values.sum() + 1)
    area = float(np.clip(area, MIN_MARKER_AREA, MAX_MARKER_AREA))
    for subtype, rows in stars[has_values].groupby("subtype").groups.items():
        axes.scatter(
            x[rows],
            y[rows],
            s=area,
            c=SUBTYPE_COLOURS.get(subtype, GREY),
            lw=0,
            label=f"{subtype} ({len(rows):,})",
            rasterized=len(rows) > MAX_VECTOR_MARKERS,
        )
    axes.legend(
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=3,
        borderaxespad=0,
        handletextpad=0,
        markerscale=np.sqrt(LEGEND_MARKER_AREA / area),
    )
    return True


def _histogram(axes: Axes, values: pd.Series) -> bool:
    values = values.dropna()
    if values.empty:
        return False
    bins = int(np.clip(BINS_PER_ROOT * np.sqrt(len(values)), MIN_BINS, MAX_BINS))
    axes.hist(values, bins, color=BLUE)
    # A bin of one star is too low to see beside one of thousands, so each tail's end is marked.
    axes.plot([values.min(), values.max()], [0, 0], "^", color=BLUE, ms=4, clip_on=False)
    median = values.median()
    axes.axvline(median, color="k", lw=1, ls="--", label=f"median {median:.2f}")
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), borderaxespad=0)
    axes.set_ylabel("RRab stars")
    return True


def _period_amplitude(axes: Axes, stars: pd.DataFrame) -> bool:
    axes.set(xlabel="Period (d)", ylabel=r"$K_\mathrm{s}$ amplitude (mag)")
    return _scatter_by_subtype(axes, stars, stars.period, stars.amplitude)


def _colour_magnitude(axes: Axes, stars: pd.DataFrame) -> bool:
    axes.set(xlabel=r"$J - K_\mathrm{s}$ (mag)", ylabel=band_label("Ks"))
    axes.invert_yaxis()
    return _scatter_by_subtype(axes, stars, stars.j_mean - stars.ks_mean, stars.ks_mean)


def _sky(axes: Axes, stars: pd.DataFrame) -> bool:
    axes.set(xlabel="Galactic longitude (deg)", ylabel="Galactic latitude (deg)")
    axes.set_aspect("equal", "datalim")
    axes.invert_xaxis()
    placed = stars.dropna(subset="ra")
    longitude, latitude = galactic(placed.ra, placed.dec)
    x = pd.Series(longitude, placed.index)
    y = pd.Series(latitude, placed.index)
    return _scatter_by_subtype(axes, placed, x, y)


def _metallicity(axes: Axes, stars: pd.DataFrame) -> bool:
    scales = ", ".join(stars.feh_scale.dropna().unique())
    axes.set_xlabel(f"[Fe/H] (dex), scale {literal(scales)}")
    return _histogram(axes, stars.feh)


def _distance(axes: Axes, stars: pd.DataFrame) -> bool:
    axes.set_xlabel("Distance (kpc)")
    return _histogram(axes, stars.distance_kpc)


# Each draws, and says whether there was anything to draw.
PLOTS: dict[str, Callable[[Axes, pd.DataFrame], bool]] = {
    "period-amplitude": _period_amplitude,
    "colour-magnitude": _colour_magnitude,
    "sky": _sky,
    "metallicity": _metallicity,
    "distance": _distance,
}


def catalogue_figure(kind: str, stars: pd.DataFrame) -> Figure:
    """Draw one of the `PLOTS`, of the candidates that no reviewer has rejected."""
    if kind not in PLOTS:
        raise CarpynchoError(f"no plot {kind}; choose from {', '.join(PLOTS)}")
    figure = _draw(kind, stars)
    if figure is None:
        raise CarpynchoError(f"no candidate has the values that the {kind} plot shows")
    return figure


def all_figures(stars: pd.DataFrame) -> Iterator[tuple[str, Figure]]:
    """Yield the name and figure of each plot that has something to show."""
    for kind in PLOTS:
        figure = _draw(kind, stars)
        if figure is not None:
            yield kind, figure


@styled()
def _draw(kind: str, stars: pd.DataFrame) -> Figure | None:
    figure = NotebookFigure(figsize=(5, 3.8))
    has_drawn = PLOTS[kind](figure.subplots(), stars[stars.verdict != "rejected"])
    return figure if has_drawn else None
