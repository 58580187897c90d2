"""Figures of one star."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from carpyncho_like.plots.style import RED, band_colour, band_label, styled
from carpyncho_like.repository.star_view import Star
from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.rrlyrae.fit import U
from carpyncho_like.science.rrlyrae.shapes import Shapes

_POINTS: dict[str, Any] = {"fmt": "o", "ms": 2.8, "ecolor": "0.8", "lw": 0.6}
PHASES = np.linspace(0, 2, 400)


@styled()
def fit_figure(
    title: str, fit: pd.Series, curves: Mapping[str, Curves], kept: np.ndarray, shapes: Shapes
) -> Figure:
    """Folded Ks with its fit and clipped points, and J and H with their predicted curves."""
    bands = [band for band in curves if band == "Ks" or len(curves[band].mag)]
    figure = Figure((5.5, 1.4 + 2 * len(bands)))
    panels: Any = figure.subplots(len(bands), sharex=True, squeeze=False)
    for axes, band in zip(panels[:, 0], bands, strict=True):
        draw_folded(axes, curves[band], band, fit.period, fit.epoch, kept if band == "Ks" else None)
        level = fit[f"{band.lower()}_mag_mean"]
        axes.plot(PHASES, level + shapes.curves(fit[U].to_numpy(float), band, PHASES), "k", lw=1.2)
        axes.label_outer()
    note = "" if pd.isna(fit.reason) else f"\n{fit.reason}"
    panels[0, 0].set_title(f"{title},  P = {fit.period:.6f} d{note}", parse_math=False)
    return figure


def draw_folded(
    axes: Axes,
    curve: Curves,
    band: str,
    period: float,
    epoch: float,
    kept: np.ndarray | None = None,
) -> None:
    """Two cycles. Clipped points are crosses, and do not widen the axis by much."""
    kept = np.tile(np.ones(len(curve.mag), bool) if kept is None else kept, 2)
    phase = (curve.hmjd - epoch) / period % 1
    phase = np.r_[phase, phase + 1]
    mag = np.tile(curve.mag, 2)
    err = np.tile(curve.err, 2)
    axes.errorbar(
        phase[kept],
        mag[kept],
        err[kept],
        color=band_colour(band),
        **_POINTS,
    )
    if not kept.all():
        near = ~kept & (np.abs(mag - np.median(mag)) < 0.6)
        axes.plot(
            phase[near], mag[near], "x", ms=4, color=RED, label=f"clipped ({(~kept).sum() // 2})"
        )
        axes.legend(loc="lower right", handletextpad=0)
    axes.set(xlim=(0, 2), xlabel="Phase", ylabel=band_label(band))
    axes.invert_yaxis()


@styled()
def star_figure(star: Star) -> Figure:
    """The folded curve with its fit, the time series and the periodogram."""
    figure = Figure((6.5, 7.5))
    row = star.row
    curve = star.curve
    folded, series, spectrum = figure.subplots(3, height_ratios=(3, 2, 2))
    title = ", ".join(str(part) for part in (row["name"], row["vs_type"] or row["subtype"]) if part)
    if row["period"]:
        draw_folded(folded, curve, star.band, row["period"], star.epoch, star.kept)
        folded.plot(PHASES, star.model(PHASES), "k", lw=1.2)
        spectrum.plot(*star.periodogram(), color=band_colour(star.band), lw=0.5)
        spectrum.axvline(1 / row["period"], color=RED, lw=4, alpha=0.3, zorder=0)
        spectrum.set(xlabel=r"Frequency (d$^{-1}$)", ylabel="Power", ylim=(0, None), xmargin=0)
        title += f",  P = {row['period']:.6f} d"
    else:
        folded.remove()
        spectrum.remove()
        title += f": {row['reason'] or 'not yet run'}"
    series.errorbar(curve.hmjd, curve.mag, curve.err, color=band_colour(star.band), **_POINTS)
    series.set(xlabel=star.time_label, ylabel=band_label(star.band))
    series.invert_yaxis()
    figure.axes[0].set_title(title, parse_math=False)
    return figure
