"""Fits the Oosterhoff ridge and the rectification to a sample (Hajdu et al. 2018, section 4.2).

1. In bins of A1, find the commonest period. A cubic through these peaks is the ridge of group I.
2. In bins of raw [Fe/H], find the gap between the groups in the period less the ridge's. A line
   through these gaps is the border.
3. In bins of A1, find the commonest raw [Fe/H] of each group. Those of group I are the nodes of
   the rectification, and those of group II give the level to which it moves them.

Every peak and gap is that of a kernel density estimate. The paper states no bins or kernel widths.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.signal import find_peaks
from scipy.stats import theilslopes

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.science.rrlyrae.optical_metallicity import SineSeries, raw_metallicity
from carpyncho_like.science.rrlyrae.optical_ridge import NEAREST_NODES, PUBLISHED_RIDGE, Ridge

MIN_STARS = 300
MIN_IN_A_GROUP = 30
# Bins of A1 hold equal numbers of stars. The published rectification has 19.
STARS_PER_BIN = 50
MAX_BINS = 19
# The middle 80% of the stars must span this much of A1. Those of the bulge span 0.15 mag.
MIN_A1_SPAN_MAG = 0.06
# The kernels for peaks are about half as wide as the bulge's ridge.
PEAK_KERNEL_DAYS = 0.01
PEAK_KERNEL_DEX = 0.05
# Group II lies about 0.1 d above group I, so what is within this of the ridge is not its peak.
RIDGE_HALF_WIDTH_DAYS = 0.05
DAYS_ABOVE_RIDGE = np.linspace(-0.1, 0.2, 601)

GAP_BIN_DEX = 0.1
GAP_KERNEL_DAYS = 0.015
GAP_BETWEEN_DAYS = 0.01, 0.12
# A gap counts if the peaks on both sides stand this far above it, in units of the counting noise.
MIN_GAP_SIGMA = 2
MIN_GAPS = 3
STEPS_PER_KERNEL = 20


@dataclass(frozen=True)
class Refit:
    """A fitted ridge, and the points that it was fitted to."""

    ridge: Ridge
    # The stars used: `period`, `a1`, `raw_dex`, `days_above_ridge` and `is_group_one`.
    stars: pd.DataFrame
    # `a1` and `period`.
    period_peaks: pd.DataFrame
    # `raw_dex` and `days_above_ridge`.
    gaps: pd.DataFrame
    # `a1` and `raw_dex`.
    group_two_peaks: pd.DataFrame

    @property
    def has_own_border(self) -> bool:
        """Whether the sample showed enough gaps. If not, the published border was kept."""
        return len(self.gaps) >= MIN_GAPS

    def __str__(self) -> str:
        ridge = self.ridge
        cubed, squared, linear, constant = ridge.period_cubic
        group_one = self.stars.is_group_one.sum()
        origin = f"from {len(self.gaps)} bins of [Fe/H]"
        if not self.has_own_border:
            origin = f"as published: under {MIN_GAPS} bins of [Fe/H] show a gap between the groups"
        return (
            f"refitted to {len(self.stars)} stars, {group_one} of group I\n"
            f"ridge: P0 = {constant:.4f} {linear:+.4f} A1 {squared:+.4f} A1^2 {cubed:+.4f} A1^3\n"
            f"border: P - P0 = {ridge.border_days:.4f} {ridge.border_days_per_dex:+.4f} [Fe/H], "
            f"{origin}\n"
            f"group I is moved to [Fe/H] = {ridge.level_dex:.3f}, that of group II"
        )


def refit(sample: pd.DataFrame) -> Refit:
    """Fit to `period`, `a1`, `a2` and `phi31`. A sample that cannot give a ridge is refused."""
    raw_dex = raw_metallicity(SineSeries.of_frame(sample))
    stars = sample[["period", "a1"]].assign(raw_dex=raw_dex).dropna()
    _check_sample(stars)

    period_peaks = _period_peaks(stars)
    cubic = np.polyfit(period_peaks.a1, period_peaks.period, deg=3)
    a1_range_mag = float(period_peaks.a1.min()), float(period_peaks.a1.max())
    ridge = replace(PUBLISHED_RIDGE, period_cubic=tuple(cubic.tolist()), a1_range_mag=a1_range_mag)
    stars["days_above_ridge"] = stars.period - ridge.period_days(stars.a1)

    gaps = _gaps(stars)
    if len(gaps) >= MIN_GAPS:
        slope, intercept = np.polyfit(gaps.raw_dex, gaps.days_above_ridge, deg=1).tolist()
        ridge = replace(ridge, border_days=intercept, border_days_per_dex=slope)
    stars["is_group_one"] = stars.days_above_ridge < ridge.border_at(stars.raw_dex)

    group_one_peaks = _abundance_peaks(stars[stars.is_group_one], "I")
    group_two_peaks = _abundance_peaks(stars[~stars.is_group_one], "II")
    nodes = tuple(zip(group_one_peaks.a1, group_one_peaks.raw_dex, strict=True))
    ridge = replace(ridge, nodes=nodes, level_dex=float(group_two_peaks.raw_dex.median()))
    return Refit(ridge, stars, period_peaks, gaps, group_two_peaks)


def kernel_counts(values: pd.Series, grid: np.ndarray, width: float) -> np.ndarray:
    """A kernel density estimate, as the number of values near each point of the grid."""
    distances = (grid[:, None] - values.to_numpy()) / width
    return np.exp(-(distances**2) / 2).sum(axis=1)


def _check_sample(stars: pd.DataFrame) -> None:
    if len(stars) < MIN_STARS:
        raise CarpynchoError(
            f"a refit needs {MIN_STARS} RRab stars with usable parameters, and has {len(stars)}"
        )
    span_mag = stars.a1.quantile(0.9) - stars.a1.quantile(0.1)
    if span_mag < MIN_A1_SPAN_MAG:
        raise CarpynchoError(
            f"a refit needs stars that span {MIN_A1_SPAN_MAG} mag in A1; "
            f"most of these lie within {span_mag:.3f} mag"
        )


def _period_peaks(stars: pd.DataFrame) -> pd.DataFrame:
    """The commonest period of group I in each bin of A1.

    The published ridge is taken out first, so that its slope does not blur a wide bin. In a few
    bins group II may have the higher peak, so a robust line through all tells where to look.
    """
    stars = stars.assign(offset_days=stars.period - PUBLISHED_RIDGE.period_days(stars.a1))
    bins = _amplitude_bins(stars)
    a1 = np.array([members.a1.median() for members in bins])
    highest = [_peak(members.offset_days, PEAK_KERNEL_DAYS) for members in bins]
    if np.median(highest) > RIDGE_HALF_WIDTH_DAYS:
        raise CarpynchoError(
            f"the sample's ridge lies {np.median(highest):.2f} d above the published one, "
            "where group II does; a refit needs a sample that is mostly of group I"
        )

    line = theilslopes(highest, a1, method="joint")
    offsets_days = []
    for members, expected in zip(bins, line.intercept + line.slope * a1, strict=True):
        near = expected + np.linspace(-RIDGE_HALF_WIDTH_DAYS, RIDGE_HALF_WIDTH_DAYS, 201)
        counts = kernel_counts(members.offset_days, near, PEAK_KERNEL_DAYS)
        offsets_days.append(near[counts.argmax()])
    return pd.DataFrame({"a1": a1, "period": PUBLISHED_RIDGE.period_days(a1) + offsets_days})


def _gaps(stars: pd.DataFrame) -> pd.DataFrame:
    """The clearest gap between the groups, in each bin of raw [Fe/H] that shows one."""
    nearest, farthest = GAP_BETWEEN_DAYS
    rows = []
    for _, members in stars.groupby(stars.raw_dex // GAP_BIN_DEX):
        counts = kernel_counts(members.days_above_ridge, DAYS_ABOVE_RIDGE, GAP_KERNEL_DAYS)
        dips, properties = find_peaks(-counts, prominence=0)
        days = DAYS_ABOVE_RIDGE[dips]
        depth = properties["prominences"]
        lower_peak = counts[dips] + depth
        # A sum of Gaussian kernels has a variance of its value over the root of two.
        noise = np.sqrt((counts[dips] + lower_peak) / np.sqrt(2))
        is_gap = (days > nearest) & (days < farthest) & (depth > MIN_GAP_SIGMA * noise)
        if is_gap.any():
            rows.append((members.raw_dex.median(), days[is_gap][depth[is_gap].argmax()]))
    return pd.DataFrame(rows, columns=["raw_dex", "days_above_ridge"])


def _abundance_peaks(group: pd.DataFrame, name: str) -> pd.DataFrame:
    """The commonest raw [Fe/H] of one group, in each bin of A1."""
    if len(group) < MIN_IN_A_GROUP:
        raise CarpynchoError(
            f"a refit needs {MIN_IN_A_GROUP} stars of Oosterhoff group {name}, and has {len(group)}"
        )
    rows = [
        (members.a1.median(), _peak(members.raw_dex, PEAK_KERNEL_DEX))
        for members in _amplitude_bins(group)
    ]
    return pd.DataFrame(rows, columns=["a1", "raw_dex"])


def _amplitude_bins(stars: pd.DataFrame) -> list[pd.DataFrame]:
    count = np.clip(len(stars) // STARS_PER_BIN, NEAREST_NODES, MAX_BINS)
    by_amplitude = stars.sort_values(["a1", "period"])
    return [by_amplitude.iloc[rows] for rows in np.array_split(np.arange(len(stars)), count)]


def _peak(values: pd.Series, width: float) -> float:
    grid = np.arange(values.min() - width, values.max() + width, width / STEPS_PER_KERNEL)
    return float(grid[kernel_counts(values, grid, width).argmax()])
