"""The table of features. Those of Carpyncho's release keep its names."""

from typing import TYPE_CHECKING, Any

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, relationship

from carpyncho_like.catalog.models.base import Base, Id

if TYPE_CHECKING:
    from carpyncho_like.catalog.models.survey import Source

# Raise this with any change to a definition: it redoes the features, and retires older classifiers.
FEATURE_VERSION = 2


def _column(name: str, description: str, unit: str = "", kind: Any = sa.Double) -> sa.Column:
    return sa.Column(name, kind, info={"description": description, "unit": unit, "ucd": ""})


def _harmonics(search: int) -> list[sa.Column]:
    prefix = f"Freq{search}_harmonics"
    of = f"of frequency {search}"
    return [
        *(_column(f"{prefix}_amplitude_{j}", f"A{j + 1} {of}", "mag") for j in range(4)),
        *(_column(f"{prefix}_rel_phase_{j}", f"phi{j + 1}1 {of}", "rad") for j in range(4)),
    ]


def _colours(law: str) -> list[sa.Column]:
    return [
        _column(f"{law}_c3", f"Reddening-free colour c3, law {law}", "mag"),
        _column(f"{law}_hk_color", f"Dereddened H-Ks, law {law}", "mag"),
        _column(f"{law}_jh_color", f"Dereddened J-H, law {law}", "mag"),
        _column(f"{law}_jk_color", f"Dereddened J-Ks, law {law}", "mag"),
        _column(f"{law}_m2", f"Reddening-free magnitude m2, law {law}", "mag"),
        _column(f"{law}_m4", f"Reddening-free magnitude m4, law {law}", "mag"),
    ]


_RELEASED = [
    _column("Amplitude", "Half the range between the medians of the outer 5%", "mag"),
    _column("Autocor_length", "Lag, in points, at which the autocorrelation falls below 1/e"),
    _column("Beyond1Std", "Fraction of points over one sigma from the weighted mean"),
    _column("Con", "Fraction of runs of three points that are all over two sigma out"),
    _column("Eta_e", "von Neumann ratio for uneven sampling"),
    *(
        _column(f"FluxPercentileRatioMid{x}", f"Range of the middle {x}% over that of 90%")
        for x in (20, 35, 50, 65, 80)
    ),
    *_harmonics(1),
    *_harmonics(2),
    *_harmonics(3),
    _column("Gskew", "Skew from the medians of the outer 3%", "mag"),
    _column("LinearTrend", "Least-squares slope", "mag/d"),
    _column("MaxSlope", "Steepest slope between consecutive points", "mag/d"),
    _column("Mean", "Mean magnitude", "mag"),
    _column("Meanvariance", "Standard deviation over mean"),
    _column("MedianAbsDev", "Median absolute deviation", "mag"),
    _column("MedianBRP", "Fraction of points within a tenth of the range from the median"),
    _column("PairSlopeTrend", "Rises less falls among the last 30 points, over 30"),
    _column("PercentAmplitude", "Largest distance from the median, over the median"),
    _column("PercentDifferenceFluxPercentile", "Range of the middle 90%, over the median"),
    _column("PeriodLS", "Period of the chosen peak; half of the orbit for a binary", "d"),
    _column("Period_fit", "False-alarm probability of the period"),
    _column("Psi_CS", "Rcs of the curve folded at twice the period"),
    _column("Psi_eta", "von Neumann ratio of the curve folded at twice the period"),
    _column("Q31", "Interquartile range", "mag"),
    _column("Rcs", "Range of the cumulative sum, over N sigma"),
    _column("Skew", "Skewness"),
    _column("SmallKurtosis", "Kurtosis for small samples"),
    _column("Std", "Standard deviation", "mag"),
    _column("StetsonK", "Stetson's robust kurtosis"),
    *_colours("c89"),
    *_colours("n09"),
    _column("ppmb", "Phase of the colours' epoch, from the faintest point"),
]
# Only for sources that may vary.
_PERIODIC_ACCOUNTS = {
    "rrab": "an RRab",
    "rrc": "an RRc",
    "contact": "a contact binary",
    "ellipsoidal": "an ellipsoidal binary",
    "detached": "a detached binary",
    "cepheid": "a Cepheid",
    "dsct": "a delta Scuti star",
    "slow": "a slow variable",
}


def _account(name: str, star: str) -> list[sa.Column]:
    return [
        _column(f"evidence_{name}", f"ln of the evidence for {star}, against a constant"),
        _column(f"period_{name}", f"Its period as {star}", "d"),
        _column(f"amplitude_{name}", "Its amplitude as that, from peak to peak", "mag"),
        _column(f"scatter_{name}", "The scale of its residuals as that, over their errors"),
        _column(f"rival_{name}", "Its next best period as that", "d"),
        _column(f"margin_{name}", "ln of the evidence against that rival"),
    ]


_EVIDENCE = [
    _column("scatter_constant", "The scale of its residuals as a constant, over their errors"),
    *(column for name, star in _PERIODIC_ACCOUNTS.items() for column in _account(name, star)),
    _column("evidence_blended", "ln of the evidence for two levels, against a constant"),
    _column("evidence_irregular", "ln of the evidence for a random walk, against a constant"),
    _column("evidence_event", "ln of the evidence for one brightening, against a constant"),
]
# At the leading account's peak, if it has evidence. A sigma is a Fourier coefficient's error.
_SHAPE = [
    _column("shape_a1", "First harmonic of the visit means", "mag"),
    _column("shape_snr", "That amplitude, in sigmas"),
    *(
        _column(f"shape_{part}{k}{unit}", f"A{k} {part}(phi{k}1), {text}")
        for k in (2, 3, 4)
        for part in ("cos", "sin")
        for unit, text in (("", "over A1"), ("_snr", "in sigmas"))
    ),
    _column("shape_uneven", "Odd harmonics at twice the period, over A1"),
    _column("shape_uneven_gain", "Their log likelihood ratio"),
    _column("shape_asymmetry", "Chi-square of the harmonics that are odd about minimum light"),
    _column("shape_robust_gain", "Log likelihood ratio without the three most telling visits"),
    _column("shape_season_gain", "Log likelihood ratio of seasonal means, less that of the period"),
    _column("shape_excess", "Scatter about the fit, over the errors"),
    _column("shape_residual_skew", "Skewness of all points about the fit, clipped ones too"),
    _column("shape_dip_scatter", "Scatter at the faint phases, over that at the bright ones"),
    _column("shape_phase_gap", "Widest gap in phase"),
    _column("shape_alias", "Distance of the frequency from a daily alias", "1/d"),
    _column("shape_u1", "U1 of an RRab fit to the visit means", "mag"),
    *(_column(f"shape_u{k}", f"U{k} over U1") for k in (2, 3, 4)),
    _column("shape_rrab_gain", "Log likelihood ratio of that fit to a free series"),
]
RELEASED_FEATURES = [column.name for column in _RELEASED]

feature = sa.Table(
    "feature",
    Base.metadata,
    sa.Column(
        "source_id",
        Id,
        sa.ForeignKey("source.id", ondelete="CASCADE"),
        primary_key=True,
        autoincrement=False,
        info={"description": "Source id", "unit": "", "ucd": "meta.id;meta.main"},
    ),
    _column("reason", "Why the source has no features or no period", kind=sa.Text),
    _column("cnt", "Ks points after clipping", kind=sa.Integer),
    _column("visits", "Visits among those points", kind=sa.Integer),
    _column("intensity_mean", "Intensity mean of the points", "mag"),
    _column("power", "Lomb-Scargle power of the visit means at the period"),
    _column("log_fap", "log10 of the false-alarm probability"),
    _column("rival_period", "The next best period", "d"),
    _column("rival_margin", "ln of the evidence against the rival period"),
    _column("period_on_edge", "Whether the period is at an end of the range", kind=sa.Boolean),
    _column(
        "period_method", "What was searched: shared visits, own times or all bands", kind=sa.Text
    ),
    _column("span_days", "Time from the first point to the last", "d"),
    *_RELEASED,
    *_SHAPE,
    *_EVIDENCE,
    _column("period_of_bands", "True period from all bands, if it has others than Ks", "d"),
)


class Feature(Base):
    """Features of each source's Ks curve, clipped and with trends removed."""

    __table__ = feature
    shown = ("PeriodLS", "log_fap", "Mean", "reason")

    source: Mapped["Source"] = relationship(back_populates="feature")
