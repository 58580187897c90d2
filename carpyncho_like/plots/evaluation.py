"""Figures of the evaluation report."""

from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from carpyncho_like.plots.star import draw_folded
from carpyncho_like.plots.style import BLUE, literal, styled
from carpyncho_like.science.classify.metrics import RECALLS
from carpyncho_like.science.core.curves import Curves

COLUMNS = 3


@styled()
def precision_figure(panels: Mapping[str, Mapping[str, Sequence[float]]]) -> Figure:
    """A panel of named precision curves for each title."""
    figure, grid = _grid(len(panels))
    for axes, (title, curves) in zip(grid, panels.items(), strict=True):
        for name, curve in curves.items():
            bold: dict[str, Any] = {"color": "k", "lw": 2} if name == "ensemble" else {"lw": 1.2}
            axes.plot(RECALLS, curve, label=literal(name), **bold)
        axes.set(
            title=literal(title), xlabel="Recall", ylabel="Precision", xlim=(0, 1), ylim=(0, 1.03)
        )
        axes.legend(loc="lower left", fontsize=7, ncols=1 + len(curves) // 9)
    return figure


@styled()
def recall_figure(panels: Mapping[str, Sequence[Mapping[str, Any]]]) -> Figure:
    figure, grid = _grid(len(panels))
    for axes, (title, bins) in zip(grid, panels.items(), strict=True):
        axes.bar([row["bin"] for row in bins], [row["recall"] for row in bins], color=BLUE)
        axes.set(title=title, ylabel="Share found", ylim=(0, 1.03))
        axes.tick_params("x", which="both", length=0, labelsize=7, rotation=30)
    return figure


@styled()
def mistakes_figure(stars: Sequence[Mapping[str, Any]], curves: Mapping[int, Curves]) -> Figure:
    figure, grid = _grid(len(stars))
    for axes, star in zip(grid, stars, strict=True):
        draw_folded(axes, curves[star["source_id"]], "Ks", star["PeriodLS"] or 1, 0)
        title = f"{star['source_id']} {star['vs_type'] or ''}\nP = {star['PeriodLS'] or 0:.5f} d"
        axes.set_title(f"{title}, p = {star['probability']:.2f}", parse_math=False, fontsize=8)
    return figure


def _grid(count: int) -> tuple[Figure, list[Axes]]:
    rows = -(-count // COLUMNS)
    columns = min(count, COLUMNS)
    figure = Figure((3.4 * columns + 0.4, 2.9 * rows))
    return figure, [figure.add_subplot(rows, columns, place + 1) for place in range(count)]
