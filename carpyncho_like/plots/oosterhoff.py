"""The figure of a refitted Oosterhoff ridge, after Figures 11 and 12 of Hajdu et al. (2018)."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from carpyncho_like.plots.style import BLUE, GREY, ORANGE, RED, styled
from carpyncho_like.science.rrlyrae.optical_refit import (
    DAYS_ABOVE_RIDGE,
    GAP_KERNEL_DAYS,
    Refit,
    kernel_counts,
)
from carpyncho_like.science.rrlyrae.optical_ridge import PUBLISHED_RIDGE

SIZE_INCHES = 13, 8.5
# The axes leave out this share of the stars at each end, so that strays do not squeeze the rest.
STRAY_SHARE = 0.005
ALIKE_DEX = 0.1
A1_LABEL = "Amplitude of the first harmonic, $A_1$ (mag)"
ABOVE_RIDGE_LABEL = "Period less the ridge's (d)"
RAW_LABEL = "[Fe/H] before rectification"


@styled()
def refit_figure(refit: Refit) -> Figure:
    """Above, how the groups were parted. Below, the [Fe/H] of each, and of group I rectified."""
    figure = Figure(SIZE_INCHES)
    upper, lower = figure.subplots(2, 3)
    _draw_ridge(upper[0], refit)
    _draw_border(upper[1], refit)
    _draw_density(upper[2], refit)
    _draw_group_one(lower[0], refit)
    _draw_group_two(lower[1], refit)
    _draw_rectified(lower[2], refit)
    for axes in lower:
        axes.set(xlabel=A1_LABEL, xlim=_limits(refit.stars.a1), ylim=_limits(refit.stars.raw_dex))
    for axes in figure.axes:
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.14), ncols=3, fontsize=8)
    return figure


def _draw_ridge(axes: Axes, refit: Refit) -> None:
    stars = refit.stars
    _draw_groups(axes, stars, "period", "a1")
    a1 = np.linspace(*_limits(stars.a1), 200)
    _draw_fitted(axes, refit.ridge.period_days(a1), a1)
    _draw_published(axes, PUBLISHED_RIDGE.period_days(a1), a1)
    _draw_marks(axes, refit.period_peaks.period, refit.period_peaks.a1, "Peak of a bin")
    axes.set(title="The ridge of group I", xlabel="Period (d)", ylabel=A1_LABEL)
    axes.set(xlim=_limits(stars.period), ylim=_limits(stars.a1))


def _draw_border(axes: Axes, refit: Refit) -> None:
    stars = refit.stars
    _draw_groups(axes, stars, "days_above_ridge", "raw_dex")
    raw_dex = np.array(_limits(stars.raw_dex))
    if refit.has_own_border:
        _draw_fitted(axes, refit.ridge.border_at(raw_dex), raw_dex)
        _draw_marks(axes, refit.gaps.days_above_ridge, refit.gaps.raw_dex, "Gap in a bin")
    _draw_published(axes, PUBLISHED_RIDGE.border_at(raw_dex), raw_dex)
    axes.set(title="The border between the groups", xlabel=ABOVE_RIDGE_LABEL, ylabel=RAW_LABEL)
    axes.set(xlim=_limits(stars.days_above_ridge), ylim=raw_dex)


def _draw_density(axes: Axes, refit: Refit) -> None:
    """The two groups among the stars of like [Fe/H], where the sample shows a gap if anywhere."""
    stars = refit.stars
    middle_dex = (refit.gaps if refit.has_own_border else stars).raw_dex.median()
    alike = stars[(stars.raw_dex - middle_dex).abs() < ALIKE_DEX]
    counts = kernel_counts(alike.days_above_ridge, DAYS_ABOVE_RIDGE, GAP_KERNEL_DAYS)
    axes.plot(DAYS_ABOVE_RIDGE, counts, color=GREY, label=f"{len(alike):,} stars")
    axes.axvline(float(refit.ridge.border_at(middle_dex)), color="black", label="Border")
    axes.set_title(f"Stars within {ALIKE_DEX} dex of [Fe/H] = {middle_dex:.2f}")
    axes.set(xlabel=ABOVE_RIDGE_LABEL, ylabel="Stars near this period, smoothed", ylim=(0, None))


def _draw_group_one(axes: Axes, refit: Refit) -> None:
    _draw_groups(axes, refit.stars[refit.stars.is_group_one], "a1", "raw_dex")
    a1 = np.linspace(*_limits(refit.stars.a1), 400)
    _draw_fitted(axes, a1, refit.ridge.raw_dex(a1))
    _draw_published(axes, a1, PUBLISHED_RIDGE.raw_dex(a1))
    node_a1, node_dex = np.transpose(refit.ridge.nodes)
    _draw_marks(axes, node_a1, node_dex, "Peak of a bin")
    axes.set(title="Group I drifts with the amplitude", ylabel=RAW_LABEL)


def _draw_group_two(axes: Axes, refit: Refit) -> None:
    _draw_groups(axes, refit.stars[~refit.stars.is_group_one], "a1", "raw_dex")
    _draw_level(axes, refit)
    _draw_marks(axes, refit.group_two_peaks.a1, refit.group_two_peaks.raw_dex, "Peak of a bin")
    axes.set(title="Group II sets the level", ylabel=RAW_LABEL)


def _draw_rectified(axes: Axes, refit: Refit) -> None:
    stars = refit.stars[refit.stars.is_group_one]
    feh = refit.ridge.rectified(stars.a1.to_numpy(), stars.raw_dex.to_numpy())
    _draw_groups(axes, stars.assign(feh=feh), "a1", "feh")
    _draw_level(axes, refit)
    axes.set(title="Group I, rectified", ylabel="[Fe/H]")


def _draw_groups(axes: Axes, stars: pd.DataFrame, x: str, y: str) -> None:
    groups = {"I": (stars[stars.is_group_one], BLUE), "II": (stars[~stars.is_group_one], ORANGE)}
    for name, (group, colour) in groups.items():
        if len(group):
            label = f"Group {name}: {len(group):,}"
            axes.scatter(
                group[x], group[y], 5, colour, alpha=0.4, lw=0, label=label, rasterized=True
            )


def _draw_level(axes: Axes, refit: Refit) -> None:
    level_dex = refit.ridge.level_dex
    axes.axhline(level_dex, color="black", label=f"Level: {level_dex:.2f}")


def _draw_fitted(axes: Axes, x: np.ndarray, y: np.ndarray) -> None:
    axes.plot(x, y, color="black", linewidth=2.2, label="Refitted")


def _draw_published(axes: Axes, x: np.ndarray, y: np.ndarray) -> None:
    axes.plot(x, y, color=RED, linestyle="--", linewidth=1.4, label="Published")


def _draw_marks(axes: Axes, x: np.ndarray, y: np.ndarray, label: str) -> None:
    axes.plot(x, y, "o", color="white", markeredgecolor="black", markersize=4, label=label)


def _limits(values: pd.Series) -> tuple[float, float]:
    return values.quantile(STRAY_SHARE), values.quantile(1 - STRAY_SHARE)
