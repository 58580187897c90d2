"""Tables of the fits, and what follows from them."""

from typing import TYPE_CHECKING

from sqlalchemy.orm import Mapped, relationship

from carpyncho_like.catalog.models.base import Base, column, source_key

if TYPE_CHECKING:
    from carpyncho_like.catalog.models.survey import Source

Value = Mapped[float | None]


class Fit(Base):
    """The fit of each star whose type gives a distance, and of each other that may be an RRab."""

    __tablename__ = "fit"
    shown = ("fit_type", "period", "amplitude", "ks_mean", "feh", "reason")

    source_id: Mapped[int] = source_key()
    model: Mapped[str] = column("The set of RRab models", ucd="meta.id")
    fit_type: Mapped[str | None] = column("The type that the fit assumes", ucd="src.class")
    type_origin: Mapped[str | None] = column(
        "Who says so: reviewer, catalogue or classifier; NULL if it is only tried as an RRab",
        ucd="meta.code",
    )
    is_rrab: Mapped[bool] = column("Whether one of them says RRab")
    reason: Mapped[str | None] = column("Why there is no good fit", ucd="meta.note")
    aperture: Mapped[int | None] = column("The best of five; NULL for imported curves")
    period_origin: Mapped[str] = column("Where the period started: search, catalogue or reviewer")
    reviewer_period: Value = column("The period that a reviewer gave", unit="d", ucd="time.period")
    period: Value = column("Period", unit="d", ucd="time.period")
    period_err: Value = column(
        "Its error; NULL if it was held", unit="d", ucd="stat.error;time.period"
    )
    period_is_doubtful: Mapped[bool | None] = column("Whether it is in doubt", ucd="meta.code.qual")
    rival_period: Value = column("The next best period of this type", unit="d", ucd="time.period")
    rival_margin: Value = column("ln of the evidence against it", ucd="stat.likelihood")
    epoch: Value = column("Heliocentric MJD of minimum light", unit="d", ucd="time.epoch")
    u1: Value = column("Amplitude of the first component", unit="mag", ucd="stat.fit.param")
    u2: Value = column("Amplitude of the second component", unit="mag", ucd="stat.fit.param")
    u3: Value = column("Amplitude of the third component", unit="mag", ucd="stat.fit.param")
    u4: Value = column("Amplitude of the fourth component", unit="mag", ucd="stat.fit.param")
    a1: Value = column("Fourier amplitude A1 of the fit", unit="mag", ucd="src.var.amplitude")
    a2: Value = column("Fourier amplitude A2 of the fit", unit="mag", ucd="src.var.amplitude")
    a3: Value = column("Fourier amplitude A3 of the fit", unit="mag", ucd="src.var.amplitude")
    phi21: Value = column("phi21 of its cosine series", unit="rad", ucd="stat.fit.param")
    phi31: Value = column("phi31 of its cosine series", unit="rad", ucd="stat.fit.param")
    amplitude: Value = column("Ks amplitude, peak to peak", unit="mag", ucd="src.var.amplitude")
    ks_mag_mean: Value = column("Magnitude mean Ks", unit="mag", ucd="phot.mag;em.IR.K")
    ks_mean: Value = column("Intensity mean Ks", unit="mag", ucd="phot.mag;em.IR.K")
    ks_mean_err: Value = column("Error of the mean Ks", unit="mag", ucd="stat.error;phot.mag")
    j_mag_mean: Value = column("Magnitude mean J", unit="mag", ucd="phot.mag;em.IR.J")
    j_mean: Value = column("Intensity mean J", unit="mag", ucd="phot.mag;em.IR.J")
    j_mean_err: Value = column("Error of the mean J", unit="mag", ucd="stat.error;phot.mag")
    h_mag_mean: Value = column("Magnitude mean H", unit="mag", ucd="phot.mag;em.IR.H")
    h_mean: Value = column("Intensity mean H", unit="mag", ucd="phot.mag;em.IR.H")
    h_mean_err: Value = column("Error of the mean H", unit="mag", ucd="stat.error;phot.mag")
    n_j: Mapped[int] = column("Dated J points", ucd="meta.number;obs")
    n_h: Mapped[int] = column("Dated H points", ucd="meta.number;obs")
    n_initial: Mapped[int] = column("Ks points before the cuts", ucd="meta.number;obs")
    n_final: Mapped[int | None] = column("Ks points in the fit", ucd="meta.number;obs")
    n_visits: Mapped[int | None] = column("The visits that they make", ucd="meta.number;obs")
    rmse: Value = column("Scatter about the fit", unit="mag", ucd="stat.fit.residual")
    cost: Value = column("Huber cost of the fit", ucd="stat.fit.goodness")
    first_pass_cost: Value = column("Huber cost before the clip", ucd="stat.fit.goodness")
    explained: Value = column("Share of a constant's cost that it removes", ucd="stat.fit.goodness")
    on_bound: Mapped[bool | None] = column("Whether the fit ends on a bound", ucd="meta.code.qual")
    is_blended: Mapped[bool | None] = column(
        "Whether its light is not all its own; NULL if we cannot tell", ucd="meta.code.qual"
    )
    feh: Value = column("[Fe/H] of an RRab, from its Ks shape", ucd="phys.abund.Fe")
    feh_err: Value = column("Its error, with noise and calibration", ucd="stat.error;phys.abund.Fe")
    feh_scale: Mapped[str | None] = column("Its abundance scale", ucd="meta.code")
    feh_c09: Value = column("[Fe/H] on Carretta's scale", ucd="phys.abund.Fe")
    feh_spread: Value = column("Scatter of the networks' [Fe/H]", ucd="stat.stdev")
    feh_noise: Value = column("Error of [Fe/H] from photometric noise", ucd="stat.error")
    feh_in_range: Mapped[bool | None] = column(
        "Whether [Fe/H] is in the validated range", ucd="meta.code.qual"
    )
    oosterhoff: Mapped[str | None] = column("An RRab's Oosterhoff group: I or II", ucd="src.class")

    source: Mapped["Source"] = relationship(back_populates="fit")


class Distance(Base):
    """Reddening and distance of each fitted star that can have them."""

    __tablename__ = "distance"
    shown = ("distance_kpc", "distance_err_kpc")

    source_id: Mapped[int] = source_key()
    e_jk: Mapped[float] = column("E(J-Ks), VISTA system", unit="mag", ucd="phot.color.excess")
    e_jk_err: Value = column("Its error", unit="mag", ucd="stat.error;phot.color.excess")
    a_ks: Mapped[float] = column("Extinction in Ks", unit="mag", ucd="phys.absorption;em.IR.K")
    a_ks_err: Value = column("Its error", unit="mag", ucd="stat.error;phys.absorption")
    reddening_origin: Mapped[str] = column("Source of the reddening: J, H or map", ucd="meta.code")
    distance_kpc: Mapped[float] = column("Distance", unit="kpc", ucd="pos.distance")
    distance_err_kpc: Value = column("Its own error", unit="kpc", ucd="stat.error;pos.distance")
    distance_systematic_kpc: Value = column(
        "The error that stars share: of the relation, the [Fe/H] scale and the extinction law",
        unit="kpc",
        ucd="stat.error.sys;pos.distance",
    )

    source: Mapped["Source"] = relationship(back_populates="distance")


class DistanceNote(Base):
    """Why a fitted star has no distance, or what its distance assumes."""

    __tablename__ = "distance_note"
    shown = ("distance_reason",)

    source_id: Mapped[int] = source_key()
    distance_reason: Mapped[str] = column("The reason, in words", ucd="meta.note")

    source: Mapped["Source"] = relationship(back_populates="distance_note")
