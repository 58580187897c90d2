"""Tables of what was observed."""

from datetime import datetime
from typing import TYPE_CHECKING

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, attribute_keyed_dict, relationship

from carpyncho_like.catalog import points as packing
from carpyncho_like.catalog.models.base import Base, Id, column, key, owned, source_key, tile_key

if TYPE_CHECKING:
    import numpy as np

    from carpyncho_like.catalog.models.features import Feature
    from carpyncho_like.catalog.models.fits import Distance, DistanceNote, Fit
    from carpyncho_like.catalog.models.results import (
        Candidate,
        ExtraFeature,
        Footprint,
        KnownVariable,
        Reddening,
        TrendOffsets,
        Verdict,
    )


class Tile(Base):
    """A field of the survey, or any named set of stars that share their visits."""

    __tablename__ = "tile"
    shown = ("name",)

    id: Mapped[int] = key("The leading digits of its sources' ids: 3278 for b278")
    name: Mapped[str] = column("Name of the tile", unique=True, ucd="meta.id;obs.field")
    imported: Mapped[bool] = column("Whether its curves were imported, not built from pawprints")
    last_number: Mapped[int] = column("The highest running number given to a source", Id)

    sources: Mapped[list["Source"]] = owned("tile", order_by="Source.id")
    retired_sources: Mapped[list["RetiredSource"]] = owned("tile")
    pawprints: Mapped[list["Pawprint"]] = owned("tile", order_by="Pawprint.mjd")
    imported_files: Mapped[list["ImportedFile"]] = owned("tile")
    footprint: Mapped["Footprint | None"] = owned("tile")


class Source(Base):
    """A star of one tile."""

    __tablename__ = "source"
    shown = ("name", "ra", "dec", "vs_type")
    __table_args__ = (sa.Index(None, "tile_id", "batch"), sa.Index(None, "dec", "ra"))

    id: Mapped[int] = key("Source id; never changes", Id, ucd="meta.id;meta.main")
    tile_id: Mapped[int] = tile_key(primary_key=False)
    batch: Mapped[int] = column("The unit of work that it belongs to")
    name: Mapped[str] = column("The user's own id, else the source id", index=True, ucd="meta.id")
    ra: Mapped[float | None] = column("Right ascension", unit="deg", ucd="pos.eq.ra;meta.main")
    dec: Mapped[float | None] = column("Declination", unit="deg", ucd="pos.eq.dec;meta.main")
    vs_type: Mapped[str | None] = column("Type given with the star", ucd="src.class")
    j_mag: Mapped[float | None] = column("Single-epoch J", unit="mag")
    j_err: Mapped[float | None] = column("Its error", unit="mag")
    j_hmjd: Mapped[float | None] = column("Its heliocentric MJD", unit="d")
    h_mag: Mapped[float | None] = column("Single-epoch H", unit="mag")
    h_err: Mapped[float | None] = column("Its error", unit="mag")
    h_hmjd: Mapped[float | None] = column("Its heliocentric MJD", unit="d")
    ks_mag: Mapped[float | None] = column("Single-epoch Ks", unit="mag")
    ks_hmjd: Mapped[float | None] = column("Its heliocentric MJD", unit="d")

    tile: Mapped["Tile"] = relationship(back_populates="sources")
    light_curves: Mapped[dict[str, "LightCurve"]] = owned(
        "source", collection_class=attribute_keyed_dict("band")
    )
    trend_offsets: Mapped["TrendOffsets | None"] = owned("source")
    feature: Mapped["Feature | None"] = owned("source")
    candidate: Mapped["Candidate | None"] = owned("source")
    fit: Mapped["Fit | None"] = owned("source")
    distance: Mapped["Distance | None"] = owned("source")
    distance_note: Mapped["DistanceNote | None"] = owned("source")
    reddening: Mapped["Reddening | None"] = owned("source")
    extra_features: Mapped[list["ExtraFeature"]] = owned("source")
    known_variables: Mapped[list["KnownVariable"]] = owned(
        "source", order_by="KnownVariable.is_best.desc()"
    )
    verdicts: Mapped[list["Verdict"]] = owned(
        "source", order_by="Verdict.number", cascade="all, delete-orphan"
    )
    edits: Mapped[list["SourceEdit"]] = owned("source", cascade="all, delete-orphan")
    # The other sources of the same star.
    twins: Mapped[list["Source"]] = relationship(
        secondary="twin",
        primaryjoin="Source.id == foreign(Twin.source_id)",
        secondaryjoin="Source.id == foreign(Twin.twin_id)",
        viewonly=True,
    )

    @property
    def verdict(self) -> "Verdict | None":
        """The verdict that counts, which is the latest."""
        return self.verdicts[-1] if self.verdicts else None


class SourceEdit(Base):
    """Marks a column of a source that a user has edited. No file overwrites it."""

    __tablename__ = "source_edit"

    source_id: Mapped[int] = source_key()
    name: Mapped[str] = key("The column of `source`")
    loaded_value: Mapped[float | None] = column("The number that it held before the first edit")

    source: Mapped["Source"] = relationship(back_populates="edits")


class RetiredSource(Base):
    """A source that a new master left out. If a later one has it again, it gets its id back."""

    __tablename__ = "retired_source"
    shown = ("ra", "dec")

    id: Mapped[int] = key("Its source id", Id)
    tile_id: Mapped[int] = tile_key(primary_key=False)
    batch: Mapped[int] = column("The unit of work that it belonged to")
    ra: Mapped[float] = column("Right ascension", unit="deg")
    dec: Mapped[float] = column("Declination", unit="deg")

    tile: Mapped["Tile"] = relationship(back_populates="retired_sources")


class LightCurve(Base):
    """All points of one source in one band. The view `observation` unpacks them."""

    __tablename__ = "light_curve"
    shown = ("n_points",)

    source_id: Mapped[int] = source_key()
    band: Mapped[str] = key("Ks, J or H", ucd="instr.bandpass")
    n_points: Mapped[int] = column("Number of points", ucd="meta.number;obs")
    sample_rank: Mapped[int] = column("A hash of the magnitudes; trends use the lowest", Id)
    points: Mapped[bytes] = column("Packed points in time order, 20 bytes each")

    source: Mapped["Source"] = relationship(back_populates="light_curves")
    trend_offsets: Mapped["TrendOffsets | None"] = relationship(
        primaryjoin="(LightCurve.source_id == foreign(TrendOffsets.source_id)) "
        "& (LightCurve.band == 'Ks')",
        lazy="joined",
        viewonly=True,
    )

    @property
    def hmjd(self) -> "np.ndarray":
        """Heliocentric MJD, in order."""
        return _frozen(packing.unpack_points([self.points]).hmjd)

    @property
    def mag(self) -> "np.ndarray":
        """Magnitudes with the trends removed, as in the view `observation`."""
        if self.trend_offsets is None:
            return self.raw_mag
        points = packing.unpack_points([self.points])
        counts = points.starts[1:]
        return _frozen(points.mag - packing.unpack_offsets([self.trend_offsets.offsets], counts))

    @property
    def raw_mag(self) -> "np.ndarray":
        """Magnitudes as measured."""
        return _frozen(packing.unpack_points([self.points]).mag)

    @property
    def err(self) -> "np.ndarray":
        """Their errors."""
        return _frozen(packing.unpack_points([self.points]).err)


class ImportedFile(Base):
    """A file that `import` has read into a tile."""

    __tablename__ = "imported_file"

    tile_id: Mapped[int] = tile_key()
    name: Mapped[str] = key("Name of the file")
    checksum: Mapped[str] = key("XXH3-128 of the file")
    time_system: Mapped[str | None] = column("How its times were read; NULL for a table of stars")
    imported_at: Mapped[datetime] = column("When, in UTC")

    tile: Mapped["Tile"] = relationship(back_populates="imported_files")


class Pawprint(Base):
    """One exposure of the 16 chips. Its detections are in the store."""

    __tablename__ = "pawprint"
    shown = ("name", "band", "mjd")
    __table_args__ = (sa.UniqueConstraint("tile_id", "name"),)

    tile_id: Mapped[int] = tile_key()
    number: Mapped[int] = key("Its number in the tile, which the light curves refer to")
    name: Mapped[str] = column("The file's name, without its endings")
    band: Mapped[str] = column("Ks, J or H", ucd="instr.bandpass")
    mjd: Mapped[float] = column("Start of the exposure (UTC)", unit="d")
    casu_version: Mapped[str | None] = column("The version of CASU's pipeline")
    grade: Mapped[str | None] = column("ESO's quality grade")
    detections: Mapped[int] = column("Number of detections")
    checksum: Mapped[str] = column("XXH3-128 of the file, unpacked")

    tile: Mapped["Tile"] = relationship(back_populates="pawprints")


class SkippedFile(Base):
    """A sound file among a tile's pawprints that is not an epoch of its own."""

    __tablename__ = "skipped_file"
    shown = ("reason",)

    tile: Mapped[str] = key("Name of the tile")
    file: Mapped[str] = key("The file's name, without its endings")
    reason: Mapped[str] = column("Why it is left out")
    copy_of: Mapped[str | None] = column("The pawprint that it is a copy of")


class InputFile(Base):
    """A loaded master, catalogue of known variables, reddening map or table of zero points."""

    __tablename__ = "input_file"

    tile: Mapped[str] = key("Name of the tile, or '' if it serves all")
    step: Mapped[str] = key("The loader")
    key: Mapped[str] = key("The loader's unit")
    name: Mapped[str] = column("Name of the file")
    checksum: Mapped[str] = column("XXH3-128 of the file")


class ZeroPoint(Base):
    """A user's correction to the magnitudes of one pawprint or chip."""

    __tablename__ = "zero_point"
    shown = ("correction",)

    tile: Mapped[str] = key("Name of the tile")
    file: Mapped[str] = key("The file that gives it")
    pawprint: Mapped[str] = key("The pawprint's night and run: v20100422_00635")
    chip: Mapped[int] = key("1 to 16")
    correction: Mapped[float] = column("Added to the magnitudes", unit="mag")


def _frozen(values: "np.ndarray") -> "np.ndarray":
    """A change to an unpacked array would be lost in silence, so it is refused."""
    values.flags.writeable = False
    return values
