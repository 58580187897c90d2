"""Figures of the evaluation report."""

import math
from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from carpyncho_like.plots.star import draw_folded
from carpyncho_like.plots.style import BLUE, literal, styled
from carpyncho_like.science.classify.metrics import RECALLS
from carpyncho_like.science.classify.reports import Mistake, NamedCurves, RecallPanels
from carpyncho_like.science.core.curves import Curves

MAX_COLUMNS = 3
PANEL_WIDTH_INCHES = 3.4
PANEL_HEIGHT_INCHES = 2.9
MARGIN_INCHES = 0.4
# The axis of a share, with room for a line at 1.
SHARE_LIMITS = (0, 1.03)
LEGEND_ROWS = 9


@styled()
def precision_figure(panels: Mapping[str, NamedCurves]) -> Figure:
    """Precision against recall: a panel for each title, and a line for each curve."""
    figure, grid = _grid(len(panels))
    for axes, (title, curves) in zip(grid, panels.items(), strict=True):
        for name, curve in curves.items():
            if name == "ensemble":
                axes.plot(RECALLS, curve, label=name, color="black", linewidth=2)
            else:
                axes.plot(RECALLS, curve, label=literal(name), linewidth=1.2)
        axes.set(title=literal(title), xlabel="Recall", ylabel="Precision")
        axes.set(xlim=(0, 1), ylim=SHARE_LIMITS)
        axes.legend(loc="lower left", fontsize=7, ncols=1 + len(curves) // LEGEND_ROWS)
    return figure


@styled()
def recall_figure(panels: RecallPanels) -> Figure:
    """The share of stars found: a panel for each title, and a bar for each bin."""
    figure, grid = _grid(len(panels))
    for axes, (title, bins) in zip(grid, panels.items(), strict=True):
        axes.bar([row["bin"] for row in bins], [row["recall"] for row in bins], color=BLUE)
        axes.set(title=title, ylabel="Share found", ylim=SHARE_LIMITS)
        axes.tick_params("x", which="both", length=0, labelsize=7, rotation=30)
    return figure


@styled()
def mistakes_figure(stars: Sequence[Mistake], curves: Mapping[int, Curves]) -> Figure:
    """The folded curve of each star. One that has no period is folded at a day."""
    figure, grid = _grid(len(stars))
    for axes, star in zip(grid, stars, strict=True):
        period = star["PeriodLS"]
        draw_folded(axes, curves[star["source_id"]], "Ks", period or 1, 0)
        name = f"{star['source_id']} {star['vs_type'] or ''}"
        result = f"P = {period or 0:.5f} d, p = {star['probability']:.2f}"
        axes.set_title(f"{name}\n{result}", parse_math=False, fontsize=8)
    return figure


def _grid(panels: int) -> tuple[Figure, list[Axes]]:
    rows = math.ceil(panels / MAX_COLUMNS)
    columns = min(panels, MAX_COLUMNS)
    figure = Figure((PANEL_WIDTH_INCHES * columns + MARGIN_INCHES, PANEL_HEIGHT_INCHES * rows))
    return figure, [figure.add_subplot(rows, columns, place + 1) for place in range(panels)]
