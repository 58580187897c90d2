"""Figures of the evaluation report. Each is one panel, so that they flow to any page width."""

import textwrap
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from numpy.typing import ArrayLike

from carpyncho_like.plots.star import draw_folded
from carpyncho_like.plots.style import BLUE, ORANGE, RED, SKY_BLUE, YELLOW, literal, styled
from carpyncho_like.science.classify.metrics import RECALLS
from carpyncho_like.science.classify.reports import (
    Distribution,
    NamedCurves,
    SeparatingFeature,
)
from carpyncho_like.science.classify.shares import share_interval
from carpyncho_like.science.core.curves import Curves

# Three panels fill the page's width, and one that of a phone.
WIDTH_INCHES = 3.25
HEIGHT_INCHES = 2.7
FOLDED_HEIGHT_INCHES = 2.2
# A panel of bars or with a legend grows with their rows.
FRAME_INCHES = 1.0
BAR_INCHES = 0.24
LEGEND_ROW_INCHES = 0.17
LETTERS_IN_A_LINE = 44
# The axis of a share, with room for a line at 1.
SHARE_LIMITS = (0, 1.06)
FEATURES_SHOWN = 8
# The lines of one panel, from the lowest to the topmost.
LINE_COLOURS = (YELLOW, RED, SKY_BLUE, "black")
LINE_WIDTHS_POINTS = (6.6, 4.6, 2.8, 1)


def precision_figures(title: str, curves: NamedCurves) -> list[Figure]:
    """Precision against recall, in as many panels as it takes for every line to show."""
    names = list(curves)
    per_panel = len(LINE_COLOURS)
    groups = [names[first : first + per_panel] for first in range(0, len(names), per_panel)]
    figures = []
    for number, group in enumerate(groups, start=1):
        part = f" ({number} of {len(groups)})" if len(groups) > 1 else ""
        figures.append(_precision_figure(title + part, {name: curves[name] for name in group}))
    return figures


@styled()
def _precision_figure(title: str, curves: NamedCurves) -> Figure:
    """Each line is thinner than those under it, so that lines that coincide all show."""
    figure = Figure((WIDTH_INCHES, HEIGHT_INCHES + LEGEND_ROW_INCHES * len(curves)))
    axes = figure.add_subplot()
    widths = LINE_WIDTHS_POINTS[-len(curves) :]
    colours = LINE_COLOURS[-len(curves) :]
    for curve, width, colour in zip(curves.values(), widths, colours, strict=True):
        axes.plot(RECALLS, curve, color=colour, linewidth=width, solid_capstyle="butt")
    axes.set(title=_wrapped(title), xlabel="Recall", ylabel="Precision")
    axes.set(xlim=(0, 1), ylim=SHARE_LIMITS)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    labels = [_wrapped(name) for name in curves]
    figure.legend(axes.lines, labels, loc="outside lower center", fontsize=8)
    return figure


def _wrapped(text: str) -> str:
    return literal(textwrap.fill(text, LETTERS_IN_A_LINE))


@styled()
def folded_figure(curve: Curves, period_days: float) -> Figure:
    """A star's folded Ks curve."""
    figure = Figure((WIDTH_INCHES, FOLDED_HEIGHT_INCHES))
    draw_folded(figure.add_subplot(), curve, "Ks", period_days, 0)
    return figure


@styled()
def importance_figure(features: Sequence[SeparatingFeature]) -> Figure:
    """A box plot of all the importances (Cabral et al.'s Figure 16), over bars for the highest."""
    shown = features[:FEATURES_SHOWN]
    figure = Figure((WIDTH_INCHES, 2 * FRAME_INCHES + 2 * BAR_INCHES * len(shown)))
    box, bars = figure.subplots(2, sharex=True, height_ratios=[1, len(shown)])
    _draw_box(box, features)

    for row, feature in enumerate(shown):
        importance, error = feature["importance"], feature["importance_err"]
        colour = ORANGE if feature["stands_out"] else BLUE
        bars.barh(row, importance, 0.25, xerr=error, color=colour)
        name = f"{feature['feature']}: {importance:.1%} ± {error:.1%}"
        label = f"{name}\n{textwrap.shorten(feature['description'], 60, placeholder='...')}"
        bars.text(0.02, row - 0.18, label, fontsize=7, transform=bars.get_yaxis_transform())
    bars.set(title=f"The {len(shown)} most important", xlabel="Share of all importance")
    bars.set(yticks=[], ylim=(len(shown) - 0.6, -0.9), xlim=(0, None))
    bars.xaxis.set_major_formatter(PercentFormatter(1))
    bars.locator_params("x", nbins=4)
    return figure


@styled()
def distribution_figure(distribution: Distribution) -> Figure:
    """Found and missed stars in each range of a feature (Cabral et al.'s Figure 17)."""
    bins = distribution["bins"]
    figure = Figure((WIDTH_INCHES, 1.5 * FRAME_INCHES + 1.6 * BAR_INCHES * len(bins)))
    axes = figure.add_subplot()
    found = np.array([row["found"] for row in bins])
    missed = np.array([row["missed"] for row in bins])
    series = [("Found", found, BLUE, -0.2), ("Missed", missed, ORANGE, 0.2)]
    for name, counts, colour, shift in series:
        rows = np.arange(len(bins)) + shift
        label = f"{name}: {counts.sum()} stars"
        ends = _draw_shares(axes, rows, counts, counts.sum(), colour, height=0.38, label=label)
        for row, count, end in zip(rows, counts, ends, strict=True):
            axes.text(end, row, f" {count}", fontsize=8, va="center")
    _name_rows(axes, [row["bin"] for row in bins])
    axes.margins(x=0.15)
    axes.set(xlabel="Share of each group", xlim=(0, None))
    description = textwrap.fill(distribution["description"], LETTERS_IN_A_LINE)
    figure.suptitle(f"{distribution['subtype']}: {distribution['feature']}\n{description}", size=9)
    figure.legend(loc="outside lower center", fontsize=8, ncols=2)
    return figure


def _draw_box(axes: Axes, features: Sequence[SeparatingFeature]) -> None:
    usual = [feature["importance"] for feature in features if not feature["stands_out"]]
    outliers = [feature["importance"] for feature in features if feature["stands_out"]]
    lower, median, upper = np.quantile(usual + outliers, [0.25, 0.5, 0.75])
    axes.hlines(0, min(usual), max(usual), color="black", linewidth=1, zorder=0)
    axes.barh(0, upper - lower, 1, left=lower, color="white", edgecolor="black")
    axes.vlines(median, -0.5, 0.5, color=BLUE)
    axes.plot(outliers, np.zeros(len(outliers)), "o", color=ORANGE, markeredgecolor="black")
    axes.set(title=f"All {len(features)} features", yticks=[], ylim=(-1, 1))


def _draw_shares(
    axes: Axes,
    rows: np.ndarray,
    counts: np.ndarray,
    totals: ArrayLike,
    colour: str,
    height: float,
    label: str | None = None,
) -> np.ndarray:
    """Draw a bar and its interval for each share. Returns where the intervals end."""
    low, high = share_interval(counts, totals)
    axes.barh(rows, counts / totals, height, color=colour, label=label)
    axes.hlines(rows, low, high, color="black", linewidth=1.2)
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return high


def _name_rows(axes: Axes, names: Sequence[str]) -> None:
    axes.set_yticks(range(len(names)), names, fontsize=8)
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.tick_params("y", which="both", length=0)
