"""Tables of the RRab fits, and what follows from them."""

from typing import TYPE_CHECKING

from sqlalchemy.orm import Mapped, relationship

from carpyncho_like.catalog.models.base import Base, column, source_key

if TYPE_CHECKING:
    from carpyncho_like.catalog.models.survey import Source

Value = Mapped[float | None]


class Fit(Base):
    """The robust RRab fit of each possible RR Lyrae. `catalog` shows it for RRab stars."""

    __tablename__ = "fit"
    shown = ("period", "amplitude", "ks_mean", "feh", "reason")

    source_id: Mapped[int] = source_key()
    model: Mapped[str] = column("The set of RRab models", ucd="meta.id")
    is_rrab: Mapped[bool] = column("Whether a catalogue, else the classifier, says RRab")
    reason: Mapped[str | None] = column("Why there is no good fit", ucd="meta.note")
    aperture: Mapped[int | None] = column("The best of five; NULL for imported curves")
    period_origin: Mapped[str] = column("Where the period started: search or catalogue")
    period: Value = column("Period", unit="d", ucd="time.period")
    period_err: Value = column("Its error", unit="d", ucd="stat.error;time.period")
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
    rmse: Value = column("Scatter about the fit", unit="mag", ucd="stat.fit.residual")
    cost: Value = column("Huber cost of the fit", ucd="stat.fit.goodness")
    first_pass_cost: Value = column("Huber cost before the clip", ucd="stat.fit.goodness")
    explained: Value = column("Share of a constant's cost that it removes", ucd="stat.fit.goodness")
    on_bound: Mapped[bool | None] = column("Whether the fit ends on a bound", ucd="meta.code.qual")
    feh: Value = column("[Fe/H] of an RRab, from its Ks shape", ucd="phys.abund.Fe")
    feh_err: Value = column("Its error, with noise and calibration", ucd="stat.error;phys.abund.Fe")
    feh_scale: Mapped[str | None] = column("Its abundance scale", ucd="meta.code")
    feh_c09: Value = column("[Fe/H] on Carretta's scale, for a model on J95", ucd="phys.abund.Fe")
    feh_spread: Value = column("Scatter of the networks' [Fe/H]", ucd="stat.stdev")
    feh_noise: Value = column("Error of [Fe/H] from photometric noise", ucd="stat.error")
    feh_in_range: Mapped[bool | None] = column(
        "Whether [Fe/H] is in the validated range", ucd="meta.code.qual"
    )

    source: Mapped["Source"] = relationship(back_populates="fit")


class Distance(Base):
    """Reddening and distance of each RRab that has [Fe/H], and J, H or a map's value."""

    __tablename__ = "distance"
    shown = ("distance_kpc", "distance_err_kpc")

    source_id: Mapped[int] = source_key()
    e_jk: Mapped[float] = column("E(J-Ks), VISTA system", unit="mag", ucd="phot.color.excess")
    e_jk_err: Value = column("Its error", unit="mag", ucd="stat.error;phot.color.excess")
    a_ks: Mapped[float] = column("Extinction in Ks", unit="mag", ucd="phys.absorption;em.IR.K")
    a_ks_err: Value = column("Its error", unit="mag", ucd="stat.error;phys.absorption")
    reddening_origin: Mapped[str] = column("Whence the reddening: J, H or map", ucd="meta.code")
    distance_kpc: Mapped[float] = column("Distance", unit="kpc", ucd="pos.distance")
    distance_err_kpc: Value = column("Its error", unit="kpc", ucd="stat.error;pos.distance")

    source: Mapped["Source"] = relationship(back_populates="distance")
