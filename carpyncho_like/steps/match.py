"""Matches each pawprint's detections to the tile's sources."""

from typing import Any

import sqlalchemy as sa

from carpyncho_like.catalog.models import Pawprint
from carpyncho_like.catalog.queries import SOURCES_PER_TILE, tile_id
from carpyncho_like.engine.ledger import Ledger
from carpyncho_like.engine.step import Job, Rows, Step
from carpyncho_like.engine.workspace import Workspace


class Match(Step):
    name = "match"
    needs = ("pawprints", "positions")
    per_batch = False
    narrow = True
    suffix = ".bin"

    def plan(self, workspace: Workspace, ledger: Ledger) -> dict[str, object]:
        positions, loaded = ledger.digests["positions"], ledger.digests["pawprints"]
        own = Pawprint.tile_id == tile_id(ledger.tile), Pawprint.name.in_(loaded)
        epochs = set(ledger.db.scalars(sa.select(Pawprint.name).where(*own)))
        return {
            name: (at, positions) for name, at in loaded.items() if positions and name in epochs
        }

    def read(self, job: Job, db: sa.Connection) -> Any:
        own = Pawprint.tile_id == tile_id(job.tile), Pawprint.name == job.key
        return db.scalar(sa.select(Pawprint.mjd).where(*own))

    def compute(self, job: Job, inputs: Any) -> Rows:
        import numpy as np

        from carpyncho_like.formats.store.detections import ERRS, MAGS, MATCHED, read_detections
        from carpyncho_like.formats.store.position_index import load_positions

        sources = load_positions(job.stored("positions"))
        found = read_detections(
            job.stored("pawprints", job.key), ["ra", "dec", "chip", "hmjd", *MAGS, *ERRS]
        )
        source, row = sources.index.match(found.ra, found.dec, found.mag3)
        order = np.argsort(source)
        source, row = source[order], row[order]
        matched = np.empty(len(row), MATCHED)
        matched["batch"] = sources.batches[source]
        matched["number"] = sources.ids[source] % SOURCES_PER_TILE
        matched["chip"] = found.chip.to_numpy()[row]
        matched["light_days"] = found.hmjd.to_numpy()[row] - inputs
        matched["mag"], matched["err"] = (
            found[names].to_numpy().take(row, 0) for names in (MAGS, ERRS)
        )
        job.draft.write_bytes(matched.data)
        return {}
