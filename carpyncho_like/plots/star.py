"""Figures of one star."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from carpyncho_like.operations.fits_from_files import Fitted
from carpyncho_like.plots.style import RED, NotebookFigure, band_colour, band_label, styled
from carpyncho_like.repository.star_view import Star
from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.properties.fitted_curve import band_waves
from carpyncho_like.science.rrlyrae.shapes import Shapes
from carpyncho_like.science.rrlyrae.waves import at_phases

MODEL_PHASES = np.linspace(0, 2, 400)
# A clipped point further than this from the median is left out, or it would squash the curve.
MAX_CLIPPED_DISTANCE_MAG = 0.6


@styled()
def fit_figure(title: str, fitted: Fitted, shapes: Shapes) -> Figure:
    """Draw folded Ks with its fit and clipped points, and J and H with their predicted curves."""
    fit, curves, kept = fitted.fits[0], fitted.curves, fitted.kept
    bands = [band for band in curves if band == "Ks" or len(curves[band].mag)]
    figure = NotebookFigure(figsize=(5.5, 1.4 + 2 * len(bands)))
    figure.subplots(len(bands), sharex=True)
    for axes, band in zip(figure.axes, bands, strict=True):
        draw_folded(axes, curves[band], band, fit.period, fit.epoch, kept if band == "Ks" else None)
        mean_mag = fit[f"{band.lower()}_mag_mean"]
        shape = at_phases(band_waves(fitted.fits, band, shapes)[0], MODEL_PHASES)
        axes.plot(MODEL_PHASES, mean_mag + shape, "k", lw=1.2)
        axes.label_outer()
    note = "" if fit.reason is None else f"\n{fit.reason}"
    figure.axes[0].set_title(f"{title},  P = {fit.period:.6f} d{note}", parse_math=False)
    return figure


@styled()
def star_figure(star: Star) -> Figure:
    """Draw the curve folded on its true period with its fit, the time series and the periodogram.

    A star that has no period gets the time series alone.
    """
    figure = NotebookFigure(figsize=(6.5, 7.5))
    row, main = star.row, star.main
    title = _name_and_type(star)
    if row.period:
        folded, series, spectrum = figure.subplots(3, height_ratios=(3, 2, 2))
        draw_folded(folded, main.curve, main.band, row.period, star.epoch, main.kept)
        if main.model:
            folded.plot(MODEL_PHASES, main.model.at(MODEL_PHASES), "k", lw=1.2)
        _draw_periodogram(spectrum, star)
        title += f",  P = {row.period:.6f} d"
        if row.period_is_doubtful:
            title += " (in doubt)"
    else:
        figure.set_figheight(3)
        series = figure.subplots()
        title += f": {row.reason or 'not yet run'}"
    _draw_points(series, main.curve.hmjd, main.curve.mag, main.curve.err, main.band)
    series.set_xlabel(star.time_label)
    figure.axes[0].set_title(title, parse_math=False)
    return figure


def _name_and_type(star: Star) -> str:
    """Our own type goes first, and a catalogue's follows if it is another."""
    row = star.row
    title = f"{row.name}, {row.var_type}" if row.var_type else row.name
    if row.vs_type and row.vs_type != row.var_type:
        title += f", known as {row.vs_type}"
    return title


def draw_folded(
    axes: Axes,
    curve: Curves,
    band: str,
    period: float,
    epoch: float,
    kept: np.ndarray | None = None,
) -> None:
    """Draw a curve over two cycles. Points that are not `kept` were clipped, and are crosses."""
    if kept is None:
        kept = np.ones(len(curve.mag), bool)
    clipped_count = np.count_nonzero(~kept)
    first_cycle = (curve.hmjd - epoch) / period % 1
    phase = np.concatenate([first_cycle, first_cycle + 1])
    mag = np.tile(curve.mag, 2)
    err = np.tile(curve.err, 2)
    kept = np.tile(kept, 2)
    _draw_points(axes, phase[kept], mag[kept], err[kept], band)
    if clipped_count:
        is_near = np.abs(mag - np.median(mag)) < MAX_CLIPPED_DISTANCE_MAG
        crosses = ~kept & is_near
        label = f"clipped ({clipped_count})"
        axes.plot(phase[crosses], mag[crosses], "x", ms=4, color=RED, label=label)
        axes.legend(loc="lower right", handletextpad=0)
    axes.set(xlim=(0, 2), xlabel="Phase")


def _draw_points(axes: Axes, x: np.ndarray, mag: np.ndarray, err: np.ndarray, band: str) -> None:
    """Draw magnitudes with their errors, the brightest at the top."""
    axes.errorbar(x, mag, err, color=band_colour(band), fmt="o", ms=2.8, ecolor="0.8", lw=0.6)
    axes.set_ylabel(band_label(band))
    axes.invert_yaxis()


def _draw_periodogram(axes: Axes, star: Star) -> None:
    frequency, power = star.periodogram()
    axes.plot(frequency, power, color=band_colour(star.main.band), lw=0.5)
    # A binary's light makes two waves in each orbit, so its peak is at twice the frequency.
    waves_per_period = 2 if (star.row.var_type or "").startswith("ECL") else 1
    axes.axvline(waves_per_period / star.row.period, color=RED, lw=4, alpha=0.3, zorder=0)
    axes.set(xlabel=r"Frequency (d$^{-1}$)", ylabel="Power", ylim=(0, None), xmargin=0)
