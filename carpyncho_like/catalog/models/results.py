"""Tables of what the steps find."""

from datetime import datetime
from typing import TYPE_CHECKING

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, relationship

from carpyncho_like.catalog.database import now
from carpyncho_like.catalog.models.base import Base, Id, column, key, source_key, tile_key

if TYPE_CHECKING:
    from carpyncho_like.catalog.models.survey import Source, Tile

_PASSES = sa.text("is_candidate")
_HAS_TYPE = sa.text("var_type IS NOT NULL")


class TrendOffsets(Base):
    """What trend removal subtracts from a source's Ks points."""

    __tablename__ = "trend"

    source_id: Mapped[int] = source_key()
    offsets: Mapped[bytes] = column("Packed offsets, 2 bytes for each point")

    source: Mapped["Source"] = relationship(back_populates="trend_offsets")


class ExtraFeature(Base):
    """The features named in FEETS_FEATURES."""

    __tablename__ = "extra_feature"
    shown = ("value",)

    source_id: Mapped[int] = source_key()
    name: Mapped[str] = key("The column's name in feets")
    value: Mapped[float | None] = column("Its value")

    source: Mapped["Source"] = relationship(back_populates="extra_features")


class Candidate(Base):
    """The classifier's word on each source: its type, its true period, and whether it passes."""

    __tablename__ = "candidate"
    shown = ("probability", "is_candidate", "subtype", "var_type", "period")
    __table_args__ = (
        sa.Index(
            "ix_candidate_passing", "source_id", sqlite_where=_PASSES, postgresql_where=_PASSES
        ),
        sa.Index(
            "ix_candidate_var_type", "var_type", sqlite_where=_HAS_TYPE, postgresql_where=_HAS_TYPE
        ),
    )

    source_id: Mapped[int] = source_key()
    model: Mapped[str] = column("The classifier", ucd="meta.id")
    probability: Mapped[float | None] = column(
        "Probability of being an RR Lyrae", ucd="stat.probability"
    )
    is_candidate: Mapped[bool] = column("Whether it passes the threshold")
    subtype: Mapped[str | None] = column("RRab or RRc, for a candidate", ucd="src.class")
    in_domain: Mapped[bool | None] = column(
        "Whether the classifier was trained on curves like this", ucd="meta.code.qual"
    )
    var_type: Mapped[str | None] = column("Its type, if it surely varies", ucd="src.class")
    var_type_probability: Mapped[float | None] = column(
        "Probability of that type", ucd="stat.probability"
    )
    period: Mapped[float | None] = column(
        "True period: the orbital one for a binary", unit="d", ucd="time.period"
    )
    rival_period: Mapped[float | None] = column("The next best period", unit="d", ucd="time.period")
    rival_margin: Mapped[float | None] = column(
        "ln of the evidence against the rival", ucd="stat.likelihood"
    )
    period_is_doubtful: Mapped[bool | None] = column(
        "Whether a rival or an alias comes close, or the star has no periodic type",
        ucd="meta.code.qual",
    )

    source: Mapped["Source"] = relationship(back_populates="candidate")


class Footprint(Base):
    """A circle on the sky that holds a tile's sources."""

    __tablename__ = "footprint"
    shown = ("ra", "dec", "radius")
    __table_args__ = (sa.Index(None, "dec"), sa.Index(None, "radius"))

    tile_id: Mapped[int] = tile_key()
    ra: Mapped[float] = column("Right ascension of its centre", unit="deg")
    dec: Mapped[float] = column("Declination of its centre", unit="deg")
    radius: Mapped[float] = column("Its radius", unit="deg")

    tile: Mapped["Tile"] = relationship(back_populates="footprint")


class Twin(Base):
    """Two sources that are one star. Each pair stands both ways round."""

    __tablename__ = "twin"

    source_id: Mapped[int] = source_key()
    twin_id: Mapped[int] = key(
        "The other source: of an overlapping tile, or imported at the same place", Id
    )


class KnownVariable(Base):
    """A source's entry in each catalogue of known variables."""

    __tablename__ = "known_variable"
    shown = ("vs_id", "vs_type", "period")

    source_id: Mapped[int] = source_key()
    catalog: Mapped[str] = key("The catalogue; `(given)` is a type given with the star")
    vs_id: Mapped[str | None] = column("Its id there", ucd="meta.id")
    vs_type: Mapped[str] = column("Its type there", ucd="src.class")
    period: Mapped[float | None] = column("Its period there", unit="d", ucd="time.period")
    is_best: Mapped[bool] = column("Whether this entry has the highest priority")

    source: Mapped["Source"] = relationship(back_populates="known_variables")


class Reddening(Base):
    """The reddening map's value at each source that it covers."""

    __tablename__ = "reddening"
    shown = ("e_jk",)

    source_id: Mapped[int] = source_key()
    e_jk: Mapped[float] = column("E(J-Ks)", unit="mag", ucd="phot.color.excess")
    e_jk_err: Mapped[float | None] = column("Its error", unit="mag")
    on_vista_system: Mapped[bool] = column("Whether it is in VISTA's bands, and not those of 2MASS")

    source: Mapped["Source"] = relationship(back_populates="reddening")


class Verdict(Base):
    """What a reviewer has said of a source. The highest number counts; undoing deletes it."""

    __tablename__ = "verdict"
    shown = ("verdict", "subtype", "reviewer")

    source_id: Mapped[int] = source_key()
    number: Mapped[int] = key("Counts the source's verdicts from 1")
    verdict: Mapped[str | None] = column(
        "A reviewer's verdict: accepted or rejected; NULL if there is only a note", ucd="meta.code"
    )
    var_type: Mapped[str | None] = column("The type that they accepted", ucd="src.class")
    subtype: Mapped[str | None] = column("For an RR Lyrae, RRab, RRc or RRd", ucd="src.class")
    period: Mapped[float | None] = column("The period that they gave", unit="d", ucd="time.period")
    note: Mapped[str | None] = column("Their note", ucd="meta.note")
    reviewer: Mapped[str] = column("Who gave the verdict", ucd="meta.curation")
    reviewed_at: Mapped[datetime] = column("When, in UTC", ucd="time.processing", default=now)
    request_id: Mapped[str | None] = column(
        "Keeps a verdict that is sent twice from counting twice"
    )

    source: Mapped["Source"] = relationship(back_populates="verdicts")


class Release(Base):
    """A release that was made of this catalogue."""

    __tablename__ = "release"

    folder: Mapped[str] = key("Where it was written")
    name: Mapped[str] = column("Its name")
    created_at: Mapped[datetime] = column("When, in UTC")
    manifest_sha256: Mapped[str] = column("SHA-256 of its manifest")
