"""The state of a workspace, as `status` shows it."""

from typing import Any

import sqlalchemy as sa

from carpyncho_like.catalog.bookkeeping import Failure
from carpyncho_like.catalog.results import Candidate
from carpyncho_like.catalog.survey import Source, Tile
from carpyncho_like.engine.status import unit_counts
from carpyncho_like.engine.workspace import Workspace

STATES = ("done", "pending", "failed")


def overview(workspace: Workspace) -> dict[str, Any]:
    with workspace.database.connect() as db:
        units = unit_counts(workspace, db)
        by_tile = sa.select(Tile.name, sa.func.count()).join(Source).group_by(Tile.name)
        sources = dict(db.execute(by_tile).all())
        passing = by_tile.join(Candidate).where(Candidate.is_candidate == sa.true())
        candidates = dict(db.execute(passing).all())
        failures = db.execute(sa.select(Failure).order_by(Failure.tile, Failure.step, Failure.key))
        tiles = [
            {
                "tile": name or "(shared)",
                "sources": sources.get(name, 0),
                "candidates": candidates.get(name, 0),
                **{s: sum(step[s] for step in units.get(name, {}).values()) for s in STATES},
                "steps": units.get(name, {}),
            }
            for name in sorted({*units, *sources})
        ]
        totals = {state: sum(tile[state] for tile in tiles) for state in STATES}
        hints = ["work is pending: run `carpyncho-like run`"] if totals["pending"] else []
        return totals | {
            "tiles": tiles,
            "failures": [f._asdict() for f in failures],
            "hints": hints,
        }
