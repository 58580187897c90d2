"""Figures of a table of candidates."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from carpyncho_like.plots.style import BLUE, GREY, SUBTYPE_COLOURS, band_label, literal, styled
from carpyncho_like.science.core.sky import galactic


def _by_subtype(axes: Axes, stars: pd.DataFrame, x: pd.Series, y: pd.Series) -> bool:
    known = x.notna() & y.notna()
    size = float(np.clip(400 / np.sqrt(known.sum() + 1), 1, 14)) * 0.7
    for subtype, rows in stars[known].groupby("subtype").groups.items():
        colour = SUBTYPE_COLOURS.get(subtype, GREY)
        label = f"{subtype} ({len(rows):,})"
        axes.scatter(x[rows], y[rows], size, colour, lw=0, label=label, rasterized=len(rows) > 5000)
    if known.any():
        axes.legend(
            loc="lower left",
            bbox_to_anchor=(0, 1),
            ncols=3,
            borderaxespad=0,
            handletextpad=0,
            markerscale=(14 / size) ** 0.5,
        )
    return known.any()


def _histogram(axes: Axes, values: pd.Series) -> bool:
    axes.set_ylabel("RRab stars")
    if values.count() == 0:
        return False
    bins = int(np.clip(1.5 * np.sqrt(values.count()), 8, 80))
    axes.hist(values.dropna(), bins, color=BLUE)
    # A bin of one star is too low to see beside one of thousands, so each tail's end is marked.
    axes.plot([values.min(), values.max()], [0, 0], "^", color=BLUE, ms=4, clip_on=False)
    axes.axvline(values.median(), color="k", lw=1, ls="--", label=f"median {values.median():.2f}")
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), borderaxespad=0)
    return True


def _period_amplitude(axes: Axes, stars: pd.DataFrame) -> bool:
    axes.set(xlabel="Period (d)", ylabel=r"$K_\mathrm{s}$ amplitude (mag)")
    return _by_subtype(axes, stars, stars.period, stars.amplitude)


def _colour_magnitude(axes: Axes, stars: pd.DataFrame) -> bool:
    axes.set(xlabel=r"$J - K_\mathrm{s}$ (mag)", ylabel=band_label("Ks"))
    axes.invert_yaxis()
    return _by_subtype(axes, stars, stars.j_mean - stars.ks_mean, stars.ks_mean)


def _sky(axes: Axes, stars: pd.DataFrame) -> bool:
    axes.set(xlabel="Galactic longitude (deg)", ylabel="Galactic latitude (deg)")
    axes.set_aspect("equal", "datalim")
    axes.invert_xaxis()
    placed = stars.dropna(subset="ra")
    return _by_subtype(
        axes, placed, *(pd.Series(angle, placed.index) for angle in galactic(placed.ra, placed.dec))
    )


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


@styled()
def catalogue_figure(kind: str, stars: pd.DataFrame) -> Figure | None:
    """None if no star has the values that it shows. Rejected candidates are left out."""
    figure = Figure((5, 3.8))
    return figure if PLOTS[kind](figure.subplots(), stars[stars.verdict != "rejected"]) else None


def all_figures(stars: pd.DataFrame) -> Iterator[tuple[str, Figure]]:
    for kind in PLOTS:
        if figure := catalogue_figure(kind, stars):
            yield kind, figure
