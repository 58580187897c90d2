"""Tables of what the steps find."""

from sqlalchemy.orm import Mapped

from carpyncho_like.catalog.base import Base, column, key, source_key


class Trend(Base):
    """What trend removal subtracts from a source's Ks points."""

    __tablename__ = "trend"

    source_id: Mapped[int] = source_key()
    offsets: Mapped[bytes] = column("Packed offsets, 2 bytes for each point")


class ExtraFeature(Base):
    """The features named in FEETS_FEATURES."""

    __tablename__ = "extra_feature"

    source_id: Mapped[int] = source_key()
    name: Mapped[str] = key("The column's name in feets")
    value: Mapped[float | None] = column("Its value")


class Candidate(Base):
    """The classifier's score of each source that has a period."""

    __tablename__ = "candidate"

    source_id: Mapped[int] = source_key()
    model: Mapped[str] = column("The classifier", ucd="meta.id")
    probability: Mapped[float] = column("Probability of being an RR Lyrae", ucd="stat.probability")
    is_candidate: Mapped[bool] = column("Whether it passes the threshold", index=True)
    subtype: Mapped[str | None] = column("RRab or RRc, for a candidate", ucd="src.class")
