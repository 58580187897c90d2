"""A tile's pawprints, those that repeat an exposure, and the zero points that name none."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import sqlalchemy as sa

from carpyncho_like.catalog.models import Pawprint, SkippedFile, ZeroPoint
from carpyncho_like.catalog.queries import tile_id
from carpyncho_like.engine.ledger import Ledger
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.formats.survey.exposure_names import exposure_name

# A visit covers a tile with six. Two visits, as some may be missing.
PAWPRINTS_TO_COVER_A_TILE = 12
# One second. Two exposures of VIRCAM start many seconds apart.
SAME_EXPOSURE_DAYS = 1 / 86_400
NAMES_SHOWN = 3


@dataclass(frozen=True)
class TilePawprints:
    """The names of the loaded pawprints, and the files under `input/`, which may not be yet."""

    loaded: list[str]
    files: dict[str, Path]

    @classmethod
    def find(cls, workspace: Workspace, ledger: Ledger) -> Self:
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
        return sorted({*self.loaded, *self.files})


def repeated_pawprints(db: sa.Connection, tile: str) -> dict[str, str]:
    """Each pawprint that is left out, with the file of the same exposure that counts.

    That is the one from the latest version of CASU's pipeline, and then the first by name.
    """
    query = sa.select(Pawprint.name, Pawprint.band, Pawprint.mjd, Pawprint.casu_version)
    query = query.where(Pawprint.tile_id == tile_id(tile)).order_by(Pawprint.band, Pawprint.mjd)
    exposures: list[list[sa.Row]] = []
    for pawprint in db.execute(query):
        last = exposures[-1][-1] if exposures else None
        if last and last.band == pawprint.band and pawprint.mjd - last.mjd < SAME_EXPOSURE_DAYS:
            exposures[-1].append(pawprint)
        else:
            exposures.append([pawprint])
    repeats: dict[str, str] = {}
    for files in exposures:
        by_name = sorted(files, key=lambda file: file.name)
        best = max(by_name, key=lambda file: file.casu_version or "")
        repeats |= {file.name: best.name for file in by_name if file is not best}
    return repeats


def unused_zero_points(workspace: Workspace, db: sa.Connection, tile: str, file: str) -> str | None:
    """A note on the names in a table of zero points that no pawprint has, if there are any."""
    skipped = db.scalars(sa.select(SkippedFile.file).where(SkippedFile.tile == tile))
    left_out = {*skipped, *repeated_pawprints(db, tile)}
    names = TilePawprints.find(workspace, Ledger(db, tile)).names
    exposures = {exposure_name(name) for name in names if name not in left_out}
    of_file = sa.select(ZeroPoint.pawprint).where(ZeroPoint.tile == tile, ZeroPoint.file == file)
    named = set(db.scalars(of_file.distinct()))
    unknown = sorted(named - exposures)
    if not unknown:
        return None
    shown = ", ".join(unknown[:NAMES_SHOWN]) + (", ..." if len(unknown) > NAMES_SHOWN else "")
    return (
        f"{len(unknown):,} of its {len(named):,} names match no pawprint of {tile}, "
        f"and correct nothing: {shown}"
    )
