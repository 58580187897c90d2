"""A tile's pawprints, those that repeat an exposure, and the zero points that name none."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import sqlalchemy as sa

from carpyncho_like.catalog.models import Pawprint, SkippedFile, ZeroPoint
from carpyncho_like.catalog.queries import ANY_TILE, tile_id
from carpyncho_like.engine.ledger import Ledger
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.formats.survey.exposure_names import exposure_name

# A visit covers a tile with six. Two visits, as some may be missing.
PAWPRINTS_TO_COVER_A_TILE = 12
# One second. Two exposures of VIRCAM start many seconds apart.
SAME_EXPOSURE_DAYS = 1 / 86_400
NAMES_SHOWN = 3


class Exposure(NamedTuple):
    """A loaded pawprint, as these columns of its table describe it."""

    name: str
    number: int
    band: str
    mjd: float
    casu_version: str | None


_EXPOSURES = (
    sa.select(*Pawprint.__table__.c[*Exposure._fields])
    .where(Pawprint.tile_id == tile_id(ANY_TILE))
    .order_by(Pawprint.band, Pawprint.mjd)
)


@dataclass(frozen=True)
class TilePawprints:
    """The names of the loaded pawprints, and the files under `input/`, which may not be yet."""

    loaded: list[str]
    files: dict[str, Path]

    @classmethod
    def find(cls, workspace: Workspace, ledger: Ledger) -> Self:
        """List those of the ledger's tile, but for the files that were removed."""
        loader = workspace.pipeline.loader("pawprints")
        folder = loader.place(workspace, ledger.tile)
        files = {}
        for name, found in loader.files(workspace, ledger.tile).items():
            if not ledger.is_removed(loader.name, name):
                filename, _, _ = found[0]
                files[name] = folder / filename
        loaded = sa.select(Pawprint.name).where(Pawprint.tile_id == tile_id(ledger.tile))
        return cls(sorted(ledger.db.scalars(loaded)), files)

    @property
    def names(self) -> list[str]:
        """The names of all of them, loaded or not."""
        return sorted({*self.loaded, *self.files})


def read_exposures(db: sa.Connection, tile: str) -> list[Exposure]:
    """List a tile's loaded pawprints, by band and then by time."""
    return [Exposure(*row) for row in db.execute(_EXPOSURES, {"tile": tile}).all()]


def repeated_pawprints(db: sa.Connection, tile: str) -> dict[str, str]:
    """Map each pawprint that is left out to the file of the same exposure that counts."""
    return repeats_among(read_exposures(db, tile))


def repeats_among(files: list[Exposure]) -> dict[str, str]:
    """As `repeated_pawprints`, for what `read_exposures` gave.

    The one that counts is from the latest version of CASU's pipeline, and then the first by name.
    """
    repeats: dict[str, str] = {}
    for of_exposure in _files_by_exposure(files):
        if len(of_exposure) > 1:
            by_name = sorted(of_exposure, key=lambda file: file.name)
            counted = max(by_name, key=lambda file: file.casu_version or "")
            repeats |= {file.name: counted.name for file in by_name if file is not counted}
    return repeats


def _files_by_exposure(files: list[Exposure]) -> list[list[Exposure]]:
    exposures: list[list[Exposure]] = []
    previous = None
    for file in files:
        if previous is None or not _is_same_exposure(previous, file):
            exposures.append([])
        exposures[-1].append(file)
        previous = file
    return exposures


def _is_same_exposure(earlier: Exposure, later: Exposure) -> bool:
    return earlier.band == later.band and later.mjd - earlier.mjd < SAME_EXPOSURE_DAYS


def unused_zero_points(workspace: Workspace, db: sa.Connection, tile: str, file: str) -> str | None:
    """Return a note on the names in a table of zero points that no pawprint has, or None."""
    skipped = db.scalars(sa.select(SkippedFile.file).where(SkippedFile.tile == tile))
    left_out = {*skipped, *repeated_pawprints(db, tile)}
    names = TilePawprints.find(workspace, Ledger(db, tile)).names
    exposures = {exposure_name(name) for name in names if name not in left_out}
    of_file = sa.select(ZeroPoint.pawprint).where(ZeroPoint.tile == tile, ZeroPoint.file == file)
    named = set(db.scalars(of_file.distinct()))
    unknown = sorted(named - exposures)
    if not unknown:
        return None
    shown = ", ".join(unknown[:NAMES_SHOWN])
    if len(unknown) > NAMES_SHOWN:
        shown += ", ..."
    return (
        f"{len(unknown):,} of its {len(named):,} names match no pawprint of {tile}, "
        f"and correct nothing: {shown}"
    )
