"""Matches each pawprint's detections to the tile's sources."""

import sqlalchemy as sa

from carpyncho_like.catalog.models import Pawprint
from carpyncho_like.catalog.queries import tile_id
from carpyncho_like.engine.ledger import Ledger
from carpyncho_like.engine.step import Job, Rows, Step
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.formats.store import position_index
from carpyncho_like.repository import matched_points


class Match(Step[float]):
    """Stores the detections of one pawprint that belong to a source. It reads only the MJD."""

    name = "match"
    needs = ("pawprints", "positions")
    per_batch = False
    narrow = True
    suffix = ".bin"

    def plan(self, workspace: Workspace, ledger: Ledger) -> dict[str, object]:
        """There is a unit for each loaded file but the skipped ones."""
        positions = ledger.digests["positions"]
        if not positions:
            return {}
        loaded = ledger.digests["pawprints"]
        of_tile = sa.select(Pawprint.name).where(Pawprint.tile_id == tile_id(ledger.tile))
        pawprints = set(ledger.db.scalars(of_tile.where(Pawprint.name.in_(loaded))))
        return {name: (digest, positions) for name, digest in loaded.items() if name in pawprints}

    def read(self, job: Job, db: sa.Connection) -> float:
        of_tile = sa.select(Pawprint.mjd).where(Pawprint.tile_id == tile_id(job.tile))
        return db.scalars(of_tile.where(Pawprint.name == job.key)).one()

    def compute(self, job: Job, inputs: float) -> Rows:
        sources = position_index.load_positions(job.stored("positions"))
        pawprint = job.stored("pawprints", job.key)
        matched = matched_points.match_pawprint(sources, pawprint, mjd=inputs)
        job.draft.write_bytes(matched.data)
        return {}
