"""Reads each source's reddening off the loaded maps."""

from typing import Any

from carpyncho_like.catalog.models import Reddening
from carpyncho_like.engine.ledger import WHOLE_TILE, Ledger
from carpyncho_like.engine.step import Job, Rows, Step
from carpyncho_like.engine.workspace import Workspace

MARGIN_DEG = 0.3


class Deredden(Step):
    name = "reddening"
    needs = ("positions", "extinction")
    per_batch = False
    tables = (Reddening,)

    def plan(self, workspace: Workspace, ledger: Ledger) -> dict[str, object]:
        needed = [ledger.digests[name] for name in self.needs]
        return {WHOLE_TILE: needed} if ledger.digests["positions"] else {}

    def compute(self, job: Job, inputs: Any) -> Rows:
        import pandas as pd

        from carpyncho_like.formats.store.position_index import load_positions
        from carpyncho_like.science.core.sky import galactic
        from carpyncho_like.science.features.extinction import look_up

        sources = load_positions(job.stored("positions"))
        if not (len(sources.ids) and job.digests["extinction"]):
            return {}
        longitude, latitude = galactic(sources.index.ra, sources.index.dec)
        box = [
            bound
            for name, values in (("l", longitude), ("b", latitude))
            for bound in (
                (name, ">", values.min() - MARGIN_DEG),
                (name, "<", values.max() + MARGIN_DEG),
            )
        ]
        maps = (job.stored("extinction", key) for key in job.digests["extinction"])
        values = look_up(
            pd.concat(pd.read_parquet(path, filters=box) for path in maps), longitude, latitude
        )
        values["source_id"] = sources.ids[sources.index.rows[values.index]]
        return {Reddening: values.sort_values("source_id")}
