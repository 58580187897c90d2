"""Matches each pawprint's detections to the tile's sources."""

import sqlalchemy as sa

from carpyncho_like.catalog.models import Pawprint
from carpyncho_like.catalog.queries import ANY_TILE, tile_id
from carpyncho_like.engine.ledger import Ledger
from carpyncho_like.engine.step import Job, Rows, Step
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.formats.store import position_index
from carpyncho_like.repository import matched_points
from carpyncho_like.support import memory

_PAWPRINTS_AMONG = sa.select(Pawprint.name).where(
    Pawprint.tile_id == tile_id(ANY_TILE), Pawprint.name.in_(sa.bindparam("files", expanding=True))
)


class Match(Step[None]):
    """Stores which of one pawprint's detections belongs to which source."""

    name = "match"
    version = 2
    needs = ("pawprints", "positions")
    per_batch = False
    narrow = True
    suffix = ".rows"

    def plan(self, workspace: Workspace, ledger: Ledger) -> dict[str, object]:
        """There is a unit for each loaded file but the skipped ones."""
        positions = ledger.digests["positions"]
        loaded = ledger.digests["pawprints"]
        if not (positions and loaded):
            return {}
        among = {"tile": ledger.tile, "files": list(loaded)}
        pawprints = set(ledger.db.scalars(_PAWPRINTS_AMONG, among))
        return {name: (digest, positions) for name, digest in loaded.items() if name in pawprints}

    def compute(self, job: Job, inputs: None) -> Rows:
        memory.keep_freed_memory()
        sources = position_index.load_positions(job.stored("positions"))
        pawprint = job.stored("pawprints", job.key)
        digest = job.digests["pawprints"][job.key]
        matched_points.match_pawprint(sources, pawprint, digest, job.draft)
        return {}
