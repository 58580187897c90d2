"""Figures of the training of an RRab model, after those of Hajdu et al. (2018).

Each has one panel, so that a page can lay them out for any screen.
"""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from carpyncho_like.operations.train_rrab import FehSample, JSample, ShapesSample
from carpyncho_like.plots.style import BLUE, GREY, ORANGE, RED, band_colour, styled
from carpyncho_like.science.rrlyrae.shapes import Shapes
from carpyncho_like.science.rrlyrae.train_networks import abundance_bins
from carpyncho_like.science.rrlyrae.train_shapes import PHASES

PANEL_INCHES = (4.6, 3.3)
# Lines and points grow fainter as there are more than this many, so that their density shows.
OPAQUE_STARS = 40
MIN_OPACITY = 0.02
PHASE_LABEL = "Phase from minimum light in Ks"
PERIOD_LABEL = "Period (d)"


@styled()
def aligned_figure(aligned: np.ndarray, band: str) -> Figure:
    """Each star's smoothed curve about its mean, and their median (the paper's figure 6)."""
    return _curves_figure(aligned, band, f"{band} about its mean (mag)")


@styled()
def normalised_figure(aligned: np.ndarray) -> Figure:
    """The Ks curves as the components see them, each scaled to one size (figure 3)."""
    normalised = aligned / aligned.std(axis=1, keepdims=True)
    return _curves_figure(normalised, "Ks", "Ks about its mean (standard deviations)")


@styled()
def component_figure(shapes: Shapes, component: int, explained: float) -> Figure:
    """A component in Ks, and what the J relation makes of it (figures 4 and 8)."""
    figure, axes = _panel()
    for band in ("Ks", "J"):
        values = shapes.components(band, PHASES)[component]
        axes.plot(PHASES, values, color=band_colour(band), label=band)
    axes.set(title=f"Component {component + 1}: {explained:.1%} of the variance")
    axes.set(xlabel=PHASE_LABEL, ylabel=f"Magnitudes for U{component + 1} = 1", xlim=(0, 1))
    axes.invert_yaxis()
    axes.legend()
    return figure


@styled()
def amplitude_figure(sample: ShapesSample, component: int) -> Figure:
    """Each star's amplitude of a component, against its period (figure 5)."""
    figure, axes = _panel()
    _draw_points(axes, sample.period, sample.u[:, component], BLUE)
    axes.set(title=f"Amplitudes of component {component + 1}")
    axes.set(xlabel=PERIOD_LABEL, ylabel=f"U{component + 1} (mag)")
    return figure


@styled()
def j_residuals_figure(sample: JSample) -> Figure:
    """How far the J relation misses each left-out star, by phase (figure 7, top)."""
    figure, axes = _panel()
    misses = np.abs(sample.residuals)
    _draw_lines(axes, misses, GREY)
    axes.plot(PHASES, misses.mean(axis=0), color=RED, label="Mean")
    axes.plot(PHASES, np.median(misses, axis=0), color="black", linestyle="--", label="Median")
    axes.set(ylabel="Absolute J residual (mag)")
    axes.set_ylim(bottom=0)
    axes.legend()
    return figure


@styled()
def j_errors_figure(sample: JSample) -> Figure:
    """Each left-out star's error in J, against its period (figure 7, bottom)."""
    figure, axes = _panel()
    rmse = np.sqrt(np.mean(sample.residuals**2, axis=1))
    _draw_points(axes, sample.period, rmse, ORANGE)
    axes.set(xlabel=PERIOD_LABEL, ylabel="RMS of the J residuals (mag)")
    axes.set_ylim(bottom=0)
    return figure


@styled()
def feh_figure(sample: FehSample, scale: str) -> Figure:
    """The [Fe/H] of left-out stars against that given (figure 14, top)."""
    figure, axes = _panel()
    _draw_points(axes, sample.given, sample.predicted, BLUE)
    ends = [sample.given.min(), sample.given.max()]
    axes.plot(ends, ends, color=RED, linestyle="--", label="Equal")
    axes.set(xlabel=f"Given [Fe/H] ({scale})", ylabel="Cross-validated [Fe/H]")
    axes.legend(loc="upper left")
    return figure


@styled()
def feh_bias_figure(sample: FehSample, scale: str) -> Figure:
    """The error of left-out stars, with its mean in bins. A slope is a pull toward the middle."""
    figure, axes = _panel()
    stars = pd.DataFrame({"given": sample.given, "error": sample.predicted - sample.given})
    _draw_points(axes, stars.given.to_numpy(), stars.error.to_numpy(), BLUE)
    means = stars.groupby(abundance_bins(sample.given)).mean()
    axes.axhline(0, color="black", linewidth=0.8)
    axes.plot(means.given, means.error, color=RED, marker="o", label="Mean of a bin")
    axes.set(xlabel=f"Given [Fe/H] ({scale})", ylabel="Cross-validated less given (dex)")
    axes.legend(loc="upper right")
    return figure


def _panel() -> tuple[Figure, Axes]:
    figure = Figure(PANEL_INCHES)
    return figure, figure.add_subplot()


def _curves_figure(curves: np.ndarray, band: str, label: str) -> Figure:
    figure, axes = _panel()
    _draw_lines(axes, curves, band_colour(band))
    axes.plot(PHASES, np.median(curves, axis=0), color="black", label="Median")
    axes.set(ylabel=label)
    axes.invert_yaxis()
    axes.legend(loc="upper right")
    return figure


def _draw_lines(axes: Axes, curves: np.ndarray, colour: str) -> None:
    lines = [np.column_stack([PHASES, curve]) for curve in curves]
    opacity = np.clip(OPAQUE_STARS / len(curves), MIN_OPACITY, 1)
    axes.add_collection(LineCollection(lines, colors=colour, linewidths=0.5, alpha=opacity))
    axes.autoscale_view()
    axes.set(xlabel=PHASE_LABEL, xlim=(0, 1))


def _draw_points(axes: Axes, x: np.ndarray, y: np.ndarray, colour: str) -> None:
    # Points overlap less than lines, so they fade more slowly.
    opacity = min(np.sqrt(OPAQUE_STARS / len(x)), 1)
    axes.scatter(x, y, s=12, color=colour, alpha=opacity, linewidths=0)
