"""Tables of what was observed."""

from datetime import datetime

import sqlalchemy as sa
from sqlalchemy.orm import Mapped

from carpyncho_like.catalog.models.base import Base, Id, column, key, source_key, tile_key


class Tile(Base):
    """A field of the survey, or any named set of stars that share their visits."""

    __tablename__ = "tile"

    id: Mapped[int] = key("The leading digits of its sources' ids: 3278 for b278")
    name: Mapped[str] = column("Name of the tile", unique=True, ucd="meta.id;obs.field")
    imported: Mapped[bool] = column("Whether its curves were imported, not built from pawprints")
    last_number: Mapped[int] = column("The highest running number given to a source", Id)


class Source(Base):
    """A star of one tile."""

    __tablename__ = "source"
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


class RetiredSource(Base):
    """A source that a new master left out. If a later one has it again, it gets its id back."""

    __tablename__ = "retired_source"

    id: Mapped[int] = key("Its source id", Id)
    tile_id: Mapped[int] = tile_key(primary_key=False)
    batch: Mapped[int] = column("The unit of work that it belonged to")
    ra: Mapped[float] = column("Right ascension", unit="deg")
    dec: Mapped[float] = column("Declination", unit="deg")


class LightCurve(Base):
    """All points of one source in one band. The view `observation` unpacks them."""

    __tablename__ = "light_curve"

    source_id: Mapped[int] = source_key()
    band: Mapped[str] = key("Ks, J or H", ucd="instr.bandpass")
    n_points: Mapped[int] = column("Number of points", ucd="meta.number;obs")
    sample_rank: Mapped[int] = column("A hash of the magnitudes; trends use the lowest", Id)
    points: Mapped[bytes] = column("Packed points in time order, 20 bytes each")


class ImportedFile(Base):
    """A file that `import` has read into a tile."""

    __tablename__ = "imported_file"

    tile_id: Mapped[int] = tile_key()
    name: Mapped[str] = key("Name of the file")
    checksum: Mapped[str] = key("XXH3-128 of the file")
    time_system: Mapped[str | None] = column("How its times were read; NULL for a table of stars")
    imported_at: Mapped[datetime] = column("When, in UTC")


class Pawprint(Base):
    """One exposure of the 16 chips. Its detections are in the store."""

    __tablename__ = "pawprint"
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


class SkippedFile(Base):
    """A sound file among a tile's pawprints that is not an epoch of its own."""

    __tablename__ = "skipped_file"

    tile: Mapped[str] = key("Name of the tile")
    file: Mapped[str] = key("The file's name, without its endings")
    reason: Mapped[str] = column("Why it is left out")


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

    tile: Mapped[str] = key("Name of the tile")
    file: Mapped[str] = key("The file that gives it")
    pawprint: Mapped[str] = key("The pawprint's night and run: v20100422_00635")
    chip: Mapped[int] = key("1 to 16")
    correction: Mapped[float] = column("Added to the magnitudes", unit="mag")
