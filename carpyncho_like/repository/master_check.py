"""Refuses a master that is not of its tile's field."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Self

import pandas as pd
import sqlalchemy as sa

from carpyncho_like.catalog.models import Source, Tile
from carpyncho_like.engine.ledger import Ledger
from carpyncho_like.engine.step import Job
from carpyncho_like.engine.stored_files import StoredFile
from carpyncho_like.formats.store.detections import read_stars
from carpyncho_like.formats.survey.casu import NotAnEpochError, read_pawprint
from carpyncho_like.formats.tables.opening import FileError
from carpyncho_like.repository.exposures import PAWPRINTS_TO_COVER_A_TILE, TilePawprints
from carpyncho_like.repository.sources import read_sources
from carpyncho_like.science.detections.same_field import Agreement, StarList, compare_fields


@dataclass(frozen=True)
class TileField:
    """What shows where a tile's stars are: its pawprints or, with none, its present sources."""

    tile: str
    stored_pawprints: list[StoredFile]
    waiting_pawprints: list[Path]
    sources: StarList

    @classmethod
    def read(cls, job: Job, db: sa.Connection) -> Self:
        """Read where the field of the job's tile is to be found."""
        ledger = Ledger(db, job.tile)
        pawprints = TilePawprints.find(job.workspace, ledger)
        digests = ledger.digests["pawprints"]
        stored = [job.file("pawprints", name, digests[name]) for name in pawprints.loaded]
        waiting = [path for name, path in pawprints.files.items() if name not in digests]
        # An imported tile takes no master at all, which storing it says more plainly.
        is_raw = Source.tile_id.in_(sa.select(Tile.id).where(~Tile.imported))
        sources = read_sources(db, job.sources & is_raw, "id", "ra", "dec").dropna()
        return cls(job.tile, stored, waiting, _star_list(sources))

    def check(self, master: pd.DataFrame, path: Path) -> None:
        """Raise if the master's stars are not the tile's. With nothing to compare, it passes."""
        stars = _star_list(master)
        agreements: set[Agreement] = set()
        for detections in islice(self._detections(), PAWPRINTS_TO_COVER_A_TILE):
            agreement = compare_fields(stars, detections)
            if agreement is Agreement.SAME_STARS:
                return
            agreements.add(agreement)
        what = f"the pawprints of {self.tile}"
        remedy = f"put in the master of {self.tile}, or `remove` the pawprints of other tiles"
        if not agreements and len(self.sources):
            agreements.add(compare_fields(stars, self.sources))
            what = f"the present sources of {self.tile}"
            remedy = f"if it is the right one, `remove {self.tile}` and then `load {self.tile}`"
        if Agreement.SHIFTED in agreements:
            raise FileError(path, f'most of its stars are over 1" from those in {what}; {remedy}')
        if Agreement.ELSEWHERE in agreements:
            raise FileError(path, f"it is of another field than {what}; {remedy}")

    def _detections(self) -> Iterator[StarList]:
        for file in self.stored_pawprints:
            if file.is_whole():
                yield _star_list(read_stars(file.path))
        for path in self.waiting_pawprints:
            try:
                detections = read_pawprint(path).detections
            except (FileError, NotAnEpochError):
                continue  # Its own loader says what is wrong with it.
            yield StarList(detections["ra"], detections["dec"])


def _star_list(stars: pd.DataFrame) -> StarList:
    return StarList(stars.ra.to_numpy(), stars.dec.to_numpy())
